// Package ui serves Stagecut's web page from a Go program: the running and recent jobs and
// queries, the stage graph, task timeline and partition sizes of each, and /metrics.
package ui

import (
	"net/http"
	"slices"

	"github.com/stagecut/stagecut/frontend/web"
	"github.com/stagecut/stagecut/rdd"
)

// Config says who may see the page. The zero value admits whoever can reach its address.
type Config struct {
	// Password, unless it is empty, is asked for by HTTP basic authentication, with any user name.
	Password string
	// Hosts are the names, besides localhost and IP addresses, that a request's Host header may have.
	Hosts []string
}

// Handler returns the read-only page of a context, whose jobs are recorded from now on. Given
// the context from a database's RDDContext method, it shows that database's SQL too.
//
// Links are relative, so the page can stand under a prefix, by [http.StripPrefix].
func Handler(c *rdd.Context, config Config) http.Handler {
	return web.Handler(rdd.HistoryOf(c), web.Access{Password: config.Password, Hosts: slices.Clone(config.Hosts)})
}
