package pgcatalog

import (
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
)

func number[N int | int16 | int32 | int64 | uint16 | uint32](n N) types.Value {
	return types.Value{Int: int64(n)}
}
func text(s string) types.Value  { return types.Value{Bytes: s} }
func boolean(b bool) types.Value { return types.Value{Bool: b} }

func instant(t time.Time) types.Value { return onlyIf(!t.IsZero(), types.Value{Int: t.UnixMicro()}) }

func reg(oid uint32, name string) types.Value { return text(string(types.AppendReg(nil, oid, name))) }

func onlyIf(applies bool, value types.Value) types.Value { return either(applies, value, types.Null) }

func array[Item any](element types.Kind, items []Item, value func(Item) types.Value) types.Value {
	var encoded []byte
	for _, item := range items {
		encoded = types.AppendElement(encoded, types.Of(element), value(item))
	}
	return text(string(encoded))
}

func textsOrNull(texts []string) types.Value {
	return onlyIf(len(texts) > 0, array(types.Text, texts, text))
}

// validText mends a name from a file or a client, which can be any bytes.
func validText(s string) string { return strings.ReplaceAll(strings.ToValidUTF8(s, "?"), "\x00", "?") }

func either[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

func first[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

func those[T any](items []T, matches func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matches(item) })
}
