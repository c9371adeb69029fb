package gen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/lock"
	"github.com/dfogen/dfogen/gen/pin"
)

// keep returns the copy of a contract that an output holds. Unlike a pinned
// folder it has the prose, from which doc comments come. Like one, it does not
// depend on how the files were saved.
func keep(contract fs.FS, facts map[string][]byte) (map[string][]byte, error) {
	kept := map[string][]byte{}
	for name, data := range facts {
		if path.Dir(name) != load.RulesDir { // a rule gives the output its constants alone
			var err error
			if data, err = reformat(contract, name); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		kept[path.Join(lock.KeptDir, name)] = data
	}
	return kept, nil
}

// reformat returns a JSON file with sorted keys, and its numbers as written.
func reformat(fsys fs.FS, name string) ([]byte, error) {
	data, err := fs.ReadFile(fsys, name)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	return pin.Canonical(value), nil
}
