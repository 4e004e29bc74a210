package delta

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
)

// Rules are what a table declares of its rows, as PostgreSQL's SQL.
type Rules struct {
	// Checks are by name.
	Checks map[string]string
	// Defaults and Generations are by position.
	Defaults, Generations map[int]string
}

const constraintPrefix = "delta.constraints."

func (s *schema) hasRules() bool {
	rules, err := s.rules()
	return err != nil || s.mode != "" || len(rules.Checks)+len(rules.Defaults)+len(rules.Generations) > 0 ||
		slices.ContainsFunc(s.fields, func(f field) bool { return !f.Nullable })
}

// Rules fails if this writer could not keep them, or may not make a change: one that changes rows, or else
// removes any.
func (s *Snapshot) Rules(changesRows, removes bool) (Rules, error) {
	switch settings := s.schema.Configuration; {
	case (changesRows || removes) && strings.EqualFold(settings["delta.appendOnly"], "true"):
		return Rules{},
			sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "Delta table %q is append-only (delta.appendOnly)", s.Root)
	case changesRows && strings.EqualFold(settings["delta.enableChangeDataFeed"], "true"):
		return Rules{}, sqlerr.Unsupported(`changing rows of a table with the Delta writer feature "changeDataFeed"`)
	}
	rules, err := s.schema.rules()
	return rules, cmp.Or(s.protocol.checkWritable(), err)
}

var declaredLength = regexp.MustCompile(`^(?:var)?char\((\d+)\)$`)

func (s *schema) rules() (rules Rules, err error) {
	rules = Rules{map[string]string{}, map[int]string{}, map[int]string{}}
	ours := func(text string) string {
		translated, failed := s.translate(text)
		err = cmp.Or(err, failed)
		return translated
	}
	for key, text := range s.Configuration {
		if name, isCheck := strings.CutPrefix(key, constraintPrefix); isCheck {
			rules.Checks[name] = ours(text)
		}
	}
	for i, f := range s.fields {
		var invariant struct{ Expression struct{ Expression string } }
		switch m := f.Metadata; {
		case m.IdentityStart != nil:
			return rules, sqlerr.Unsupported(`the Delta writer feature "identityColumns"`)
		case m.Generation != "":
			rules.Generations[i] = ours(m.Generation)
		case m.Default != "":
			rules.Defaults[i] = ours(m.Default)
		}
		if text := f.Metadata.Invariant; text != "" {
			err = cmp.Or(err, json.Unmarshal([]byte(text), &invariant))
			rules.Checks[f.Name+"_invariant"] = ours(invariant.Expression.Expression)
		}
		if f.Type.hasInnerRules() {
			return rules, sqlerr.Unsupported("a Delta invariant, length or generated value within column %q", f.Name)
		}
	}
	for name, text := range rules.Checks {
		rules.Checks[name] = "(" + text + ") IS TRUE" // In Delta, NULL breaks a constraint.
	}
	s.addTypeChecks(rules.Checks)
	return rules, err
}

// addTypeChecks keeps values within the types that are wider here.
func (s *schema) addTypeChecks(checks map[string]string) {
	for _, f := range s.fields {
		if length := declaredLength.FindStringSubmatch(f.Metadata.Declared); length != nil {
			checks[f.Name+"_length"] = "length(" + quoted(f.Name, `"`) + ") <= " + length[1]
		}
		if f.Type.Type == "void" {
			checks[f.Name+"_void"] = quoted(f.Name, `"`) + " IS NULL"
		}
	}
}

func (d *dataType) hasInnerRules() bool {
	return d != nil && (d.ElementType.hasInnerRules() || d.KeyType.hasInnerRules() || d.ValueType.hasInnerRules() ||
		slices.ContainsFunc(d.Fields, func(f field) bool {
			return f.Metadata.Invariant+f.Metadata.Generation+f.Metadata.Declared != "" || f.Type.hasInnerRules()
		}))
}

// CheckValues fails if rows have a value that their column's Delta type cannot hold: a NULL where the schema allows
// none, a byte out of range, or an infinite date.
func (s *Snapshot) CheckValues(batch *vector.Batch) error {
	for i, f := range s.schema.fields {
		column, isPicky := batch.Columns[i], f.Type.isPicky()
		if !isPicky && (f.Nullable || column.Valid == nil) {
			continue
		}
		for _, row := range batch.Rows() {
			var err error
			if column.IsNull(int(row)) && !f.Nullable {
				return storage.NullViolation(path.Base(s.Root), f.Name)
			} else if isPicky {
				err = f.Type.check(column.Type, column.Borrow(int(row)), true)
			}
			if err != nil {
				return sqlerr.InColumn(f.Name, err)
			}
		}
	}
	return nil
}

func allows(nulls *bool) bool { return nulls == nil || *nulls }

func (d *dataType) isPicky() bool {
	return d != nil && (slices.Contains([]string{"byte", "date", "timestamp", "timestamp_ntz"}, d.Type) ||
		!allows(d.ContainsNull) || !allows(d.ValueContainsNull) ||
		d.ElementType.isPicky() || d.KeyType.isPicky() || d.ValueType.isPicky() ||
		slices.ContainsFunc(d.Fields, func(f field) bool { return !f.Nullable || f.Type.isPicky() }))
}

func (d *dataType) check(t types.Type, value types.Value, isNullable bool) (err error) {
	switch {
	case value.Null && !isNullable:
		return sqlerr.New(sqlerr.NotNullViolation, "a null value lies where the Delta table's schema allows none")
	case value.Null:
		return nil
	case d.Type == "byte" && value.Int != int64(int8(value.Int)), t.Kind == types.Date &&
		!types.IsFiniteDate(value.Int),
		(t.Kind == types.Timestamp || t.Kind == types.TimestampTZ) && !types.IsFiniteTimestamp(value.Int):
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "%s is out of range for the Delta type %s",
			types.AppendText(nil, t, value, time.UTC), d.Type)
	case !t.IsNested():
		return nil
	}
	entry := dataType{Fields: []field{{Type: *cmp.Or(d.KeyType, d)},
		{Type: *cmp.Or(d.ValueType, d), Nullable: allows(d.ValueContainsNull)}}}
	for i, part := range types.Elements(t, value.Bytes) {
		switch t.Kind {
		case types.Struct:
			err = cmp.Or(err, d.Fields[i].Type.check(t.Fields()[i].Type, part, d.Fields[i].Nullable))
		case types.Map:
			err = cmp.Or(err, entry.check(t.Fields()[0].Type, part, false))
		default:
			err = cmp.Or(err, d.ElementType.check(t.Element(), part, allows(d.ContainsNull)))
		}
	}
	return err
}
