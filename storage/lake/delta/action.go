// Package delta reads and writes Delta Lake tables, as PROTOCOL.md of the Delta Lake project describes them. It is an
// engine part, not supported API.
//
//	_delta_log/00000000000000000010.checkpoint.parquet  all that the commits up to 10 leave
//	_delta_log/00000000000000000011.json                a commit: actions that add and remove data files
//
// A [Snapshot] is a checkpoint with the commits after it applied. A [Change] leads from one snapshot to another, and
// commits by creating the next number's file, which only one writer can.
package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"strings"

	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
)

// LogFolder marks a table.
const LogFolder = "_delta_log"

// action is a line of a commit or a row of a checkpoint. One field is set.
type action struct {
	Add        *add        `json:"add,omitempty"`
	Remove     *remove     `json:"remove,omitempty"`
	Metadata   *metadata   `json:"metaData,omitempty"`
	Protocol   *protocol   `json:"protocol,omitempty"`
	Txn        *txn        `json:"txn,omitempty"`
	Domain     *domain     `json:"domainMetadata,omitempty"`
	Sidecar    *sidecar    `json:"sidecar,omitempty"`
	CommitInfo *commitInfo `json:"commitInfo,omitempty"`
}

// entry is what an add and a remove both say of a data file.
type entry struct {
	// Path is a URI, most often relative to the table.
	Path            string             `json:"path"`
	PartitionValues map[string]*string `json:"partitionValues"`
	Size            int64              `json:"size"`
	DataChange      bool               `json:"dataChange"`
	DeletionVector  *deletionVector    `json:"deletionVector,omitempty"`
}

type add struct {
	entry
	ModificationTime   int64              `json:"modificationTime"`
	Stats              string             `json:"stats,omitempty"`
	Tags               map[string]*string `json:"tags,omitempty"`
	ClusteringProvider string             `json:"clusteringProvider,omitempty"`
}

type remove struct {
	entry
	DeletionTimestamp    int64 `json:"deletionTimestamp"`
	ExtendedFileMetadata bool  `json:"extendedFileMetadata"`
}

// fileKey tells files apart. One with other deleted rows is another file.
type fileKey struct {
	path, vector string
	offset       int64
}

func (e *entry) key() fileKey {
	key := fileKey{path: unescape(e.Path)}
	if v := e.DeletionVector; v != nil {
		key.vector, key.offset = v.StorageType+v.PathOrInlineDv, v.start()
	}
	return key
}

// unescape leaves alone a path in which % is no escape.
func unescape(path string) string {
	if decoded, err := url.PathUnescape(path); err == nil {
		return decoded
	}
	return path
}

// resolve returns where a path of the log leads from a folder.
func resolve(folder, path string) string {
	if scheme, _, found := strings.Cut(path, ":/"); found && !strings.ContainsAny(scheme, "/=") ||
		strings.HasPrefix(path, "/") {
		return lake.WithoutFileScheme(unescape(path))
	}
	return objstore.Join(folder, unescape(path))
}

type metadata struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Format      struct {
		Provider string            `json:"provider"`
		Options  map[string]string `json:"options"`
	} `json:"format"`
	SchemaString     string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
	CreatedTime      int64             `json:"createdTime,omitempty"`
}

type txn struct {
	AppID       string `json:"appId"`
	Version     int64  `json:"version"`
	LastUpdated *int64 `json:"lastUpdated,omitempty"`
}

type domain struct {
	Domain        string `json:"domain"`
	Configuration string `json:"configuration"`
	Removed       bool   `json:"removed"`
}

type sidecar struct {
	Path        string `json:"path"`
	SizeInBytes int64  `json:"sizeInBytes"`
}

type commitInfo struct {
	InCommitTimestamp   int64             `json:"inCommitTimestamp,omitempty"`
	Timestamp           int64             `json:"timestamp"`
	Operation           string            `json:"operation"`
	OperationParameters map[string]string `json:"operationParameters"`
	IsBlindAppend       *bool             `json:"isBlindAppend,omitempty"`
	EngineInfo          string            `json:"engineInfo"`
	TxnID               string            `json:"txnId"`
}

// UnmarshalJSON takes what it can, since a writer may put any JSON there.
func (c *commitInfo) UnmarshalJSON(data []byte) error {
	type plain commitInfo
	_ = json.Unmarshal(data, (*plain)(c))
	return nil
}

func parseActions(path string, data []byte) (actions []action, _ error) {
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var a action
		if err := decoder.Decode(&a); errors.Is(err, io.EOF) {
			return actions, nil
		} else if err != nil {
			return nil, lake.Damaged(path, err)
		}
		actions = append(actions, a)
	}
}
