package bind

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
)

// A domain is its base type but for its constraints, which apply where a value is cast to it or stored as one. So
// types and plans know nothing of domains, and the binder wraps such a value in a function that checks it.

// CreatedType is an enum, a composite type or a domain.
type CreatedType struct {
	// Of is a domain's base type.
	Of  types.Type
	OID uint32
	// Domains is nil if the type is none and holds none.
	Domains *Domains
}

// Domains are the constraints on a value, or on its parts.
type Domains struct {
	// Name, NotNull and Checks are set if the value is of a domain.
	Name    string
	NotNull bool
	Checks  []Check
	// Base, Elements and each of Fields may be nil.
	Base, Elements *Domains
	Fields         []*Domains
}

// declared is a type as it was written, with its domains.
type declared struct {
	types.Type
	domains *Domains
	// oid is a created type's, also if this is its array.
	oid uint32
}

func (b *binder) declaredType(name *ast.TypeName) declared {
	d := declared{Type: b.typeNamed(name)}
	if created, found := b.createdType(name); found {
		if d.oid, d.domains = created.OID, created.Domains; d.domains != nil && name.Dimensions > 0 {
			d.domains = &Domains{Elements: d.domains}
		}
	}
	return d
}

// checked returns e, which fails for a value that some domains forbid. They may be nil.
func (b *binder) checked(at ast.Node, e expr.Expr, domains *Domains) expr.Expr {
	if domains == nil {
		return e
	}
	b.hideFromPrinting()
	t, newTest := e.Type(), b.domainTest(at, e.Type(), domains)
	return &expr.Call{Args: []expr.Expr{e}, Func: &function.Scalar{
		Name: domains.String(), Args: []types.Type{t}, Result: t, Nulls: function.NullsSeen, Traits: function.Stable,
		New: func(env *function.Env) function.Kernel {
			test := newTest(env)
			return func(out *vector.Vector, args []*vector.Vector) error {
				err := test(args[0], vector.Sequence(out.Len))
				out.Reset(0)
				out.AppendShared(args[0], nil)
				return err
			}
		},
	}}
}

// String names the function that checks them.
func (d *Domains) String() string {
	switch {
	case d == nil:
		return ""
	case d.Name != "":
		return d.Name
	case d.Elements != nil:
		return d.Elements.String() + "[]"
	}
	return "(" + expr.List(d.Fields) + ")"
}

// rowsTest fails if one of some rows of a flat vector is at fault.
type rowsTest func(v *vector.Vector, rows []int32) error

func (b *binder) domainTest(at ast.Node, t types.Type, d *Domains) func(*function.Env) rowsTest {
	b.enter(at)
	defer b.leave()
	var makers []func(*function.Env) rowsTest
	if d.Base != nil {
		makers = append(makers, b.domainTest(at, t, d.Base))
	}
	if d.Elements != nil {
		makers = append(makers, partTest(0, b.domainTest(at, t.Element(), d.Elements)))
	}
	for i, field := range d.Fields {
		if field != nil {
			makers = append(makers, partTest(i, b.domainTest(at, t.Fields()[i].Type, field)))
		}
	}
	value := expr.NewColumn(ast.DomainValue, t)
	if d.NotNull {
		makers = append(makers, faultTest(value, &expr.IsNull{Arg: value},
			sqlerr.New(sqlerr.NotNullViolation, "domain %s does not allow null values", d.Name)))
	}
	for _, c := range d.Checks {
		s := b.overRow(InCheck, d.Name, []storage.Column{{Name: value.Name, Type: t}}, []*expr.Column{value})
		makers = append(makers, faultTest(value, &expr.Not{Arg: s.storedText(c.Text, storage.Column{}, at)},
			sqlerr.New(sqlerr.CheckViolation, `value for domain %s violates check constraint "%s"`, d.Name, c.Name).
				Of("", "", c.Name)))
	}
	return func(env *function.Env) rowsTest {
		tests := mapped(makers, func(maker func(*function.Env) rowsTest) rowsTest { return maker(env) })
		return func(v *vector.Vector, rows []int32) (err error) {
			for i := 0; i < len(tests) && err == nil && len(rows) > 0; i++ {
				err = tests[i](v, rows)
			}
			return err
		}
	}
}

// partTest applies a test to the elements of lists, or to one field of structs.
func partTest(child int, newTest func(*function.Env) rowsTest) func(*function.Env) rowsTest {
	return func(env *function.Env) rowsTest {
		test := newTest(env)
		var parts []int32
		var flat *vector.Vector
		return func(v *vector.Vector, rows []int32) error {
			parts = parts[:0]
			for _, row := range rows {
				switch {
				case v.IsNull(int(row)):
				case v.Type.Kind == types.Struct:
					parts = append(parts, row)
				default:
					parts = v.Ranges()[row].Rows(parts)
				}
			}
			if len(parts) == 0 {
				return nil
			} else if flat == nil {
				flat = vector.NewIn(env.Allocator(), v.Children()[child].Type)
			}
			return test(v.Children()[child].Flat(flat), parts)
		}
	}
}

// faultTest fails where a condition on a value is true.
func faultTest(value *expr.Column, condition expr.Expr, fault error) func(*function.Env) rowsTest {
	return func(env *function.Env) rowsTest {
		predicate := expr.NewPredicate([]expr.Expr{condition}, []*expr.Column{value}, env)
		batch := vector.NewBatchIn(env.Allocator(), []types.Type{value.Of})
		return func(v *vector.Vector, rows []int32) error {
			batch.Gather(&vector.Batch{Columns: []*vector.Vector{v}, Len: v.Len}, rows)
			broken, err := predicate.Select(batch)
			if err == nil && len(broken) > 0 {
				return fault
			}
			return err
		}
	}
}
