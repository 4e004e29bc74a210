package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// SQL is a stored expression or query, with what the names in it meant. It can so be written out again after any
// rename, and tells what must not be dropped. The zero value is none.
type SQL struct {
	Text string `json:"text"`
	// Mentions are in order.
	Mentions []Mention `json:"mentions,omitempty"`
}

// Mention is a name in some SQL: the bytes from Start up to End.
type Mention struct {
	Start int         `json:"start"`
	End   int         `json:"end"`
	Kind  MentionKind `json:"kind"`
	// Field is a column of the relation that has the SQL. Object is a type, a function or a relation, and Label the
	// key of an enum's.
	Field  string `json:"field,omitempty"`
	Object uint64 `json:"object,omitempty"`
	Label  int64  `json:"label,omitempty"`
	// Labels, if there are any, make the literal an array. A nil is NULL.
	Labels []*int64 `json:"labels,omitempty"`
	// Instant is a date, a time or an interval in full, where the text may have left some to its session's settings.
	Instant string `json:"instant,omitempty"`
}

// MentionKind says what a [Mention] names.
type MentionKind string

// The kinds of mention. The last three are string literals.
const (
	ColumnMention   MentionKind = "column"
	TypeMention     MentionKind = "type"
	FunctionMention MentionKind = "function"
	RelationMention MentionKind = "relation"
	LabelMention    MentionKind = "label"
	InstantMention  MentionKind = "instant"
)

// UnmarshalJSON also takes the bare text that version 1 has.
func (s *SQL) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &s.Text) == nil {
		return nil
	}
	type plain SQL
	if err := decodeStrictly(data, (*plain)(s)); err != nil {
		return err
	}
	end := 0
	for _, m := range s.Mentions {
		if m.Start < end || m.End < m.Start || m.End > len(s.Text) {
			return errors.New("a mention lies outside its text")
		}
		end = m.End
	}
	return nil
}

// Spell returns the text with each mention as spell gives it.
func (s SQL) Spell(spell func(Mention) string) string {
	if len(s.Mentions) == 0 {
		return s.Text
	}
	var text strings.Builder
	copied := 0
	for _, m := range s.Mentions {
		text.WriteString(s.Text[copied:m.Start] + cmp.Or(spell(m), s.Text[m.Start:m.End]))
		copied = m.End
	}
	return text.String() + s.Text[copied:]
}

// Fields lists the columns that are mentioned, each once.
func (s SQL) Fields() (fields []string) {
	for _, m := range s.Mentions {
		if m.Kind == ColumnMention && !slices.Contains(fields, m.Field) {
			fields = append(fields, m.Field)
		}
	}
	return fields
}

// Objects lists the types, functions and relations that are mentioned.
func (s SQL) Objects() (ids []uint64) {
	for _, m := range s.Mentions {
		if m.Object != 0 {
			ids = append(ids, m.Object)
		}
	}
	return ids
}
