package doctest_test

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	code        = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestLinks(t *testing.T) {
	texts := pages(t)
	for page, text := range texts {
		for _, parts := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(code.ReplaceAllString(text, ""),
			""), -1) {
			target, anchor := page, parts[2]
			if parts[1] != "" {
				target = path.Join(path.Dir(page), parts[1])
			}
			if _, err := os.Stat(path.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, target)
			} else if anchor != "" && !slices.Contains(anchors(texts[target]), anchor) {
				t.Errorf("%s links to %s#%s, which is no heading", page, target, anchor)
			}
		}
	}
}

func anchors(text string) (names []string) {
	for _, parts := range heading.FindAllStringSubmatch(text, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(parts[1]), ""), " ", "-"))
	}
	return names
}
