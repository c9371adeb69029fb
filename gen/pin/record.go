package pin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/runtime/codec/bom"
)

// RecordFile is the file of a pinned folder that holds its Record.
const RecordFile = "pin.json"

const formatVersion = 1

// Record says where a pinned folder came from, and which of its files pin wrote.
type Record struct {
	FormatVersion int           `json:"format_version"`
	Source        source.Origin `json:"source"`
	Digest        string        `json:"digest"`
	Files         []string      `json:"files"` // sorted slash paths
}

// ReadRecord reads a folder's record. It is nil for a folder that is not pinned.
func ReadRecord(fsys fs.FS) (*Record, error) {
	data, err := fs.ReadFile(fsys, RecordFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var record Record
	err = json.Unmarshal(bom.Trim(data), &record)
	switch {
	case record.FormatVersion > formatVersion:
		return nil, fmt.Errorf("%s: format_version %d is newer than %d, the newest that this dfogen reads: upgrade dfogen", RecordFile, record.FormatVersion, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", RecordFile, err)
	case record.FormatVersion != formatVersion || record.Digest == "":
		return nil, fmt.Errorf("%s: not a record that dfogen pin wrote", RecordFile)
	}
	return &record, nil
}

// NewRecord returns the record of a pin that holds these facts of src. A copy of a
// pinned folder came from where that folder did, unless its facts were edited since.
func NewRecord(src *source.Source, facts map[string][]byte) *Record {
	record := &Record{FormatVersion: formatVersion, Source: src.Origin, Digest: Digest(facts), Files: slices.Sorted(maps.Keys(facts))}
	if earlier, _ := ReadRecord(src.FS); src.Kind == source.Folder && earlier != nil && earlier.Digest == record.Digest {
		record.Source = earlier.Source
	}
	return record
}

// Encode returns the record as the content of its file.
func (r *Record) Encode() []byte {
	data, _ := json.Marshal(r) // a record is strings and a number
	return indent(data)
}
