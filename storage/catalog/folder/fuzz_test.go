package folder

import (
	"bytes"
	"slices"
	"testing"
)

// FuzzDamage overwrites and cuts a manifest. Whatever is then accepted has its first commits, unchanged.
func FuzzDamage(f *testing.F) {
	checkpoint, records := []byte(`{"a":1}`), [][]byte{[]byte(`{"b":2}`), []byte(`{"c": 3}`), []byte(`{}`)}
	var writer Folder
	whole := writer.startManifest(Version, checkpoint)
	for _, record := range records {
		line, checksum := writer.logLine(record)
		whole, writer.checksum = append(whole, line...), checksum
	}
	f.Add(uint8(0), []byte{}, uint8(0))
	f.Add(uint8(len(whole)-4), []byte{0, 0, 0}, uint8(1))
	f.Fuzz(func(t *testing.T, at uint8, damage []byte, cut uint8) {
		data := slices.Clone(whole)
		copy(data[int(at)%len(data):], damage)
		m := Manifest{Version: Version}
		if new(Folder).splitManifest(&m, data[:len(data)-int(cut)%len(data)]) != nil {
			return
		}
		if !bytes.Equal(m.Checkpoint, checkpoint) || len(m.Records) > len(records) ||
			!slices.EqualFunc(m.Records, records[:len(m.Records)], bytes.Equal) {
			t.Errorf("accepted %q and %q", m.Checkpoint, m.Records)
		}
	})
}
