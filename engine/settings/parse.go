package settings

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/charset"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical/rules"
)

func invalid(name, value string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for parameter \"%s\": \"%s\"", name, value)
}

func outOfRange(name, value string, low, high int64) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "%s is outside the valid range for parameter \"%s\" (%d .. %d)",
		value, name, low, high)
}

func unsupported(name, value string) error { return sqlerr.Unsupported("%s = '%s'", name, value) }

func anyText(_ *Values, _, value string) (string, error) { return value, nil }

// boolean, integer and quantity make parsers that call store unless it is nil.

func boolean(store func(*Values, bool)) parser {
	return func(v *Values, name, value string) (string, error) {
		on, err := types.ParseBool(value)
		if err != nil {
			return "", sqlerr.New(sqlerr.InvalidParameterValue, "parameter \"%s\" requires a Boolean value", name)
		}
		if store != nil {
			store(v, on)
		}
		return OnOff(on), nil
	}
}

func integer(low, high int64, store func(*Values, int)) parser {
	return func(v *Values, name, value string) (string, error) {
		n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
		if err != nil {
			return "", invalid(name, value)
		}
		if n < low || n > high {
			return "", outOfRange(name, value, low, high)
		}
		if store != nil {
			store(v, int(n))
		}
		return strconv.FormatInt(n, 10), nil
	}
}

const automatic = "auto"

func partitionCount(v *Values, name, value string) (string, error) {
	if strings.EqualFold(value, automatic) {
		v.Physical.ShufflePartitions = 0
		return automatic, nil
	}
	return integer(1, maxPartitions, func(v *Values, n int) { v.Physical.ShufflePartitions = n })(v, name, value)
}

func quantity(known units, high int64, store func(*Values, int64)) parser {
	return func(v *Values, name, value string) (string, error) {
		amount, ok := known.parse(value)
		if !ok {
			return "", invalid(name, value).WithHint("Valid units for this parameter are %s.", known)
		}
		if amount < 0 || amount > float64(high) {
			return "", outOfRange(name, value, 0, high)
		}
		if store != nil {
			store(v, int64(amount))
		}
		return known.format(int64(amount)), nil
	}
}

func oneOf(choices ...string) parser {
	return func(_ *Values, name, value string) (string, error) {
		if lower := strings.ToLower(value); slices.Contains(choices, lower) {
			return lower, nil
		}
		return "", invalid(name, value).WithHint("Available values: %s.", strings.Join(choices, ", "))
	}
}

// only accepts the one value that Stagecut implements.
func only(choice string) parser {
	return func(_ *Values, name, value string) (string, error) {
		if !strings.EqualFold(value, choice) {
			return "", unsupported(name, value)
		}
		return choice, nil
	}
}

func alwaysOn(v *Values, name, value string) (string, error) {
	value, err := boolean(nil)(v, name, value)
	if err != nil {
		return "", err
	}
	return only("on")(v, name, value)
}

func encoding(v *Values, name, value string) (string, error) {
	if v.Charset = charset.Lookup(value); v.Charset != nil {
		return v.Charset.Name, nil
	}
	switch charset.Fold(value) {
	case "utf8", "unicode":
		return "UTF8", nil
	case "sqlascii": // It asks for bytes as they are.
		return "SQL_ASCII", nil
	}
	return "", unsupported(name, value)
}

var dateOrders = map[string]types.DateOrder{
	"mdy": types.MDY, "us": types.MDY, "noneuro": types.MDY, "noneuropean": types.MDY,
	"dmy": types.DMY, "euro": types.DMY, "european": types.DMY,
	"ymd": types.YMD,
}

var dateFormats = map[string]types.DateFormat{
	"iso": types.ISODates, "sql": types.SQLDates, "postgres": types.PostgresDates, "german": types.GermanDates,
}

// dateStyle keeps the format and the order that are in force unless the value names them.
func dateStyle(v *Values, name, value string) (string, error) {
	hasOrder, hasFormat := false, false
	for word := range strings.SplitSeq(strings.ToLower(value), ",") {
		word = strings.TrimSpace(word)
		order, isOrder := dateOrders[word]
		format, isFormat := dateFormats[word]
		switch {
		case isOrder && hasOrder && order != v.DateOrder, isFormat && hasFormat && format != v.DateFormat:
			return "", invalid(name, value).WithDetail("Conflicting \"datestyle\" specifications.")
		case !isOrder && !isFormat && word != "default":
			return "", invalid(name, value).WithDetail("Unrecognized key word: \"%s\".", word)
		case isOrder, word == "default" && !hasOrder:
			v.DateOrder = order
		case word == "german" && !hasOrder:
			v.DateOrder = types.DMY
		}
		if isFormat || word == "default" && !hasFormat {
			v.DateFormat = format
		}
		hasOrder, hasFormat = hasOrder || isOrder, hasFormat || isFormat
	}
	return v.DateFormat.String() + ", " + v.DateOrder.String(), nil
}

func intervalStyle(v *Values, name, value string) (string, error) {
	value, err := oneOf(types.IntervalStyles...)(v, name, value)
	v.IntervalStyle = types.IntervalStyle(slices.Index(types.IntervalStyles, value))
	return value, err
}

func timeZone(v *Values, _, value string) (string, error) {
	zone, err := types.ZoneSetting(value)
	if err != nil {
		return "", err
	}
	v.Zone = zone
	return zone.String(), nil
}

var pathItem = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|([^\s,"]+))\s*(?:,|$)`)

func searchPath(v *Values, name, value string) (string, error) {
	v.SearchPath = nil
	for rest := strings.TrimSpace(value); rest != ""; {
		item := pathItem.FindStringSubmatch(rest)
		if item == nil {
			return "", invalid(name, value).WithDetail("List syntax is invalid.")
		}
		schema := strings.ReplaceAll(item[1], `""`, `"`) + strings.ToLower(item[2])
		if schema == "$user" {
			schema = v.text["session_authorization"]
		}
		v.SearchPath, rest = append(v.SearchPath, schema), rest[len(item[0]):]
	}
	return value, nil
}

func ruleNames(v *Values, name, value string) (string, error) {
	v.DisabledRules = nil
	for rule := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(value, ",", " "))) {
		v.DisabledRules = append(v.DisabledRules, rule)
		if _, err := oneOf(rules.Optional()...)(v, name, rule); err != nil {
			return "", err
		}
	}
	return strings.Join(v.DisabledRules, ", "), nil
}

type unit struct {
	name string
	size int64
}

// units are in ascending order. A bare number counts the first.
type units []unit

var (
	byteUnits      = units{{"B", 1}, {"kB", 1 << 10}, {"MB", 1 << 20}, {"GB", 1 << 30}, {"TB", 1 << 40}}
	timeUnits      = units{{"ms", 1}, {"s", 1000}, {"min", 60_000}, {"h", 3_600_000}, {"d", 86_400_000}}
	numberWithUnit = regexp.MustCompile(`^\s*([-+]?[0-9.]+)\s*([a-zA-Z]*)\s*$`)
)

// ParseBytes reads a size such as 4GB, in which a kB is 1024 bytes.
func ParseBytes(text string) (bytes int64, ok bool) {
	amount, ok := byteUnits.parse(text)
	return int64(amount), ok && amount >= 0 && amount < 1<<62
}

// FormatBytes is the reverse of ParseBytes.
func FormatBytes(bytes int64) string { return byteUnits.format(bytes) }

func (u units) parse(text string) (amount float64, ok bool) {
	parts := numberWithUnit.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	i := slices.IndexFunc(u, func(known unit) bool { return parts[2] == "" || strings.EqualFold(known.name, parts[2]) })
	if err != nil || i < 0 {
		return 0, false
	}
	return math.Round(number * float64(u[i].size)), true
}

func (u units) format(amount int64) string {
	for _, known := range slices.Backward(u) {
		if amount != 0 && amount%known.size == 0 {
			return strconv.FormatInt(amount/known.size, 10) + known.name
		}
	}
	return "0"
}

func (u units) String() string {
	names := make([]string, len(u))
	for i, known := range u {
		names[i] = known.name
	}
	return strings.Join(names, ", ")
}
