// Package binaryform tests each SQL type's binary form against the bytes that PostgreSQL sends.
package binaryform
