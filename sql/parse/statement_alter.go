package parse

import (
	"strings"

	"github.com/stagecut/stagecut/sql/ast"
)

func (r *reader) alter(pos ast.Pos) ast.Statement {
	isGroup := r.sees("group")
	alter := &ast.Alter{Pos: pos, Kind: r.objectKind("ALTER")}
	if alter.Kind == ast.Role {
		return r.alterRole(pos, isGroup)
	}
	if alter.IfExists = r.accept("if", "exists"); alter.Kind == ast.Table {
		alter.Name = r.relation()
	} else {
		alter.Name = r.objectName(alter.Kind)
	}
	switch {
	case r.accept("rename"):
		alter.Actions = []ast.Action{r.rename(alter.Kind)}
	case alter.Kind != ast.Schema && r.accept("set", "schema"):
		alter.Actions = []ast.Action{&ast.SetSchema{Schema: r.name()}}
	default:
		alter.Actions = commaList(r, func() ast.Action { return r.action(alter.Kind) })
	}
	return alter
}

func (r *reader) rename(kind ast.ObjectKind) *ast.Rename {
	rename := &ast.Rename{}
	switch {
	case r.sees("to"), kind == ast.Schema, kind == ast.Index, kind == ast.Sequence, kind == ast.Function:
	case kind == ast.Type && r.accept("attribute"):
		rename.Column = r.name()
	case kind == ast.Type:
		r.expect("value")
		rename.Label = new(r.stringValue())
		r.expect("to")
		rename.To = r.stringValue()
		return rename
	case r.accept("constraint"):
		rename.Constraint = r.name()
	default:
		r.accept("column")
		rename.Column = r.name()
	}
	r.expect("to")
	rename.To = r.name()
	return rename
}

func (r *reader) action(kind ast.ObjectKind) ast.Action {
	switch {
	case r.accept("owner", "to"):
		return &ast.SetOwner{Owner: r.roleName()}
	case kind == ast.Type && r.accept("add", "value"):
		add := &ast.AddLabel{IfNotExists: r.accept("if", "not", "exists"), Label: r.stringValue()}
		if side := r.acceptAny("before", "after"); side != "" {
			add.Neighbour, add.Before = new(r.stringValue()), side == "before"
		}
		return add
	case kind == ast.Type && r.accept("add", "attribute"):
		add := &ast.AddColumn{Column: r.attribute()}
		r.cascade()
		return add
	case kind == ast.Type && r.accept("drop", "attribute"):
		return &ast.DropPart{IfExists: r.accept("if", "exists"), Column: r.name(), Cascade: r.cascade()}
	case kind == ast.Schema:
	case kind == ast.Function:
		unsupported(r.pos(), "ALTER FUNCTION of anything but its name, schema or owner")
	case kind == ast.Domain:
		return r.domainAction()
	case r.sees("set") && r.ahead(1).isAny("logged", "unlogged"):
		r.next()
		return &ast.SetUnlogged{Unlogged: r.next().Is("unlogged")}
	case kind == ast.Sequence:
		if set := new(ast.SetSequence); r.sequenceOption(&set.SequenceOptions) {
			for r.sequenceOption(&set.SequenceOptions) {
			}
			return set
		}
	case kind == ast.Table, kind == ast.MaterializedView:
		if action := r.tableAction(); action != nil {
			return action
		}
	}
	if t := r.peek(); t.isAny("add", "alter", "attach", "cluster", "depends", "detach", "disable", "drop", "enable",
		"force", "inherit", "no", "not", "of", "replica", "reset", "set") {
		unsupported(t.pos(), "ALTER "+string(kind)+" ... "+strings.ToUpper(t.Text+" "+r.ahead(1).Text))
	}
	r.unexpected()
	return nil
}

func (r *reader) domainAction() ast.Action {
	if r.sees("add") && (r.ahead(1).isAny("constraint", "check")) || r.ahead(1).Is("constraint") {
		if action := r.tableAction(); action != nil {
			return action
		}
	}
	if !r.peek().isAny("set", "drop") || !r.ahead(1).isAny("default", "not") {
		r.unexpected()
	}
	return r.columnAction(ast.DomainValue)
}

// tableAction returns nil if none comes next.
func (r *reader) tableAction() ast.Action {
	switch {
	case r.accept("add"):
		if r.seesTableConstraint() {
			return &ast.AddConstraint{Constraint: r.tableConstraint()}
		}
		r.accept("column")
		add := &ast.AddColumn{IfNotExists: r.accept("if", "not", "exists")}
		add.Column = r.columnDef(&add.Constraints)
		return add
	case r.accept("drop", "constraint"):
		return &ast.DropPart{IfExists: r.accept("if", "exists"), Constraint: r.name(), Cascade: r.cascade()}
	case r.accept("drop"):
		r.accept("column")
		return &ast.DropPart{IfExists: r.accept("if", "exists"), Column: r.name(), Cascade: r.cascade()}
	case r.accept("validate", "constraint"):
		return &ast.AlterConstraint{Name: r.name(), Validates: true}
	case r.accept("alter", "constraint"):
		c := ast.Constraint{Pos: r.pos(), Name: r.name()}
		r.constraintAttributes(&c)
		return &ast.AlterConstraint{Name: c.Name, Deferrable: c.Deferrable, Deferred: c.Deferred}
	case r.accept("alter"):
		r.accept("column")
		return r.columnAction(r.name())
	case r.sees("set", "("), r.sees("reset", "("):
		return &ast.SetOptions{Resets: r.next().Is("reset"), Options: r.options(true)}
	}
	return nil
}

func (r *reader) columnAction(column string) ast.Action {
	switch {
	case r.accept("type"), r.accept("set", "data", "type"):
		set := &ast.SetType{Column: column, Type: r.typeName()}
		if r.collation(); r.accept("using") {
			set.Using = r.storedExpr(anyExpr)
		}
		return set
	case r.accept("set", "default"):
		return &ast.SetDefault{Column: column, Default: r.storedExpr(anyExpr)}
	case r.accept("drop", "default"):
		return &ast.SetDefault{Column: column}
	case r.accept("set", "not", "null"):
		return &ast.SetNotNull{Column: column, NotNull: true}
	case r.accept("drop", "not", "null"):
		return &ast.SetNotNull{Column: column}
	case r.accept("add"):
		return &ast.AddIdentity{Column: column, Identity: r.identity()}
	case r.accept("drop"):
		isIdentity := r.expectAny("identity", "expression") == "identity"
		return &ast.DropGeneration{Column: column, IsIdentity: isIdentity, IfExists: r.accept("if", "exists")}
	case r.accept("set", "statistics"):
		r.bigint()
		return &ast.SetOptions{}
	case r.accept("set", "storage"), r.accept("set", "compression"):
		r.label()
		return &ast.SetOptions{}
	}
	set := &ast.SetIdentity{Column: column}
	for first := true; first || r.peek().isAny("set", "restart"); first = false {
		if !r.sees("restart") {
			r.expect("set")
		}
		if r.sees("generated") {
			set.Always = new(r.generatedAlways())
		} else if !r.sequenceOption(&set.SequenceOptions) {
			r.unexpected()
		}
	}
	return set
}
