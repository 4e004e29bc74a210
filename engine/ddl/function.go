package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/spell"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

const maxParameters = 100

func invalidFunction(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidFunctionDefinition, format, args...)
}

func (e Executor) createFunction(node *ast.CreateFunction) error {
	name, err := e.newName(node.Name, false)
	if err == nil && name.Schema == catalog.TempSchema {
		err = sqlerr.Unsupported("a temporary function")
	}
	if err := cmp.Or(err, checkParameters(node)); err != nil {
		return err
	}
	f := &catalog.Function{
		ID: e.stored().NewID(), Schema: name.Schema, Name: name.Name, Access: catalog.Access{Owner: e.Names.Role()},
		IsSet: node.IsSet, IsStrict: node.IsStrict, Volatility: node.Volatility, Body: strings.Clone(node.Body),
	}
	if err := e.defineParameters(f, node); err != nil {
		return err
	}
	if old := e.functionLike(f); old != nil {
		if err := e.checkFunctionReplacement(old, f, node.OrReplace); err != nil {
			return err
		}
		f.ID, f.Access = old.ID, old.Access
	}
	e.stored().Put(f)
	if checks, _ := e.Names.Tx.Settings.Lookup("check_function_bodies"); checks == "off" {
		return nil
	}
	if _, err := bind.ParseBody(f.Body); err != nil {
		return sqlerr.Unplaced(err)
	}
	e.Names.Renew()
	return e.Binder.CheckFunction(e.Names.Speller().Function(f, e.Names))
}

func checkParameters(node *ast.CreateFunction) error {
	if len(node.Params) > maxParameters {
		return sqlerr.New(sqlerr.TooManyArguments, "functions cannot have more than %d arguments", maxParameters)
	}
	var last ast.Parameter
	hasOutput := false
	for i, p := range node.Params {
		hasOutput = hasOutput || p.Mode.IsOutput()
		switch {
		case p.Name != "" && slices.ContainsFunc(node.Params[:i], func(other ast.Parameter) bool {
			return other.Name == p.Name &&
				(other.Mode.IsInput() && p.Mode.IsInput() || other.Mode.IsOutput() && p.Mode.IsOutput())
		}):
			return invalidFunction("parameter name \"%s\" used more than once", p.Name)
		case !p.Mode.IsInput() && p.Default != nil:
			return invalidFunction("only input parameters can have default values")
		case !p.Mode.IsInput():
			continue
		case last.Mode == ast.VariadicMode:
			return invalidFunction("VARIADIC parameter must be the last input parameter")
		case last.Default != nil && p.Default == nil:
			return invalidFunction("input parameters after one with a default value must also have defaults")
		}
		last = p
	}
	if node.Returns.TypeName == nil && !hasOutput {
		return invalidFunction("function result type must be specified")
	}
	return nil
}

// defineParameters gives a function those, its result type and its signature.
func (e Executor) defineParameters(f *catalog.Function, node *ast.CreateFunction) (err error) {
	var inputs []*ast.TypeName
	for _, p := range node.Params {
		var t types.Type
		stored := catalog.Parameter{Name: p.Name, Mode: string(p.Mode)}
		if stored.Type, t, err = e.storedType(p.Type); err != nil {
			return err
		}
		if p.Mode == ast.VariadicMode && t.Kind != types.Array && !strings.HasSuffix(p.Type.Name, "array") {
			return invalidFunction("VARIADIC parameter must be an array")
		}
		if p.Default != nil {
			owner := &catalog.Relation{Definition: &catalog.Definition{Name: catalog.NameOf(f)}}
			into := storage.Column{Name: p.Name, Type: cmp.Or(t, types.Of(types.Text))}
			if stored.Default, _, err = e.bindStored(p.Default, bind.InDefault, owner, into); err != nil {
				return err
			}
		}
		if f.Params = append(f.Params, stored); p.Mode.IsInput() {
			inputs = append(inputs, p.Type.TypeName)
		}
	}
	if node.Returns.TypeName != nil {
		if f.Returns, _, err = e.storedType(node.Returns); err != nil {
			return err
		}
	}
	if !e.arePermanent(f.Objects()) {
		return sqlerr.Unsupported("a function of a temporary type")
	}
	f.Signature, err = e.signature(inputs)
	return err
}

// storedType checks the type of a parameter or a result. That is Unknown for record and the polymorphic types.
func (e Executor) storedType(source ast.TypeSource) (catalog.SQL, types.Type, error) {
	recorder := &spell.Recorder{Speller: e.Names.Speller(), Text: source.Text, Start: source.Offset()}
	t, _, err := bind.Binder{Objects: e.Names, Env: e.Binder.Env, Mention: recorder.Note}.ParameterType(source.TypeName)
	return recorder.SQL(), t, err
}

func (e Executor) signature(inputs []*ast.TypeName) (string, error) {
	words := make([]string, len(inputs))
	for i, name := range inputs {
		_, oid, err := e.Binder.ParameterType(name)
		if err != nil {
			return "", err
		}
		if words[i] = name.Name; oid != 0 {
			words[i] = fmt.Sprint(oid)
		}
	}
	return strings.Join(words, ","), nil
}

// functionLike returns the function that has another's schema, name and signature, or nil.
func (e Executor) functionLike(f *catalog.Function) *catalog.Function {
	for _, other := range e.stored().View().Functions(f.Name) {
		if other.Schema == f.Schema && other.Signature == f.Signature {
			return other
		}
	}
	return nil
}

func duplicateFunction(f *catalog.Function) error {
	return sqlerr.New(sqlerr.DuplicateFunction, "function \"%s\" already exists with same argument types", f.Name)
}

// checkFunctionReplacement lets every call of a function go on meaning something, and of the same type.
func (e Executor) checkFunctionReplacement(old, f *catalog.Function, mayReplace bool) error {
	if !mayReplace {
		return duplicateFunction(f)
	}
	if err := e.Names.RequireOwner(old.Access, ast.Function, f.Name); err != nil {
		return err
	}
	if e.resultOf(old) != e.resultOf(f) {
		return invalidFunction("cannot change return type of existing function")
	}
	isOutput := func(p catalog.Parameter) bool { return !ast.ParameterMode(p.Mode).IsInput() }
	inputs := slices.DeleteFunc(slices.Clone(f.Params), isOutput)
	for i, was := range slices.DeleteFunc(slices.Clone(old.Params), isOutput) {
		if was.Name != "" && was.Name != inputs[i].Name {
			return invalidFunction("cannot change name of input parameter \"%s\"", was.Name)
		} else if was.Default.Text != "" && inputs[i].Default.Text == "" {
			return invalidFunction("cannot remove parameter defaults from existing function")
		}
	}
	return nil
}

// resultOf describes what a function gives, in a text that is the same for the same types however they are spelled.
func (e Executor) resultOf(f *catalog.Function) string {
	outputs := slices.DeleteFunc(slices.Clone(f.Params), func(p catalog.Parameter) bool {
		return !ast.ParameterMode(p.Mode).IsOutput()
	})
	if len(outputs) < 2 {
		outputs = []catalog.Parameter{{Type: append(outputs, catalog.Parameter{Type: f.Returns})[0].Type}}
	}
	text := fmt.Sprint(f.IsSet)
	for _, p := range outputs {
		if name, err := parse.ParseType(e.Names.Speller().SQL(p.Type, nil)); err == nil {
			oid, _ := e.signature([]*ast.TypeName{name})
			text += " " + parse.QuoteIdent(p.Name) + oid
		}
	}
	return text
}

// ownedFunction finds one that the statement may change. It returns nil if there is none and that is excused.
func (e Executor) ownedFunction(name ast.TableName, ifExists bool) (*catalog.Function, error) {
	found, err := e.Names.FindFunctions(name.Schema, name.Name)
	if err == nil && name.Signature != nil {
		var signature string
		if signature, err = e.signature(name.Signature.Types); err != nil {
			return nil, e.Excuse(sqlerr.From(err), ifExists)
		}
		found = slices.DeleteFunc(found, func(f *catalog.Function) bool { return f.Signature != signature })
	}
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, e.Excuse(sqlerr.New(sqlerr.UndefinedFunction, "function %s does not exist", name.Name), ifExists)
	case slices.ContainsFunc(found, func(f *catalog.Function) bool { return f.Signature != found[0].Signature }):
		return nil, sqlerr.New(sqlerr.AmbiguousFunction, "function name \"%s\" is not unique", name.Name).
			WithHint("Specify the argument list to select the function unambiguously.")
	}
	return found[0], e.Names.RequireOwner(found[0].Access, ast.Function, name.Name)
}

func (e Executor) alterFunction(old *catalog.Function, action ast.Action) error {
	f := *old
	if rename, ok := action.(*ast.Rename); ok {
		f.Name = rename.To
	} else {
		f.Schema = action.(*ast.SetSchema).Schema
	}
	if _, err := e.movedName(catalog.NameOf(&f), f.Schema); err != nil {
		return err
	}
	if other := e.functionLike(&f); other != nil && other.ID != f.ID {
		return duplicateFunction(&f)
	}
	e.stored().Put(&f)
	return nil
}
