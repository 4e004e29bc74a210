package text

import (
	"cmp"
	"iter"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func regularExpressions() []function.Def {
	return []function.Def{
		{Name: "~", Traits: function.FailsByLaterArgs | function.Matches,
			Doc: "Tests for a match of a regular expression.", Example: "'hello' ~ 'l+o$'", Gives: "t",
			Forms: matching("", true)},
		{Name: "!~", Traits: function.FailsByLaterArgs | function.Mismatches, Doc: "Tests for no match.",
			Example: "'hello' !~ '^h'", Gives: "f", Forms: matching("", false)},
		{Name: "~*", Traits: function.FailsByLaterArgs | function.Matches, Doc: "Tests for a match, ignoring case.",
			Example: "'Hello' ~* '^h'", Gives: "t", Forms: matching("i", true)},
		{Name: "!~*", Traits: function.FailsByLaterArgs | function.Mismatches,
			Doc: "Tests for no match, ignoring case.", Example: "'Hello' !~* 'x'", Gives: "t",
			Forms: matching("i", false)},
		{Name: "similar_to_escape", Example: "'abc' SIMILAR TO '%(b|d)%'", Gives: "t", Forms: forms{
			function.Of("text -> text", function.Build1(func(dst []byte, s string) ([]byte, error) {
				return similarToEscape(dst, s, `\`)
			})),
			function.Of("text, text -> text", function.Build2(similarToEscape)),
		}},
		{Name: "regexp_like", Doc: "Tests for a match, with flags such as `i` for any case and `n` for lines.",
			Example: "regexp_like('Hello', '^h', 'i')", Gives: "t",
			Forms: search{name: "regexp_like", flags: 2}.forms(trying((*search).like), "bool", 2,
				"text", "text", "text")},
		{Name: "regexp_count", Traits: function.Costly,
			Doc:     "Counts matches, from a start position on.",
			Example: "regexp_count('a1b22', '[0-9]+')", Gives: "2",
			Forms: search{name: "regexp_count", start: 2, flags: 3}.forms(trying((*search).count), "int4", 2, "text",
				"text", "int4", "text")},
		{Name: "regexp_instr", Traits: function.Costly,
			Doc:     "Finds a match's position, given a start, which match, 1 for its end, flags and a group.",
			Example: "regexp_instr('a1b22', '[0-9]+', 1, 2)", Gives: "4",
			Forms: search{name: "regexp_instr", start: 2, flags: 5}.
				forms(trying((*search).position), "int4", 2, "text", "text", "int4", "int4", "int4", "text", "int4")},
		{Name: "regexp_substr", Traits: function.Costly,
			Doc:     "Takes a match, given a start, which match, flags and a group.",
			Example: "regexp_substr('a1b22', '[0-9]+', 1, 2)", Gives: "22",
			Forms: search{name: "regexp_substr", start: 2, flags: 4}.
				forms(trying((*search).substr), "text", 2, "text", "text", "int4", "int4", "text", "int4")},
		{Name: "substring", Traits: function.FailsByLaterArgs,
			Doc:     "Takes the first match, or its first group; with an escape, the pattern is SIMILAR TO's.",
			Example: "substring('id=42;' FROM '[0-9]+')", Gives: "42",
			Forms: search{}.forms(trying((*search).substring), "text", 2, "text", "text", "text")},
		{Name: "regexp_replace", Traits: function.Costly,
			Doc:     "Replaces the first match, the nth from a start, or with flag `g` all; `\\1` is a group.",
			Example: `regexp_replace('a1b22', '([0-9]+)', '<\1>', 'g')`, Gives: "a<1>b<22>",
			Forms: append(
				search{flags: 3}.forms(building((*search).replace), "text", 3, "text", "text", "text", "text"),
				search{start: 3, flags: 5}.forms(building((*search).replace), "text", 4, "text", "text", "text", "int4",
					"int4", "text")...)},
		{Name: "regexp_match", Traits: function.Costly,
			Doc:     "Takes the groups of the first match.",
			Example: "regexp_match('k=v', '(.)=(.)')", Gives: "{k,v}",
			Forms: search{name: "regexp_match", flags: 2}.forms(building((*search).match), "text[]", 2,
				"text", "text", "text")},
		{Name: "regexp_matches", Doc: "Gives a row of groups for the first match, or with flag `g` for each.",
			Example: "regexp_matches('a1b22', '[0-9]+', 'g')", Gives: "{1}, {22}",
			Forms: search{flags: 2}.listing("text[]", (*search).listMatches)},
		{Name: "regexp_split_to_array", Doc: "Splits at the matches.",
			Example: "regexp_split_to_array('a  b', ' +')", Gives: "{a,b}",
			Forms: search{name: "regexp_split_to_array", flags: 2}.forms(building((*search).splitToArray), "text[]", 2,
				"text", "text", "text")},
		{Name: "regexp_split_to_table", Doc: "Splits at the matches into rows.",
			Example: "regexp_split_to_table('a  b', ' +')", Gives: "a, b",
			Forms: search{name: "regexp_split_to_table", flags: 2}.listing("text", (*search).listFields)},
	}
}

func matching(flags string, wanted bool) forms {
	return function.Each(func(env *function.Env) function.Kernel {
		cache := expressionCache{meter: function.Meter{Env: env}}
		var padded []byte
		return func(out *vector.Vector, args []*vector.Vector) (err error) {
			texts, patterns, results := args[0], args[1], out.Bools()
			var e expression
			cache.meter.Begin(args...)
			for row := range results {
				cache.meter.Row(row)
				if row == 0 || !patterns.Const {
					if e, err = cache.get(patterns.Text(row), flags); err != nil {
						return err
					}
				}
				text := texts.Text(row)
				if texts.Type.Kind == types.Char {
					text = withPadding(&padded, texts.Type, text)
				}
				results[row] = e.Matches(text) == wanted
			}
			return nil
		}
	}, "text, text -> bool")
}

// search is one call of a function whose first arguments are a string and a regular expression.
type search struct {
	// name is set if the function refuses the flag g.
	name string
	// start and flags are the numbers of those optional arguments, or 0.
	start, flags int

	cache  expressionCache
	buffer []byte

	args []*vector.Vector
	row  int
	text string
	from int // the start position's offset, which may be past the end
}

// in returns a copy for one task.
func (s search) in(env *function.Env) *search {
	s.cache.meter.Env = env
	return &s
}

// forms declares a form for each number of parameters from required on.
func (s search) forms(
	maker func(*search) function.Maker, result string, required int, params ...string,
) (declared forms) {
	for n := required; n <= len(params); n++ {
		declared = append(declared, function.Of(strings.Join(params[:n], ", ")+" -> "+result,
			function.PerTask(func(env *function.Env) function.Maker { return maker(s.in(env)) })))
	}
	return declared
}

func trying[R function.Datum](f func(*search) (R, error)) func(*search) function.Maker {
	return func(s *search) function.Maker {
		return function.TryRows(func(args []*vector.Vector, row int) (R, error) {
			s.args, s.row = args, row
			return f(s)
		})
	}
}

func building(f func(*search, []byte) ([]byte, error)) func(*search) function.Maker {
	return func(s *search) function.Maker {
		return function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
			s.args, s.row = args, row
			return f(s, dst)
		})
	}
}

func (s search) listing(result string, list func(*search, *vector.Vector) error) forms {
	newLister := func(env *function.Env) function.Lister {
		s := s.in(env)
		return func(out, args []*vector.Vector, row int) error {
			s.args, s.row = args, row
			return list(s, out[0])
		}
	}
	return forms{
		function.ListingIn("text, text -> "+result, 2, newLister),
		function.ListingIn("text, text, text -> "+result, 3, newLister),
	}
}

func badParameter(name string, value int64) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for parameter %q: %d", name, value)
}

// prepare reads the string, the pattern, the start and the flags.
func (s *search) prepare() (expression, error) {
	s.text = s.args[0].Text(s.row)
	if s.start > 0 {
		start := intOr(s.args, s.start, s.row, 1)
		if start < 1 {
			return expression{}, badParameter("start", start)
		}
		s.from = skipChars(s.text, start-1)
		s.from += vector.Count(countChars(s.text[:s.from]) < start-1)
	}
	e, err := s.cache.get(s.args[1].Text(s.row), textOr(s.args, s.flags, s.row, ""))
	if err == nil && e.global && s.name != "" {
		err = sqlerr.New(sqlerr.InvalidParameterValue, `%s() does not support the "global" option`, s.name)
	}
	return e, err
}

// matches yields the bounds of each match and its groups, with the match's number from 1.
func (s *search) matches(e expression) iter.Seq2[int64, []int] {
	return func(yield func(int64, []int) bool) {
		if s.from > len(s.text) {
			return
		}
		for n, match := int64(1), e.Find(s.text, s.from); match != nil && yield(n, match); n++ {
			at := match[1]
			if at == match[0] {
				if at == len(s.text) {
					return
				}
				at += skipChars(s.text[at:], 1)
			}
			match = e.FindNext(at)
		}
	}
}

func (s *search) like() (bool, error) {
	e, err := s.prepare()
	return err == nil && e.Matches(s.text), err
}

func (s *search) count() (int64, error) {
	e, err := s.prepare()
	if err != nil {
		return 0, err
	}
	var count int64
	for n := range s.matches(e) {
		count = n
	}
	return count, nil
}

// nth returns the bounds that the optional arguments ask for, or nil.
func (s *search) nth() ([]int, error) {
	n, group := intOr(s.args, s.start+1, s.row, 1), intOr(s.args, s.flags+1, s.row, 0)
	e, err := s.prepare()
	switch {
	case err != nil:
		return nil, err
	case n < 1:
		return nil, badParameter("n", n)
	case group < 0:
		return nil, badParameter("subexpr", group)
	case group == 1 && e.Groups() == 0:
		group = 0
	}
	for i, match := range s.matches(e) {
		if i == n && group <= int64(e.Groups()) && match[2*group] >= 0 {
			return match[2*group:], nil
		}
	}
	return nil, nil
}

func (s *search) position() (int64, error) {
	end := intOr(s.args, s.flags-1, s.row, 0)
	if end != 0 && end != 1 {
		return 0, badParameter("endoption", end)
	}
	bounds, err := s.nth()
	if bounds == nil {
		return 0, err
	}
	return countChars(s.text[:bounds[end]]) + 1, nil
}

func (s *search) substr() (string, error) {
	bounds, err := s.nth()
	if bounds == nil {
		return "", cmp.Or(err, function.ErrNull)
	}
	return s.text[bounds[0]:bounds[1]], nil
}

func (s *search) substring() (_ string, err error) {
	text, pattern := s.args[0].Text(s.row), s.args[1].Text(s.row)
	if len(s.args) > 2 {
		if s.buffer, err = similarToEscape(s.buffer[:0], pattern, s.args[2].Text(s.row)); err != nil {
			return "", err
		}
		pattern = types.Borrow(s.buffer)
	}
	e, err := s.cache.get(pattern, "")
	if err != nil {
		return "", err
	}
	bounds := groupsOf(e.Find(text, 0))
	if bounds == nil || bounds[0] < 0 {
		return "", function.ErrNull
	}
	return text[bounds[0]:bounds[1]], nil
}

// groupsOf returns the bounds of a match's groups, or its own if it has none.
func groupsOf(match []int) []int {
	if len(match) > 2 {
		return match[2:]
	}
	return match
}

func (s *search) replace(dst []byte) ([]byte, error) {
	e, err := s.prepare()
	if err != nil {
		return nil, err
	}
	n := int64(vector.Count(!e.global)) // which match, or 0 for all
	if s.start > 0 {
		n = intOr(s.args, s.start+1, s.row, n)
	}
	if n < 0 {
		return nil, badParameter("n", n)
	}
	done := 0
	for i, match := range s.matches(e) {
		if i < n {
			continue
		}
		if dst, err = s.expand(append(dst, s.text[done:match[0]]...), match); err != nil {
			return nil, err
		}
		if done = match[1]; i == n {
			break
		}
	}
	return join(dst, s.text[done:])
}

// expand appends the replacement for a match.
func (s *search) expand(dst []byte, match []int) (_ []byte, err error) {
	s.cache.meter.Spend(len(s.args[2].Text(s.row)))
	for rest := s.args[2].Text(s.row); err == nil; {
		at := strings.IndexByte(rest, '\\')
		if at < 0 || at == len(rest)-1 {
			return join(dst, rest)
		}
		insert := rest[at : at+2]
		switch c := rest[at+1]; {
		case c == '\\':
			insert = `\`
		case c == '&':
			insert = s.text[match[0]:match[1]]
		case isDigit(c) && c != '0':
			insert = ""
			if i := 2 * int(c-'0'); i < len(match) && match[i] >= 0 {
				insert = s.text[match[i]:match[i+1]]
			}
		}
		dst, err = join(dst, rest[:at], insert)
		rest = rest[at+2:]
	}
	return nil, err
}

func (s *search) appendGroups(dst []byte, match []int) []byte {
	for bounds := groupsOf(match); len(bounds) > 0; bounds = bounds[2:] {
		if bounds[0] < 0 {
			dst = types.AppendNullElement(dst)
		} else {
			dst = types.AppendBytesElement(dst, bytesOf(s.text[bounds[0]:bounds[1]]))
		}
	}
	return dst
}

func (s *search) match(dst []byte) ([]byte, error) {
	e, err := s.prepare()
	if err != nil {
		return nil, err
	}
	match := e.Find(s.text, 0)
	if match == nil {
		return nil, function.ErrNull
	}
	return s.appendGroups(dst, match), nil
}

func (s *search) listMatches(out *vector.Vector) error {
	e, err := s.prepare()
	if err != nil {
		return err
	}
	for _, match := range s.matches(e) {
		s.buffer = s.appendGroups(s.buffer[:0], match)
		out.AppendValue(types.Value{Bytes: types.Borrow(s.buffer)})
		if !e.global {
			break
		}
	}
	return nil
}

// split passes over empty matches at either end of the string and right after another match.
func (s *search) split(emit func(field string)) error {
	e, err := s.prepare()
	if err != nil {
		return err
	}
	done := 0
	for _, match := range s.matches(e) {
		if match[0] < len(s.text) && match[1] > done {
			emit(s.text[done:match[0]])
			done = match[1]
		}
	}
	emit(s.text[done:])
	return nil
}

func (s *search) splitToArray(dst []byte) ([]byte, error) {
	err := s.split(func(field string) { dst = types.AppendBytesElement(dst, bytesOf(field)) })
	return dst, err
}

func (s *search) listFields(out *vector.Vector) error {
	return s.split(func(field string) { out.AppendValue(types.Value{Bytes: field}) })
}
