package report

import (
	"slices"
)

// The graph is a tree, read downwards. A stage stands under its largest input. Every other
// input stands in the next column, level with the operator that takes it, and a box stretches
// to make room. So arrows never cross, and the columns grow only with the logarithm of the stages.
//
//	[stage 0]
//	(hash)     [stage 1]
//	   v       (broadcast)
//	[stage 2 <----'
//
// A stage with several readers is drawn at one of them, and the others show its number.

// Lengths, in pixels.
const (
	pageWidth   = 1256
	halfWidth   = 600
	minBoxWidth = 330
	maxBoxWidth = 620
	gutter      = 64
	arrowLength = 24
	boxGap      = 14
	// detour is how far from a box an arrow passes it.
	detour = 20
)

// graph is the boxes, in order of stage.
type graph struct {
	Width, Height int
	Boxes         []*box
	// Wide is set if shrinking the graph to the page would make it hard to read.
	Wide bool
}

type layout struct {
	boxes []*box
	// top is, for each column, the highest point in use. Boxes are placed upwards from 0.
	top []int
}

// drawGraph lays out the stages of one plan, for about so much room.
func drawGraph(stages []*stage, room int) graph {
	var l layout
	for _, s := range stages {
		l.boxes = append(l.boxes, newBox(s))
	}
	l.adopt(false)
	l.adopt(true)
	columns := 1
	for _, b := range l.boxes {
		b.chooseAbove()
		columns = max(columns, b.columns)
	}
	l.top = make([]int, columns+1)
	width := min(max((room+gutter)/columns-gutter, minBoxWidth), maxBoxWidth)
	for _, b := range l.boxes {
		b.fill(width)
	}
	for _, b := range slices.Backward(l.boxes) {
		if !b.adopted {
			l.place(b, 0, slices.Min(l.top))
		}
	}
	g := graph{Boxes: l.boxes, Height: -slices.Min(l.top) - boxGap}
	for _, b := range l.boxes {
		b.Y += g.Height
		g.Width = max(g.Width, b.X+b.reach())
	}
	g.Wide = g.Width > room*4/3
	return g
}

// adopt gives each stage to its first reader: of rows or, for those then left, of a key filter.
func (l *layout) adopt(keysOnly bool) {
	for _, b := range l.boxes {
		for _, r := range b.Rows {
			if r.KeysOnly != keysOnly {
				continue
			}
			for _, id := range r.Reads {
				if input := l.boxes[id-l.boxes[0].ID]; input.adopted {
					r.Borrowed = append(r.Borrowed, reference{stage: input.stage})
				} else {
					r.beside, input.adopted, input.Arrow.Keys = append(r.beside, input), true, keysOnly
				}
			}
		}
	}
}

// chooseAbove takes the input that needs the most columns into the box's own. Inputs must have chosen already.
func (b *box) chooseAbove() {
	weight := 0
	for i, r := range b.Rows {
		for _, input := range r.beside {
			w := 2 * input.columns
			if i == 0 {
				w++ // Its arrow is the plainest.
			} else if input.above == nil && input.columns == 1 {
				continue // A lone box takes less room beside its reader.
			}
			if w > weight {
				weight, b.above, b.fed = w, input, r
			}
		}
	}
	if b.columns = 1; b.above != nil {
		b.columns = b.above.columns
		b.fed.beside = slices.DeleteFunc(b.fed.beside, func(input *box) bool { return input == b.above })
	}
	for _, r := range b.Rows {
		for _, input := range r.beside {
			b.columns = max(b.columns, 1+input.columns)
		}
	}
}

// place puts a box and all its inputs in a column and those after it, no lower than floor.
// It returns the height of the middle of the box's label.
func (l *layout) place(b *box, column, floor int) (outlet int) {
	b.X = detour + 2 + column*(b.Width+gutter)
	bottom := min(floor, l.top[column], l.lowest(b, column))
	y := bottom - b.Label.Height - boxPadding
	for _, r := range slices.Backward(b.Rows) {
		y -= r.height
		for _, input := range slices.Backward(r.beside) {
			port := l.place(input, column+1, y+portOffset+input.Label.Height/2)
			input.Arrow.Sideways = true
			y = min(y, port-portOffset)
		}
		r.Y = y
	}
	b.Y = y - headHeight
	b.Height = bottom - b.Label.Height - b.Y
	for _, r := range b.Rows {
		r.Y -= b.Y
	}
	l.top[column] = b.Y - boxGap
	switch {
	case b.above == nil:
	case b.fed == b.Rows[0]:
		b.above.Arrow.Down = b.Y - l.place(b.above, column, b.Y-arrowLength) - b.above.Label.Height/2
	default:
		b.above.Arrow.Around = b.Y + b.fed.Y + portOffset - l.place(b.above, column, b.Y)
	}
	return bottom - b.Label.Height/2
}

// lowest returns where a box can end so that its last input from the side needs no stretching.
func (l *layout) lowest(b *box, column int) int {
	below := b.Label.Height + boxPadding
	for _, r := range slices.Backward(b.Rows) {
		if below += r.height; len(r.beside) > 0 {
			input := r.beside[len(r.beside)-1]
			return min(l.top[column+1], l.lowest(input, column+1)) - input.Label.Height/2 - portOffset + below
		}
	}
	return 0
}
