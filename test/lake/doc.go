// Package lake tests object stores, Delta Lake and Iceberg through SQL. The tests with the tag "lake" compare with
// other writers and a real S3 server, which install.sh installs.
package lake
