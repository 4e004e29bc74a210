package expr

import "github.com/stagecut/stagecut/internal/column/types"

// The methods below implement Expr for each node.

func (c *Column) Type() types.Type         { return c.Of }
func (c *Column) Children() []Expr         { return nil }
func (c *Column) WithChildren([]Expr) Expr { return c }

func (c *Constant) Type() types.Type         { return c.Of }
func (c *Constant) Children() []Expr         { return nil }
func (c *Constant) WithChildren([]Expr) Expr { return c }

func (p *Parameter) Type() types.Type         { return p.Of }
func (p *Parameter) Children() []Expr         { return nil }
func (p *Parameter) WithChildren([]Expr) Expr { return p }

func (c *Call) Type() types.Type                  { return c.Func.Result }
func (c *Call) Children() []Expr                  { return c.Args }
func (c *Call) WithChildren(children []Expr) Expr { return &Call{Func: c.Func, Args: children} }

func (c *Compare) Type() types.Type { return boolean }
func (c *Compare) Children() []Expr { return []Expr{c.Left, c.Right} }
func (c *Compare) WithChildren(children []Expr) Expr {
	return &Compare{Op: c.Op, Left: children[0], Right: children[1]}
}

func (a *And) Type() types.Type                  { return boolean }
func (a *And) Children() []Expr                  { return a.Terms }
func (a *And) WithChildren(children []Expr) Expr { return &And{Terms: children} }

func (o *Or) Type() types.Type                  { return boolean }
func (o *Or) Children() []Expr                  { return o.Terms }
func (o *Or) WithChildren(children []Expr) Expr { return &Or{Terms: children} }

func (n *Not) Type() types.Type                  { return boolean }
func (n *Not) Children() []Expr                  { return []Expr{n.Arg} }
func (n *Not) WithChildren(children []Expr) Expr { return &Not{Arg: children[0]} }

func (n *IsNull) Type() types.Type                  { return boolean }
func (n *IsNull) Children() []Expr                  { return []Expr{n.Arg} }
func (n *IsNull) WithChildren(children []Expr) Expr { return &IsNull{Arg: children[0]} }

func (in *In) Type() types.Type                  { return boolean }
func (in *In) Children() []Expr                  { return []Expr{in.Arg} }
func (in *In) WithChildren(children []Expr) Expr { return &In{Arg: children[0], Values: in.Values} }

func (c *Coalesce) Type() types.Type                  { return c.Args[0].Type() }
func (c *Coalesce) Children() []Expr                  { return c.Args }
func (c *Coalesce) WithChildren(children []Expr) Expr { return &Coalesce{Args: children} }

func (c *Case) Type() types.Type { return c.Else.Type() }

func (c *Case) Children() []Expr {
	children := make([]Expr, 0, 2*len(c.Whens)+1)
	for _, when := range c.Whens {
		children = append(children, when.Condition, when.Result)
	}
	return append(children, c.Else)
}

func (c *Case) WithChildren(children []Expr) Expr {
	whens := make([]When, len(c.Whens))
	for i := range whens {
		whens[i] = When{Condition: children[2*i], Result: children[2*i+1]}
	}
	return &Case{Whens: whens, Else: children[len(children)-1]}
}
