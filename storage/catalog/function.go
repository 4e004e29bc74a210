package catalog

import "slices"

// Function is one that is written in SQL. Its body is only text, whose names are looked up for each call.
type Function struct {
	ID     uint64 `json:"id"`
	Schema string `json:"schema"`
	Name   string `json:"name"`
	Access
	// Signature tells it from the others of its name, by the types of its input parameters.
	Signature string      `json:"signature"`
	Params    []Parameter `json:"parameters,omitempty"`
	// Returns has no text if the parameters say what is returned.
	Returns    SQL    `json:"returns,omitzero"`
	IsSet      bool   `json:"set,omitempty"`
	IsStrict   bool   `json:"strict,omitempty"`
	Volatility string `json:"volatility"`
	Body       string `json:"body"`
}

// Parameter is one of a function. Mode is the letter that pg_proc has.
type Parameter struct {
	Name    string `json:"name,omitempty"`
	Mode    string `json:"mode"`
	Type    SQL    `json:"type"`
	Default SQL    `json:"default,omitzero"`
}

// ObjectID implements [Object].
func (f *Function) ObjectID() uint64 { return f.ID }

func (f *Function) keys() []key {
	return []key{{functionClass, Name{f.Schema, f.Name + "(" + f.Signature + ")"}}}
}

func (f *Function) needs() []uint64 { return f.Objects() }

// Objects lists those that the function's types and defaults name.
func (f *Function) Objects() []uint64 {
	ids := f.Returns.Objects()
	for _, p := range f.Params {
		ids = slices.Concat(ids, p.Type.Objects(), p.Default.Objects())
	}
	return ids
}

// Functions returns those that have a name, in any schema.
func (s *State) Functions(name string) (functions []*Function) {
	ids, _ := s.overloads.Get(name)
	for _, id := range ids {
		functions = append(functions, s.Object(id).(*Function))
	}
	return functions
}

// listOverload enters an object among the functions of its name, or else takes it out, if it is a function.
func (s *State) listOverload(object Object, isListed bool) {
	f, ok := object.(*Function)
	if !ok {
		return
	}
	ids, _ := s.overloads.Get(f.Name)
	if ids = slices.DeleteFunc(slices.Clone(ids), func(id uint64) bool { return id == f.ID }); isListed {
		ids = append(ids, f.ID)
	}
	if s.overloads = s.overloads.Without(f.Name); len(ids) > 0 {
		s.overloads = s.overloads.With(f.Name, ids)
	}
}
