package function

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

// wildcard says how a parameter takes more than one type.
type wildcard uint8

const (
	concrete    wildcard = iota
	common               // T
	commonArray          // T[]
	anything
	nonArray
	anyMap
	anyRecord
	anyEnum
)

// param is a parameter or a result column.
type param struct {
	name     string
	wildcard wildcard
	of       types.Type
}

type signature struct {
	params, results []param
	variadic        bool
}

var shortNames = map[string]types.Kind{
	"bool": types.Bool, "int2": types.Int2, "int4": types.Int4, "int8": types.Int8,
	"float4": types.Float4, "float8": types.Float8, "numeric": types.Numeric,
	"text": types.Text, "varchar": types.Varchar, "bpchar": types.Char,
	"bytea": types.Bytea, "uuid": types.UUID, "json": types.JSON, "jsonb": types.JSONB,
	"date": types.Date, "time": types.Time, "timestamp": types.Timestamp,
	"timestamptz": types.TimestampTZ, "interval": types.Interval,
	"name": types.Name, "oid": types.OID, "regclass": types.RegClass, "regtype": types.RegType,
	"regnamespace": types.RegNamespace, "regproc": types.RegProc, "regprocedure": types.RegProcedure,
	"regrole": types.RegRole, "jsonpath": types.JSONPath,
	"timetz": types.TimeTZ, "inet": types.Inet, "cidr": types.Cidr,
}

var wildcards = map[string]wildcard{
	"T": common, "T[]": commonArray, "any": anything, "anynonarray": nonArray,
	"anymap": anyMap, "record": anyRecord, "anyenum": anyEnum,
}

// parseSignature panics on a misspelling, which the registry's test finds.
func parseSignature(text string) signature {
	params, results, _ := strings.Cut(text, "->")
	params, variadic := strings.CutSuffix(strings.TrimSpace(params), "...")
	s := signature{params: parseParams(params), results: parseParams(results), variadic: variadic}
	if len(s.results) == 0 {
		panic("no result in the signature " + text)
	}
	return s
}

func parseParams(list string) []param {
	if list == "" {
		return nil
	}
	var params []param
	for text := range strings.SplitSeq(list, ",") {
		text = strings.TrimSpace(text)
		var p param
		if name, rest, named := strings.Cut(text, " "); named {
			p.name, text = name, rest
		}
		if p.wildcard = wildcards[text]; p.wildcard == concrete {
			element, isArray := strings.CutSuffix(text, "[]")
			kind, known := shortNames[element]
			if !known {
				panic("no such type in a signature: " + text)
			}
			if p.of = types.Of(kind); isArray {
				p.of = types.ArrayOf(p.of)
			}
		}
		params = append(params, p)
	}
	return params
}

// at returns the parameter that takes argument i.
func (s *signature) at(i int) param { return s.params[min(i, len(s.params)-1)] }

// is reports whether an argument of type t needs no conversion.
func (p param) is(t types.Type) bool {
	return p.wildcard == concrete && p.of.Kind == t.InMicros().Kind && p.of.Element().Kind == t.Element().Kind
}

// accepts reports whether the arguments convert implicitly to the parameters.
func (s *signature) accepts(args []Arg) bool {
	if len(args) != len(s.params) && (!s.variadic || len(args) < len(s.params)) {
		return false
	}
	for i, arg := range args {
		p, isArray := s.at(i), arg.Type.Kind == types.Array
		switch {
		case p.wildcard == anyMap && arg.Type.Kind != types.Map, p.wildcard == anyEnum && arg.Type.Kind != types.Enum,
			p.wildcard == anyRecord && arg.Type.Kind != types.Struct:
			return false
		case arg.Type.Kind == types.Unknown:
		case p.wildcard == concrete && !CanCoerce(arg.Type, p.of, Implicit),
			p.wildcard == commonArray && !isArray,
			p.wildcard == nonArray && isArray:
			return false
		}
	}
	_, agree := s.commonType(args)
	return agree
}

// commonType returns what T stands for.
func (s *signature) commonType(args []Arg) (t types.Type, agree bool) {
	var members []Arg
	hasArrays, hasLists := false, false
	for i, arg := range args {
		switch s.at(i).wildcard {
		case common, anyEnum:
			members = append(members, arg)
		case commonArray:
			hasArrays, hasLists = true, hasLists || arg.Type.Element().Kind == types.Array
			members = append(members, Arg{Type: arg.Type.Element()})
		}
	}
	t, clash := unify(members)
	return t, clash < 0 && (!hasArrays || hasLists || t.Kind != types.Array)
}

// bind returns the types that accepted arguments are cast to, and the result types.
func (s *signature) bind(args []Arg) (params, results []types.Type) {
	t, _ := s.commonType(args)
	numeric := types.Of(types.Numeric)
	params = make([]types.Type, len(args))
	for i, arg := range args {
		params[i] = s.at(i).bind(arg, t)
		if params[i].Kind == types.Numeric {
			numeric.Scale = max(numeric.Scale, params[i].Scale)
			numeric.Trimmed = numeric.Trimmed || params[i].Trimmed
		}
	}
	for _, p := range s.results {
		results = append(results, p.bind(Arg{Type: numeric}, t))
	}
	return params, results
}

func (p param) bind(arg Arg, t types.Type) types.Type {
	switch {
	case p.wildcard == common, p.wildcard == anyEnum:
		return t
	case p.wildcard == commonArray && arg.Type.Vector && arg.Type.Element() == t:
		return arg.Type
	case p.wildcard == commonArray:
		return types.ArrayOf(t)
	case p.wildcard != concrete && arg.Type.Kind == types.Unknown:
		return types.Of(types.Text)
	case p.wildcard != concrete, p.is(arg.Type) && !arg.Type.HasNanos(), p.of.Kind == types.Text && arg.Type.IsString():
		return arg.Type
	case p.of.Kind == types.Numeric:
		return asNumeric(arg)
	}
	return p.of
}
