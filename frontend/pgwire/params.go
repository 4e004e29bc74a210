package pgwire

import (
	"slices"
	"strings"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector/binaryform"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// readParams decodes the parameters of a Bind. The values share no memory with the message.
func readParams(message *pgproto3.Bind, prepared *engine.Prepared, client *settings.Values) (engine.Params, error) {
	count := len(message.Parameters)
	formats, err := readFormats(message.ParameterFormatCodes, count, "parameter formats but %d parameters")
	if err != nil {
		return engine.Params{}, err
	}
	if count != len(prepared.ParamTypes) {
		return engine.Params{},
			violation("bind message supplies %d parameters, but prepared statement \"%s\" requires %d",
				count, prepared.Name, len(prepared.ParamTypes))
	}
	params := engine.Params{Types: slices.Clone(prepared.ParamTypes), Values: make([]types.Value, count)}
	for i, data := range message.Parameters {
		p := param{of: params.Types[i], data: slices.Clone(data), binary: formats[i], client: client}
		if params.Values[i], err = p.read(); err != nil {
			failure := sqlerr.From(err)
			if failure.Detail == "" {
				failure = failure.WithDetail("In parameter $%d.", i+1)
			}
			return engine.Params{Types: params.Types[:i], Values: params.Values[:i]}, failure
		}
		params.Types[i] = p.of
	}
	return params, nil
}

// param is a parameter as it was sent.
type param struct {
	of     types.Type
	data   []byte
	binary bool
	client *settings.Values
}

// read returns the value, and may refine the type.
func (p *param) read() (value types.Value, err error) {
	if p.data == nil {
		return types.Null, nil
	}
	if p.binary {
		p.data, err = binaryform.Recode(p.of, p.data, p.client.Charset.Decode)
	} else {
		p.data, err = p.client.Charset.Decode(p.data)
	}
	if err != nil {
		return value, err
	}
	text := types.Borrow(p.data)
	if !p.binary {
		if err := types.CheckText(text); err != nil {
			return value, err
		}
	}
	switch {
	case p.binary:
		value, err = new(binaryform.Decoder).Value(p.of, p.data)
		if err != nil || !p.namesObjects() {
			return p.inOwnScale(value), err
		}
		text = string(types.AppendText(nil, p.of, value, p.client.Zone))
	case !p.namesObjects() && !p.isRelativeTime():
		value, err = types.Parse(p.of, text, p.client.Locale)
		return p.inOwnScale(value), err
	}
	// The meaning depends on the catalog or the clock, so the binder reads it as it does a literal.
	p.of = types.Of(types.Unknown)
	return types.Value{Bytes: text}, nil
}

func (p *param) namesObjects() bool {
	return p.of.IsReg() || p.of.Element().IsReg()
}

func (p *param) isRelativeTime() bool {
	return p.of.Kind >= types.Date && p.of.Kind <= types.TimestampTZ &&
		slices.Contains([]string{"now", "today", "tomorrow", "yesterday"}, strings.ToLower(types.Borrow(p.data)))
}

// inOwnScale gives a numeric the type that its literal would have, in which it is in fixed point.
func (p *param) inOwnScale(value types.Value) types.Value {
	if !p.of.IsBare() {
		return value
	}
	n := value.Number(p.of)
	p.of = types.TypeOfLiteral(n)
	return n.Value(p.of)
}
