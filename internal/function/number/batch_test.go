package number_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/builtin"
	"github.com/stagecut/stagecut/internal/function/cast"
)

const batchRows = 4

func randomType(r *rand.Rand) types.Type {
	switch r.IntN(4) {
	case 0:
		return types.Of(types.Int2 + types.Kind(r.IntN(3)))
	case 1:
		precision := 1 + r.IntN(types.MaxPrecision)
		return types.Decimal(precision, r.IntN(precision+1))
	}
	return types.Decimal(0, r.IntN(1+r.IntN(types.MaxPrecision+1)))
}

func holds(t types.Type, x *big.Int) bool {
	if t.IsInteger() {
		return x.IsInt64() && t.Kind.Holds(x.Int64())
	}
	return x.CmpAbs(pow10(t.Digits())) < 0
}

func pow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// randomVector favours values beside powers of two and ten, where overflow checks go wrong.
func randomVector(r *rand.Rand, t types.Type) *vector.Vector {
	v := vector.New(t)
	v.Reset(batchRows)
	width := 1 + r.IntN(127)
	for row := 0; row < batchRows; {
		x := new(big.Int).Lsh(big.NewInt(1), uint(width))
		switch r.IntN(3) {
		case 0:
			x = pow10(width * 3 / 10)
		case 1:
			x.Rsh(x.Mul(x, new(big.Int).SetUint64(r.Uint64())), 64)
		}
		if x.Sub(x, big.NewInt(r.Int64N(2))); r.IntN(3) == 0 {
			x.Neg(x)
		}
		if !holds(t, x) {
			width -= r.IntN(min(width, 8) + 1)
			continue
		}
		parsed, _ := types.ParseNumber(fmt.Sprint(x, "e-", t.Scale))
		v.SetNumber(row, parsed)
		row++
	}
	if r.IntN(3) == 0 {
		v.Fill(v.Value(0), batchRows)
	}
	return v
}

func rational(v *vector.Vector, row int) *big.Rat {
	x, _ := new(big.Rat).SetString(v.Number(row).String())
	return x
}

func truncated(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(x.Num(), x.Denom())) }

// expected returns a row's result in the scale that it must have, or nil if it is an error.
func expected(f *function.Scalar, args []*vector.Vector, row int) *big.Rat {
	x, y := rational(args[0], row), rational(args[len(args)-1], row)
	if y.Sign() == 0 && (f.Name == "/" || f.Name == "%") {
		return nil
	}
	switch f.Name {
	case "+":
		x.Add(x, y)
	case "-":
		x.Sub(x, y)
	case "*":
		x.Mul(x, y)
	case "/":
		if x.Quo(x, y); f.Result.IsInteger() {
			x = truncated(x)
		}
	case "%":
		x.Sub(x, y.Mul(y, truncated(new(big.Rat).Quo(x, y))))
	}
	if f.Result.IsBare() {
		if f.Name == "/" {
			x.SetString(x.FloatString(args[0].Number(row).QuotientScale(args[1].Number(row))))
		}
		return x
	}
	x.SetString(x.FloatString(int(f.Result.Scale)))
	if !holds(f.Result, new(big.Rat).Mul(x, new(big.Rat).SetInt(pow10(int(f.Result.Scale)))).Num()) {
		return nil
	}
	return x
}

func checkBatch(t *testing.T, r *rand.Rand, f *function.Scalar) {
	var args []*vector.Vector
	for _, arg := range f.Args {
		args = append(args, randomVector(r, arg))
	}
	out := vector.New(f.Result)
	out.Reset(batchRows)
	err := f.New(&function.Env{})(out, args)
	want := make([]*big.Rat, batchRows)
	for row := range want {
		want[row] = expected(f, args, row)
	}
	if fails := slices.Contains(want, nil); fails != (err != nil) || fails && f.Infallible {
		t.Fatalf("%s of %v to %v: error %v, want %v", f.Name, f.Args, f.Result, err, want)
	}
	needsWide := false
	for row := 0; row < batchRows && err == nil; row++ {
		if got := rational(out, row); got.Cmp(want[row]) != 0 {
			t.Fatalf("%s of %v, from %v: %v, want %v", f.Name, f.Args, rational(args[0], row), got, want[row])
		}
		needsWide = needsWide || out.Layout() == types.Wides && !out.Numeric(row).IsNarrow()
	}
	if err == nil && !needsWide && out.Layout() == types.Wides && f.Args[0].Scale != f.Result.Scale {
		t.Fatalf("%s of %v is needlessly wide", f.Name, f.Args)
	}
}

func TestBatchesAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 4000 {
		a, b := randomType(r), randomType(r)
		for _, operator := range []string{"+", "-", "*", "/", "%"} {
			resolved, err := builtin.Registry().Resolve(operator, function.ArgsOf(a, b)...)
			if err != nil {
				t.Fatal(err)
			}
			checkBatch(t, r, resolved.Scalar)
		}
		f, _ := cast.Find(a, b, function.Explicit)
		checkBatch(t, r, f)
	}
}
