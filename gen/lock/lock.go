// Package lock reads and writes the file that says how an output was made.
package lock

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/source"
)

const (
	// Name is the lock file of an output.
	Name = "dfogen.lock"
	// KeptDir is the folder of an output that holds a copy of its contract.
	// The go command skips a folder whose name starts with an underscore.
	KeptDir = "_contract"

	// Remedy says what to do about an output whose lock file is lost or damaged.
	// Without the lock, nothing shows that the files in KeptDir are dfogen's.
	Remedy = "restore the lock file, or delete any " + Name + " and " + KeptDir + " and generate with --contract and your options"

	formatVersion = 1
)

// Lock is the content of a lock file.
type Lock struct {
	FormatVersion int      `json:"format_version"`
	Generator     string   `json:"generator"` // dfogen's version
	Source        Source   `json:"source"`
	Digest        string   `json:"digest"` // of the contract's facts
	Options       Options  `json:"options"`
	Files         []string `json:"files"` // sorted slash paths
}

// Source says where the contract came from.
type Source struct {
	source.Origin
	// Path leads from the output to a contract in the same module. Without
	// one, the contract is in KeptDir.
	Path string `json:"path,omitempty"`
}

// Options are the flags of generate that an output remembers.
type Options struct {
	Import    string `json:"import,omitempty"` // empty to follow go.mod
	NoTable   bool   `json:"no_table"`
	NoRuntime bool   `json:"no_runtime"`
}

// Read returns the lock of an output, or nil for a folder that has none.
func Read(dir string) (*Lock, error) {
	file := filepath.Join(dir, Name)
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var l Lock
	err = json.Unmarshal(load.TrimBOM(data), &l)
	if l.FormatVersion > formatVersion {
		return nil, fmt.Errorf("%s has format_version %d, and this dfogen reads %d: upgrade dfogen", file, l.FormatVersion, formatVersion)
	}
	if err == nil {
		err = l.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): %s", file, err, Remedy)
	}
	return &l, nil
}

func (l *Lock) validate() error {
	if l.FormatVersion != formatVersion || l.Generator == "" {
		return errors.New("it lacks format_version or generator")
	}
	if path.IsAbs(l.Source.Path) {
		return fmt.Errorf("source path %q is not relative", l.Source.Path)
	}
	for _, name := range l.Files {
		if _, err := filepath.Localize(name); err != nil {
			return fmt.Errorf("%q is not a file inside the output", name)
		}
	}
	return nil
}

// Encode returns the text of the lock file.
func (l Lock) Encode() []byte {
	l.FormatVersion = formatVersion
	data, _ := json.MarshalIndent(l, "", "  ") // strings and booleans always encode
	return append(data, '\n')
}
