package json

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/jsonpath"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// A path's errors about the data are returned, since a predicate or silence may swallow them. The others are raised.

type receiver func(item value) error

func (v value) eachMember(emit receiver) error {
	for _, member := range v.members {
		if err := emit(member); err != nil {
			return err
		}
	}
	return nil
}

// unwrapping has lax mode take an array for its elements.
func (q *query) unwrapping(emit receiver) receiver {
	return func(item value) error {
		if item.isArray() && !q.path.Strict {
			return item.eachMember(emit)
		}
		return emit(item)
	}
}

func (q *query) collect(n *jsonpath.Node, unwraps bool) (items []value, err error) {
	size := 0
	var keep receiver = func(item value) error {
		items, size = append(items, item), size+len(item)+16
		if err := function.CheckSize(int64(size)); err != nil {
			sqlerr.Raise(err)
		}
		return nil
	}
	if unwraps {
		keep = q.unwrapping(keep)
	}
	err = q.each(n, keep)
	return items, err
}

// each emits the items that a node gives.
func (q *query) each(n *jsonpath.Node, emit receiver) error {
	switch {
	case n.IsPredicate():
		return emit([...]value{isFalse: "false", isUnknown: null, isTrue: "true"}[q.test(n)])
	case n.Kind == jsonpath.Document:
		return emit(q.document)
	case n.Kind == jsonpath.Current:
		return emit(q.current)
	case n.Kind == jsonpath.Last:
		return emit(value(strconv.FormatInt(q.last, 10)))
	case n.Kind == jsonpath.Literal:
		return emit(value(n.Text))
	case n.Kind == jsonpath.Variable:
		if found := q.variables.field(n.Text); found != "" {
			return emit(found)
		}
		panic(sqlerr.New(sqlerr.UndefinedObject, "could not find jsonpath variable \"%s\"", n.Text))
	case n.Kind == jsonpath.Operator:
		return q.arithmetic(n, emit)
	}
	var step receiver = func(item value) error {
		q.meter.Spend(len(item))
		return q.step(n, item, emit)
	}
	if n.Kind == jsonpath.Member || n.Kind == jsonpath.AnyMember || n.Kind == jsonpath.Filter ||
		n.Kind == jsonpath.Method && n.Text != "size" && n.Text != "type" {
		step = q.unwrapping(step)
	}
	return q.each(n.Args[0], step)
}

func (q *query) misfit(code sqlerr.Code, format string, args ...any) error {
	if q.forgives {
		return nil
	}
	return sqlerr.New(code, format, args...)
}

func (q *query) step(n *jsonpath.Node, item value, emit receiver) error {
	switch kind := n.Kind; {
	case kind == jsonpath.Member && !item.isObject():
		return q.misfit(sqlerr.JSONMemberNotFound, "jsonpath member accessor can only be applied to an object")
	case kind == jsonpath.Member:
		if member := item.field(n.Text); member != "" {
			return emit(member)
		}
		return q.misfit(sqlerr.JSONMemberNotFound, "JSON object does not contain key \"%s\"", n.Text)
	case kind == jsonpath.AnyMember && !item.isObject():
		return q.misfit(sqlerr.JSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
	case (kind == jsonpath.AnyElement || kind == jsonpath.Subscripts) && !item.isArray():
		if !q.path.Strict {
			return q.step(n, "["+item+"]", emit)
		}
		return q.misfit(sqlerr.JSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
	case kind == jsonpath.AnyMember, kind == jsonpath.AnyElement:
		return item.eachMember(emit)
	case kind == jsonpath.Subscripts:
		return q.subscripts(n, item, emit)
	case kind == jsonpath.Descendants:
		defer func(before bool) { q.forgives = before }(q.forgives)
		q.forgives = true
		return q.descend(n, item, 0, emit)
	case kind == jsonpath.Method:
		return q.method(n.Text, item, emit)
	}
	outer := q.current
	q.current = item
	passes := q.test(n.Args[1]) == isTrue
	if q.current = outer; passes {
		return emit(item)
	}
	return nil
}

func (q *query) descend(n *jsonpath.Node, item value, level int, emit receiver) error {
	q.meter.Spend(len(item))
	if level >= n.From || n.From == jsonpath.LastLevel && level > 0 && item.isScalar() {
		if err := emit(item); err != nil || level >= n.To {
			return err
		}
	}
	return item.eachMember(func(member value) error { return q.descend(n, member, level+1, emit) })
}

func (q *query) subscripts(n *jsonpath.Node, array value, emit receiver) error {
	var elements []value
	for _, element := range array.members {
		elements = append(elements, element)
	}
	last := int64(len(elements) - 1)
	for i := 1; i < len(n.Args); i += 2 {
		from, err := q.index(n.Args[i], last)
		to := from
		if err == nil && n.Args[i+1] != nil {
			to, err = q.index(n.Args[i+1], last)
		}
		if err == nil && (from < 0 || from > to || to > last) {
			err = q.misfit(sqlerr.InvalidJSONSubscript, "jsonpath array subscript is out of bounds")
		}
		for at := max(from, 0); err == nil && at <= min(to, last); at++ {
			err = emit(elements[at])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *query) index(n *jsonpath.Node, last int64) (int64, error) {
	defer func(outer int64) { q.last = outer }(q.last)
	q.last = last
	items, err := q.collect(n, false)
	if err != nil {
		return 0, err
	}
	if len(items) != 1 || !items[0].isNumber() {
		return 0, sqlerr.New(sqlerr.InvalidJSONSubscript, "jsonpath array subscript is not a single numeric value")
	}
	index, err := items[0].number().Round(0, types.TowardZero).Int(types.Of(types.Int4))
	if err != nil {
		return 0, sqlerr.New(sqlerr.InvalidJSONSubscript, "jsonpath array subscript is out of integer range")
	}
	return index, nil
}

func (v value) isNumber() bool { return v.kind() == "number" }

func (v value) number() types.Number {
	n, _ := types.ParseNumber(string(v)) // A jsonb number is a numeric.
	return n
}

func (q *query) method(name string, item value, emit receiver) error {
	unfit := func(code sqlerr.Code, kinds string) error {
		return sqlerr.New(code, "jsonpath item method .%s() can only be applied to %s", name, kinds)
	}
	switch {
	case name == "type":
		return emit(value(`"` + item.kind() + `"`))
	case name == "size" && item.isArray():
		return emit(value(strconv.FormatInt(item.length(), 10)))
	case name == "size" && !q.path.Strict:
		return emit("1")
	case name == "size":
		return q.misfit(sqlerr.JSONArrayNotFound, "jsonpath item method .size() can only be applied to an array")
	case name == "keyvalue" && !item.isObject():
		return unfit(sqlerr.JSONObjectNotFound, "an object")
	case name == "keyvalue":
		return q.pairs(item, emit)
	case name == "double" && (item.isString() || item.isNumber()):
		x, err := types.ParseFloat(item.text(), types.Float8)
		if err != nil || math.IsNaN(x-x) {
			return unfit(sqlerr.NonNumericJSONItem, "a valid double precision number")
		}
		if item.isString() {
			item = value(types.FloatNumber(x, types.Float8).String())
		}
		return emit(item)
	case !item.isNumber():
		return unfit(sqlerr.NonNumericJSONItem, "a numeric value")
	case name == "abs":
		return emit(value(item.number().Abs().String()))
	case name == "floor":
		return emit(value(item.number().Round(0, types.Downward).String()))
	}
	return emit(value(item.number().Round(0, types.Upward).String()))
}

// pairs emits an object's members. Their id is where the object lies in the document, or 0.
func (q *query) pairs(object value, emit receiver) error {
	id := max(strings.Index(string(q.document), string(object)), 0)
	for key, member := range object.members {
		if err := emit(value(fmt.Sprintf(`{"id": %d, "key": %s, "value": %s}`, id, key, member))); err != nil {
			return err
		}
	}
	return nil
}

func (q *query) arithmetic(n *jsonpath.Node, emit receiver) (err error) {
	if len(n.Args) == 1 {
		return q.each(n.Args[0], q.unwrapping(func(item value) error {
			if !item.isNumber() {
				return sqlerr.New(sqlerr.JSONNumberNotFound,
					"operand of unary jsonpath operator %s is not a numeric value", n.Text)
			}
			if n.Text == "-" {
				item = value(item.number().Neg().String())
			}
			return emit(item)
		}))
	}
	var operands [2]types.Number
	for i, side := range [...]string{"left", "right"} {
		items, err := q.collect(n.Args[i], true)
		if err != nil {
			return err
		}
		if len(items) != 1 || !items[0].isNumber() {
			return sqlerr.New(sqlerr.SingletonJSONItemRequired,
				"%s operand of jsonpath operator %s is not a single numeric value", side, n.Text)
		}
		operands[i] = items[0].number()
	}
	x, y := operands[0], operands[1]
	switch n.Text {
	case "+":
		x, err = x.Add(y).Checked()
	case "-":
		x, err = x.Sub(y).Checked()
	case "*":
		x, err = x.Mul(y).Checked()
	case "/":
		x, err = x.Quo(y)
	default:
		x, err = x.Mod(y)
	}
	if err != nil {
		return err
	}
	return emit(value(x.String()))
}
