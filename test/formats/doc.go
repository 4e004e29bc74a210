// Package formats tests, through SQL, what spans the file formats: rejected rows, Excel's workbooks, the functions that
// inspect files, and Arrow as a client gets it.
package formats
