package types

import (
	"encoding/binary"
	"strings"
	"sync"
	"time"
)

// fixedAbbreviations are offsets, in minutes east of Greenwich.
var fixedAbbreviations = map[string]int{
	"ut": 0, "uct": 0, "gmt": 0, "z": 0, "zulu": 0, "wet": 0,
	"bst": 60, "cet": 60, "met": 60, "mez": 60, "wat": 60, "cest": 120, "mest": 120, "mesz": 120,
	"eet": 120, "sast": 120, "ist": 120, "eest": 180, "eat": 180, "idt": 180, "msd": 240,
	"pkt": 300, "npt": 345, "ict": 420, "hkt": 480, "pht": 480, "myt": 480, "awst": 480,
	"jst": 540, "kst": 540, "acst": 570, "aest": 600, "acdt": 630, "aedt": 660, "nzst": 720, "nzdt": 780,
	"brst": -120, "ndt": -150, "brt": -180, "adt": -180, "nst": -210, "ast": -240,
	"edt": -240, "est": -300, "cdt": -300, "cst": -360, "mdt": -360, "mst": -420, "pdt": -420,
	"pst": -480, "akdt": -480, "akst": -540, "hst": -600,
}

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
	return zoneWithPeriod("MSK", 3*time.Hour, 4*time.Hour,
		time.Date(2011, time.March, 26, 23, 0, 0, 0, time.UTC),
		time.Date(2014, time.October, 25, 22, 0, 0, 0, time.UTC))
})

// abbreviatedZone returns the zone for an abbreviation in lower case, or nil.
func abbreviatedZone(lower string) *time.Location {
	if minutes, found := fixedAbbreviations[lower]; found {
		return time.FixedZone(strings.ToUpper(lower), minutes*60)
	}
	if lower == "msk" {
		return moscowStandard()
	}
	return namedZone(changingAbbreviations[lower])
}

// zoneWithPeriod returns a zone that has one offset, except from one instant to another. Package
// time makes such a zone only from a TZif file (RFC 8536).
func zoneWithPeriod(name string, usual, during time.Duration, from, to time.Time) *time.Location {
	words := func(dst []byte, values ...int64) []byte {
		for _, value := range values {
			dst = binary.BigEndian.AppendUint32(dst, uint32(value))
		}
		return dst
	}
	const transitions, offsets = 2, 2
	file := append([]byte("TZif"), make([]byte, 16)...)
	file = words(file, 0, 0, 0, transitions, offsets, int64(len(name)+1))
	file = append(words(file, from.Unix(), to.Unix()), 1, 0)
	for _, offset := range [offsets]time.Duration{usual, during} {
		file = append(words(file, int64(offset/time.Second)), 0, 0)
	}
	zone, err := time.LoadLocationFromTZData(name, append(file, name+"\x00"...))
	if err != nil {
		panic(err)
	}
	return zone
}
