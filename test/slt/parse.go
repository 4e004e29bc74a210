// Package slt runs files of SQL statements with their expected results. It is
// for tests, and is not supported API.
//
// Records are separated by a blank line, and a line that starts with # is a comment:
//
//	statement ok                 the SQL that follows must succeed
//	statement count 3            and its command tag must end with that number
//	statement error 22012        it must fail with that SQLSTATE
//	query ITR                    it gives a column for each letter, and the rows after ----
//	session NAME                 later records run in that session, which starts when first named
//
// Rows are in order and separated by tabs, with NULL and (empty) spelled out. I and T
// columns match as text, and R columns as numbers within a relative 1e-9.
package slt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Record is a statement and what it must do.
type Record struct {
	Line    int
	Session string
	SQL     string
	// Code is the error that is expected, and Count the end of the tag. Either may be empty.
	Code  sqlerr.Code
	Count string
	// Columns has a letter for each column. It is empty unless the record is a query.
	Columns string
	Rows    []string
}

// Parse reads the text of a file.
func Parse(text string) ([]Record, error) {
	var records []Record
	lines, session := strings.Split(text, "\n"), ""
	for i := 0; i < len(lines); i++ {
		words := strings.Fields(lines[i])
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		if len(words) == 2 && words[0] == "session" {
			session = words[1]
			continue
		}
		record, body := Record{Line: i + 1, Session: session}, lines[i+1:]
		if end := slices.Index(body, ""); end >= 0 {
			body = body[:end]
		}
		if !record.read(words, body) {
			return nil, fmt.Errorf("line %d: malformed record %q", record.Line, lines[i])
		}
		records, i = append(records, record), i+len(body)
	}
	return records, nil
}

func (r *Record) read(words, body []string) bool {
	last, divider := words[len(words)-1], slices.Index(body, "----")
	switch kind := strings.Join(words[:len(words)-1], " "); {
	case kind == "query" && divider >= 0 && strings.Trim(last, "ITR") == "":
		r.Columns, r.Rows, body = last, body[divider+1:], body[:divider]
	case divider >= 0:
		return false
	case kind == "statement error":
		r.Code = sqlerr.Code(last)
	case kind == "statement count":
		r.Count = last
	case kind != "statement" || last != "ok":
		return false
	}
	r.SQL = strings.Join(body, "\n")
	return r.SQL != ""
}
