package function

import (
	"path"
	"slices"
	"strings"
)

// absentFunctions has patterns for the names of PostgreSQL's functions, by the missing feature that they serve.
var absentFunctions = map[string]string{
	"text search": `*_tsvector *_tsquery tsquery_phrase ts_debug ts_delete ts_filter ts_headline ts_lexize ts_parse
		ts_rank ts_rank_cd ts_rewrite ts_stat ts_token_type setweight strip numnode querytree get_current_ts_config`,
	"ranges": `int[48]range numrange daterange tsrange tstzrange *multirange isempty lower_inc lower_inf upper_inc
		upper_inf range_merge range_agg range_intersect_agg`,
	"geometry": `point line lseg box bound_box path polygon circle area center diagonal diameter height width radius
		slope npoints isclosed isopen pclose popen`,
	"XML":                          `xml* xpath xpath_exists *_to_xml *_to_xmlschema *_to_xml_and_xmlschema`,
	"large objects":                `lo_* loread lowrite`,
	"transaction IDs":              `txid_* pg_current_xact_id* pg_current_snapshot pg_xact_status`,
	"dates and times in jsonpath":  `jsonb_path_*_tz`,
	"other encodings":              `to_ascii`,
	"repeatable random numbers":    `setseed`,
	"money and hardware addresses": `cash_words macaddr8_set7bit`,
}

func absentFeature(name string) string {
	for feature, patterns := range absentFunctions {
		if slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
			matches, _ := path.Match(pattern, name) // The patterns are well formed.
			return matches
		}) {
			return feature
		}
	}
	return ""
}
