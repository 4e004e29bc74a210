package engine

import (
	"strconv"
	"strings"
	"time"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/display"
	"github.com/stagecut/stagecut/sql/parse"
)

// What the history keeps of a statement's parameters.
const (
	maxShownParams = 50
	maxShownBytes  = 200
	// maxSpelledBytes keeps the recording of a large value quick.
	maxSpelledBytes = 4 << 10
)

const hiddenParam = "'********'"

// originWith is the origin of a statement that may have parameters.
func (s *Session) originWith(params Params) history.Origin {
	origin, count := s.origin(), min(len(params.Values), len(params.Types), maxShownParams)
	if count == 0 {
		return origin
	}
	origin.Params, origin.MoreParams = make([]string, count), len(params.Values)-count
	// Nothing tells which of them is the password.
	isSecret := mentionsPassword(s.recorder.request)
	for i := range origin.Params {
		if origin.Params[i] = hiddenParam; !isSecret {
			origin.Params[i] = spellParam(params.Types[i], params.Values[i], s.Zone())
		}
	}
	return origin
}

func mentionsPassword(text string) bool { return strings.Contains(strings.ToLower(text), "password") }

// spellParam returns a value as a literal, without the secrets that a URL in it may have.
func spellParam(t types.Type, value types.Value, zone *time.Location) string {
	switch {
	case value.Null:
		return "NULL"
	case len(value.Bytes) > maxSpelledBytes:
		return "(" + display.Bytes(int64(len(value.Bytes))) + ")"
	case t.Kind == types.Bool:
		return strconv.FormatBool(value.Bool)
	}
	var room [32]byte
	text := string(types.AppendText(room[:0], t, value, zone))
	if mentionsPassword(text) {
		return hiddenParam // It may be a statement, or a connection string.
	}
	if !t.IsNumber() {
		text = parse.Redact("'" + strings.ReplaceAll(withoutQuery(text), "'", "''") + "'")
	}
	return history.Shorten(text, maxShownBytes)
}

// withoutQuery ends a text at the query of its first URL that has one, which may be anywhere in an array or in JSON.
func withoutQuery(text string) string {
	if url := strings.Index(text, "://"); url >= 0 {
		if query := strings.IndexByte(text[url:], '?'); query >= 0 {
			return text[:url+query] + "?********"
		}
	}
	return text
}
