// Package clients tests the built server with real PostgreSQL clients, and with the Parquet files of other
// programs. The tests have the build tag "clients": make test-clients installs the programs and runs them.
package clients
