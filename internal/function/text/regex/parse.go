package regex

import (
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Flavor is one of PostgreSQL's syntaxes.
type Flavor uint8

// The flavors.
const (
	Advanced Flavor = iota
	Extended
	Basic
	Literal
)

// Options are what a function's flags, or those at the start of a pattern, choose.
type Options struct {
	Flavor  Flavor
	AnyCase bool
	// Expanded passes over blanks and comments.
	Expanded bool
	// StopsAtLines keeps a dot and a negated class from matching a line break. AnchorsLines lets ^ and $ match at one.
	StopsAtLines, AnchorsLines bool
}

// Set applies the option with a letter, and reports whether there is one.
func (o *Options) Set(letter rune) bool {
	switch letter {
	case 'b':
		o.Flavor = Basic
	case 'e':
		o.Flavor = Extended
	case 'q':
		o.Flavor = Literal
	case 'c', 'i':
		o.AnyCase = letter == 'i'
	case 't', 'x':
		o.Expanded = letter == 'x'
	case 'm', 'n', 'p', 's', 'w':
		o.StopsAtLines, o.AnchorsLines = letter != 's' && letter != 'w', letter != 's' && letter != 'p'
	default:
		return false
	}
	return true
}

// Limits of a pattern.
const (
	maxCount = 255
	maxDepth = 1000
	// maxOptional counts atoms in a row that may be absent, all of which each character must try.
	maxOptional = 2500
	// maxSize counts atoms and operators, with repetitions and back references written out.
	maxSize = 1 << 19
	// maxBounds counts the ends of the ranges in all brackets.
	maxBounds = 1 << 22
)

// The faults that several places find.
const (
	badOperand     = "quantifier operand invalid"
	badParentheses = "parentheses () not balanced"
	badEscape      = `invalid escape \ sequence`
	badReference   = "invalid backreference number"
	badCounts      = "invalid repetition count(s)"
)

func fail(fault string) {
	sqlerr.Raise(sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", fault))
}

// limit refuses a pattern that has more than the most of something.
func limit(count, most int, things string) {
	if count > most {
		fail(fmt.Sprintf("regular expression is too complex: it has more than %d %s", most, things))
	}
}

// pattern is a parsed regular expression.
type pattern struct {
	Options
	root *node
	// groups has what each group holds, from number 1 on. That is nil until the group is closed.
	groups []*node
	// lookarounds come after those inside them.
	lookarounds []*node
}

type parser struct {
	pattern
	rest                string
	depth, size, bounds int
	isLooking           bool
}

func parse(source string, options Options) (_ *pattern, err error) {
	defer sqlerr.Catch(&err)
	p := parser{pattern: pattern{Options: options}, rest: source}
	if p.readOptions(); p.Flavor != Literal {
		p.root = p.alternatives()
		return &p.pattern, nil
	}
	var chars []*node
	for p.rest != "" {
		chars = append(chars, p.counted(p.literal(p.next())))
	}
	p.root = newSequence(chars)
	return &p.pattern, nil
}

func (p *parser) sees(prefix string) bool { return strings.HasPrefix(p.rest, prefix) }

func (p *parser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) seesDigit() bool { return p.rest != "" && p.rest[0]-'0' <= 9 }

func (p *parser) next() rune {
	char, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return char
}

// spelled returns how a parenthesis or a brace is written.
func (p *parser) spelled(mark string) string {
	if p.Flavor == Basic {
		return `\` + mark
	}
	return mark
}

func (p *parser) readOptions() {
	switch {
	case p.Flavor == Literal && (p.Expanded || p.StopsAtLines || p.AnchorsLines):
		fail("invalid argument to regex function")
	case p.Flavor == Literal:
	case p.accept("***="):
		p.Flavor = Literal
	case p.accept("***:"):
		p.Flavor = Advanced
	}
	letters, found := strings.CutPrefix(p.rest, "(?")
	if first, _ := utf8.DecodeRuneInString(letters); p.Flavor != Advanced || !found || !unicode.IsLetter(first) {
		return
	}
	for p.rest = letters; !p.accept(")"); {
		if !p.Set(p.next()) {
			fail("invalid embedded option")
		}
	}
}

// skipBlanks passes what the expanded syntax ignores.
func (p *parser) skipBlanks() {
	for p.Expanded {
		if p.rest = strings.TrimLeftFunc(p.rest, unicode.IsSpace); !p.sees("#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

func (p *parser) skipComments() {
	for p.skipBlanks(); p.Flavor == Advanced && p.accept("(?#"); p.skipBlanks() {
		_, p.rest, _ = strings.Cut(p.rest, ")")
	}
}

// counted refuses a pattern as soon as it has grown too large.
func (p *parser) counted(n *node) *node {
	p.size++
	limit(p.size, maxSize, "parts")
	return n
}

// alternatives reads up to the end of the pattern, or of the parentheses that are open.
func (p *parser) alternatives() *node {
	branches := []*node{p.branch()}
	for p.accept("|") {
		branches = append(branches, p.counted(p.branch()))
	}
	return newChoice(branches)
}

func (p *parser) branch() *node {
	var atoms []*node
	for optional := 0; ; {
		p.skipComments()
		if p.rest == "" || p.Flavor != Basic && p.sees("|") || p.depth > 0 && p.sees(p.spelled(")")) {
			return newSequence(withPlainEnd(atoms))
		}
		var atom *node
		if p.Flavor == Basic {
			atom = p.basicAtom(atoms)
		} else {
			atom = p.atom()
		}
		if atom.op != assertion && atom.op != lookaround {
			atom = p.quantified(atom)
		}
		if optional++; atom.op != repeat || atom.least > 0 {
			optional = 0
		}
		limit(optional, maxOptional, "optional parts in a row")
		atoms = append(atoms, p.counted(atom))
	}
}

// withPlainEnd drops the {1,1} of a last group that has no preference of its own, as PostgreSQL does.
func withPlainEnd(atoms []*node) []*node {
	if len(atoms) == 0 {
		return nil
	}
	if n := atoms[len(atoms)-1]; n.op == repeat && n.least == 1 && n.most == 1 && n.body.hasGroups() &&
		n.body.traits&(preference|mixed) == 0 {
		atoms[len(atoms)-1] = n.body
	}
	return atoms
}

func (p *parser) atom() *node {
	if p.acceptBrace() {
		fail(badOperand)
	}
	switch char := p.next(); {
	case char == '*', char == '+', char == '?':
		fail(badOperand)
	case char == '(':
		return p.parentheses()
	case char == ')' && p.Flavor == Advanced:
		fail(badParentheses)
	case char == '^', char == '$':
		return p.anchor(char)
	case char == '\\' && p.Flavor == Advanced:
		return p.escape()
	case char == '\\':
		return p.literal(p.escaped())
	default:
		return p.simpleAtom(char)
	}
	return nil
}

// simpleAtom reads what means the same in all flavors.
func (p *parser) simpleAtom(char rune) *node {
	switch {
	case char == '.':
		return newChars(p.negated(nil))
	case char != '[':
		return p.literal(char)
	case p.accept("[:<:]]"):
		return newAssertion(wordStart)
	case p.accept("[:>:]]"):
		return newAssertion(wordEnd)
	}
	return newChars(p.brackets())
}

// basicAtom reads an atom of the flavor in which marks are special only in some places.
func (p *parser) basicAtom(before []*node) *node {
	startsBranch := len(before) == 0 ||
		len(before) == 1 && (before[0].assertion == textStart || before[0].assertion == lineStart)
	char := p.next()
	if char == '$' {
		p.skipBlanks()
	}
	switch {
	case char == '*' && !startsBranch:
		fail(badOperand)
	case char == '^' && len(before) == 0, char == '$' && (p.rest == "" || p.sees(`\)`)):
		return p.anchor(char)
	case char != '\\':
		return p.simpleAtom(char)
	}
	switch char = p.escaped(); {
	case char == '{':
		fail(badOperand)
	case char == '(':
		return p.group()
	case char == ')':
		fail(badParentheses)
	case char == '<':
		return newAssertion(wordStart)
	case char == '>':
		return newAssertion(wordEnd)
	case char >= '1' && char <= '9':
		return p.reference(int(char - '0'))
	}
	return p.literal(char)
}

func (p *parser) anchor(mark rune) *node {
	ofText, ofLine := textStart, lineStart
	if mark == '$' {
		ofText, ofLine = textEnd, lineEnd
	}
	if p.AnchorsLines {
		return newAssertion(ofLine)
	}
	return newAssertion(ofText)
}

func (p *parser) parentheses() *node {
	if p.Flavor != Advanced || !p.accept("?") {
		return p.group()
	}
	if p.accept(":") {
		return p.enclosed()
	}
	looksBehind := p.accept("<")
	isNegated := p.accept("!")
	if !isNegated && !p.accept("=") {
		fail(badOperand)
	}
	wasLooking := p.isLooking
	p.isLooking = true
	body := p.enclosed()
	p.isLooking, p.size = wasLooking, p.size+body.size
	look := &node{
		op: lookaround, body: body, number: len(p.lookarounds), looksBehind: looksBehind, isNegated: isNegated, size: 1,
	}
	p.lookarounds = append(p.lookarounds, look)
	return look
}

func (p *parser) enclosed() *node {
	p.depth++
	limit(p.depth, maxDepth, "levels of parentheses")
	inner := p.alternatives()
	if p.depth--; !p.accept(p.spelled(")")) {
		fail(badParentheses)
	}
	return inner
}

// group reads parentheses that capture, as those in a lookaround do not.
func (p *parser) group() *node {
	if p.isLooking {
		return p.enclosed()
	}
	p.groups = append(p.groups, nil)
	number := len(p.groups)
	inner := p.enclosed()
	p.groups[number-1] = inner
	return newCapture(inner, number)
}

func (p *parser) reference(number int) *node {
	if p.isLooking || number > len(p.groups) || p.groups[number-1] == nil {
		fail(badReference)
	}
	body := p.groups[number-1]
	return &node{op: reference, body: body, number: number, traits: refers, size: body.size}
}

// acceptBrace passes a brace that opens counts. Before anything but a digit it stands for itself.
func (p *parser) acceptBrace() bool {
	if p.Flavor == Basic {
		return p.accept(`\{`)
	}
	start := p.rest
	if p.accept("{") {
		if p.skipBlanks(); p.seesDigit() {
			return true
		}
	}
	p.rest = start
	return false
}

// quantified returns an atom with the quantifier that follows it, if one does.
func (p *parser) quantified(atom *node) *node {
	least, most, wish := 0, unbounded, longer
	switch p.skipComments(); {
	case p.accept("*"):
	case p.Flavor != Basic && p.accept("+"):
		least = 1
	case p.Flavor != Basic && p.accept("?"):
		most = 1
	case p.acceptBrace():
		least, most, wish = p.counts()
	default:
		return atom
	}
	if p.Flavor == Advanced && p.accept("?") && wish != 0 {
		wish = shorter
	}
	return newRepeat(atom, least, most, wish)
}

// counts reads what follows a brace. One count alone wishes for nothing.
func (p *parser) counts() (least, most int, wish traits) {
	least = p.count()
	if most = least; p.accept(",") {
		most, wish = unbounded, longer
		if p.skipBlanks(); p.seesDigit() {
			most = p.count()
		}
	}
	if p.rest == "" {
		fail("braces {} not balanced")
	}
	if !p.accept(p.spelled("}")) || most != unbounded && most < least {
		fail(badCounts)
	}
	if max(least, most) > maxCount {
		fail(fmt.Sprintf("%s: the most is %d", badCounts, maxCount))
	}
	return least, most, wish
}

func (p *parser) count() (n int) {
	for p.skipBlanks(); p.seesDigit(); p.skipBlanks() {
		n = min(10*n+int(p.next()-'0'), maxCount+1)
	}
	return n
}

// Parse returns a tree that matches the same texts as a pattern. It may contain [WordFollows] and [WordPrecedes].
// It refuses back references and lookaround, which such a tree cannot say.
func Parse(source string, options Options) (*syntax.Regexp, error) {
	p, err := parse(source, options)
	if err != nil {
		return nil, err
	}
	if !p.isRegular() {
		return nil, sqlerr.Unsupported("a back reference or lookaround here")
	}
	return p.root.tree(rendering{}), nil
}

func (p *pattern) isRegular() bool { return len(p.lookarounds) == 0 && p.root.traits&refers == 0 }
