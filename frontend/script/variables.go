package script

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script/output"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/parse"
)

const namePattern = `(?:\w|[^[:ascii:]])+`

// IsVariable reports whether a variable can have a name.
var IsVariable = regexp.MustCompile(`^` + namePattern + `$`).MatchString

// setVariable also heeds the names that mean something to psql.
func (r *Runner) setVariable(name, value string) error {
	isOn, notBool := types.ParseBool(cmp.Or(value, "on"))
	switch {
	case !IsVariable(name):
		return sqlerr.New(sqlerr.InvalidName, "invalid variable name %q", name)
	case (name == "ON_ERROR_STOP" || name == "QUIET") && notBool != nil:
		return sqlerr.New(sqlerr.InvalidParameterValue, "%s must be on or off", name)
	case name == "ON_ERROR_STOP":
		r.ContinueOnError = !isOn
	case name == "QUIET":
		r.isQuiet = isOn
	case name == "AUTOCOMMIT" && !isOn,
		slices.Contains([]string{"ON_ERROR_ROLLBACK", "SINGLELINE", "SINGLESTEP"}, name) && (isOn || notBool != nil):
		return sqlerr.Unsupported("setting %s to %q", name, value)
	}
	r.Variables[name] = value
	return nil
}

func (p *pass) set(c call) error {
	if len(c.args) > 0 {
		return p.setVariable(c.args[0], strings.Join(c.args[1:], ""))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Variables)) {
		fmt.Fprintf(p.stdout, "%s = %s\n", name, parse.QuoteLiteral(p.Variables[name]))
	}
	return nil
}

func (p *pass) unset(c call) (err error) {
	switch name := c.word(0); name {
	case "":
		return c.invalid("missing the name of a variable")
	case "ON_ERROR_STOP", "QUIET":
		err = p.setVariable(name, "off")
	}
	delete(p.Variables, c.word(0))
	return err
}

// sendToVariables drops the variable of a NULL, as psql does.
func (p *pass) sendToVariables(c call) error {
	return p.run(p.query(c), func(result *engine.Result) error {
		rows, err := output.Texts(result, p.session.Settings().Locale, 1)
		switch {
		case err != nil:
			return err
		case len(rows) != 1:
			return sqlerr.New(sqlerr.CardinalityViolation, `\gset takes exactly one row, but the query has %s`,
				map[int]string{0: "none", 2: "more"}[len(rows)])
		}
		for i, value := range rows[0] {
			if name := c.word(0) + result.Columns[i].Name; value == nil {
				delete(p.Variables, name)
			} else if err := p.setVariable(name, *value); err != nil {
				return err
			}
		}
		return nil
	})
}

// noteOutcome sets the variables that tell how the latest statement went.
func (r *Runner) noteOutcome(err error) {
	r.Variables["ERROR"], r.Variables["SQLSTATE"] = strconv.FormatBool(err != nil), string(sqlerr.SuccessfulCompletion)
	if err != nil {
		r.Variables["SQLSTATE"], r.Variables["ROW_COUNT"] = string(sqlerr.From(err).Code), "0"
	}
}

func (r *Runner) noteRows(tag string) {
	r.Variables["ROW_COUNT"] = cmp.Or(tag[len(strings.TrimRight(tag, "0123456789")):], "0")
}
