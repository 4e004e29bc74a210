package record

import "encoding/binary"

// markWindow is how many bytes are marked at once. Their marks stay in the first cache level.
const markWindow = 16 << 10

// splitOrdinary adds records to the block until it has most, or the next needs the parser.
func (r *Reader) splitOrdinary(most int) {
	if r.Spaced || r.Syntax != Common && r.Ending == "" || r.SkipBlank && r.block.Width == 1 {
		return
	}
	for len(r.marks) > 0 && int(r.marks[0]) < r.pos {
		r.marks = r.marks[1:]
	}
	for r.splitMarked(most) {
		end := min(r.pos+markWindow, len(r.data))
		if end <= r.marked {
			return
		}
		if size := min(markWindow, len(r.buffer)) + Slack; len(r.markSpace) < size {
			r.markSpace = make([]uint32, size)
		}
		special := [...]byte{r.Delimiter, r.Quote, r.Escape, '\n', '\r'}
		r.marks, r.marked = r.markSpace[:mark(r.markSpace, r.data[r.pos:end], r.pos, &special)], end
	}
}

// splitMarked adds the ordinary records that the marks cover, and reports whether it stopped for want of marks.
func (r *Reader) splitMarked(most int) (exhausted bool) {
	b := &r.block
	allowsLF, allowsCRLF := r.Ending == "" || r.Ending == "\n", r.Ending == "" || r.Ending == "\r\n"
	var suspect byte // begins a comment, or COPY's end marker
	if r.Syntax != Common {
		suspect = '\\'
	} else if r.Comment != "" {
		suspect = r.Comment[0]
	}
	header, headerMask := r.headerStart()
	for len(b.Lines) < most {
		if len(r.marks) < b.Width {
			return true
		}
		row := b.Cells[len(b.Lines)*b.Width:][:b.Width]
		used := r.splitRecord(row)
		if used <= 0 || r.data[r.pos] == suspect {
			return used == 0
		}
		start := binary.LittleEndian.Uint64(r.buffer[r.pos:])
		if start&headerMask == header || byte(start) == ByteOrderMark[0] {
			return false
		}
		end := int(r.marks[used-1])
		if r.SkipBlank && end-r.pos < b.Width {
			return false
		}
		switch c := r.data[end]; {
		case c == '\n' && allowsLF:
		case c == '\r' && allowsCRLF && used < len(r.marks) && r.data[end+1] == '\n':
			end, used = end+1, used+1
		default:
			return false
		}
		r.lines++
		r.pos, r.marks, b.Lines = end+1, r.marks[used:], append(b.Lines, r.lines)
	}
	return false
}

// headerStart returns the first bytes of the header as a word, and their mask. Without a header, no word matches.
func (r *Reader) headerStart() (word, mask uint64) {
	if r.Header == "" {
		return 1, 0
	}
	var start [8]byte
	n := copy(start[:], r.Header)
	return binary.LittleEndian.Uint64(start[:]), 1<<(8*n) - 1
}

// splitRecord fills row with fields that are bare or plainly quoted. It returns how many marks
// they took, with the one after the last field; 0 if the marks ran out; or -1 for any other record.
func (r *Reader) splitRecord(row []Cell) int {
	data, marks, delimiter := r.data, r.marks, r.Delimiter
	start, used := uint32(r.pos), 0
	for i := range row {
		if used >= len(marks) {
			return 0
		}
		end := marks[used]
		row[i] = Cell{start, end}
		used++
		if data[end] != delimiter {
			if data[end] == r.Quote && end == start {
				for used < len(marks) && data[marks[used]] == delimiter {
					used++
				}
				if used += 2; used > len(marks) {
					return 0
				}
				closing := marks[used-2]
				if end = marks[used-1]; data[closing] != r.Quote || end != closing+1 {
					return -1
				}
				row[i] = Cell{start + 1, closing | quotedBit}
			}
			if i < len(row)-1 && data[end] != delimiter {
				return -1
			}
		}
		start = end + 1
	}
	return used
}
