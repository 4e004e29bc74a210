package builtin

import "testing"

func TestDeclarationsAreComplete(t *testing.T) {
	for _, family := range families() {
		for _, def := range family.Defs {
			// This parses the signatures, and panics on a bad one.
			if Registry().IsAggregate(def.Name) && Registry().IsGenerator(def.Name) {
				t.Errorf("%s is both an aggregate and a generator", def.Name)
			}
			if len(def.Forms) == 0 || def.Doc != "" && def.Example == "" {
				t.Errorf("%s lacks a form or an example", def.Name)
			}
		}
	}
}
