package resolve

import (
	"github.com/stagecut/stagecut/engine/spell"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// peek returns a speller that takes no snapshot.
func (r *Resolver) peek() spell.Speller {
	return spell.Speller{Stored: r.Tx.Stored.Peek(), Temp: r.Tx.Temp.Peek()}
}

// FindType finds a created type or a row type, along the search path if schema is empty, or returns nil.
func (r *Resolver) FindType(schema, name string) catalog.Object {
	return r.peek().FindType(r.Schemas(schema), name)
}

// Type implements [bind.Objects].
func (r *Resolver) Type(schema, name string) (t bind.CreatedType, found bool) {
	return r.peek().Type(r.FindType(schema, name))
}

// Domains implements [bind.Objects].
func (r *Resolver) Domains(composite types.Type) *bind.Domains { return r.peek().Domains(composite) }

// FindFunctions finds those of a name, along the search path if schema is empty.
func (r *Resolver) FindFunctions(schema, name string) ([]*catalog.Function, error) {
	if r.Roles().Functions(name) == nil {
		return nil, nil
	}
	schemas, err := r.usableSchemas(schema)
	return r.peek().FindFunctions(schemas, name), err
}

// Functions implements [bind.Objects].
func (r *Resolver) Functions(schema, name string) ([]*bind.Function, error) {
	return r.FunctionsAs(r.Role(), schema, name)
}

// FunctionsAs is Functions for bodies that read with the privileges of a role.
func (r *Resolver) FunctionsAs(role uint64, schema, name string) (functions []*bind.Function, _ error) {
	found, err := r.FindFunctions(schema, name)
	for _, f := range found {
		functions = append(functions, r.peek().Function(f, roleResolver{r, role}))
	}
	return functions, err
}

// roleResolver is the binder's catalog inside a function.
type roleResolver struct {
	*Resolver
	role uint64
}

func (r roleResolver) Files(call bind.FileCall) (storage.Table, error) { return r.files(call, r.role) }

func (r roleResolver) Relation(name ast.TableName) (bind.Relation, error) {
	return r.relationAs(r.role, name)
}
