package rules_test

import (
	"testing"

	"github.com/stagecut/stagecut/logical/estimate"
)

// TestEstimates compares estimates with what uniform, independent data would give.
func TestEstimates(t *testing.T) {
	for query, want := range map[string]float64{
		"SELECT * FROM sale WHERE s_shop BETWEEN 101 AND 150":                                     500_000,
		"SELECT * FROM sale JOIN item ON s_item = i_id WHERE i_color IN ('red', 'blue')":          100_000,
		"SELECT * FROM sale JOIN item ON s_item = i_id WHERE i_id <= 200":                         50_000,
		"SELECT * FROM sale JOIN stock ON s_item = k_item AND s_shop = k_shop":                    5_000_000,
		"SELECT * FROM sale WHERE s_customer IN (SELECT c_id FROM customer WHERE c_city = 1)":     25_000,
		"SELECT * FROM sale LEFT JOIN item ON s_item = i_id AND i_color = 'red'":                  5_000_000,
		"SELECT c_id, c_name, c_city FROM sale JOIN customer ON s_customer = c_id GROUP BY 1,2,3": 100_000,
		"SELECT * FROM generate_series(1, 1000, 10)":                                              100,
	} {
		if got := estimate.New().Rows(optimize(t, query)); got < want*0.9 || got > want*1.1 {
			t.Errorf("%s: estimated %.0f rows, want about %.0f", query, got, want)
		}
	}
}
