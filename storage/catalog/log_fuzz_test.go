package catalog

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/storage/catalog/folder"
)

// FuzzLog changes one commit of a real log, below its checksum. An accepted state must be one that can be stored.
func FuzzLog(f *testing.F) {
	stored, err := os.ReadFile("../../engine/testdata/version2/manifest")
	if err != nil {
		f.Fatal(err)
	}
	lines := bytes.Split(bytes.TrimSpace(stored), []byte("\n"))
	records := make([][]byte, len(lines)-2)
	for i := range records {
		_, records[i], _ = bytes.Cut(lines[i+2], []byte(" "))
		f.Add(uint8(i), records[i])
	}
	f.Add(uint8(0), lines[1])
	f.Fuzz(func(t *testing.T, at uint8, record []byte) {
		log := append(slices.Clone(records[:int(at)%len(records)]), record)
		loaded, lastID, err := replay(folder.Manifest{Version: 2, Checkpoint: lines[1], Records: log})
		if err != nil {
			return
		}
		_, _, err = replay(folder.Manifest{Version: folder.Version, Checkpoint: checkpointOf(loaded, lastID)})
		if err != nil {
			t.Errorf("an accepted log cannot be stored as a checkpoint: %v", err)
		}
	})
}
