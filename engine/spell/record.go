package spell

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Recorder gathers the names in a text while it is bound.
type Recorder struct {
	Speller
	Text string
	// Start is where the text stands in the statement whose tree is bound.
	Start int
	// Fields are those of the columns that the text can read.
	Fields   []string
	mentions []catalog.Mention
}

// Note is a [bind.Binder]'s Mention.
func (r *Recorder) Note(m bind.Mention) {
	start := m.At.Offset() - r.Start
	noted := catalog.Mention{Start: start, End: parse.NameEnd(r.Text, start, m.Parts)}
	switch {
	case m.Column > 0:
		noted.Kind, noted.Field = catalog.ColumnMention, r.Fields[m.Column-1]
	case m.Instant != "":
		noted.Kind, noted.Instant = catalog.InstantMention, m.Instant
	case m.Label != nil:
		noted.Kind, noted.Object, noted.Label = catalog.LabelMention, catalog.IDOf(m.Enum.OID()), *m.Label
	case m.Labels != nil:
		noted.Kind, noted.Object, noted.Labels = catalog.LabelMention, catalog.IDOf(m.Enum.OID()), m.Labels
	case m.Type != 0:
		noted.Kind, noted.Object = catalog.TypeMention, catalog.IDOf(m.Type)
	case m.Function != 0:
		noted.Kind, noted.Object = catalog.FunctionMention, catalog.IDOf(m.Function)
	default:
		noted.Kind, noted.Object = catalog.RelationMention, catalog.IDOf(m.Relation)
		if _, isCreated := r.Object(noted.Object).(*catalog.Relation); !isCreated {
			return
		}
	}
	r.mentions = append(r.mentions, noted)
}

// SQL returns the text for storing.
func (r *Recorder) SQL() catalog.SQL {
	slices.SortStableFunc(r.mentions, func(a, b catalog.Mention) int { return cmp.Compare(a.Start, b.Start) })
	// The binder may go over a part more than once.
	mentions := slices.CompactFunc(r.mentions, func(a, b catalog.Mention) bool { return a.Start == b.Start })
	return catalog.SQL{Text: strings.Clone(r.Text), Mentions: mentions}
}
