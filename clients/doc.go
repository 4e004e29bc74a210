// Package clients tests the built server with real PostgreSQL clients. The tests have the
// build tag "clients": make test-clients installs the clients and runs them.
package clients
