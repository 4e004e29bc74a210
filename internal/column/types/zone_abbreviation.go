package types

import (
	"encoding/binary"
	"strings"
	"sync"
	"time"
)

// The abbreviations that have always meant one offset, by its minutes east of Greenwich.
var (
	standardTimes = map[int]string{
		-600: "hst taht", //nolint:misspell // Tahiti
		-570: "mart", -540: "akst gamt", -480: "pst", -420: "mst", -360: "cst galt",
		-300: "act cot est pet", -240: "amt ast bot", -210: "nft nst", -180: "bra brt gft pmst uyt wgt", -120: "fnt",
		-60: "azot egt", 0: "gmt uct ut utc wet z zulu", 60: "cet met mez wat", 120: "eet ist sast", 180: "eat fet",
		210: "irt", 240: "mut ret sct", 270: "aft", 300: "mvt pkt tft tjt uzt", 345: "npt", 360: "almt bdt btt xjt",
		390: "mmt", 420: "cxt ict wast", 480: "awst bnt bort cct hkt myt pht", 525: "acwst", 540: "jayt jst kst pwt",
		570: "acst cast", 600: "aest chut ddut ligt mpt pgt trut yapt", 630: "lhst", 660: "pont vut",
		720: "fjt gilt mht nzst nzt tvt wakt wft", 765: "chast", 780: "tot",
	}
	summerTimes = map[int]string{
		-480: "akdt", -420: "pdt", -360: "mdt", -300: "cdt", -240: "edt", -180: "adt clst pyst", -150: "ndt",
		-120: "brst pmdt uyst wgst", -60: "fnst", 0: "azost egst", 60: "bst wetdst",
		120: "bdst cest cetdst mest mesz metdst", 180: "eest eetdst idt", 240: "msd", 300: "must",
		360: "kgst pkst uzst yekst", 420: "almst", 480: "wadt", 540: "awsst ulast wdt", 600: "kdt",
		630: "acdt acsst cadt sadt", 660: "aedt aesst", 780: "fjst nzdt", 825: "chadt",
	}
)

type abbreviation struct {
	minutes  int
	isSummer bool
}

var fixedAbbreviations = sync.OnceValue(func() map[string]abbreviation {
	byName := map[string]abbreviation{}
	for i, table := range [...]map[int]string{standardTimes, summerTimes} {
		for minutes, names := range table {
			for name := range strings.FieldsSeq(names) {
				byName[name] = abbreviation{minutes, i == 1}
			}
		}
	}
	return byName
})

// changingAbbreviations have meant several offsets. As in PostgreSQL, each follows a zone.
var changingAbbreviations = map[string]string{
	"amst": "asia/yerevan", "anast": "asia/anadyr", "anat": "asia/anadyr", "arst": "america/argentina/buenos_aires",
	"art": "america/argentina/buenos_aires", "azst": "asia/baku", "azt": "asia/baku", "ckt": "pacific/rarotonga",
	"clt": "america/santiago", "davt": "antarctica/davis", "easst": "pacific/easter", "east": "pacific/easter",
	"fkst": "atlantic/stanley", "fkt": "atlantic/stanley", "gest": "asia/tbilisi", "get": "asia/tbilisi",
	"gyt": "america/guyana", "iot": "indian/chagos", "irkst": "asia/irkutsk", "irkt": "asia/irkutsk",
	"kgt": "asia/bishkek", "kost": "pacific/kosrae", "krast": "asia/krasnoyarsk", "krat": "asia/krasnoyarsk",
	"lhdt": "australia/lord_howe", "lint": "pacific/kiritimati", "lkt": "asia/colombo", "magst": "asia/magadan",
	"magt": "asia/magadan", "mawt": "antarctica/mawson", "novst": "asia/novosibirsk", "novt": "asia/novosibirsk",
	"nut": "pacific/niue", "omsst": "asia/omsk", "omst": "asia/omsk", "petst": "asia/kamchatka",
	"pett": "asia/kamchatka", "pyt": "america/asuncion", "sgt": "asia/singapore", "tkt": "pacific/fakaofo",
	"tmt": "asia/ashgabat", "ulat": "asia/ulaanbaatar", "vet": "america/caracas", "vlast": "asia/vladivostok",
	"vlat": "asia/vladivostok", "volt": "europe/volgograd", "yakst": "asia/yakutsk", "yakt": "asia/yakutsk",
	"yekt": "asia/yekaterinburg",
}

// moscowStandard is MSK. Unlike the others it appears in its zone's history, and never means summer time.
var moscowStandard = sync.OnceValue(func() *time.Location {
	return madeZone("MSK", "MSK", "", []int64{3 * 3600, 4 * 3600},
		time.Date(2011, time.March, 26, 23, 0, 0, 0, time.UTC),
		time.Date(2014, time.October, 25, 22, 0, 0, 0, time.UTC))
})

// abbreviatedZone returns the zone for an abbreviation in lower case, or nil.
func abbreviatedZone(lower string) *time.Location {
	if fixed, found := fixedAbbreviations()[lower]; found {
		return time.FixedZone(strings.ToUpper(lower), fixed.minutes*60)
	}
	if lower == "msk" {
		return moscowStandard()
	}
	return namedZone(changingAbbreviations[lower])
}

// madeZone returns a zone that has the first of some offsets in seconds, and the next in turn at each change. After
// the last it follows a POSIX rule, if one is given. Package time makes such a zone only from a TZif file (RFC 8536).
func madeZone(name, abbreviation, rule string, offsets []int64, changes ...time.Time) *time.Location {
	header := func(dst []byte, counts ...int) []byte {
		dst = append(append(dst, "TZif2"...), make([]byte, 15+3*4)...)
		for _, count := range counts {
			dst = binary.BigEndian.AppendUint32(dst, uint32(count))
		}
		return dst
	}
	file := header(header(nil, 0, 0, 0), len(changes), len(offsets), len(abbreviation)+1)
	for _, change := range changes {
		file = binary.BigEndian.AppendUint64(file, uint64(change.Unix()))
	}
	for i := range changes {
		file = append(file, byte((i+1)%len(offsets)))
	}
	for _, offset := range offsets {
		file = append(binary.BigEndian.AppendUint32(file, uint32(offset)), 0, 0)
	}
	zone, err := time.LoadLocationFromTZData(name, append(file, abbreviation+"\x00\n"+rule+"\n"...))
	if err != nil {
		panic(err)
	}
	return zone
}
