package script

import (
	"fmt"

	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/frontend/script/output"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// toggle sets a switch to a value, or without one turns it over. A person is told the outcome.
func (p *pass) toggle(c call, value, what string, isOn *bool) error {
	now, err := !*isOn, error(nil)
	if value != "" {
		now, err = c.truth(value)
	}
	if err != nil {
		return err
	}
	if *isOn = now; p.isTyped {
		fmt.Fprintf(p.Stderr, "%s is %s.\n", what, settings.OnOff(now))
	}
	return nil
}

func (p *pass) setTiming(c call) error { return p.toggle(c, c.word(0), "Timing", &p.Timing) }

func (p *pass) setFit(c call) error {
	return p.toggle(c, c.word(0), "Fitting to the terminal", &p.fits)
}

func (p *pass) setExpanded(c call) error { return p.expand(c, c.word(0)) }

func (p *pass) expand(c call, value string) error {
	if value == string(output.Auto) {
		p.style.Expanded = output.Auto
		return nil
	}
	isOn := p.style.Expanded != output.Never
	if err := p.toggle(c, value, "Expanded display", &isOn); err != nil {
		return err
	}
	if p.style.Expanded = output.Never; isOn {
		p.style.Expanded = output.Always
	}
	return nil
}

func (p *pass) setStyle(c call) (err error) {
	switch value := c.word(1); c.word(0) {
	case "format":
		if output.Named(value) == "" {
			return sqlerr.Unsupported("the format %q", value).WithHint("Use table, csv or json.")
		}
		p.style.Format = output.Named(value)
	case "null":
		p.style.Null = value
	case "expanded", "x":
		return p.expand(c, value)
	case "footer":
		hasFooter := !p.style.OmitsCount
		err = p.toggle(c, value, "The footer", &hasFooter)
		p.style.OmitsCount = !hasFooter
	case "pager": // There is none to turn off.
	default:
		return sqlerr.Unsupported(`the option %q of \pset`, c.word(0)).WithHint("Use format, null, footer or expanded.")
	}
	return err
}
