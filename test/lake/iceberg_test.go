package lake

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/hamba/avro/v2/ocf"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// No library at hand writes Iceberg's deletes by position, so these tests write the manifests themselves.

const listSchema = `{"type": "record", "name": "manifest_file", "fields": [{"name": "manifest_path", "type": "string"},
	{"name": "content", "type": "int"}, {"name": "sequence_number", "type": "long"}]}`

type listed struct {
	Path     string `avro:"manifest_path"`
	Content  int    `avro:"content"`
	Sequence int64  `avro:"sequence_number"`
}

const entrySchema = `{"type": "record", "name": "manifest_entry", "fields": [{"name": "status", "type": "int"},
	{"name": "data_file", "type": {"type": "record", "name": "r2", "fields": [{"name": "content", "type": "int"},
		{"name": "file_path", "type": "string"}, {"name": "file_format", "type": "string"},
		{"name": "record_count", "type": "long"}, {"name": "file_size_in_bytes", "type": "long"},
		{"name": "equality_ids", "type": {"type": "array", "items": "int"}},
		{"name": "referenced_data_file", "type": ["null", "string"]},
		{"name": "content_offset", "type": ["null", "long"]},
		{"name": "content_size_in_bytes", "type": ["null", "long"]}]}}]}`

type entry struct {
	Status int         `avro:"status"`
	File   contentFile `avro:"data_file"`
}

type contentFile struct {
	Content     int     `avro:"content"`
	Path        string  `avro:"file_path"`
	Format      string  `avro:"file_format"`
	Rows        int64   `avro:"record_count"`
	Size        int64   `avro:"file_size_in_bytes"`
	EqualityIDs []int   `avro:"equality_ids"`
	Referenced  *string `avro:"referenced_data_file"`
	Offset      *int64  `avro:"content_offset"`
	Length      *int64  `avro:"content_size_in_bytes"`
}

func avroFile[T any](t *testing.T, schema string, records ...T) string {
	var file bytes.Buffer
	encoder, err := ocf.NewEncoder(schema, &file, ocf.WithCodec(ocf.Deflate))
	must(t, err)
	for _, record := range records {
		must(t, encoder.Encode(record))
	}
	must(t, encoder.Close())
	return file.String()
}

// icebergMetadata describes a table of the integers a and b, with one snapshot. Its files have no IDs.
func icebergMetadata(location, manifestList string) string {
	return fmt.Sprintf(`{"format-version": 3, "table-uuid": "u", "location": %q, "current-schema-id": 0,
		"schemas": [{"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "a", "type": "int"},
			{"id": 2, "name": "b", "type": "long"},
			{"id": 3, "name": "c", "type": "string", "initial-default": "old"}]}],
		"properties": {"schema.name-mapping.default":
			"[{\"field-id\": 1, \"names\": [\"was_a\"]}, {\"field-id\": 2, \"names\": [\"b\"]}]"},
		"partition-specs": [{"spec-id": 0, "fields": []}], "current-snapshot-id": 1,
		"snapshots": [{"snapshot-id": 1, "manifest-list": %q}]}`, location, manifestList)
}

// icebergTable is the table t of a place, which has been moved there.
type icebergTable struct {
	place
	list []listed
}

const formerPlace = "s3://former/place"

// parquet writes a query's rows to a file of the table.
func (i *icebergTable) parquet(name, query string) contentFile {
	path := filepath.Join(i.t.TempDir(), "a.parquet")
	open(i.t, engine.Config{}).do("COPY (" + query + ") TO '" + path + "'")
	data, err := os.ReadFile(path)
	must(i.t, err)
	i.write("t/data/"+name, string(data))
	return contentFile{Path: formerPlace + "/data/" + name, Format: "PARQUET", Rows: 4, Size: int64(len(data))}
}

// commit adds a file.
func (i *icebergTable) commit(content int, file contentFile) {
	n := len(i.list) + 1
	file.Content, i.list = content,
		append(i.list, listed{fmt.Sprintf("%s/metadata/m%d.avro", formerPlace, n), min(content, 1), int64(n)})
	i.write(fmt.Sprintf("t/metadata/m%d.avro", n), avroFile(i.t, entrySchema, entry{1, file}))
	i.write(fmt.Sprintf("t/metadata/snap-%d.avro", n), avroFile(i.t, listSchema, i.list...))
	i.write(fmt.Sprintf("t/metadata/v%d.metadata.json", n),
		icebergMetadata(formerPlace, fmt.Sprintf("%s/metadata/snap-%d.avro", formerPlace, n)))
}

// vector writes a Puffin file that deletes some rows of another.
func (i *icebergTable) vector(of contentFile, rows ...uint64) contentFile {
	bitmap, err := roaring64.BitmapOf(rows...).ToBytes()
	must(i.t, err)
	body := append([]byte{0xD1, 0xD3, 0x39, 0x64}, bitmap...)
	blob := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	blob = binary.BigEndian.AppendUint32(blob, crc32.ChecksumIEEE(body))
	i.write("t/data/v.puffin", "PFA1"+string(blob))
	return contentFile{
		Path: formerPlace + "/data/v.puffin", Format: "PUFFIN", Rows: int64(len(rows)), Size: int64(4 + len(blob)),
		Referenced: &of.Path, Offset: new(int64(4)), Length: new(int64(len(blob))),
	}
}

func fourRows(first int) string {
	return fmt.Sprintf("SELECT i AS was_a, i %% 2 AS b FROM generate_series(%d, %d) i", first, first+3)
}

func TestIcebergDeletes(t *testing.T) {
	inBoth(t, func(_ *testing.T, c client, p place) {
		table := icebergTable{place: p}
		expect := func(rows string) {
			c.expect("SELECT a FROM t ORDER BY 1", rows)
			c.expect("SELECT count(*) FROM t", fmt.Sprint(len(strings.Fields(rows))))
		}
		first, second := table.parquet("1.parquet", fourRows(0)), table.parquet("2.parquet", fourRows(4))
		table.commit(0, first)
		table.commit(0, second)
		c.expect("SELECT * FROM t WHERE a = 5", "5|1|old")
		table.commit(1, table.parquet("p.parquet", fmt.Sprintf(
			"SELECT * FROM (VALUES ('%s', 0::int8), ('%s', 3)) v (file_path, pos)", first.Path, second.Path)))
		expect("1 2 3 4 5 6")
		table.commit(1, table.vector(first, 0, 2))
		expect("1 3 4 5 6")
		odd := table.parquet("e.parquet", "SELECT 1 AS b")
		odd.EqualityIDs = []int{2}
		table.commit(2, odd)
		table.commit(0, table.parquet("3.parquet", fourRows(8)))
		expect("4 6 8 9 10 11")
		c.expect("SELECT count(*) FROM 't/metadata/v2.metadata.json'", "8")
		c.refuses("SELECT * FROM read_iceberg('t', snapshot => 2)", sqlerr.UndefinedObject)
		c.refuses("INSERT INTO t VALUES (1)", sqlerr.FeatureNotSupported, "Iceberg")
		table.commit(0, contentFile{Path: formerPlace + "/data/4.orc", Format: "ORC", Rows: 1})
		c.refuses("TABLE t", sqlerr.FeatureNotSupported, "ORC")
	})
}

func TestIcebergRESTCatalog(t *testing.T) {
	table := icebergTable{place: place{t: t, root: t.TempDir()}}
	location := "file://" + table.root + "/t"
	file := table.parquet("1.parquet", fourRows(0))
	file.Path = location + "/data/1.parquet"
	table.write("t/m.avro", avroFile(t, entrySchema, entry{1, file}))
	table.write("t/snap.avro", avroFile(t, listSchema, listed{Path: location + "/m.avro"}))
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/oauth/tokens", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("client_secret") != "hush" {
			http.Error(w, r.FormValue("client_secret"), http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"access_token": "granted", "expires_in": 3600}`)
	})
	routes.HandleFunc("GET /v1/config", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"overrides": {"prefix": %q}}`, r.FormValue("warehouse"))
	})
	routes.HandleFunc("GET /v1/east/namespaces/sales/tables/t", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer granted" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprintf(w, `{"metadata-location": "%s/metadata/v1.metadata.json", "metadata": %s}`, location,
			icebergMetadata(location, location+"/snap.avro"))
	})
	server := httptest.NewServer(routes)
	defer server.Close()
	config := engine.Config{Iceberg: []string{"ice=" + server.URL + "?warehouse=east"}, IcebergCredential: "ann:hush"}
	c := open(t, config)
	c.expect("SELECT sum(ice.sales.t.a), max(t.b) FROM ice.sales.t", "6|1")
	c.do("CREATE VIEW v AS SELECT a FROM ice.sales.t")
	c.expect("SELECT count(*) FROM v", "4")
	c.refuses("TABLE ice.sales.none", sqlerr.UndefinedTable)
	c.refuses("DELETE FROM ice.sales.t", sqlerr.FeatureNotSupported)

	config.Confined = true
	open(t, config).refuses("TABLE ice.sales.t", sqlerr.InsufficientPrivilege)
	config.Allowed = []string{table.root}
	open(t, config).expect("SELECT count(*) FROM ice.sales.t", "4")
	config.IcebergCredential = "ann:wrong"
	if _, err := open(t, config).try("TABLE ice.sales.t"); err == nil || strings.Contains(err.Error(), "wrong") {
		t.Errorf("a wrong secret gave %v", err)
	}
}

// FuzzMetadata reads tables whose logs and manifests are any bytes.
func FuzzMetadata(f *testing.F) {
	f.Add(icebergMetadata(formerPlace, formerPlace+"/metadata/snap-1.avro"), uint8(0))
	f.Add("Obj\x01\x00", uint8(1))
	f.Add("Obj\x01\x00", uint8(2))
	f.Add(`{"add": {"path": "a", "size": 1, "stats": "{}", "deletionVector": {"storageType": "i",
		"pathOrInlineDv": "00000", "sizeInBytes": 4, "cardinality": 1}}}`, uint8(3))
	f.Fuzz(func(t *testing.T, content string, file uint8) {
		table := icebergTable{place: place{t: t, root: t.TempDir()}}
		table.commit(0, table.parquet("1.parquet", fourRows(0)))
		table.declare("d", firstProtocol, `"type": "integer"`, "")
		name := []string{
			"t/metadata/v1.metadata.json", "t/metadata/snap-1.avro", "t/metadata/m1.avro",
			"d/_delta_log/00000000000000000001.json",
		}[file%4]
		table.write(name, content)
		_, err := open(t, engine.Config{FilesDir: table.root, Confined: true}).try("TABLE " + name[:1])
		if err != nil && sqlerr.From(err).Code == sqlerr.InternalError {
			t.Error(err)
		}
	})
}
