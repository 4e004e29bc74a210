package aggregate

import (
	"math"

	"github.com/stagecut/stagecut/internal/function"
)

// Statistics returns the statistical aggregates.
func Statistics() function.Family {
	spreadDef := func(name, doc, gives string, s spread, aliases ...string) function.Def {
		return function.Def{
			Name: name, Aliases: aliases, Doc: doc, Example: name + "(x)" + overNumbers, Gives: gives, Forms: s.forms(),
		}
	}
	pairDef := func(name, doc, gives string, s statistic) function.Def {
		return function.Def{Name: name, Doc: doc, Example: name + "(y, x)" + overPairs, Gives: gives,
			Forms: each(s.complete, "float8, float8 -> float8")}
	}
	return function.Family{Title: "Statistical aggregates", Defs: []function.Def{
		spreadDef("var_samp", "Gives the variance of a sample.", "7.0000000000000000",
			spread{sample: true}, "variance"),
		spreadDef("var_pop", "Gives the variance of a population.", "4.6666666666666667", spread{}),
		spreadDef("stddev_samp", "Gives the standard deviation of a sample.", "2.6457513110645906",
			spread{sample: true, root: true}, "stddev"),
		spreadDef("stddev_pop", "Gives the standard deviation of a population.", "2.1602468994692868",
			spread{root: true}),
		pairDef("corr", "Gives the correlation coefficient.", "1",
			func(m *moments) (float64, bool) { return m.xy / math.Sqrt(m.xx*m.yy), m.xx != 0 && m.yy != 0 }),
		pairDef("covar_samp", "Gives the covariance of a sample.", "2",
			func(m *moments) (float64, bool) { return m.xy / (m.n - 1), m.n > 1 }),
		pairDef("covar_pop", "Gives the covariance of a population.", "1.3333333333333333",
			func(m *moments) (float64, bool) { return m.xy / m.n, true }),
		pairDef("regr_slope", "Gives the slope of the least-squares line.", "2",
			func(m *moments) (float64, bool) { return m.xy / m.xx, m.xx != 0 }),
		pairDef("regr_intercept", "Gives the intercept of the least-squares line.", "1",
			func(m *moments) (float64, bool) { return (m.y - m.x*m.xy/m.xx) / m.n, m.xx != 0 }),
		pairDef("regr_r2", "Gives the square of the correlation coefficient.", "1", func(m *moments) (float64, bool) {
			if m.yy == 0 {
				return 1, m.xx != 0
			}
			return m.xy * m.xy / (m.xx * m.yy), m.xx != 0
		}),
		pairDef("regr_avgx", "Gives the mean of x.", "2", func(m *moments) (float64, bool) { return m.x / m.n, true }),
		pairDef("regr_avgy", "Gives the mean of y.", "5", func(m *moments) (float64, bool) { return m.y / m.n, true }),
		pairDef("regr_sxx", "Sums the squared deviations of x.", "2", func(m *moments) (float64, bool) {
			return m.xx, true
		}),
		pairDef("regr_syy", "Sums the squared deviations of y.", "8", func(m *moments) (float64, bool) {
			return m.yy, true
		}),
		pairDef("regr_sxy", "Sums the products of the deviations.", "4", func(m *moments) (float64, bool) {
			return m.xy, true
		}),
		{Name: "regr_count", Doc: "Counts the rows in which neither is NULL.",
			Example: "regr_count(y, x)" + overPairs, Gives: "3",
			Forms: each(countPairs, "float8, float8 -> int8")},
		{Name: "median", Doc: "Gives the middle value, or the mean of the two in the middle.",
			Example: "median(x)" + overNumbers, Gives: "2",
			Forms: each(median, "float8 -> float8", "interval -> interval")},
		{Name: "percentile_cont", Traits: function.Ranks,
			Doc:     "Interpolates at a fraction of the ordered values, which are the first type listed.",
			Example: "percentile_cont(0.75) WITHIN GROUP (ORDER BY x)" + overNumbers, Gives: "4",
			Forms: each(percentile(continuous),
				"float8, float8 -> float8", "interval, float8 -> interval", "float8, float8[] -> float8[]",
				"interval, float8[] -> interval[]")},
		{Name: "percentile_disc", Traits: function.Ranks,
			Doc:     "Gives the first of the ordered values that reaches a fraction of them.",
			Example: "percentile_disc(0.75) WITHIN GROUP (ORDER BY x)" + overNumbers, Gives: "6",
			Forms: each(percentile(discrete), "T, float8 -> T", "T, float8[] -> T[]")},
		{Name: "mode", Doc: "Gives the first of the most frequent values.",
			Example: "mode() WITHIN GROUP (ORDER BY x)" + overNumbers, Gives: "1",
			Forms: each(mode, "T -> T")},
		{Name: "approx_count_distinct",
			Doc:     "Counts distinct values: exactly up to 256, and then with a standard error of 1.6%.",
			Example: "approx_count_distinct(x)" + overNumbers, Gives: "3",
			Forms: each(approxCountDistinct, "any -> int8")},
	}}
}
