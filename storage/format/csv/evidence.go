package csv

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stagecut/stagecut/storage/format/csv/field"
)

// A sign is what one cell says about its row, when it is compared with the column below it.
type sign uint8

const (
	noSign sign = iota
	// label is a cell that cannot be one of its column's values: "price" or 2024 above prices.
	label
	// value is a cell like those below it, of a form that names do not have: 12.50, a@b.org.
	value
	// likeName and likeValue only lean one way. They decide only where nothing surer does.
	likeName
	likeValue
	signs
)

// evidence counts the signs of a row's cells.
type evidence [signs]int

// A verdict says whether a row is a header.
type verdict uint8

const (
	unclear verdict = iota
	isData
	isHeader
	// presumedHeader is for words above words. Nothing speaks against a header, and most files have one.
	presumedHeader
)

func (e evidence) verdict() verdict {
	switch {
	case e[label] > 2*e[value]:
		return isHeader
	case e[label] > 0, e[value] > 0 && e[likeName] > 0:
		return unclear
	case e[value] > 0:
		return isData
	case e[likeValue] > e[likeName]:
		return unclear
	case e[likeName] > 0:
		return isHeader
	}
	return presumedHeader
}

// weigh compares the first of the rows with the others.
func weigh(rows []previewRow) (e evidence) {
	row := rows[0]
	below := slices.DeleteFunc(slices.Clone(rows[1:]), func(other previewRow) bool {
		return len(other.cells) < len(row.cells) || row.filled > 1 && other.repeats(row)
	})
	run := findSeries(row.cells)
	var c column
	for i, cell := range row.cells {
		c.gather(below, i)
		switch class := row.classes[i]; {
		case class == 0:
			e[c.signOfMissing(cell, i)]++
		case class == field.Text:
			e[c.signOfText(cell)]++
		case class == field.Number && run.first <= i && i < run.end:
			e[c.signOfSeries(cell, run, below)]++
		default:
			e[c.signOfTyped(cell, class)]++
		}
	}
	return e
}

// column is the values below one cell.
type column struct {
	cells   []string
	classes field.Class
}

func (c *column) gather(rows []previewRow, i int) {
	c.cells, c.classes = c.cells[:0], 0
	for _, row := range rows {
		if row.classes[i] != 0 {
			c.cells, c.classes = append(c.cells, row.cells[i]), c.classes|row.classes[i]
		}
	}
}

// all reports whether the column has at least so many values, and all of them pass a test.
func (c *column) all(least int, test func(string) bool) bool {
	return len(c.cells) >= least && !slices.ContainsFunc(c.cells, func(cell string) bool { return !test(cell) })
}

// isTyped reports whether the column has values, and no text among them.
func (c *column) isTyped() bool { return c.classes != 0 && c.classes&field.Text == 0 }

// signOfMissing judges an empty cell or a placeholder. A header often has no name for the first column.
func (c *column) signOfMissing(cell string, i int) sign {
	if c.isTyped() && (i > 0 || cell != "") {
		return likeValue
	}
	return noSign
}

func (c *column) signOfText(cell string) sign {
	if c.isTyped() {
		return label
	}
	form, least := formOf(cell), 1
	if shortName.MatchString(cell) {
		least = 2
	}
	switch {
	case form != "" && c.all(least, func(other string) bool { return formOf(other) == form }):
		return value
	case form == "" && isUsualName(cell) && !c.all(2, isUsualName):
		return likeName
	// Columns called a and b may well hold those letters.
	case slices.Contains(c.cells, cell) && (len(cell) > 1 || !isLowerCase(cell)):
		return likeValue
	case form == "" && c.all(2, func(other string) bool { return formOf(other) != "" }),
		isLowerCase(cell) && c.all(2, func(other string) bool { return !isLowerCase(other) }):
		return likeName
	}
	return noSign
}

func (c *column) signOfTyped(cell string, class field.Class) sign {
	const digits = field.Number | field.Code
	switch {
	case class == field.Boolean && len(cell) == 1 && c.classes&class == 0:
		// Only above other booleans may t or f be one.
		return c.signOfText(cell)
	case class&(field.Date|field.Clock) != 0 && c.classes == field.Number,
		isYear(cell) && (c.all(2, hasFraction) || c.classes != 0 && c.classes&digits == 0):
		return label
	// Each of these may name the column below, or be one of its values.
	case class == field.Boolean && len(cell) == 1,
		isYear(cell) && c.all(2, func(other string) bool { return !isYear(other) }),
		cell == "0" && c.classes == field.Text:
		return likeValue
	}
	return value
}

// signOfSeries judges a number that is one of several with even steps, as 2022, 2023 or 0, 1, 2 are.
func (c *column) signOfSeries(cell string, run series, below []previewRow) sign {
	isLong := run.end-run.first >= 3
	isUnlike := c.classes != 0 && c.classes&field.Number == 0 || c.all(1, hasFraction)
	isShared := len(below) > 0 && !slices.ContainsFunc(below, func(row previewRow) bool {
		other := findSeries(row.cells)
		return other.first > run.first || other.end < run.end
	})
	// A series that its column goes on with, or comes back to, is rather a row of counters or of flags.
	number, _ := strconv.Atoi(cell)
	goesOn := len(c.cells) > 0 && c.cells[0] == strconv.Itoa(number+1) || slices.Contains(c.cells, cell)
	switch {
	case run.areYears && (!c.all(1, isYear) || isLong && !isShared),
		isUnlike && (isLong || run.arePositions),
		run.arePositions && (isLong && !isShared || run.isIndexed),
		run.areOrdinals && run.end-run.first >= 5 && !isShared:
		return label
	case run.arePositions && (isLong || !goesOn), run.areOrdinals && isLong && !isShared:
		return likeValue
	}
	return value
}

// series is the cells of a row from first up to end, which are whole numbers in even steps.
type series struct {
	first, end int
	areYears   bool
	// arePositions says that they count from 0 to the end of the row, as pandas names columns, and
	// isIndexed that only an empty cell precedes them, as it leaves one above its index.
	arePositions, isIndexed bool
	// areOrdinals says that they count from 1, after some other cell.
	areOrdinals bool
}

// findSeries returns the longest series in a row. Years count even if some are left out.
func findSeries(cells []string) (longest series) {
	if slices.Equal(cells, []string{"", "0"}) {
		return series{first: 1, end: 2, arePositions: true, isIndexed: true}
	}
	for first := 0; first+1 < len(cells); {
		start, err := strconv.Atoi(cells[first])
		run, last, step := series{first: first, end: first + 1, areYears: isYear(cells[first])}, start, 0
		for ; err == nil && run.end < len(cells); run.end++ {
			next, err := strconv.Atoi(cells[run.end])
			if step == 0 {
				step = next - last
			}
			if err != nil || (next-last)*step <= 0 || isYear(cells[run.end]) != run.areYears ||
				!run.areYears && next-last != step {
				break
			}
			last = next
		}
		run.arePositions = start == 0 && step == 1 && run.end == len(cells)
		run.isIndexed, run.areOrdinals = first == 1 && cells[0] == "", first > 0 && start == 1 && step == 1
		if run.end-run.first > max(longest.end-longest.first, 1) {
			longest = run
		}
		first = max(run.end-1, first+1)
	}
	return longest
}

func isYear(cell string) bool {
	return len(cell) == 4 && "1900" <= cell && cell <= "2100" && strings.Trim(cell, "0123456789") == ""
}

func hasFraction(cell string) bool { return strings.ContainsAny(cell, ".,") }

func isLowerCase(cell string) bool {
	return cell == strings.ToLower(cell) && strings.ContainsFunc(cell, unicode.IsLower)
}

// usualNames are words that are common in the names of columns, and rare as values.
var usualNames = strings.Fields(`id key code name firstname lastname surname username title label description
	comment notes text type kind category status value amount price quantity date time year month email phone url
	address city country region state zip customer product item department company gender`)

func isUsualName(cell string) bool {
	words := wordsOf(cell)
	return len(words) > 0 && len(words) <= 2 && slices.Contains(usualNames, words[len(words)-1])
}

// wordsOf returns the runs of letters in a cell, in lower case.
func wordsOf(cell string) []string {
	return strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return !unicode.IsLetter(r) })
}

var (
	// address matches the forms of text that nobody names a column by: an e-mail address, a URL, a UUID or a hash.
	address = regexp.MustCompile(`^([^@\s]+@[^@\s]+\.\pL+|[a-z][a-z0-9]*://\S+|[[:xdigit:]][[:xdigit:]-]{15,})$`)
	// shortName has so few digits that it may be a name, such as col1.
	shortName = regexp.MustCompile(`^\pL\D*\d{1,2}$`)
)

// formOf returns a key that cells of one form share, as INV-001 and INV-002, $5 and $6.50,
// or 12 High St and 3 Mill Road do. It is empty for plain words.
func formOf(cell string) string {
	if !strings.Contains(cell, " ") && address.MatchString(cell) {
		return "address"
	}
	at := strings.IndexAny(cell, "0123456789")
	if at < 0 {
		return ""
	}
	// After the prefix, 9 stands for any figure and a for any phrase.
	form, last := []byte(strings.TrimSuffix(cell[:at], "-")), rune(0)
	for _, r := range cell[at:] {
		switch {
		case unicode.IsDigit(r), last == '9' && strings.ContainsRune(".,", r):
			r = '9'
		case unicode.IsLetter(r), last == 'a' && strings.ContainsRune(" .'", r):
			r = 'a'
		}
		if r != last {
			form, last = utf8.AppendRune(form, r), r
		}
	}
	return string(form)
}
