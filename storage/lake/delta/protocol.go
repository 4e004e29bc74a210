package delta

import (
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// From these versions on, a protocol lists its features.
const readerWithFeatures, writerWithFeatures = 3, 7

type protocol struct {
	MinReaderVersion int      `json:"minReaderVersion"`
	MinWriterVersion int      `json:"minWriterVersion"`
	ReaderFeatures   []string `json:"readerFeatures,omitzero"`
	WriterFeatures   []string `json:"writerFeatures,omitzero"`
}

// A column of the type variant is refused by itself, so those features do no harm.
var readerFeatures = []string{
	"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview", "v2Checkpoint",
	"vacuumProtocolCheck", "variantType", "variantType-preview", "variantShredding", "variantShredding-preview",
}

// writerFeatures ask nothing more of a writer than this one does, or are checked where a table uses them.
var writerFeatures = append([]string{
	"appendOnly", "invariants", "checkConstraints", "changeDataFeed", "generatedColumns", "identityColumns",
	"allowColumnDefaults", "domainMetadata", "inCommitTimestamp", "clustering",
}, readerFeatures...)

func lacking(what string, version, newest int, used, known []string) error {
	if version > newest {
		return sqlerr.Unsupported("the Delta %s version %d", what, version)
	}
	for _, feature := range used {
		if !slices.Contains(known, feature) {
			return sqlerr.Unsupported("the Delta %s feature %q", what, feature)
		}
	}
	return nil
}

func (p *protocol) checkReadable() error {
	return lacking("reader", p.MinReaderVersion, readerWithFeatures, p.ReaderFeatures, readerFeatures)
}

func (p *protocol) checkWritable() error {
	return lacking("writer", p.MinWriterVersion, writerWithFeatures, p.WriterFeatures, writerFeatures)
}

// mapsColumns reports whether the table's property for column mapping counts.
func (p *protocol) mapsColumns() bool {
	return p.MinReaderVersion == 2 || slices.Contains(p.ReaderFeatures, "columnMapping")
}

// legacyFeatures lists what each writer version below 7 adds to the one before.
var legacyFeatures = [...][]string{
	2: {"appendOnly", "invariants"}, 3: {"checkConstraints"}, 4: {"changeDataFeed", "generatedColumns"},
	5: {"columnMapping"}, 6: {"identityColumns"},
}

// with returns the protocol with a feature of readers and writers.
func (p *protocol) with(feature string) *protocol {
	if slices.Contains(p.ReaderFeatures, feature) {
		return p
	}
	next := &protocol{
		readerWithFeatures, writerWithFeatures, slices.Clone(p.ReaderFeatures), slices.Clone(p.WriterFeatures),
	}
	if p.MinWriterVersion < writerWithFeatures {
		next.WriterFeatures = slices.Concat(legacyFeatures[:max(p.MinWriterVersion, 0)+1]...)
	}
	if p.MinReaderVersion == 2 {
		next.ReaderFeatures = []string{"columnMapping"}
	}
	next.ReaderFeatures, next.WriterFeatures = append(next.ReaderFeatures, feature),
		append(next.WriterFeatures, feature)
	return next
}
