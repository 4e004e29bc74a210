// Package clients tests the built server with real PostgreSQL clients and tools, and with the Parquet files of other
// programs. Its catalog and its dumps are compared with those of a PostgreSQL 15. The tests have the build tag
// "clients": make test-clients installs the programs and runs them.
package clients
