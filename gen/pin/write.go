package pin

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
	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/gen/write"
)

// Write pins src into dir, and returns the record that it wrote there and the
// files that changed. It makes every change or none. It replaces and removes
// only files that an earlier pin wrote, and never one that holds prose.
func Write(src *source.Source, dir string) (*Record, []write.Change, error) {
	files, err := Facts(src.FS)
	if err != nil {
		return nil, nil, err
	}
	digest := Digest(files)
	record := &Record{
		FormatVersion: formatVersion,
		Source:        originOf(src, digest),
		Digest:        digest,
		Files:         slices.Sorted(maps.Keys(files)),
	}
	files[RecordFile] = Canonical(record)

	changes, err := plan(files, dir)
	if err == nil {
		err = write.Apply(dir, changes)
	}
	if err != nil {
		return nil, nil, err
	}
	return record, changes, nil
}

// plan lists the changes that make dir hold these files.
func plan(files map[string][]byte, dir string) ([]write.Change, error) {
	target := os.DirFS(dir)
	earlier, err := ReadRecord(target)
	if err != nil {
		return nil, fmt.Errorf("cannot pin to %s: %w", dir, err)
	}
	var written []string
	if earlier != nil {
		written = slices.Concat(earlier.Files, []string{RecordFile})
	}
	changes, err := write.Output{Dir: dir, Files: files, Earlier: written}.Compare()
	if err != nil {
		return nil, err
	}
	// What Compare calls left over is generated code, which is not ours to remove.
	changes = slices.DeleteFunc(changes, func(c write.Change) bool { return c.State == write.LeftOver })

	optional, err := load.RuleFiles(target)
	if err != nil {
		return nil, err
	}
	for _, name := range append(optional, load.SourceFile) {
		if files[name] != nil || !slices.Contains(written, name) {
			continue
		}
		if old, err := fs.ReadFile(target, name); err == nil {
			changes = append(changes, write.Change{Name: name, State: write.LeftOver, Old: old})
		}
	}
	if name := losesProse(target, changes); name != "" {
		return nil, fmt.Errorf("%s holds more than facts, which pinning over it would lose: choose another folder", filepath.Join(dir, name))
	}
	return changes, nil
}

// losesProse names the first changed file that is part of a full contract. A
// record cannot tell, since such a contract may have been copied over a pin.
func losesProse(target fs.FS, changes []write.Change) string {
	if len(changes) == 0 {
		return ""
	}
	facts, _ := Facts(target) // none, when the folder is new or damaged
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
