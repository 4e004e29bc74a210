package binaryform_test

import (
	"bytes"
	"encoding/hex"
	"os"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/binaryform"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
)

type sample struct {
	of   types.Type
	text string
	data []byte
}

func check[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func typeNamed(name string) types.Type {
	return check(bind.Binder{}.Type(check(parse.ParseType(name))))
}

func samples() (all []sample) {
	lines := strings.Split(strings.TrimSpace(string(check(os.ReadFile("testdata/values.txt")))), "\n")
	for _, line := range lines[1:] {
		fields := strings.Split(line, "|")
		all = append(all, sample{typeNamed(fields[0]), fields[1], check(hex.DecodeString(fields[2]))})
	}
	return all
}

func column(t types.Type, value types.Value) *vector.Vector {
	v := vector.New(t)
	v.AppendValue(value)
	return v
}

func TestFormsArePostgreSQLs(t *testing.T) {
	for _, s := range samples() {
		values, encode := column(s.of, check(types.Parse(s.of, s.text, types.Locale{}))),
			binaryform.NewEncoder(s.of, nil)
		got := encode(nil, values, 0)
		if !bytes.Equal(got, s.data) {
			t.Errorf("%s %s: wrote %x, want %x", s.of, s.text, got, s.data)
		}
		if n := testing.AllocsPerRun(3, func() { encode(got[:0], values, 0) }); n > 0 {
			t.Errorf("%s %s: %v allocations", s.of, s.text, n)
		}
		value, err := new(binaryform.Decoder).Value(s.of, s.data)
		if err != nil || string(types.AppendText(nil, s.of, value, nil)) != s.text {
			t.Errorf("%s %s: read %+v, %v", s.of, s.text, value, err)
		}
	}
}

func TestBadValues(t *testing.T) {
	for _, test := range [][3]string{
		{"int4", "0001", "22P03"},
		{"uuid", "00", "22P03"},
		{"text", "6100", "22021"},
		{"varchar(1)", "6162", "22001"},
		{"json", "7b", "22P02"},
		{"jsonb", "027b7d", "22P03"},
		{"date", "7ffffffe", "22008"},
		{"time", "ffffffffffffffff", "22008"},
		{"timestamp", "7ffffffffffffffe", "22008"},
		{"numeric", "00010000000000002710", "22P03"},
		{"int4[]", "000000000000000000000014", "42804"},
		{"int4[]", "0000000100000000000000177fffffff00000001", "22P03"},
		{"int4[]", "000000010000000000000017000000017fffffffffffffff", "54000"},
		{"inet", "02210004c0a80101", "22P03"},
		{"inet", "03200004c0a80101", "22P03"},
		{"cidr", "02180104c0a80101", "22P03"},
		{"timetz", "00000000000000000000e100", "22009"},
	} {
		_, err := new(binaryform.Decoder).Value(typeNamed(test[0]), check(hex.DecodeString(test[1])))
		if err == nil || string(sqlerr.From(err).Code) != test[2] {
			t.Errorf("%v: %v", test, err)
		}
	}
}

// FuzzValue checks that whatever is accepted is a value that can be printed, and sent back.
func FuzzValue(f *testing.F) {
	all := samples()
	for i, s := range all {
		f.Add(uint(i), s.data)
	}
	f.Fuzz(func(t *testing.T, choice uint, data []byte) {
		of := all[choice%uint(len(all))].of
		value, err := new(binaryform.Decoder).Value(of, data)
		if err != nil {
			return
		}
		again, err := new(binaryform.Decoder).Value(of, binaryform.NewEncoder(of, nil)(nil, column(of, value), 0))
		if err != nil || !bytes.Equal(types.AppendText(nil, of, value, nil), types.AppendText(nil, of, again, nil)) {
			t.Errorf("%s: %+v became %+v, %v", of, value, again, err)
		}
	})
}
