package parse

import (
	"strings"

	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

func (r *reader) transaction(pos ast.Pos) *ast.Transaction {
	t := &ast.Transaction{Pos: pos}
	switch verb := r.expectAny("begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release"); verb {
	case "begin":
		t.Kind = ast.Begin
		r.acceptAny("work", "transaction")
		r.transactionModes(t)
	case "start":
		t.Kind = ast.StartTransaction
		r.expect("transaction")
		r.transactionModes(t)
	case "savepoint":
		t.Kind, t.Savepoint = ast.Savepoint, r.name()
	case "release":
		t.Kind, t.Savepoint = ast.Release, r.savepointName()
	default:
		t.Kind = ast.Rollback
		if verb == "commit" || verb == "end" {
			t.Kind = ast.Commit
		}
		r.acceptAny("work", "transaction")
		if verb == "rollback" && r.accept("to") {
			t.Kind, t.Savepoint = ast.RollbackTo, r.savepointName()
		} else if r.accept("and") {
			t.Chain = !r.accept("no")
			r.expect("chain")
		}
	}
	return t
}

func (r *reader) savepointName() string {
	if r.ahead(1).Allows(lex.AsName) {
		r.accept("savepoint")
	}
	return r.name()
}

func (r *reader) transactionModes(t *ast.Transaction) {
	for more := !r.atStatementEnd(); more; more = r.accept(",") || !r.atStatementEnd() {
		switch r.expectAny("isolation", "read", "deferrable", "not") {
		case "isolation":
			r.expect("level")
			switch t.Isolation = r.expectAny("serializable", "repeatable", "read"); t.Isolation {
			case "repeatable":
				t.Isolation += " " + r.expectAny("read")
			case "read":
				t.Isolation += " " + r.expectAny("committed", "uncommitted")
			}
		case "read":
			t.ReadOnly = r.expectAny("only", "write") == "only"
			t.ReadWrite = !t.ReadOnly
		case "not":
			// DEFERRABLE asks for a snapshot that cannot fail a reader, as all of ours are.
			r.expect("deferrable")
		}
	}
}

func (r *reader) set(pos ast.Pos) ast.Statement {
	set := &ast.Set{Pos: pos}
	// A keyword before TO, = or a dot is a setting's name.
	special := func() bool { return !r.ahead(1).isAny("to", "=", ".") }
	if special() && !r.ahead(1).isAny("characteristics", "authorization") {
		scope := r.acceptAny("local", "session", "global")
		set.Local, set.Global = scope == "local", scope == "global"
	}
	if special() {
		r.refuse("TRANSACTION SNAPSHOT", "XML OPTION")
	}
	switch {
	case special() && r.accept("constraints"):
		constraints := &ast.SetConstraints{Pos: pos}
		if !r.accept("all") {
			constraints.Names = commaList(r, r.tableName)
		}
		constraints.Deferred = r.expectAny("deferred", "immediate") == "deferred"
		return constraints
	case r.sees("session", "authorization"), special() && r.sees("role"):
		if set.Name = r.shownSetting(); !r.accept("default") {
			set.Values = []string{r.optionValue()}
		}
	case r.accept("session", "characteristics"):
		r.expect("as", "transaction")
		return r.setTransaction(pos, ast.SetSessionCharacteristics)
	case special() && r.accept("transaction"):
		return r.setTransaction(pos, ast.SetTransaction)
	case r.accept("time", "zone"):
		set.Name = "timezone"
		if r.sees("interval") {
			unsupported(r.pos(), "SET TIME ZONE INTERVAL")
		}
		if r.acceptAny("default", "local") == "" {
			set.Values = []string{r.optionValue()}
		}
	case special() && r.accept("names"):
		set.Name = "client_encoding"
		if !r.accept("default") && !r.atStatementEnd() {
			set.Values = []string{r.stringValue()}
		}
	case special() && r.accept("schema"):
		set.Name, set.Values = "search_path", []string{r.stringValue()}
	default:
		set.Name = r.settingName()
		r.refuse("FROM CURRENT")
		r.expectAny("to", "=")
		if !r.accept("default") {
			set.Values = commaList(r, r.optionValue)
		}
	}
	return set
}

func (r *reader) setTransaction(pos ast.Pos, kind ast.TransactionKind) *ast.Transaction {
	if r.atStatementEnd() {
		r.unexpected()
	}
	t := &ast.Transaction{Pos: pos, Kind: kind}
	r.transactionModes(t)
	return t
}

func (r *reader) settingName() string { return strings.ToLower(strings.Join(r.dottedName(), ".")) }

// shownSetting reads what follows SHOW or RESET.
func (r *reader) shownSetting() string {
	switch {
	case r.accept("all"):
		return "all"
	case r.accept("time", "zone"):
		return "timezone"
	case r.accept("transaction", "isolation", "level"):
		return "transaction_isolation"
	case r.accept("session", "authorization"):
		return "session_authorization"
	}
	return r.settingName()
}
