package spell

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
)

// View returns a query that makes a view again from today's objects. It is the text as it was written, with no more
// changed than has to be:
//
//	the table's schema is not searched      FROM shop.t
//	the table was renamed                   FROM u t
//	a column was renamed, or one was added  FROM (SELECT a, c AS b FROM t) t
//	the view names its columns otherwise    SELECT * FROM (...) v(x, y)
//
// Locate finds the relation that the view reads under a name, if it is still there.
func (s Speller) View(view *catalog.Relation, locate func(catalog.Reference) (Place, bool)) string {
	text := s.SQL(view.View.Query, nil)
	if query, err := parse.ParseQuery(text); err == nil {
		w := newRewriting(text)
		w.survey(query, nil)
		for _, ref := range w.tables {
			at := slices.IndexFunc(view.View.Reads, func(read catalog.Reference) bool {
				return read.Schema == ref.Schema && read.Name == ref.Name
			})
			if at < 0 {
				continue
			}
			read := view.View.Reads[at]
			var columns []string
			if table, isCreated := s.Object(read.ID).(*catalog.Relation); isCreated {
				columns = w.formerColumns(ref, read, table.Definition)
			}
			if place, found := locate(read); found {
				w.replace(ref, cmp.Or(ref.Schema, read.FoundIn), place, columns)
			}
		}
		text = w.result()
	}
	own := view.View.Names
	if own == nil {
		own = view.Fields()
	}
	if slices.Equal(own, view.ColumnNames()) {
		return text
	}
	return "SELECT * FROM (" + text + ") " + parse.QuoteIdent(view.Name.Name) +
		enclosed(Columns(view.Definition, view.Fields()))
}

// Place is where a relation is now.
type Place struct {
	catalog.Name
	// IsVisible says that the search path finds it.
	IsVisible bool
}

// rewriting is a view's text with what matters to its names.
type rewriting struct {
	text   string
	tokens []lex.Token
	tables []*ast.TableRef
	ctes   []string
	// qualified are the columns and stars whose table has a schema.
	qualified []qualifier
	// takesAll is set if a star, a NATURAL join or a whole row may take in a new column.
	takesAll bool
	names    map[string]bool
	edits    []edit
}

type qualifier struct {
	start int
	names []string
}

type edit struct {
	start, end int
	text       string
}

func newRewriting(text string) *rewriting {
	w := &rewriting{text: text, names: map[string]bool{}}
	lexer := lex.Lexer{Source: text}
	for token := lexer.Next(); token.Kind != lex.End; token = lexer.Next() {
		w.tokens = append(w.tokens, token)
	}
	return w
}

// survey notes what a query names, where some CTEs are in scope.
func (w *rewriting) survey(query *ast.Query, ctes []string) {
	if with := query.With; with != nil {
		outer := len(ctes)
		for _, cte := range with.CTEs {
			ctes, w.ctes = append(slices.Clip(ctes), cte.Name), append(w.ctes, cte.Name)
		}
		for i, cte := range with.CTEs {
			if with.Recursive {
				i = len(with.CTEs)
			}
			w.survey(cte.Query, ctes[:outer+i])
		}
	}
	rest := *query
	rest.With = nil
	ast.Inspect(&rest, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Query:
			if node != &rest {
				w.survey(node, ctes)
				return false
			}
		case *ast.TableRef:
			if node.Schema != "" || !slices.Contains(ctes, node.Name) {
				w.tables = append(w.tables, node)
			}
		case *ast.Pivot, *ast.Unpivot, *ast.Sample:
			w.takesAll = true
		case *ast.Join:
			w.takesAll = w.takesAll || node.Natural || len(node.Alias.Columns) > 0
			for _, name := range node.Using {
				w.names[name.Name] = true
			}
		case *ast.Star:
			w.takesAll, w.qualified = true, append(w.qualified, qualifier{node.Offset(), node.Qualifier})
		case *ast.ColumnRef:
			w.names[node.Names[len(node.Names)-1]] = true
			w.qualified = append(w.qualified, qualifier{node.Offset(), node.Names[:len(node.Names)-1]})
		}
		return true
	})
}

// formerColumns returns the select list that shows a table as the view knows it, or nil if the table will do as it is.
func (w *rewriting) formerColumns(ref *ast.TableRef, read catalog.Reference, table *catalog.Definition) []string {
	isPositional := len(ref.Alias.Columns) > 0
	takesAll := w.takesAll || isPositional || w.names[cmp.Or(ref.Alias.Name, ref.Name)]
	items, differs := []string{}, false
	for _, column := range table.Columns {
		at := slices.Index(read.Fields, column.Field)
		if at < 0 {
			differs = differs || takesAll || w.names[column.Name]
			continue
		}
		isRenamed, isUsed := read.Columns[at] != column.Name, !slices.Contains(read.Unused, column.Field)
		differs = differs || isRenamed && (isUsed || takesAll || w.names[column.Name])
		if isUsed || takesAll {
			items = append(items,
				parse.QuoteIdent(column.Name)+when(isRenamed, " AS "+parse.QuoteIdent(read.Columns[at])))
		}
	}
	if !differs || read.Fields == nil {
		return nil
	}
	return items
}

// replace writes a relation that was in some schema as it is now, under a select list unless that is nil.
func (w *rewriting) replace(ref *ast.TableRef, schema string, place Place, columns []string) {
	bare := place.Name.Name
	name := when(!place.IsVisible || slices.Contains(w.ctes, bare), parse.QuoteIdent(place.Schema)+".") +
		parse.QuoteIdent(bare)
	first := slices.IndexFunc(w.tokens, func(t lex.Token) bool { return t.Start >= ref.Offset() })
	end := first
	for end+2 < len(w.tokens) && w.tokens[end+1].Is(".") {
		end += 2
	}
	needsAlias := ref.Alias.Name == "" && (columns != nil || bare != ref.Name)
	if columns != nil {
		name = "(" + strings.TrimSpace("SELECT "+strings.Join(columns, ", ")) + " FROM " + name + ")"
	}
	if ref.Alias.Name == "" {
		name += w.requalify(ref, schema, needsAlias)
	}
	if first > 1 && w.tokens[first-2].Is("only") && w.tokens[first-1].Is("(") {
		first, end = first-2, end+1
	} else if first > 0 && w.tokens[first-1].Is("only") {
		first--
	} else if end+1 < len(w.tokens) && w.tokens[end+1].Is("*") {
		end++
	}
	if first > 0 && w.tokens[first-1].Is("table") {
		first, name = first-1, "SELECT * FROM "+name
	}
	w.edits = append(w.edits, edit{w.tokens[first].Start, w.tokens[end].End, name})
}

// requalify takes the schema off the columns of a table that has no alias, and returns the alias that it then needs.
func (w *rewriting) requalify(ref *ast.TableRef, schema string, needsAlias bool) string {
	alias := ref.Name
	isOwn := func(q qualifier) bool {
		n := len(q.names)
		return n > 1 && q.names[n-1] == ref.Name && (schema == "" || q.names[n-2] == schema)
	}
	if slices.ContainsFunc(w.qualified, isOwn) && slices.ContainsFunc(w.tables, func(other *ast.TableRef) bool {
		return other.Name == ref.Name && other.Schema != ref.Schema && other.Alias.Name == ""
	}) {
		// Only their schemas tell two tables apart.
		alias, needsAlias = schema+"_"+ref.Name, true
	}
	for _, q := range w.qualified {
		if isOwn(q) {
			w.edits = append(w.edits,
				edit{q.start, parse.NameEnd(w.text, q.start, len(q.names)), parse.QuoteIdent(alias)})
		}
	}
	return when(needsAlias, " "+parse.QuoteIdent(alias))
}

func (w *rewriting) result() string {
	slices.SortStableFunc(w.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var text strings.Builder
	copied := 0
	for _, e := range slices.CompactFunc(w.edits, func(a, b edit) bool { return a.start == b.start }) {
		text.WriteString(w.text[copied:e.start] + e.text)
		copied = e.end
	}
	return text.String() + w.text[copied:]
}
