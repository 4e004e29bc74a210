package lake

import (
	"archive/tar"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// publicTables has the test tables of delta-kernel-rs and duckdb-iceberg, where they are at hand.
const publicTables = "../../../shared/lake-testing"

// unpack returns a new folder with an archive's files.
func unpack(t *testing.T, archive string) string {
	t.Helper()
	file, err := os.Open(archive)
	if errors.Is(err, os.ErrNotExist) {
		t.Skip("the public tables are absent")
	}
	must(t, err)
	defer file.Close()
	plain, err := zstd.NewReader(file)
	must(t, err)
	defer plain.Close()
	into := place{t: t, root: t.TempDir()}
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return into.root
		}
		must(t, err)
		if data, err := io.ReadAll(entries); header.Typeflag == tar.TypeReg && filepath.IsLocal(header.Name) {
			must(t, err)
			into.write(header.Name, string(data))
		}
	}
}

func TestPublicDeltaTables(t *testing.T) {
	archives, _ := filepath.Glob(publicTables + "/delta/*.tar.zst")
	if len(archives) == 0 {
		t.Skip("the public tables are absent")
	}
	inBoth(t, func(t *testing.T, c client, p place) {
		for _, archive := range archives {
			p.copyIn("all", unpack(t, archive))
			name := "all/" + strings.TrimSuffix(filepath.Base(archive), ".tar.zst")
			if c.do("RESET TimeZone"); name == "all/data-reader-partition-values" {
				c.do("SET TimeZone = 'America/Los_Angeles'") // Its writer's, which its partition values leave out.
			}
			c.expect("SELECT t::text FROM '"+name+"/delta' t ORDER BY 1",
				c.do("SELECT t::text FROM '"+name+"/expected' t ORDER BY 1"))
		}
	})
}

func TestPublicIcebergTables(t *testing.T) {
	dir := unpack(t, publicTables+"/iceberg/tables.tar.zst")
	expected, err := os.ReadFile(publicTables + "/iceberg/expected.tsv")
	must(t, err)
	inBoth(t, func(_ *testing.T, c client, p place) {
		p.copyIn("moved", dir)
		for _, line := range strings.Split(strings.TrimSpace(string(expected)), "\n")[1:] {
			table, rows, _ := strings.Cut(line, "\t")
			c.expect("SELECT * FROM 'moved/data/persistent/"+table+"' ORDER BY 1, 2",
				strings.NewReplacer(",", "|", ";", " ").Replace(rows))
		}
	})
}
