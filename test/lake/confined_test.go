package lake

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/s3test"
)

func TestClientsReachOnlyWhatIsAllowed(t *testing.T) {
	server, outside := s3test.Start(t), filepath.Join(t.TempDir(), "private.parquet")
	stranger := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s was reached", r.URL)
	}))
	defer stranger.Close()
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		} else if r.URL.Path == "/open/a.csv" {
			fmt.Fprint(w, "a\n1\n")
		} else {
			t.Errorf("%s was reached", r.URL)
		}
	}))
	defer web.Close()
	owner := open(t, engine.Config{})
	for _, path := range []string{
		outside, "s3://b/open/a.parquet", "s3://b/opened/a.parquet", "s3://c/open/a.parquet",
	} {
		owner.do("COPY (SELECT 1 AS a, 2 AS b) TO '" + path + "'")
	}
	info, err := os.Stat(outside)
	must(t, err)
	p := place{t: t, root: t.TempDir()}
	c := open(t, engine.Config{FilesDir: p.root, Confined: true, Allowed: []string{"s3://b/open", web.URL + "/open/"}})
	c.expect("SELECT a FROM 's3://b/open/a.parquet'", "1")
	c.expect("SELECT a FROM '"+web.URL+"/open/b.csv?to=/open/a.csv'", "1")
	for _, to := range []string{"/private.csv", stranger.URL + "/open/a.csv", "/open/../private.csv"} {
		c.refuses("SELECT * FROM '"+web.URL+"/open/b.csv?to="+to+"'", sqlerr.InsufficientPrivilege)
	}

	server.Requests()
	for i, path := range []string{
		"s3://b/opened/a.parquet", "s3://c/open/a.parquet", "s3a://c/open/a.parquet", "s3://b/open/../opened/a.parquet",
		stranger.URL + "/a.parquet", web.URL + "/open/%2e%2e/a.parquet", server.URL + "/b/open/a.parquet",
		web.URL + "@" + stranger.Listener.Addr().String() + "/open/a.parquet",
		outside, "file://" + outside, "../../" + filepath.Base(filepath.Dir(outside)) + "/private.parquet",
	} {
		for _, sql := range []string{
			"SELECT * FROM '%s'", "SELECT * FROM read_delta('%s')", "SELECT * FROM read_iceberg('%s')",
			"COPY (SELECT 1) TO '%s'", "COPY (SELECT 1) TO '%s' (FORMAT delta)",
		} {
			c.refuses(fmt.Sprintf(sql, path), sqlerr.InsufficientPrivilege)
		}
		table := fmt.Sprint("delta", i)
		p.declare(table, firstProtocol, `"type": "integer"`, "")
		p.commit(table, 1, fmt.Sprintf(`{"add": {"path": %q, "size": %d, "dataChange": true}}`, path, info.Size()))
		c.refuses("TABLE "+table, sqlerr.InsufficientPrivilege)
		if i < 10 { // An Iceberg path is not relative to its table.
			table = fmt.Sprint("iceberg", i)
			p.write(table+"/metadata/v1.metadata.json", icebergMetadata("s3://moved/t", path))
			c.refuses("TABLE "+table, sqlerr.InsufficientPrivilege)
		}
	}
	c.refuses("SELECT * FROM 's3://b/open*/a.parquet'", sqlerr.InsufficientPrivilege)
	if sent := server.Requests(); sent != nil {
		t.Errorf("sent %v", sent)
	}
}
