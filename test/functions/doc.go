// Package functions tests the built-in functions through SQL, against answers that are kept as text.
package functions
