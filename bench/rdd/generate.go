package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	inputBytes = 200 << 20 // of the text, and of the orders
	vocabulary = 1_000_000
	customers  = 1_000_000
)

// language draws words by Zipf's law. As in a real one, the commoner are the shorter.
type language struct {
	words []string
	ranks *rand.Zipf
}

func newLanguage(random *rand.Rand) language {
	const letters = "eeeeeetttttaaaaooooiiiinnnnsssrrrhhhddllcumwfgypbvkjxqz"
	l := language{ranks: rand.NewZipf(random, 1.1, 2.7, vocabulary-1)}
	seen := map[string]bool{}
	for len(l.words) < vocabulary {
		word := make([]byte, 1+len(fmt.Sprint(len(l.words)))+random.IntN(4))
		for i := range word {
			word[i] = letters[random.IntN(len(letters))]
		}
		if !seen[string(word)] {
			seen[string(word)] = true
			l.words = append(l.words, string(word))
		}
	}
	return l
}

func (l language) phrase(length int) string {
	words := make([]string, length)
	for i := range words {
		words[i] = l.words[l.ranks.Uint64()]
	}
	return strings.Join(words, " ")
}

// generate writes the input files, unless dir has them.
func generate(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	fmt.Fprintln(os.Stderr, "generating", dir)
	partial := dir + ".partial"
	if err := os.MkdirAll(partial, 0o777); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2))
	l, ids := newLanguage(random), random.Perm(customers)
	day := func() string { return time.Unix(1.6e9+random.Int64N(1e8), 0).UTC().Format(time.DateOnly) }
	err := errors.Join(
		writeLines(filepath.Join(partial, "text.txt"), func(_, bytes int) (string, bool) {
			return l.phrase(4 + random.IntN(20)), bytes < inputBytes
		}),
		writeLines(filepath.Join(partial, "customers.csv"), func(lines, _ int) (string, bool) {
			return fmt.Sprintf("%d,%s,%s", lines, l.phrase(2), day()), lines < customers
		}),
		writeLines(filepath.Join(partial, "orders.csv"), func(_, bytes int) (string, bool) {
			// The product of two draws makes some customers buy much more often than others.
			customer := ids[int(random.Float64()*random.Float64()*customers)]
			return fmt.Sprintf("%d,%d,%s,%s", customer, random.IntN(100_000), day(), l.phrase(2+random.IntN(6))),
				bytes < inputBytes
		}))
	if err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

// writeLines fills a file from next, which is told how much has been written, until that gives false.
func writeLines(path string, next func(lines, bytes int) (string, bool)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for lines, bytes := 0, 0; ; lines++ {
		line, more := next(lines, bytes)
		if !more {
			return errors.Join(out.Flush(), file.Close())
		}
		fmt.Fprintln(out, line)
		bytes += len(line) + 1
	}
}
