package engine

// What a session can keep outside the memory limit.
const (
	maxPrepared = 100_000
	maxPortals  = 1000
)

// keptBytes leaves the unnamed statement out: there is only one, and the size of a message bounds it.
func (p *Prepared) keptBytes() int {
	if p == nil || p.Name == "" {
		return 0
	}
	return len(p.Name) + len(p.Text) + len(p.ParamTypes)
}

func (p *Portal) keptBytes() int {
	if p == nil || p.Name == "" {
		return 0
	}
	bytes := len(p.Name) + len(p.Text)
	for _, value := range p.params.Values {
		bytes += 1 + len(value.Bytes)
	}
	return bytes
}
