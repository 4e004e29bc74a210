package text

import (
	"math"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func formatting() []function.Def {
	return []function.Def{
		{Name: "||", Traits: function.FailsRarely, Doc: "Joins two strings, or a string and the text of any value.",
			Example: "'a' || 1", Gives: "a1",
			Forms: forms{
				function.Of("text, text -> text", function.BuildRows(joinPair)).With(function.NullsIgnored),
				printing("text, anynonarray -> text", (*printer).joinCasts),
				printing("anynonarray, text -> text", (*printer).joinCasts),
			}},
		{Name: "concat", Doc: "Joins the texts of values, leaving out NULLs.",
			Example: "concat('a', NULL, 1)", Gives: "a1",
			Forms: function.SeeingNulls(printing("any... -> text", (*printer).concat))},
		{Name: "concat_ws", Doc: "Is concat with a separator.", Example: "concat_ws('-', 'a', NULL, 'b')", Gives: "a-b",
			Forms: function.SeeingNulls(printing("text, any... -> text", (*printer).concatWithSeparator))},
		{Name: "format", Doc: "Fills in `%s` as text, `%I` as an identifier and `%L` as a literal.",
			Example: "format('%s=%L', 'k', 'v')", Gives: "k='v'",
			Forms: function.SeeingNulls(printing("text -> text", (*printer).format),
				printing("text, any... -> text", (*printer).format))},
		{Name: "quote_ident", Doc: "Quotes an identifier if it needs it.",
			Example: "quote_ident('Shop')", Gives: `"Shop"`,
			Forms: function.Each(function.Build1(appendIdentifier), "text -> text")},
		{Name: "quote_literal", Doc: "Quotes a value as a string literal.",
			Example: "quote_literal('it''s')", Gives: "'it''s'",
			Forms: forms{printing("text -> text", (*printer).quote), printing("any -> text", (*printer).quote)}},
		{Name: "quote_nullable", Doc: "Is quote_literal that writes NULL as a word.",
			Example: "quote_nullable(42)", Gives: "'42'",
			Forms: function.SeeingNulls(printing("text -> text", (*printer).quote),
				printing("any -> text", (*printer).quote))},
	}
}

func joinPair(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	return join(dst, args[0].Text(row), args[1].Text(row))
}

// printer gives the texts of a row of arguments of any types.
type printer struct {
	encoders       []textform.Encoder
	args           []*vector.Vector
	row            int
	buffer, quoted []byte
	meter          function.Meter
}

func printing(signature string, build func(p *printer, dst []byte) ([]byte, error)) function.Form {
	return function.Typed(signature, func(f *function.Scalar, _ []function.Arg) error {
		f.New = function.PerTask(func(env *function.Env) function.Maker {
			p := &printer{meter: function.Meter{Env: env}}
			for _, t := range f.Args {
				p.encoders = append(p.encoders, textform.NewStyledEncoder(t, env.Locale))
			}
			return function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
				p.args, p.row = args, row
				return build(p, dst)
			})
		})
		return nil
	})
}

func (p *printer) isNull(i int) bool { return p.args[i].IsNull(p.row) }

// output returns an argument as a client would get it. It is valid until the next call.
func (p *printer) output(i int) string {
	p.buffer = p.encoders[i](p.buffer[:0], p.args[i], p.row)
	p.meter.Spend(len(p.buffer))
	return types.Borrow(p.buffer)
}

// cast is output for an argument that is cast to text.
func (p *printer) cast(i int) string {
	switch v := p.args[i]; {
	case v.Type.IsString():
		return v.Text(p.row)
	case v.Type.Kind == types.Bool:
		return strconv.FormatBool(v.Bools()[p.row])
	case v.Type.Kind == types.Inet:
		p.buffer = types.AppendPrefix(p.buffer[:0], types.Network(v.Text(p.row)), true)
		return types.Borrow(p.buffer)
	}
	return p.output(i)
}

func (p *printer) joinCasts(dst []byte) ([]byte, error) {
	return join(append(dst, p.cast(0)...), p.cast(1))
}

func (p *printer) concat(dst []byte) ([]byte, error) { return p.joinFrom(dst, 0, "") }

func (p *printer) concatWithSeparator(dst []byte) ([]byte, error) {
	if p.isNull(0) {
		return nil, function.ErrNull
	}
	return p.joinFrom(dst, 1, p.args[0].Text(p.row))
}

func (p *printer) joinFrom(dst []byte, first int, separator string) (_ []byte, err error) {
	before := ""
	for i := first; i < len(p.args) && err == nil; i++ {
		if !p.isNull(i) {
			dst, err = join(dst, before, p.output(i))
			before = separator
		}
	}
	return dst, err
}

func (p *printer) quote(dst []byte) ([]byte, error) {
	if p.isNull(0) {
		return append(dst, "NULL"...), nil
	}
	return appendLiteral(dst, p.cast(0)), nil
}

func badFormat(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// specifiers reads the specifiers of a format: %[position$][-][width | *[position$]]type.
type specifiers struct {
	rest string
	arg  int // the last one used
}

func (s *specifiers) skip(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *specifiers) number() (n int64) {
	for ; s.rest != "" && isDigit(s.rest[0]); s.rest = s.rest[1:] {
		n = min(10*n+int64(s.rest[0]-'0'), math.MaxInt32)
	}
	return n
}

// position reads "n$", or gives -1.
func (s *specifiers) position() int {
	ahead := *s
	if n := ahead.number(); ahead.rest != s.rest && ahead.skip("$") {
		*s = ahead
		return int(n)
	}
	return -1
}

// take moves to the argument at a position, or to the next one for -1.
func (s *specifiers) take(position, available int) error {
	if s.arg++; position >= 0 {
		s.arg = position
	}
	switch {
	case s.arg == 0:
		return badFormat("format specifies argument 0, but arguments are numbered from 1")
	case s.arg >= available:
		return badFormat("too few arguments for format()")
	}
	return nil
}

func (p *printer) format(dst []byte) (_ []byte, err error) {
	if p.isNull(0) {
		return nil, function.ErrNull
	}
	for s := (specifiers{rest: p.args[0].Text(p.row)}); err == nil; {
		literal, rest, found := strings.Cut(s.rest, "%")
		dst, s.rest = append(dst, literal...), rest
		switch {
		case !found:
			return dst, nil
		case s.skip("%"):
			dst = append(dst, '%')
		default:
			dst, err = p.specifier(dst, &s)
		}
	}
	return nil, err
}

// width reads a field's width, which is negative to align left.
func (p *printer) width(s *specifiers) (width int64, err error) {
	alignLeft := false
	for s.skip("-") {
		alignLeft = true
	}
	if !s.skip("*") {
		width = s.number()
	} else if err = s.take(s.position(), len(p.args)); err == nil && !p.isNull(s.arg) {
		width, err = types.ParseInt(p.output(s.arg), types.Int4)
	}
	if alignLeft {
		width = min(width, -width)
	}
	return width, err
}

func (p *printer) specifier(dst []byte, s *specifiers) ([]byte, error) {
	const hint = `For a single "%%" use "%%%%".`
	position := s.position()
	width, err := p.width(s)
	verb := left(s.rest, 1)
	switch {
	case err != nil:
		return nil, err
	case verb == "":
		return nil, badFormat("unterminated format() type specifier").WithHint(hint)
	case !strings.Contains("sIL", verb):
		return nil, badFormat("unrecognized format() type specifier %q", verb).WithHint(hint)
	}
	s.rest = s.rest[1:]
	if err = s.take(position, len(p.args)); err != nil {
		return nil, err
	}
	field, err := p.field(verb, s.arg)
	if err != nil {
		return nil, err
	}
	blanks := max(width, -width) - countChars(field)
	if width < 0 {
		return repeat(append(dst, field...), " ", blanks)
	}
	if dst, err = repeat(dst, " ", blanks); err != nil {
		return nil, err
	}
	return join(dst, field)
}

func (p *printer) field(verb string, arg int) (string, error) {
	switch isNull := p.isNull(arg); {
	case isNull && verb == "I":
		return "", sqlerr.New(sqlerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
	case isNull && verb == "L":
		return "NULL", nil
	case isNull:
		return "", nil
	case verb == "I":
		p.quoted, _ = appendIdentifier(p.quoted[:0], p.output(arg))
	case verb == "L":
		p.quoted = appendLiteral(p.quoted[:0], p.output(arg))
	default:
		return p.output(arg), nil
	}
	return types.Borrow(p.quoted), nil
}
