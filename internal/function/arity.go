package function

import "github.com/stagecut/stagecut/internal/column/vector"

// Map1 makes a kernel of a function of one argument that cannot fail.
func Map1[A, R Datum](f func(A) R) Maker {
	return func(env *Env) Kernel {
		var ra Reader[A]
		w := writer[R]{meter: Meter{Env: env}}
		return func(out *vector.Vector, args []*vector.Vector) error {
			a := ra.Read(args[0])
			results := w.open(out, args)
			for row := range results {
				w.meter.Row(row)
				results[row] = f(a[row])
			}
			w.close(out)
			return nil
		}
	}
}

// Map2 makes a kernel of a function of two arguments that cannot fail.
func Map2[A, B, R Datum](f func(A, B) R) Maker {
	return func(env *Env) Kernel {
		var ra Reader[A]
		var rb Reader[B]
		w := writer[R]{meter: Meter{Env: env}}
		return func(out *vector.Vector, args []*vector.Vector) error {
			a, b := ra.Read(args[0]), rb.Read(args[1])
			results := w.open(out, args)
			for row := range results {
				w.meter.Row(row)
				results[row] = f(a[row], b[row])
			}
			w.close(out)
			return nil
		}
	}
}

// Try1 makes a kernel of a function of one argument that may fail or give [ErrNull].
func Try1[A, R Datum](f func(A) (R, error)) Maker {
	return func(env *Env) Kernel {
		var ra Reader[A]
		w := writer[R]{meter: Meter{Env: env}}
		return func(out *vector.Vector, args []*vector.Vector) error {
			a := ra.Read(args[0])
			return w.fill(out, args, func(row int) (R, error) { return f(a[row]) })
		}
	}
}

// Try2 makes a kernel of a function of two arguments that may fail or give [ErrNull].
func Try2[A, B, R Datum](f func(A, B) (R, error)) Maker {
	return func(env *Env) Kernel {
		var ra Reader[A]
		var rb Reader[B]
		w := writer[R]{meter: Meter{Env: env}}
		return func(out *vector.Vector, args []*vector.Vector) error {
			a, b := ra.Read(args[0]), rb.Read(args[1])
			return w.fill(out, args, func(row int) (R, error) { return f(a[row], b[row]) })
		}
	}
}

// Try3 makes a kernel of a function of three arguments that may fail or give [ErrNull].
func Try3[A, B, C, R Datum](f func(A, B, C) (R, error)) Maker {
	return func(env *Env) Kernel {
		var ra Reader[A]
		var rb Reader[B]
		var rc Reader[C]
		w := writer[R]{meter: Meter{Env: env}}
		return func(out *vector.Vector, args []*vector.Vector) error {
			a, b, c := ra.Read(args[0]), rb.Read(args[1]), rc.Read(args[2])
			return w.fill(out, args, func(row int) (R, error) { return f(a[row], b[row], c[row]) })
		}
	}
}

// Build1 is [Try1] for a function that appends its result to a buffer.
func Build1[A Datum](f func([]byte, A) ([]byte, error)) Maker {
	return func(env *Env) Kernel {
		var ra Reader[A]
		builder := Builder{Env: env}
		return func(out *vector.Vector, args []*vector.Vector) error {
			a := ra.Read(args[0])
			return builder.Fill(out, args, func(dst []byte, row int) ([]byte, error) { return f(dst, a[row]) })
		}
	}
}

// Build2 is [Try2] for a function that appends its result to a buffer.
func Build2[A, B Datum](f func([]byte, A, B) ([]byte, error)) Maker {
	return func(env *Env) Kernel {
		var ra Reader[A]
		var rb Reader[B]
		builder := Builder{Env: env}
		return func(out *vector.Vector, args []*vector.Vector) error {
			a, b := ra.Read(args[0]), rb.Read(args[1])
			return builder.Fill(out, args, func(dst []byte, row int) ([]byte, error) { return f(dst, a[row], b[row]) })
		}
	}
}

// Build3 is [Try3] for a function that appends its result to a buffer.
func Build3[A, B, C Datum](f func([]byte, A, B, C) ([]byte, error)) Maker {
	return func(env *Env) Kernel {
		var ra Reader[A]
		var rb Reader[B]
		var rc Reader[C]
		builder := Builder{Env: env}
		return func(out *vector.Vector, args []*vector.Vector) error {
			a, b, c := ra.Read(args[0]), rb.Read(args[1]), rc.Read(args[2])
			return builder.Fill(out, args, func(dst []byte, row int) ([]byte, error) {
				return f(dst, a[row], b[row], c[row])
			})
		}
	}
}
