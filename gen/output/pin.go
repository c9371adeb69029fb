package output

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/pin"
)

// PlanPin lists the changes that make dir a pinned folder with these facts and
// their record. They replace and remove only files that an earlier pin wrote,
// and never one that holds prose.
func PlanPin(dir string, facts map[string][]byte, record *pin.Record) ([]Change, error) {
	files := maps.Clone(facts)
	files[pin.RecordFile] = record.Encode()
	target := os.DirFS(dir)
	earlier, err := pin.ReadRecord(target)
	if err != nil {
		return nil, fmt.Errorf("cannot pin to %s: %w", dir, err)
	}
	var written []string
	if earlier != nil {
		written = slices.Concat(earlier.Files, []string{pin.RecordFile})
	}
	changes, err := compare(dir, files, written)
	if err != nil {
		return nil, err
	}
	// What compare finds left over is generated code, which a pin does not own.
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.State == LeftOver })

	optional, err := load.RuleFiles(target)
	if err != nil {
		return nil, err
	}
	for _, name := range append(optional, load.SourceFile) {
		if files[name] != nil || !slices.Contains(written, name) {
			continue
		}
		if old, err := fs.ReadFile(target, name); err == nil {
			changes = append(changes, Change{Name: name, State: LeftOver, Old: old})
		}
	}
	if name := losesProse(target, changes); name != "" {
		return nil, fmt.Errorf("%s holds more than facts, which pinning over it would lose: choose another folder", filepath.Join(dir, name))
	}
	return changes, nil
}

// losesProse names the first changed file that is part of a full contract. A
// record cannot tell, since such a contract may have been copied over a pin.
func losesProse(target fs.FS, changes []Change) string {
	if len(changes) == 0 {
		return ""
	}
	facts, _ := pin.Facts(target) // none, when the folder is new or damaged
	for _, c := range changes {
		if facts[c.Name] != nil && !reflect.DeepEqual(valueOf(c.Old), valueOf(facts[c.Name])) {
			return c.Name
		}
	}
	return ""
}

func valueOf(file []byte) (value any) {
	_ = json.Unmarshal(load.TrimBOM(file), &value) // it has been loaded
	return value
}
