package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// maxPartitions is the most that a hint can ask for.
const maxPartitions = 4096

var (
	hintNames      = []string{"REPARTITION", "COALESCE", "BROADCAST", "SHUFFLE_HASH"}
	joinStrategies = map[string]logical.JoinStrategy{
		"broadcast": logical.Broadcast, "shuffle_hash": logical.ShuffleHash,
	}
)

// joinHint is a join strategy that is asked for one FROM item.
type joinHint struct {
	hint  ast.Hint
	table string
	used  bool
}

// ignore warns that a hint has no effect. If name is misspelled, it suggests the nearest candidate.
func (b *binder) ignore(hint ast.Hint, reason, name string, candidates []string) {
	warning := sqlerr.New(sqlerr.Warning, "hint %s is ignored: %s", strings.ToUpper(hint.Name),
		reason).At(hint.Offset())
	if nearest, found := function.Nearest(name, candidates); found {
		warning = warning.WithHint("Perhaps you meant %q.", nearest)
	}
	if !slices.ContainsFunc(b.warnings, func(other *sqlerr.Error) bool { return *other == *warning }) {
		b.warnings = append(b.warnings, warning)
	}
}

// hintedName returns the last part of a name among a hint's arguments, or the text of anything else.
func hintedName(arg ast.Expr) string {
	if literal, ok := arg.(*ast.Literal); ok {
		return literal.Text
	}
	name, _ := figureName(arg)
	return name
}

func (s *scope) joinHints(hints []ast.Hint) (found []joinHint) {
	for _, hint := range hints {
		switch {
		case !slices.Contains(hintNames, strings.ToUpper(hint.Name)):
			s.ignore(hint, "there is no such hint", hint.Name, hintNames)
		case joinStrategies[hint.Name] == logical.AnyStrategy:
		case len(hint.Args) == 0:
			s.ignore(hint, "it needs the name of a table", "", nil)
		default:
			for _, arg := range hint.Args {
				found = append(found, joinHint{hint: hint, table: hintedName(arg)})
			}
		}
	}
	return found
}

// hinted applies the first hint that names a FROM item.
func (s *scope) hinted(item source, name string) source {
	applied := false
	for i := range s.block.hints {
		h := &s.block.hints[i]
		switch {
		case h.table != name || name == "":
			continue
		case applied:
			s.ignore(h.hint, "an earlier hint names "+strconv.Quote(name), "", nil)
		default:
			item.node = &logical.JoinHint{Input: item.node, Strategy: joinStrategies[h.hint.Name]}
		}
		h.used, applied = true, true
	}
	return item
}

func (s *scope) warnOfUnusedHints() {
	for _, h := range s.block.hints {
		if h.used {
			continue
		}
		meant := h.table
		if i := slices.IndexFunc(s.block.relations, func(r *relation) bool { return r.table == h.table }); i >= 0 {
			meant = s.block.relations[i].name
		}
		s.ignore(h.hint, "FROM has no table "+strconv.Quote(h.table), meant,
			mapped(s.block.relations, func(r *relation) string { return r.name }))
	}
}

// repartitioned applies the REPARTITION and COALESCE hints to a SELECT's output.
func (s *scope) repartitioned(r result, hints []ast.Hint) logical.Node {
	for _, hint := range hints {
		if hint.Name != "repartition" && hint.Name != "coalesce" {
			continue
		}
		if node := s.repartition(r, hint); node != nil {
			r.node = node
		}
	}
	return r.node
}

// repartition returns nil for a hint with bad arguments.
func (s *scope) repartition(r result, hint ast.Hint) *logical.Repartition {
	node := &logical.Repartition{Input: r.node, Coalesce: hint.Name == "coalesce"}
	var err error
	if len(hint.Args) > 0 {
		node.Partitions, err = strconv.Atoi(hintedName(hint.Args[0]))
	}
	if err != nil || node.Partitions < 1 || node.Partitions > maxPartitions {
		s.ignore(hint, "it needs a number of partitions from 1 to "+strconv.Itoa(maxPartitions), "", nil)
		return nil
	}
	if node.Coalesce && len(hint.Args) > 1 {
		s.ignore(hint, "it takes only a number of partitions", "", nil)
		return nil
	}
	for _, arg := range hint.Args[1:] {
		name := hintedName(arg)
		i, ambiguous := findField(r.fields, name)
		if i < 0 || ambiguous {
			s.ignore(hint, "the select list has no single column "+strconv.Quote(name), name, namesOf(r.fields))
			return nil
		}
		node.Keys = appendNew(node.Keys, r.fields[i].column)
	}
	return node
}
