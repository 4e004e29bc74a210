package script

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

// branch is an open \if.
type branch struct {
	opening statement
	// isActive says that the present part runs, and isSpent that no later one will.
	isActive, isSpent bool
	hasElse           bool
}

func (p *pass) isActive() bool { return len(p.branches) == 0 || p.branches[len(p.branches)-1].isActive }

func (p *pass) branch(c call) error {
	if c.name == "if" {
		p.branches = append(p.branches, branch{opening: c.statement, isSpent: !p.isActive()})
	} else if len(p.branches) == 0 {
		return c.invalid(`no matching \if`)
	}
	b := &p.branches[len(p.branches)-1]
	switch {
	case c.name == "endif":
		p.branches = p.branches[:len(p.branches)-1]
		return nil
	case b.hasElse:
		b.isActive = false
		return c.invalid(`cannot follow \else`)
	case b.isSpent || c.name == "else":
		b.isActive, b.isSpent, b.hasElse = !b.isSpent, true, c.name == "else"
		return nil
	}
	// If the value is no truth value, no part runs.
	err := c.err
	if err == nil {
		b.isActive, err = c.truth(strings.Join(c.args, " "))
	}
	b.isSpent = b.isActive || err != nil
	return err
}

func (c call) truth(text string) (bool, error) {
	value, err := types.ParseBool(text)
	if err != nil {
		return false, c.invalid("%q is neither true nor false", text)
	}
	return value, nil
}
