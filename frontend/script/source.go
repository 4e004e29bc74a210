package script

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Source is a script, and the name that errors give it.
type Source struct {
	Name, Text string
	// isStdin says that the script is standard input, which then holds no other data.
	isStdin bool
	// isTyped says that a person has just typed it, and so may start programs.
	isTyped bool
}

// Read loads the script in a file, or in stdin if the path is "-". A byte order mark
// is dropped, and UTF-16 is converted if its mark says so.
func Read(path string, stdin io.Reader) (Source, error) {
	source, input := Source{Name: "<stdin>", isStdin: true}, stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return Source{}, err
		}
		defer file.Close()
		source, input = Source{Name: path}, file
	}
	var text strings.Builder
	if _, err := io.Copy(&text, transform.NewReader(input, unicode.BOMOverride(transform.Nop))); err != nil {
		return Source{}, fmt.Errorf("could not read the script: %w", err)
	}
	source.Text = text.String()
	return source, nil
}

// Typed returns what a person has entered at a prompt.
func Typed(text string) Source { return Source{Text: text, isTyped: true} }
