package script

import "testing"

// FuzzScript cuts any text into SQL and commands, each of which must be a part of it that lies after the one before.
func FuzzScript(f *testing.F) {
	f.Add("\\set a 'x\\n''\\101' \"q\" :b :'b' :{?b} \\\\ SELECT 1 \\gset\nSELECT $$;$$;")
	f.Add("\\if :b\nCOPY t FROM STDIN;\n1\n\\.\n\\endif\n\\copy t from stdin\n2\n\\.\n\\! ls")
	f.Fuzz(func(t *testing.T, text string) {
		IsComplete(text)
		for c := (cursor{Source: Typed(text)}); c.at < len(text); {
			before := c.at
			if end := c.readSQL(true); !end.Is(`\`) {
				c.take()
			} else if next := c.readCommand(end.Start, map[string]string{"b": "it's"}); next.offset < before ||
				text[next.offset:next.offset+len(next.text)] != next.text {
				t.Fatalf("the command %q is not at %d", next.text, next.offset)
			}
			if c.at <= before {
				t.Fatalf("stuck at %d", before)
			}
		}
	})
}
