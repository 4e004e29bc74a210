package jsontext

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestCheckAgreesWithTheStandardLibrary(t *testing.T) {
	const document = `{"a": [1, -2.5e3, {}, [], [[true]], {"b!": null}], "long key é": "x\"\u00e9 y", "c": {"d": ""}}`
	r := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		depth := r.IntN(3) * 31
		text := []byte(strings.Repeat("[", depth) + document + strings.Repeat("]", depth))
		for range r.IntN(3) {
			const marks = "{}[],:\" \n\\0e.\x01!#"
			text[r.IntN(len(text))] = marks[r.IntN(len(marks))]
		}
		if r.IntN(8) == 0 {
			text = text[:r.IntN(len(text))]
		}
		if err := Check(string(text)); (err == nil) != json.Valid(text) {
			t.Fatalf("%q gave %v", text, err)
		}
	}
}
