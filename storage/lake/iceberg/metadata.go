// Package iceberg reads Apache Iceberg tables of format versions 1 to 3, as the Iceberg specification describes them.
// It is an engine part, not supported API.
//
//	metadata.json --> a snapshot's manifest list --> manifests --> data files and delete files
//
// Each step has bounds on those below it, so a scan reads only the manifests and the files that it needs.
package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

// MetadataFolder marks a table, if it has a file that [IsMetadata].
const MetadataFolder = "metadata"

const newestFormat = 3

var metadataName = regexp.MustCompile(`^(?:v?(\d+))?.*\.metadata\.json(\.gz)?$`)

// IsMetadata reports whether a path is that of a version of a table.
func IsMetadata(file string) bool { return metadataName.MatchString(path.Base(file)) }

type metadata struct {
	FormatVersion int    `json:"format-version"`
	UUID          string `json:"table-uuid"`
	Location      string `json:"location"`
	// Schema and Spec are version 1's.
	Schema          *structType      `json:"schema"`
	Spec            []partitionField `json:"partition-spec"`
	Schemas         []*structType    `json:"schemas"`
	CurrentSchemaID int              `json:"current-schema-id"`
	Specs           []struct {
		ID     int              `json:"spec-id"`
		Fields []partitionField `json:"fields"`
	} `json:"partition-specs"`
	Properties        map[string]string `json:"properties"`
	CurrentSnapshotID json.Number       `json:"current-snapshot-id"`
	Snapshots         []snapshot        `json:"snapshots"`
	EncryptionKeys    []json.RawMessage `json:"encryption-keys"`
}

type snapshot struct {
	// ID should fit 64 bits, but is only compared.
	ID           json.Number `json:"snapshot-id"`
	SchemaID     *int        `json:"schema-id"`
	ManifestList string      `json:"manifest-list"`
	// Manifests stands for the list in version 1.
	Manifests []string `json:"manifests"`
}

// Request names a table.
type Request struct {
	// Path is the table's folder, or one of its files of metadata.
	Path string
	// Metadata, if not nil, is that file's contents, as a catalog gives them.
	Metadata []byte
	// Snapshot is nil for the current one.
	Snapshot json.Number
}

// FirstListing is how the folder of metadata is listed.
var FirstListing = objstore.Listing{IsShallow: true}

// newestMetadata returns the file with the highest number. A hint only counts if it is not a number, since it can lag.
func newestMetadata(ctx context.Context, store objstore.Store, root string) (string, error) {
	folder := objstore.Join(root, MetadataFolder)
	entries, err := store.List(ctx, folder, FirstListing)
	if err != nil {
		return "", err
	}
	var newest []string
	highest, hint := int64(-1), objstore.Join(folder, "version-hint.text")
	for _, object := range entries.Objects {
		name := metadataName.FindStringSubmatch(path.Base(object.Path))
		if name == nil || strings.HasPrefix(name[0], ".") {
			continue
		}
		number, _ := strconv.ParseInt(name[1], 10, 64) // A name without one counts as 0.
		if number > highest {
			highest, newest = number, nil
		}
		if number == highest {
			newest = append(newest, object.Path)
		}
	}
	matches := func(o objstore.Object) bool { return path.Base(o.Path) == path.Base(hint) }
	if slices.ContainsFunc(entries.Objects, matches) {
		text, err := store.Get(ctx, hint)
		if named := hinted(strings.TrimSpace(string(text)), entries.Objects); err != nil || named != "" {
			return named, err
		}
	}
	switch len(newest) {
	case 0:
		return "", sqlerr.New(sqlerr.UndefinedFile, "%q is not an Iceberg table: it has no metadata", root)
	case 1:
		return newest[0], nil
	}
	return "", sqlerr.New(sqlerr.AmbiguousAlias, "only its catalog knows whether Iceberg table %q is %q or %q", root,
		path.Base(newest[0]), path.Base(newest[1])).
		WithHint("Give read_iceberg the path of one, or attach the catalog.")
}

func hinted(hint string, objects []objstore.Object) string {
	if _, err := strconv.Atoi(hint); err == nil {
		return ""
	}
	for _, object := range objects {
		if name := path.Base(object.Path); IsMetadata(name) &&
			slices.Contains([]string{hint, hint + ".metadata.json", "v" + hint + ".metadata.json"}, name) {
			return object.Path
		}
	}
	return ""
}

func parseMetadata(data []byte) (*metadata, error) {
	var in io.Reader = bytes.NewReader(data)
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		unpacked, _, err := format.Gzip.Decompress(in, int64(len(data)))
		if err != nil {
			return nil, err
		}
		in = io.LimitReader(unpacked, objstore.MaxWholeBytes)
	}
	m := new(metadata)
	switch err := json.NewDecoder(in).Decode(m); {
	case m.FormatVersion > newestFormat:
		return nil, sqlerr.Unsupported("the Iceberg format version %d", m.FormatVersion)
	case err != nil:
		return nil, err
	case len(m.EncryptionKeys) > 0:
		return nil, sqlerr.Unsupported("Iceberg's encryption")
	case len(m.Schemas) == 0 && m.Schema != nil:
		m.Schemas, m.CurrentSchemaID = []*structType{m.Schema}, m.Schema.ID
	}
	if slices.Contains(m.Schemas, nil) {
		return nil, errors.New("it has a null for a schema")
	}
	return m, nil
}

// choose returns a snapshot, or nil if the table has none yet. One that is asked for has the schema of its time.
func (m *metadata) choose(id json.Number) (*snapshot, *structType, error) {
	var chosen *snapshot
	schemaID, wanted := m.CurrentSchemaID, cmp.Or(id, m.CurrentSnapshotID, "-1")
	switch at := slices.IndexFunc(m.Snapshots, func(s snapshot) bool { return s.ID == wanted }); {
	case at >= 0:
		if chosen = &m.Snapshots[at]; id != "" {
			schemaID = *cmp.Or(chosen.SchemaID, &schemaID)
		}
	case id != "" || wanted != "-1":
		return nil, nil, sqlerr.New(sqlerr.UndefinedObject, "the Iceberg table has no snapshot %s", wanted)
	}
	at := slices.IndexFunc(m.Schemas, func(s *structType) bool { return s.ID == schemaID })
	if at < 0 {
		return nil, nil, errors.New("it lacks its schema")
	}
	return chosen, m.Schemas[at], nil
}

// spec returns the fields of a way to partition.
func (m *metadata) spec(id int) ([]partitionField, error) {
	for _, spec := range m.Specs {
		if spec.ID == id {
			return spec.Fields, nil
		}
	}
	if len(m.Specs) > 0 {
		return nil, fmt.Errorf("the table lacks its partition spec %d", id)
	}
	return m.Spec, nil
}
