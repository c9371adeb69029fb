package output

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/runtime/codec/bom"
)

const (
	// LockFile is the file of an output that records how it was made.
	LockFile = "dfogen.lock"
	// KeptDir is the folder of an output that holds a copy of its contract.
	// The go command skips a folder whose name starts with an underscore.
	KeptDir = "_contract"

	// lockRemedy says what to do about an output whose lock file is lost or damaged.
	// Without the lock, nothing shows that the files in KeptDir are dfogen's.
	lockRemedy = "restore the lock file, or delete any " + LockFile + " and " + KeptDir + " and generate with --contract and your options"

	lockFormat = 1
)

// Lock is the content of a lock file.
type Lock struct {
	FormatVersion int      `json:"format_version"`
	Generator     string   `json:"generator"` // dfogen's version
	Source        Origin   `json:"source"`
	Digest        string   `json:"digest"` // of the contract's facts
	Options       Options  `json:"options"`
	Files         []string `json:"files"` // sorted slash paths
}

// Origin says where the contract of an output came from.
type Origin struct {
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

// readLock returns the lock of an output, or nil for a folder that has none.
func readLock(dir string) (*Lock, error) {
	file := filepath.Join(dir, LockFile)
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var l Lock
	err = json.Unmarshal(bom.Trim(data), &l)
	if l.FormatVersion > lockFormat {
		return nil, fmt.Errorf("%s has format_version %d, and this dfogen reads %d: upgrade dfogen", file, l.FormatVersion, lockFormat)
	}
	if err := cmp.Or(err, l.validate()); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): %s", file, err, lockRemedy)
	}
	return &l, nil
}

func (l *Lock) validate() error {
	if l.FormatVersion != lockFormat || l.Generator == "" {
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

// encode returns the text of the lock file.
func (l Lock) encode() []byte {
	l.FormatVersion = lockFormat
	data, _ := json.MarshalIndent(l, "", "  ") // strings and booleans always encode
	return append(data, '\n')
}
