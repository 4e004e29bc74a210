package text

import (
	"slices"
	"strings"
	"sync"
)

// Keywords returns, in order, the words that some place in the grammar takes as a name only in quotes.
var Keywords = sync.OnceValue(func() []string {
	return strings.Fields(`all analyse analyze and any array as asc asymmetric authorization
		between bigint binary bit boolean both
		case cast char character check coalesce collate collation column concurrently constraint create cross
		current_catalog current_date current_role current_schema current_time current_timestamp current_user dec
		decimal default deferrable desc distinct do else end except exists extract false fetch float for foreign
		freeze from full grant greatest group grouping having ilike in initially inner inout int integer
		intersect interval into is isnull join lateral leading least left like limit localtime localtimestamp
		national natural nchar none normalize not notnull null nullif numeric offset on only or order out outer
		overlaps overlay placing position precision primary real references returning right row select
		session_user setof similar smallint some substring symmetric table tablesample then time timestamp to
		trailing treat trim true union unique user using values varchar variadic verbose when where window with
		xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize
		xmltable`)
})

func appendIdentifier(dst []byte, name string) ([]byte, error) {
	_, isKeyword := slices.BinarySearch(Keywords(), name)
	if isKeyword || name == "" || isDigit(name[0]) ||
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return appendQuoted(dst, name, `"`), nil
	}
	return append(dst, name...), nil
}

func appendLiteral(dst []byte, s string) []byte {
	if strings.Contains(s, `\`) {
		dst = append(dst, 'E')
	}
	return appendQuoted(dst, s, `'\`)
}

// appendQuoted encloses s in the first of the special characters, and doubles each of them in it.
func appendQuoted(dst []byte, s, special string) []byte {
	dst = append(dst, special[0])
	for i := range len(s) {
		if dst = append(dst, s[i]); strings.IndexByte(special, s[i]) >= 0 {
			dst = append(dst, s[i])
		}
	}
	return append(dst, special[0])
}
