package aggregate

import "github.com/stagecut/stagecut/internal/function"

// Windows describes the functions that the window operator computes itself.
func Windows() function.Family {
	def := func(name, args, doc, gives string, signatures ...string) function.Def {
		d := function.Def{Name: name, Doc: doc, Gives: gives,
			Example: name + "(" + args + ") OVER (ORDER BY x) FROM (VALUES (1), (1), (6)) t (x) ORDER BY x, 1"}
		for _, signature := range signatures {
			d.Forms = append(d.Forms, function.Described(signature))
		}
		return d
	}
	offsets := []string{"T -> T", "T, int4 -> T", "T, int4, T -> T"}
	return function.Family{Title: "Window functions", Defs: []function.Def{
		def("row_number", "", "Numbers the rows of a partition from 1.", "1, 2, 3", "-> int8"),
		def("rank", "", "Gives the number of the row's first peer.", "1, 1, 3", "-> int8"),
		def("dense_rank", "", "Numbers the groups of peers.", "1, 1, 2", "-> int8"),
		def("percent_rank", "", "Gives the rank on a scale from 0 to 1.", "0, 0, 1", "-> float8"),
		def("cume_dist", "", "Gives the share of rows up to the last peer.",
			"0.6666666666666666, 0.6666666666666666, 1", "-> float8"),
		def("ntile", "2", "Numbers so many buckets of nearly equal size.", "1, 1, 2", "int4 -> int4"),
		def("lag", "x, 1, 0", "Gives the value so many rows earlier, or a default.", "0, 1, 1", offsets...),
		def("lead", "x", "Gives the value so many rows later, or a default.", "1, 6, NULL", offsets...),
		def("first_value", "x", "Gives the value at the frame's first row.", "1, 1, 1", "T -> T"),
		def("last_value", "x", "Gives the value at the frame's last row.", "1, 1, 6", "T -> T"),
		def("nth_value", "x, 3", "Gives the value at the frame's nth row.", "NULL, NULL, 6", "T, int4 -> T"),
	}}
}
