// Package fuzz has the fuzz targets of parsers that are best reached through SQL. The others lie beside their parsers.
package fuzz
