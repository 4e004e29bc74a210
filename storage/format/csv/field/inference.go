package field

import "github.com/stagecut/stagecut/internal/column/types"

// spareScale is added to the scale of numbers whose scale varies, for those that the sample missed.
const spareScale = 4

// Inference is what the samples of one or more files show of a column's type. The zero value shows nothing.
type Inference struct {
	// kind is Numeric for all numbers, whose type follows from the rest.
	kind                  types.Kind
	numbers               numbers
	hasNonFinite, partial bool
}

// Merge adds what another file shows, so that the type is the one that a single file would get.
func (n *Inference) Merge(other Inference) {
	switch a, b := min(n.kind, other.kind), max(n.kind, other.kind); {
	case a == b, a == types.Unknown, a == types.Date && b == types.Timestamp:
		n.kind = b
	default:
		n.kind = types.Text
	}
	n.numbers.merge(&other.numbers)
	n.hasNonFinite, n.partial = n.hasNonFinite || other.hasNonFinite, n.partial || other.partial
}

// IsEmpty reports whether no value was seen.
func (n *Inference) IsEmpty() bool { return n.kind == types.Unknown }

// IsTyped reports whether values were seen, and are not text.
func (n *Inference) IsTyped() bool { return n.Type().Kind != types.Text }

// Type returns the type that holds every value that was seen.
func (n *Inference) Type() types.Type {
	switch {
	case n.kind == types.Unknown:
		return types.Of(types.Text)
	case n.kind != types.Numeric:
		return types.Of(n.kind)
	}
	seen := &n.numbers
	varies := seen.leastScale-1 != seen.scale
	switch digits := seen.wholeDigits + seen.scale; {
	case seen.areCodes():
		return types.Of(types.Text)
	case !seen.needsExact && (n.hasNonFinite || seen.hasExponent || varies && seen.digits > floatDigits),
		!seen.needsExact && digits > types.MaxPrecision:
		return types.Of(types.Float8)
	case n.hasNonFinite || digits > types.MaxPrecision:
		return types.Of(types.Text)
	case seen.scale == 0 && !seen.overflows:
		return types.Of(types.Int8)
	case varies:
		t := types.Decimal(0, seen.scale)
		if t.Trimmed = true; n.partial && digits+spareScale <= types.NarrowPrecision {
			t.Scale += spareScale
		}
		return t
	}
	return types.Decimal(0, seen.scale)
}

// Apply tells one file's reading the type of the whole column.
func (n *Inference) Apply(r *Reading) {
	r.Type, r.isMeasure = n.Type(), n.numbers.isMeasure()
	if n.IsEmpty() && n.partial {
		r.Rules = Unseen
	}
}

// InferValue returns what one value shows, which is written as SQL writes it.
func InferValue(text string) Inference {
	sample := Sample{Columns: []Guess{NewGuess(&Conventions{Notation: Notation{Decimal: '.'}})}}
	sample.Columns[0].Add(text)
	_, inferences := sample.Readings()
	return inferences[0]
}
