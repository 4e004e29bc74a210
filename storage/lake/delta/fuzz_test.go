package delta

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/sql/lex"
)

const everyType = `{"type": "struct", "fields": [{"name": "a", "type": "integer"}, {"name": "b c", "type": "string"},
	{"name": "d", "type": "decimal(9,2)"}, {"name": "e", "type": "timestamp"}, {"name": "f", "type": "binary"},
	{"name": "g", "type": {"type": "map", "keyType": "date", "valueType": {"type": "array", "elementType": "float"}},
		"metadata": {"delta.columnMapping.id": 7, "delta.columnMapping.physicalName": "x"}}]}`

// FuzzAction reads a schema, and a file's statistics and partition values by it. None may panic.
func FuzzAction(f *testing.F) {
	f.Add(everyType, "e", `{"path": "a%20b", "size": 1, "partitionValues": {"e": "2024-01-01 00:00:00"}, "stats": `+
		`"{\"numRecords\": 2, \"minValues\": {\"a\": 1, \"b c\": \"x\", \"d\": 1.5}, \"maxValues\": {\"a\": 2, `+
		`\"b c\": \"y\", \"d\": 2}, \"nullCount\": {\"a\": 0, \"b c\": 1, \"d\": 0}}"}`)
	f.Add(everyType, "f", `{"partitionValues": {"F": "\\u0001"}}`)
	f.Fuzz(func(t *testing.T, schemaText, partition, action string) {
		s, err := parseSchema(&metadata{SchemaString: schemaText, PartitionColumns: []string{partition}}, new(protocol))
		added := new(add)
		if err != nil || json.Unmarshal([]byte(action), added) != nil {
			return
		}
		file := newFile(added, s, "table")
		for i := range s.columns {
			if b := file.Bounds(i); b.NoNulls && b.OnlyNulls {
				t.Errorf("column %d has no NULLs and only NULLs", i)
			}
		}
		if known, err := file.Known(); err == nil && len(known) != 1 {
			t.Errorf("%d partition values are known", len(known))
		}
	})
}

// FuzzExpression checks that a table's constraint cannot become a comment, a further statement or an open quote.
func FuzzExpression(f *testing.F) {
	f.Add("`b c` RLIKE 'x\\'y' AND year(e) <=> 1e3L OR cast(a AS string) == \"z\" AND - -a / 2 IN (1, .5)")
	s, err := parseSchema(&metadata{SchemaString: everyType}, new(protocol))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		translated, err := s.translate(text)
		if err != nil {
			return
		}
		lexer, end := lex.Lexer{Source: translated}, 0
		for token := lexer.Next(); end < len(strings.TrimSpace(translated)); token, end = lexer.Next(), token.End {
			if token.Kind == lex.End || token.Kind == lex.Invalid || token.Is(";") ||
				strings.TrimSpace(translated[end:token.Start]) != "" {
				t.Fatalf("%q became %q", text, translated)
			}
		}
	})
}
