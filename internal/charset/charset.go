// Package charset converts text between UTF-8, in which the engine holds all of it, and the other
// encodings that PostgreSQL's clients use. It is an engine part, not supported API.
package charset

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Charset is an encoding that extends ASCII. A nil Charset is UTF-8, and converts nothing.
type Charset struct {
	// Name is PostgreSQL's.
	Name     string
	Encoding encoding.Encoding
	aliases  string
}

var charsets = []*Charset{
	{"LATIN1", charmap.ISO8859_1, "iso88591"},
	{"LATIN2", charmap.ISO8859_2, "iso88592"},
	{"LATIN3", charmap.ISO8859_3, "iso88593"},
	{"LATIN4", charmap.ISO8859_4, "iso88594"},
	{"LATIN5", charmap.ISO8859_9, "iso88599"},
	{"LATIN6", charmap.ISO8859_10, "iso885910"},
	{"LATIN7", charmap.ISO8859_13, "iso885913"},
	{"LATIN8", charmap.ISO8859_14, "iso885914"},
	{"LATIN9", charmap.ISO8859_15, "iso885915"},
	{"LATIN10", charmap.ISO8859_16, "iso885916"},
	{"ISO_8859_5", charmap.ISO8859_5, ""},
	{"ISO_8859_6", charmap.ISO8859_6, ""},
	{"ISO_8859_7", charmap.ISO8859_7, ""},
	{"ISO_8859_8", charmap.ISO8859_8, ""},
	{"KOI8R", charmap.KOI8R, "koi8"},
	{"KOI8U", charmap.KOI8U, ""},
	{"WIN866", charmap.CodePage866, "windows866 alt"},
	{"WIN874", charmap.Windows874, "windows874"},
	{"WIN1250", charmap.Windows1250, "windows1250"},
	{"WIN1251", charmap.Windows1251, "windows1251 win"},
	{"WIN1252", charmap.Windows1252, "windows1252"},
	{"WIN1253", charmap.Windows1253, "windows1253"},
	{"WIN1254", charmap.Windows1254, "windows1254"},
	{"WIN1255", charmap.Windows1255, "windows1255"},
	{"WIN1256", charmap.Windows1256, "windows1256"},
	{"WIN1257", charmap.Windows1257, "windows1257"},
	{"WIN1258", charmap.Windows1258, "windows1258"},
	{"EUC_JP", japanese.EUCJP, ""},
	{"SJIS", japanese.ShiftJIS, "shiftjis mskanji win932 windows932"},
	{"EUC_KR", korean.EUCKR, ""},
	{"UHC", korean.EUCKR, "win949 windows949"},
	{"GBK", simplifiedchinese.GBK, "win936 windows936"},
	{"GB18030", simplifiedchinese.GB18030, ""},
	{"BIG5", traditionalchinese.Big5, "win950 windows950"},
}

// Fold drops from an encoding's name what PostgreSQL ignores in it: case and punctuation.
func Fold(name string) string {
	return strings.NewReplacer("-", "", "_", "", "'", "", " ", "").Replace(strings.ToLower(name))
}

// Lookup finds an encoding other than UTF-8 by one of PostgreSQL's names for it, or returns nil.
func Lookup(name string) *Charset {
	name = Fold(name)
	for _, c := range charsets {
		if Fold(c.Name) == name || slices.Contains(strings.Fields(c.aliases), name) {
			return c
		}
	}
	return nil
}

// Decode returns text as UTF-8. The result may be text itself.
func (c *Charset) Decode(text []byte) ([]byte, error) {
	if c == nil || isASCII(text) {
		return text, nil
	}
	decoded, err := c.Encoding.NewDecoder().Bytes(text)
	if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
		return nil, sqlerr.New(sqlerr.CharacterNotInRepertoire, "invalid byte sequence for encoding \"%s\"", c.Name)
	}
	return decoded, nil
}

// Encode returns UTF-8 text in the encoding. The result may be text itself.
func (c *Charset) Encode(text []byte) ([]byte, error) {
	if c == nil || isASCII(text) {
		return text, nil
	}
	encoded, err := c.Encoding.NewEncoder().Bytes(text)
	if err != nil {
		at := bytes.IndexFunc(text, func(r rune) bool { return !c.has(r) })
		lacking, _ := utf8.DecodeRune(text[max(at, 0):])
		return nil, sqlerr.New(sqlerr.UntranslatableCharacter, "character %U has no equivalent in encoding \"%s\"",
			lacking, c.Name)
	}
	return encoded, nil
}

// EncodeMessage is Encode for text that must get through, with ? for each character that the encoding lacks.
func (c *Charset) EncodeMessage(text string) string {
	if c == nil {
		return text
	}
	encoded, _ := c.Encode([]byte(strings.Map(func(r rune) rune {
		if c.has(r) {
			return r
		}
		return '?'
	}, text)))
	return string(encoded)
}

func (c *Charset) has(r rune) bool {
	if r < utf8.RuneSelf {
		return true
	}
	_, err := c.Encoding.NewEncoder().String(string(r))
	return err == nil
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
}
