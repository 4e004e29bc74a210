package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/display"
)

// Lengths, in pixels. Text in a box is monospaced, so that it can be fitted without a browser.
const (
	charWidth  = 7.25
	lineHeight = 16
	headHeight = 40
	boxPadding = 4
	rowGap     = 5
	// portOffset is how far below its row's top an arrow arrives.
	portOffset     = lineHeight / 2
	textMargin     = 26
	indentWidth    = 12
	maxIndent      = 4
	referenceWidth = 32
)

// box is a stage in the graph. Its rows and label are placed relative to it.
type box struct {
	*stage
	X, Y, Width, Height int
	// Phase is "waiting", "running", "done", "stopped" or "failed", and Status says more.
	Phase, Status string
	// Role and Badges follow its name.
	Role, Badges string
	Rows         []*row
	Label        label
	Notes        []note
	Arrow        arrow

	// above is the input in the box's own column, which fed takes.
	above *box
	fed   *row
	// columns is how many the box and its inputs take.
	columns int
	adopted bool
}

// row is an operator.
type row struct {
	history.Step
	X, Y    int
	Lines   []line
	Figures string
	// Borrowed are the stages that it reads and that are drawn elsewhere.
	Borrowed []reference

	beside []*box
	height int
}

type reference struct {
	*stage
	X int
}

// note is advice, at the foot of a box. Its lines are placed relative to Y.
type note struct {
	advice
	Y, Height int
	Lines     []line
}

// line is text whose Lead is stressed.
type line struct {
	Y                 int
	Class, Lead, Text string
}

// label hangs under a box, and says what leaves it.
type label struct {
	Height       int
	Lines        []line
	Figures, Tip string
}

// arrow goes from a label to the stage's reader: down into the top of its box, down and
// around its left side to an operator, or sideways to one.
type arrow struct {
	Down, Around int
	Sideways     bool
	// Keys says that the reader takes only a key filter.
	Keys bool
}

func newBox(s *stage) *box {
	b := &box{stage: s}
	for _, step := range s.Steps {
		// The label stands for the Exchange, unless there is more to say of it.
		if step.Name != "Exchange" || step.Measured || step.Adapted != "" {
			b.Rows = append(b.Rows, &row{Step: step})
		}
	}
	return b
}

// Path returns the arrow's line, which ends at the tip of its head.
func (b *box) Path() string {
	if b.Arrow.Sideways {
		return fmt.Sprintf("M0 %d h%d m7 -5 l-7 5 l7 5", b.Height+b.Label.Height/2, 2-gutter)
	}
	if b.Arrow.Around > 0 {
		return fmt.Sprintf("M0 %d h%d q-8 0 -8 8 v%d q0 8 8 8 H-2 m-7 -5 l7 5 l-7 5", b.Height+b.Label.Height/2,
			8-detour, b.Arrow.Around-16)
	}
	if b.Arrow.Down > 0 {
		return fmt.Sprintf("M%d %d v%d m-5 -7 l5 7 l5 -7", b.Width/2, b.Height+b.Label.Height, b.Arrow.Down-2)
	}
	return ""
}

// Whole returns the height with the label.
func (b *box) Whole() int { return b.Height + b.Label.Height }

// Done returns the length of the progress bar.
func (b *box) Done() int { return int(b.Share() * float64(b.Width)) }

// Rail returns the line that joins the operators.
func (b *box) Rail() string {
	if len(b.Rows) == 0 {
		return ""
	}
	return fmt.Sprintf("M14 %d V%d", b.Rows[0].Y+portOffset, b.Height)
}

// reach returns the width with any references beside the box.
func (b *box) reach() int {
	if slices.ContainsFunc(b.Rows, func(r *row) bool { return len(r.Borrowed) > 0 }) {
		return b.Width + gutter - detour
	}
	return b.Width
}

// fill fits the box's text to a width.
func (b *box) fill(width int) {
	b.Width = width
	b.Phase, b.Status = status(b.stage)
	for _, found := range b.Findings {
		b.Badges += " · " + found.Badge
	}
	const worthSaying = 5 // percent
	if b.PathShare >= worthSaying {
		b.Role = fmt.Sprintf(" · critical %d%%", b.PathShare)
	}
	// The head has one line. What does not fit there is in the summary.
	fits := func() bool {
		return uniseg.StringWidth("Stage "+b.Number+b.Role+b.Badges+b.Status)+2 < columnsIn(width)
	}
	if !fits() {
		b.Role = ""
	}
	if !fits() && b.Badges != "" {
		b.Badges = " · !"
	}
	for _, r := range b.Rows {
		r.fill(b.stage, width)
	}
	b.fillLabel()
	b.fillNotes()
}

func status(s *stage) (phase, text string) {
	switch phase = "stopped"; {
	case s.state == history.Planned:
		return "done", display.Counted(s.Partitions, "task")
	case s.Skipped:
		return "waiting", "skipped"
	case len(s.Tasks)+len(s.Running) == 0 && s.state == history.Running:
		return "waiting", "waiting"
	case len(s.Tasks)+len(s.Running) == 0:
		return "waiting", "not run"
	case s.failed:
		return "failed", "failed after " + duration(s.WallTime)
	case s.Done == s.Wanted:
		return "done", display.Counted(s.Done, "task") + " · " + duration(s.WallTime)
	case s.state == history.Running:
		phase = "running"
	}
	return phase, fmt.Sprintf("%d of %s · %s", s.Done, display.Counted(s.Wanted, "task"), duration(s.WallTime))
}

func (r *row) fill(s *stage, width int) {
	r.X = textMargin + indentWidth*min(r.Depth, maxIndent)
	room := columnsIn(width - r.X)
	if r.Measured {
		r.Figures = counted(r.Rows, "row") + " · " + duration(r.Time)
	}
	detail := r.Detail
	for i := range r.Borrowed {
		r.Borrowed[i].X = width + referenceWidth*i
	}
	if len(r.Reads) > 0 && detail == "" {
		detail = "stage"
		for _, id := range r.Reads {
			detail += " " + s.all[id].Number
		}
	}
	if r.Name == "Recursion" && len(s.Recursions) == 1 && !r.Measured {
		r.Figures = display.Counted(s.Recursions[0].Count, "round")
	}
	// What a scan keeps tells more than its list of columns, which may be long.
	if before, filter, found := strings.Cut(detail, "] where "); found && strings.HasSuffix(r.Name, "Scan") {
		table, columns, _ := strings.Cut(before, " [")
		detail = table + " where " + filter + " [" + columns + "]"
	}
	r.Lines = fit(r.Name, detail, r.Figures, room, 2)
	for _, note := range [][2]string{{"narrow", r.Narrow}, {"adapted", r.Adapted}} {
		if note[1] == "" {
			continue
		}
		for _, l := range fit(note[0]+":", note[1], "", room, 2) {
			r.Lines = append(r.Lines, line{Class: "note", Lead: l.Lead, Text: l.Text})
		}
	}
	r.height = stack(r.Lines, 0) + rowGap
}

func (b *box) fillLabel() {
	name, reason, room := b.Output(), "", columnsIn(b.Width-12)
	switch {
	case b.Phase == "running" && b.ExpectedRows() > 0 && len(b.Recursions) == 0:
		reason = rowsDone(b.InputRows, b.ExpectedRows())
	case b.Cut != nil:
		reason = b.Cut.Reason
	case b.Surplus > 0:
		reason = "LIMIT or OFFSET dropped " + display.Count(b.Surplus) + " more"
	}
	if partitioned(b.stage) {
		name += fmt.Sprint(" into ", len(b.Buckets))
	}
	if b.state != history.Planned && len(b.Tasks) > 0 {
		if b.Label.Figures = counted(b.stage.Rows, "row"); b.Cut != nil {
			b.Label.Figures += " · " + display.Bytes(b.ShuffleWriteBytes)
		}
	}
	b.Label.Tip = strings.TrimSpace(name + "\n" + reason)
	for _, l := range fit("", name, b.Label.Figures, room, 2) {
		b.Label.Lines = append(b.Label.Lines, line{Lead: l.Text})
	}
	b.Label.Lines = append(b.Label.Lines, fit("", reason, "", room, 2)...)
	b.Label.Height = stack(b.Label.Lines, 6) + 6
}

// fillNotes adds the stage's advice to its label.
func (b *box) fillNotes() {
	room := columnsIn(b.Width - 12)
	for _, a := range b.Advice {
		n := note{advice: a, Y: b.Label.Height, Lines: fit("Advice:", a.Why, "", room, 3)}
		for _, l := range fit("", strings.Join(strings.Fields(a.SQL), " "), "", room, 2) {
			n.Lines = append(n.Lines, line{Class: "code", Text: l.Text})
		}
		if a.SavesBytes > 0 || a.SQL != "" {
			n.Lines = append(n.Lines, line{Text: a.Saving()}) // The link that copies shares this line.
		}
		n.Height = stack(n.Lines, 6) + 6
		b.Notes, b.Label.Height = append(b.Notes, n), b.Label.Height+n.Height
	}
}

// columnsIn returns how many characters fit before the right margin.
func columnsIn(width int) int { return int(float64(width-10) / charWidth) }

// fit wraps text, after a lead, in a number of lines. The first leaves room for figures on its right.
func fit(lead, text, figures string, room, limit int) (lines []line) {
	text = display.Printable(text)
	if lead != "" {
		lead += " "
	}
	left := room - uniseg.StringWidth(lead+figures)
	if figures != "" {
		left--
	}
	if word, _, _ := strings.Cut(text, " "); lead != "" && left < min(uniseg.StringWidth(word), room/2) || left < 8 {
		lines, lead, left, limit = []line{{Lead: lead}}, "", room, limit+1
	}
	for ; text != "" || lead != ""; lead, left = "", room {
		shown, rest := display.CutLine(text, left)
		if len(lines) == limit-1 && rest != "" {
			shown, _ = display.CutLine(text, left-1)
			shown, rest = shown+"…", ""
		}
		lines, text = append(lines, line{Lead: lead, Text: shown}), rest
	}
	return lines
}

// stack sets the lines' baselines, and returns where the last line ends.
func stack(lines []line, top int) int {
	for i := range lines {
		lines[i].Y = top + lineHeight*i + 12
	}
	return top + lineHeight*len(lines)
}
