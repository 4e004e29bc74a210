package lex

import "strings"

// Use is a set of places in which a word may stand without quotes.
type Use uint8

// The places that some keyword is barred from. After AS or a dot any word will do.
const (
	AsName      Use = 1 << iota // of a column, table or the like
	AsFunction                  // or type
	AsBareLabel                 // of an output column, without AS
)

// Allows reports whether the token can serve as a name in that place.
func (t Token) Allows(use Use) bool {
	return t.Kind == QuotedName || t.Kind == Word && barred[t.Text]&use == 0
}

var barred = func() map[string]Use {
	uses := map[string]Use{}
	bar := func(use Use, words string) {
		for word := range strings.FieldsSeq(words) {
			uses[word] |= use
		}
	}
	bar(AsName|AsFunction, `all analyse analyze and any array as asc asymmetric both case cast check collate
		column constraint create current_catalog current_date current_role current_time current_timestamp
		current_user default deferrable desc distinct do else end except false fetch for foreign from grant
		group having in initially intersect into lateral leading limit localtime localtimestamp not null
		offset on only or order placing primary references returning select session_user some symmetric
		table then to trailing true union unique user using variadic when where window with`)
	bar(AsName, `authorization binary collation concurrently cross current_schema freeze full ilike inner is
		isnull join left like natural notnull outer overlaps right similar tablesample verbose`)
	bar(AsFunction, `between bigint bit boolean char character coalesce dec decimal exists extract float
		greatest grouping inout int integer interval least national nchar none normalize nullif numeric out
		overlay position precision real row setof smallint substring time timestamp treat trim values varchar
		xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot
		xmlserialize xmltable`)
	bar(AsBareLabel, `array as char character create day except fetch filter for from grant group having hour
		intersect into isnull limit minute month notnull offset on order over overlaps precision returning
		second to union varying where window with within without year`)
	return uses
}()
