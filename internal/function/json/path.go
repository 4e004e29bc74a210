package json

import (
	"errors"
	"strings"

	"github.com/stagecut/stagecut/internal/column/jsonpath"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/text/regex"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func pathFunctions() []function.Def {
	const document = `'{"a": [1, 2, 3]}'`
	signatures := func(result string) []string {
		return []string{
			"jsonb, jsonpath -> " + result, "jsonb, jsonpath, jsonb -> " + result,
			"jsonb, jsonpath, jsonb, bool -> " + result,
		}
	}
	def := func(name, doc, path, gives string, declared forms) function.Def {
		example := name + "(" + document + ", '" + path + "')"
		return function.Def{Name: name, Doc: doc, Example: example, Gives: gives, Forms: declared}
	}
	var listings forms
	for _, signature := range signatures("jsonb") {
		listings = append(listings, function.ListingIn(signature, 4, listItems))
	}
	const items = "$.a[*] ? (@ > 1)"
	return []function.Def{
		{Name: "@?", Doc: "Tests whether a path gives any item.", Example: document + "::jsonb @? '$.a[5]'", Gives: "f",
			Forms: function.Each(querying(true, (*query).exists), "jsonb, jsonpath -> bool")},
		{Name: "@@", Doc: "Gives the truth of a path that is a predicate.",
			Example: document + "::jsonb @@ '$.a[*] > 2'", Gives: "t",
			Forms: function.Each(querying(true, (*query).match), "jsonb, jsonpath -> bool")},
		def("jsonb_path_query",
			"Gives a row for each item of a path. Variables and a switch to silence errors may follow.",
			items, "2, 3", listings),
		def("jsonb_path_query_array", "Gives the items as an array.", items, "[2, 3]",
			function.Each(querying(false, (*query).array), signatures("jsonb")...)),
		def("jsonb_path_query_first", "Gives the first item.", items, "2",
			function.Each(querying(false, (*query).first), signatures("jsonb")...)),
		def("jsonb_path_exists", "Tests for any item.", items, "t",
			function.Each(querying(false, (*query).exists), signatures("bool")...)),
		def("jsonb_path_match", "Gives the truth of a predicate.", "$.a.size() == 3", "t",
			function.Each(querying(false, (*query).match), signatures("bool")...)),
	}
}

// query runs paths in one task.
type query struct {
	meter    function.Meter
	source   string
	path     *jsonpath.Path
	patterns map[*jsonpath.Node]*regex.Matcher

	isSilent            bool
	document, variables value
	// current is @, and last the last subscript of the array that is being indexed.
	current value
	last    int64
	// forgives says that an item of the wrong kind is passed over, where strict mode would fail.
	forgives bool
}

func querying[R function.Datum](isSilent bool, answer func(*query) (R, error)) function.Maker {
	return function.PerTask(func(env *function.Env) function.Maker {
		q := &query{meter: function.Meter{Env: env}}
		return function.TryRows(func(args []*vector.Vector, row int) (result R, err error) {
			if err := q.begin(args, row, isSilent); err != nil {
				return result, err
			}
			return answer(q)
		})
	})
}

func listItems(env *function.Env) function.Lister {
	q := &query{meter: function.Meter{Env: env}}
	return func(out, args []*vector.Vector, row int) error {
		if err := q.begin(args, row, false); err != nil {
			return err
		}
		items, err := q.all()
		for _, item := range items {
			out[0].AppendValue(types.Value{Bytes: string(item)})
		}
		return err
	}
}

func (q *query) begin(args []*vector.Vector, row int, isSilent bool) (err error) {
	if source := args[1].Text(row); q.path == nil || source != q.source {
		q.source, q.patterns = strings.Clone(source), map[*jsonpath.Node]*regex.Matcher{}
		if q.path, err = types.ParseJSONPath(q.source); err != nil {
			return err
		}
	}
	q.document, q.variables, q.forgives = value(args[0].Text(row)), "{}", !q.path.Strict
	if q.isSilent = isSilent || len(args) > 3 && args[3].Bools()[row]; len(args) > 2 {
		q.variables = value(args[2].Text(row))
	}
	if !q.variables.isObject() {
		return wrongKind(`"vars" argument is not an object`)
	}
	return nil
}

// all returns the items, or in silence those before an error.
func (q *query) all() ([]value, error) {
	items, err := q.collect(q.path.Root, false)
	if q.isSilent {
		err = nil
	}
	return items, err
}

func (q *query) array() (string, error) {
	items, err := q.all()
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return "[" + strings.Join(texts, ", ") + "]", err
}

func (q *query) first() (string, error) {
	items, err := q.all()
	if err == nil && len(items) == 0 {
		err = function.ErrNull
	}
	if err != nil {
		return "", err
	}
	return string(items[0]), nil
}

// errFound ends a search that needs only one item.
var errFound = errors.New("an item was found")

// any reports whether a node gives an item. Strict mode looks at them all, so that no error is missed.
func (q *query) any(n *jsonpath.Node) (found bool, err error) {
	var take receiver = func(value) error {
		if found = true; q.path.Strict {
			return nil
		}
		return errFound
	}
	if !q.path.Strict && n.Kind == jsonpath.Operator && !n.IsPredicate() && len(n.Args) == 1 {
		// Here PostgreSQL lets a sign pass over what is no number.
		n, take = n.Args[0], q.unwrapping(func(item value) error {
			if item.isNumber() {
				found = true
				return errFound
			}
			return nil
		})
	}
	err = q.each(n, take)
	if errors.Is(err, errFound) {
		err = nil
	}
	return found, err
}

func (q *query) exists() (bool, error) {
	found, err := q.any(q.path.Root)
	if err != nil && q.isSilent {
		err = function.ErrNull
	}
	return found, err
}

func (q *query) match() (bool, error) {
	switch items, err := q.all(); {
	case err != nil:
		return false, err
	case len(items) == 1 && items[0].kind() == "boolean":
		return items[0] == "true", nil
	case q.isSilent || len(items) == 1 && items[0] == null:
		return false, function.ErrNull
	}
	return false, sqlerr.New(sqlerr.SingletonJSONItemRequired, "single boolean result is expected")
}
