// Package sqldriver registers Stagecut with database/sql, under the name "stagecut". Import it for effect:
//
//	import _ "github.com/stagecut/stagecut/sqldriver"
//
//	db, err := sql.Open("stagecut", "files=data&db=warehouse&memory_limit=4GB")
//
// Each sql.Open opens one database in this process, which all of its connections share until the sql.DB
// is closed. To share a database with Arrow queries and RDDs, use [stagecut.DB.Connector] instead.
//
// The data source name has the form of a URL's query, so &, +, ; and % in a value must be escaped, as
// [url.Values] does. The empty name is an empty database in memory.
//
//	files          [stagecut.Config].FilesDir
//	db             DBDir
//	threads        Threads
//	memory_limit   MemoryLimit, in bytes or with a unit such as MB or GB
//	any other      one of Settings, such as TimeZone or statement_timeout
package sqldriver

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/stagecut/stagecut"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/frontend/embedded/sqlconn"
)

func init() { sql.Register("stagecut", byName{}) }

// byName opens the database that a data source name describes.
type byName struct{}

// owner is a connector that closes its database when the sql.DB is closed.
type owner struct {
	driver.Connector
	db *stagecut.DB
}

func (owner) Driver() driver.Driver { return byName{} }
func (o owner) Close() error        { return o.db.Close() }

func (byName) OpenConnector(name string) (driver.Connector, error) {
	db, err := open(name)
	if err != nil {
		return nil, err
	}
	return owner{db.Connector(), db}, nil
}

// Open gives one connection a database of its own. database/sql uses OpenConnector instead.
func (byName) Open(name string) (driver.Conn, error) {
	db, err := open(name)
	if err != nil {
		return nil, err
	}
	conn, err := db.Connector().Driver().Open(name)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	conn.(*sqlconn.Conn).AfterClose = db.Close
	return conn, nil
}

func open(name string) (*stagecut.DB, error) {
	config, err := parse(name)
	if err != nil {
		return nil, fmt.Errorf("stagecut: a data source name is like files=DIR&db=DIR: %w", err)
	}
	return stagecut.Open(config)
}

func parse(name string) (stagecut.Config, error) {
	config := stagecut.Config{Settings: map[string]string{}}
	options, err := url.ParseQuery(name)
	if err != nil {
		return config, err
	}
	for key, values := range options {
		value, valid := values[0], true
		switch key {
		case "files":
			config.FilesDir = value
		case "db":
			config.DBDir = value
		case "threads":
			config.Threads, err = strconv.Atoi(value)
		case "memory_limit":
			config.MemoryLimit, valid = settings.ParseBytes(value)
		default:
			config.Settings[key] = value
		}
		switch {
		case len(values) > 1 || value == "":
			return config, fmt.Errorf("%q needs exactly one value", key)
		case err != nil || !valid:
			return config, fmt.Errorf("%s cannot be %q", key, value)
		}
	}
	return config, nil
}
