package encoding

import "math/bits"

// A sequence's three numbers each come from a state machine, whose table the block describes.
const (
	literalsMachine = iota
	offsetMachine
	lengthMachine
)

const maxTableLog = 9

// cell is a state. Its number is base plus extraBits bits of the stream, and the next state is next plus stateBits
// more.
type cell struct {
	extraBits, stateBits uint8
	next                 uint16
	base                 uint32
}

// sequenceReader reads a block's stream of sequences, from its last bit to its first.
type sequenceReader struct {
	tables [3][1 << maxTableLog]cell
	// stream follows at least eight bytes of headers, which loads may touch.
	stream []byte
	// unread counts the bits that are left. It is short by overread, since the last sequence has no next states.
	unread, overread int
	states           [3]int
	recentOffsets    [3]uint32

	logs     [3]int
	hasTable [3]bool
}

// readSequences reports false if the stream ends too early, or a sequence has too many bits for one load.
// At is where their output will begin.
//
//go:noescape
func readSequences(r *sequenceReader, out []sequence, at *byte) bool

// machine is what the format fixes about one of the three.
type machine struct {
	maxLog, defaultLog int
	defaultCounts      []int16
	// symbols has the base and the extraBits of each.
	symbols []cell
}

// symbolsFrom lists symbols that cover the numbers from base on: some with one each, then some with extra bits.
func symbolsFrom(base uint32, single int, extraBits ...uint8) (symbols []cell) {
	for _, n := range append(make([]uint8, single), extraBits...) {
		symbols = append(symbols, cell{extraBits: n, base: base})
		base += 1 << n
	}
	return symbols
}

var machines = [3]machine{
	literalsMachine: {
		9, 6,
		[]int16{4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1,
			1, -1, -1, -1, -1},
		symbolsFrom(0, 16, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16),
	},
	offsetMachine: {
		8, 5,
		[]int16{1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1},
		symbolsFrom(1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,
			26, 27, 28, 29, 30),
	},
	lengthMachine: {
		9, 6,
		[]int16{
			1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
			1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1,
		},
		symbolsFrom(3, 32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16),
	},
}

// start reads what precedes the sequences in padded src, and returns how many there are.
func (r *sequenceReader) start(src []byte) (count int, ok bool) {
	r.unread, r.overread = 0, 0
	header, at := padded(src), 1
	switch count = int(header[0]); {
	case count == 255:
		count, at = int(header[1])+int(header[2])<<8+0x7f00, 3
	case count >= 128:
		count, at = (count-128)<<8+int(header[1]), 2
	}
	if count == 0 || at >= len(src) {
		return 0, count == 0 && at == len(src)
	}
	modes, src := src[at], src[at+1:]
	for i := range machines {
		if src, r.hasTable[i] = r.readTable(i, modes>>(6-2*i)&3, src); !r.hasTable[i] {
			return 0, false
		}
	}
	if modes&3 != 0 || len(src) == 0 || src[len(src)-1] == 0 {
		return 0, false
	}
	// The highest set bit marks where the stream begins.
	r.stream, r.unread = src, 8*(len(src)-1)+bits.Len8(src[len(src)-1])-1
	for i, log := range r.logs {
		if r.unread -= log; r.unread < 0 {
			return 0, false
		}
		r.states[i] = int(load(padded(src), uint(r.unread)) & (1<<log - 1))
	}
	return count, true
}

func (r *sequenceReader) isAtEnd() bool { return r.unread+r.overread == 0 }

// The ways in which a block gives a table. In the fourth it keeps the last one.
const (
	defaultTable = iota
	singleSymbol
	describedTable
)

func (r *sequenceReader) readTable(i int, mode byte, src []byte) (rest []byte, ok bool) {
	m := &machines[i]
	switch mode {
	case defaultTable:
		r.build(i, m.defaultLog, m.defaultCounts)
		return src, true
	case singleSymbol:
		if len(src) == 0 || int(src[0]) >= len(m.symbols) {
			return nil, false
		}
		r.tables[i][0], r.logs[i] = m.symbols[src[0]], 0
		return src[1:], true
	case describedTable:
		var memory [64]int16
		counts, log := memory[:len(m.symbols)], int(padded(src)[0]&15)+5
		if log > m.maxLog {
			return nil, false
		}
		if rest, ok = readCounts(counts, log, src); ok {
			r.build(i, log, counts)
		}
		return rest, ok
	}
	return src, r.hasTable[i]
}

// readCounts reads how many of 2^log states each symbol has. A count of -1 gives a rare symbol one.
func readCounts(counts []int16, log int, src []byte) (rest []byte, ok bool) {
	data, bit, end := padded(src), uint(4), 8*uint(len(src))
	for symbol, left := 0, 1<<log; left > 0; symbol++ {
		if symbol >= len(counts) || bit > end {
			return nil, false
		}
		// The number is from 0 to left+1. The smallest ones take a bit less.
		width := uint(bits.Len(uint(left + 1)))
		half, short := 1<<(width-1), 1<<width-2-left
		number := int(load(data, bit)) & (2*half - 1)
		if number&(half-1) < short {
			number, width = number&(half-1), width-1
		} else if number >= half {
			number -= short
		}
		counts[symbol], bit, left = int16(number-1), bit+width, left-max(number-1, 1-number)
		// A zero is followed by how many more there are.
		for more := 3; number == 1 && more == 3 && bit <= end; bit += 2 {
			more = int(load(data, bit) & 3)
			symbol += more
		}
	}
	if bit > end {
		return nil, false
	}
	return src[(bit+7)/8:], true
}

// build spreads symbols over a table, whose size their counts add up to.
func (r *sequenceReader) build(i, log int, counts []int16) {
	var owners [1 << maxTableLog]uint8
	var turns [256]uint16
	size := 1 << log
	common := size
	for symbol, count := range counts {
		if turns[symbol] = uint16(max(count, 1)); count < 0 {
			common--
			owners[common] = uint8(symbol)
		}
	}
	at, step := 0, size/2+size/8+3
	for symbol, count := range counts {
		for range count {
			owners[at] = uint8(symbol)
			for at = (at + step) & (size - 1); at >= common; {
				at = (at + step) & (size - 1)
			}
		}
	}
	table, symbols := r.tables[i][:size], machines[i].symbols
	for state, symbol := range owners[:size] {
		turn := turns[symbol]
		turns[symbol]++
		stateBits := uint8(log+1-bits.Len16(turn)) & 15
		table[state] = cell{symbols[symbol].extraBits, stateBits, turn<<stateBits - uint16(size), symbols[symbol].base}
	}
	r.logs[i] = log
}
