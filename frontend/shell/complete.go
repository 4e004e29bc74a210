package shell

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/frontend/script"
	"github.com/stagecut/stagecut/internal/display"
	"github.com/stagecut/stagecut/sql/lex"
	"github.com/stagecut/stagecut/sql/parse"
)

// lookupTimeout bounds how long a key waits for a slow file.
const lookupTimeout = 2 * time.Second

// names is what completion asks of a session.
type names interface {
	RelationNames(ctx context.Context, schema string) []string
	ColumnNames(ctx context.Context, fromItem string) []string
	FunctionNames() []string
	FilesDir() string
}

var keywords = strings.Fields(`ALL ALTER ANALYZE AND APPEND AS ASC ASOF BEGIN BETWEEN BY CACHE CASCADE CASE CAST CHECK
	COLUMN COMMIT CONFLICT CONSTRAINT COPY CREATE CROSS DEFAULT DELETE DELIMITER DESC DESCRIBE DISTINCT DROP ELSE END
	EXCEPT EXCLUDE EXISTS EXPLAIN FALSE FILTER FIRST FOLLOWING FOREIGN FORMAT FROM FULL GRANT GROUP HAVING HEADER ILIKE
	IN INDEX INNER INSERT INTERSECT INTERVAL INTO IS JOIN KEY LAST LATERAL LEFT LIKE LIMIT MATCHED MATERIALIZED MERGE
	NOT NULL NULLS OFFSET ON OR ORDER OUTER OVER OVERWRITE PARTITION PARTITION_BY PIVOT PRECEDING PRIMARY QUALIFY RANGE
	RECURSIVE REFERENCES RENAME REPLACE RESET RETURNING REVOKE RIGHT ROLLBACK ROLLUP ROWS SAVEPOINT SCHEMA SELECT SET
	SHOW SUMMARIZE TABLE TABLES TEMP THEN TO TRUE TRUNCATE UNBOUNDED UNION UNIQUE UNPIVOT UPDATE USING VACUUM VALUES
	VIEW WHEN WHERE WINDOW WITH`)

// beforeRelation are the words that a relation's name follows.
var beforeRelation = strings.Fields(
	"from join into update table view copy truncate describe summarize pivot unpivot using references analyze")

var (
	commandAtEnd  = regexp.MustCompile(`(?:^|\s)(\\[a-z_+]*)$`)
	argumentAtEnd = regexp.MustCompile(`\\([a-z_+]+) +'?([^\s']*)$`)
	copyAtEnd     = regexp.MustCompile(`(?i)\\copy [^\n]* (?:from|to) +'?([^\s']*)$`)
	// nameAtEnd has the qualifier, if there is one, and the beginning of a name.
	nameAtEnd = regexp.MustCompile(`(?:("[^"]+"|[\pL\pN_]+)\.)?("?[\pL\pN_$]*)$`)
)

// complete returns the end of the text before the cursor that is being typed, and what may replace it.
func complete(ctx context.Context, session names, before, after string) (typed string, candidates []string) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	typed, candidates = candidatesAt(ctx, session, before, after)
	candidates = slices.DeleteFunc(candidates, func(candidate string) bool {
		return !begins(candidate, typed) || display.Printable(candidate) != candidate
	})
	slices.Sort(candidates)
	return typed, slices.Compact(candidates)
}

// begins disregards case, and the quote that a name may need.
func begins(candidate, typed string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimPrefix(candidate, `"`)),
		strings.ToLower(strings.TrimPrefix(typed, `"`)))
}

func candidatesAt(ctx context.Context, session names, before, after string) (typed string, candidates []string) {
	if found := copyAtEnd.FindStringSubmatch(before); found != nil {
		return paths("", found[1])
	}
	if found := argumentAtEnd.FindStringSubmatch(before); found != nil && found[1] != "copy" {
		if found[1][0] == 'd' {
			return found[2], spelled(session.RelationNames(ctx, ""), found[2])
		}
		return paths("", found[2])
	}
	if found := commandAtEnd.FindStringSubmatch(before); found != nil {
		for _, name := range script.Commands() {
			candidates = append(candidates, `\`+name)
		}
		return found[1], candidates
	}
	if earlier := tokens(before); len(earlier) > 0 {
		if last := earlier[len(earlier)-1]; last.Kind == lex.Invalid && before[last.Start] == '\'' {
			return paths(session.FilesDir(), before[last.Start+1:])
		}
	}
	found := nameAtEnd.FindStringSubmatch(before)
	return found[2], namesAt(ctx, session, before[:len(before)-len(found[0])], found[1], found[2], after)
}

// namesAt returns the candidates for a name, which may have a qualifier, between two texts.
func namesAt(ctx context.Context, session names, before, qualifier, typed, after string) (candidates []string) {
	earlier := tokens(before)
	if qualifier != "" {
		qualifier = tokens(qualifier)[0].Text
	}
	if len(earlier) == 0 && qualifier == "" {
		return inCaseOf(typed, keywords)
	}
	if len(earlier) > 0 && slices.ContainsFunc(beforeRelation, earlier[len(earlier)-1].Is) {
		candidates = spelled(session.RelationNames(ctx, qualifier), typed)
		for _, function := range session.FunctionNames() {
			if qualifier == "" && typed != "" && typed[0] != '"' && strings.HasPrefix(function, "read_") {
				candidates = append(candidates, function+"(")
			}
		}
		return candidates
	}
	// The name itself is left out, so that its quote does not hide the rest.
	for _, item := range fromItems(before+" "+after, len(before)) {
		if qualifier == "" || qualifier == item.alias {
			candidates = append(candidates, spelled(session.ColumnNames(ctx, item.text), typed)...)
		}
	}
	if qualifier == "" && typed != "" && typed[0] != '"' {
		candidates = append(candidates, inCaseOf(typed, keywords)...)
		// There are so many functions that they would bury what is more likely.
		if !slices.ContainsFunc(candidates, func(c string) bool { return begins(c, typed) }) {
			candidates = append(candidates, session.FunctionNames()...)
		}
	}
	return candidates
}

// tokens returns those of a text's last statement.
func tokens(text string) (list []lex.Token) {
	lexer := lex.Lexer{Source: text}
	for t := lexer.Next(); t.Kind != lex.End; t = lexer.Next() {
		if list = append(list, t); t.Is(";") {
			list = nil
		}
	}
	return list
}

// inCaseOf returns keywords in small letters if that is how the user types them.
func inCaseOf(typed string, words []string) []string {
	if typed != strings.ToUpper(typed) {
		return strings.Fields(strings.ToLower(strings.Join(words, " ")))
	}
	return slices.Clone(words)
}

// spelled returns names as SQL: in quotes if they need them, or if the user has begun with one.
func spelled(names []string, typed string) (list []string) {
	for _, name := range names {
		if name = parse.QuoteIdent(name); strings.HasPrefix(typed, `"`) && name[0] != '"' {
			name = `"` + name + `"`
		}
		list = append(list, name)
	}
	return list
}

// paths returns the last part of a path, which starts in a folder if it is relative, and the entries beside it.
func paths(folder, path string) (typed string, entries []string) {
	dir, typed := filepath.Split(path)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(folder, dir, ".")
	}
	found, _ := os.ReadDir(dir) // What cannot be listed has nothing to offer.
	for _, entry := range found {
		name := strings.ReplaceAll(entry.Name(), "'", "''")
		if info, err := os.Stat(filepath.Join(dir, entry.Name())); err == nil && info.IsDir() {
			name += "/"
		}
		if strings.HasPrefix(name, typed) && (typed != "" || name[0] != '.') {
			entries = append(entries, name)
		}
	}
	return typed, entries
}
