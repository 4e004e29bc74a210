package memory

// ballastBytes is how much garbage may build up before Go collects any.
const ballastBytes = 128 << 20

var ballast []byte

// RelaxCollector makes Go collect less often while the heap is small, as it is between
// queries. The collector's pace follows the live heap, so this adds to it a block that is
// never touched and so takes no real memory. It is for a program that is only Stagecut.
func RelaxCollector() {
	if ballast == nil {
		ballast = make([]byte, ballastBytes)
	}
}
