// Package introspect declares the functions by which clients ask about the database's
// objects and sessions. It is an engine part, not supported API.
package introspect

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

type forms = []function.Form

// call is one call in one task, at one row.
type call struct {
	function.Catalog
	env  *function.Env
	args []*vector.Vector
	row  int
}

// asking declares forms that share an answer.
func asking[R function.Datum](answer func(*call) (R, error), signatures ...string) forms {
	return function.Each(function.PerTask(func(env *function.Env) function.Maker {
		c := &call{Catalog: env.Catalog, env: env}
		return function.TryRows(func(args []*vector.Vector, row int) (R, error) {
			c.args, c.row = args, row
			return answer(c)
		})
	}), signatures...)
}

// always declares forms whose answer is the same for every object.
func always[R function.Datum](answer R, signatures ...string) forms {
	return asking(func(*call) (R, error) { return answer, nil }, signatures...)
}

// absent declares forms that describe a kind of object of which there are none.
func absent(signatures ...string) forms {
	return asking(func(*call) (string, error) { return "", function.ErrNull }, signatures...)
}

func (c *call) text(arg int) string { return strings.Clone(c.args[arg].Text(c.row)) }

func (c *call) integer(arg int) int64 { return c.args[arg].Ints()[c.row] }

func (c *call) isTrue(arg int) bool { return !c.isNull(arg) && c.args[arg].Bools()[c.row] }

func (c *call) isNull(arg int) bool { return c.args[arg].IsNull(c.row) }

// flag is an argument that may be left out.
func (c *call) flag(arg int) bool { return arg < len(c.args) && c.isTrue(arg) }

// oidOf reads an argument that is an object's number or its name.
func (c *call) oidOf(kind types.Kind, arg int) (uint32, error) {
	switch t := c.args[arg].Type; {
	case t.IsReg():
		return types.RegOID(c.text(arg)), nil
	case t.IsString() && (kind == types.RegRole || kind == types.RegNamespace):
		return c.findExactly(kind, c.text(arg))
	case t.IsString():
		return c.Find(kind, c.text(arg))
	}
	return uint32(c.integer(arg)), nil
}

// findExactly takes a name as it stands, not as SQL.
func (c *call) findExactly(kind types.Kind, name string) (uint32, error) {
	return c.Find(kind, `"`+strings.ReplaceAll(name, `"`, `""`)+`"`)
}

// object finds what an argument names. As in PostgreSQL, an unknown name is an error
// and an unknown OID gives NULL.
func (c *call) object(kind types.Kind, arg int) (object function.Object, err error) {
	oid, err := c.oidOf(kind, arg)
	if err != nil {
		return object, err
	}
	object, found := c.Object(kind, oid)
	if !found {
		return object, function.ErrNull
	}
	return object, nil
}

// describing declares forms that tell one thing about the object in their first argument.
func describing[R function.Datum](kind types.Kind, tell func(function.Object) (R, error), signatures ...string) forms {
	return asking(func(c *call) (R, error) {
		object, err := c.object(kind, 0)
		if err != nil {
			var none R
			return none, err
		}
		return tell(object)
	}, signatures...)
}

func nullIfEmpty(text string) (string, error) {
	if text == "" {
		return "", function.ErrNull
	}
	return text, nil
}

func textArray(texts []string) string {
	var array []byte
	for _, text := range texts {
		array = types.AppendBytesElement(array, []byte(text))
	}
	return string(array)
}
