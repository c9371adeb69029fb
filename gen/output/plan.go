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
	"strings"
	"sync"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/pin"
	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/runtime/codec/bom"
	"github.com/dfogen/dfogen/runtime/dfo/version"
	"github.com/dfogen/dfogen/templates"
)

const attributesFile = ".gitattributes"

// Plan is what generate would do to a folder.
type Plan struct {
	Lock    Lock
	Needs   Needs
	Changes []Change
}

// originOf describes a source for the lock file. A folder inside the module is
// in every checkout, so the lock names it and the output needs no copy.
func (f *Folder) originOf(src *source.Source) (Origin, error) {
	if src == nil {
		return f.Lock.Source, nil
	}
	from := Origin{Origin: src.Origin}
	if src.Kind != source.Folder || src.Dir == "" || f.Module == nil {
		return from, nil
	}
	dir, err := physical(src.Dir)
	if err == nil && inside(f.Module.Dir, dir) {
		from.Path = filepath.ToSlash(relative(f.Dir, dir))
	}
	return from, err
}

// Plan compares the folder with the output of a contract. The lock will name src
// as the contract's source, or keep the source that it has if src is nil.
// Code returns the output's Go packages, and Plan adds the files that go with them.
func (f *Folder) Plan(c *load.Contract, src *source.Source, code func() (map[string][]byte, error)) (*Plan, error) {
	from, err := f.originOf(src)
	if err != nil {
		return nil, err
	}
	p := &Plan{Lock: Lock{Generator: version.Version, Source: from, Options: f.Options}}
	var (
		wg   sync.WaitGroup
		kept map[string][]byte
	)
	wg.Go(func() {
		p.Lock.Digest = pin.Digest(pin.Of(c))
		if from.Path == "" {
			kept = pin.WithProse(c)
		}
	})
	files, err := code()
	if wg.Wait(); err != nil {
		return nil, err
	}
	imports, err := importsOf(f.ImportPath(), files)
	if err != nil {
		return nil, err
	}
	p.Needs = NeedsOf(imports...)
	f.addFixedText(files, p.Needs, kept != nil)
	for name, data := range kept {
		files[KeptDir+"/"+name] = data
	}

	// Once written, go.mod belongs to the user and the go command.
	p.Lock.Files = slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return name == "go.mod" })
	files[LockFile] = p.Lock.encode()

	var earlier []string
	if f.Lock != nil {
		earlier = slices.Concat(f.Lock.Files, []string{LockFile})
	}
	if p.Changes, err = compare(f.Dir, files, earlier, generated(earlier)); err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.Name, err)
	}
	// Users may have attributes of their own here, which then stay.
	p.Changes = slices.DeleteFunc(p.Changes, func(c Change) bool {
		return c.Name == attributesFile && c.State != Missing && !marked(c.Old)
	})
	return p, nil
}

// generated knows the files of an output by their mark, since the lock's list may
// have been edited to name a user's file. JSON has no comments, so only that list
// can tell for the files of the kept contract.
func generated(earlier []string) ownership {
	return func(name string, text []byte) bool {
		return marked(text) || strings.HasPrefix(name, KeptDir+"/") && slices.Contains(earlier, name)
	}
}

// addFixedText adds the README, .gitattributes and, outside a module, go.mod.
func (f *Folder) addFixedText(files map[string][]byte, needs Needs, keepsContract bool) {
	data := struct {
		Needs
		Mark, Version, Import string
		KeepsContract         bool
		Has                   map[string]bool // the top folders of the output
		Files                 map[string][]byte
	}{needs, Mark, version.Version, f.ImportPath(), keepsContract, map[string]bool{}, files}
	for name := range files {
		top, _, _ := strings.Cut(name, "/")
		data.Has[top] = true
	}
	// The order matters, since .gitattributes lists the files that are there before it.
	if !f.Options.NoRuntime {
		files["README.md"] = templates.Render("README.md.tmpl", data)
	}
	files[attributesFile] = templates.Render("gitattributes.tmpl", data)
	if f.Module == nil {
		files["go.mod"] = templates.Render("go.mod.tmpl", data)
	}
}

// SameContract refuses a plan that would give the output another contract when
// the user has named none.
func (f *Folder) SameContract(p *Plan) error {
	replaces := func(c Change) bool { return c.State == Stale || c.State == LeftOver }
	switch {
	case f.Lock == nil && slices.ContainsFunc(p.Changes, replaces):
		return fmt.Errorf("%s holds generated files, and no %s to name their contract: %s", f.Name, LockFile, lockRemedy)
	// Each version of dfogen has its own rules for a digest.
	case f.KeepsContract() && f.OtherVersion() == "" && p.Lock.Digest != f.Lock.Digest:
		// The lock would go on naming a commit that the output no longer comes from.
		return fmt.Errorf("%s was edited: restore it, or generate with --contract", filepath.Join(f.Name, KeptDir))
	}
	return nil
}

// Tally counts changes in words, such as "3 written, 1 removed".
func Tally(changes []Change) string {
	removed := 0
	for _, c := range changes {
		if c.State == LeftOver {
			removed++
		}
	}
	return fmt.Sprintf("%d written, %d removed", len(changes)-removed, removed)
}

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
	rules, err := load.RuleFiles(target)
	if err != nil {
		return nil, err
	}
	// Only a rule and the server's commit are optional, so the record can have no other file removed.
	changes, err := compare(dir, files, written, func(name string, _ []byte) bool {
		return slices.Contains(written, name) && (slices.Contains(rules, name) || name == load.SourceFile)
	})
	if err != nil {
		return nil, err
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
	_ = json.Unmarshal(bom.Trim(file), &value) // it has been loaded
	return value
}
