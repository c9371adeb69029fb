// Package output keeps a vendored folder: it finds the folder and its contract,
// copies the runtime, plans the files with their lock and go.mod, and writes
// them wholly or not at all. It never harms a file that dfogen did not write.
package output

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/dfogen/dfogen"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/pin"
	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/runtime/dfo/version"
)

// DefaultName is the name of the package at the top of an output. It is also
// the folder of a first output, and the module of an output that is in none.
const DefaultName = "dfo"

// Folder is an output as a command finds it. It need not exist yet.
type Folder struct {
	Name    string  // as the user knows it, for messages
	Dir     string  // absolute, and free of symbolic links
	Lock    *Lock   // nil before the first run
	Options Options // the lock's, until the caller changes them
	Module  *Module // nil outside any module
}

// Open reads the output that [Find] names.
func Open(out string) (*Folder, error) {
	name, err := Find(out)
	if err != nil {
		return nil, err
	}
	dir, err := physical(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	f := &Folder{Name: name, Dir: dir}
	if f.Lock, err = readLock(dir); err != nil {
		return nil, err
	} else if f.Lock != nil {
		f.Options = f.Lock.Options
	}
	f.Module, err = enclosingModule(dir)
	return f, err
}

// Find returns out if it is not empty. Otherwise it names the output that holds
// the working directory, or else the one output of the module. With no output
// at all it returns [DefaultName], and with several an error that lists them.
func Find(out string) (string, error) {
	if out != "" {
		return out, nil
	}
	here, err := Open(".")
	if err != nil {
		return "", err
	}
	var found []string
	if dir := here.enclosingOutput(); dir != "" {
		found = []string{dir}
	} else if here.Module != nil {
		found = here.Module.outputs()
	}
	for i, dir := range found {
		found[i] = relative(here.Dir, dir)
	}
	switch len(found) {
	case 0:
		return DefaultName, nil
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("this module has several outputs, so choose one with --out:\n  %s", strings.Join(found, "\n  "))
}

// enclosingOutput returns the output of the same module that is the folder or holds it, or "".
func (f *Folder) enclosingOutput() string {
	dir := f.Dir
	for !exists(dir, LockFile) {
		if f.Module == nil || dir == f.Module.Dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// outputs searches the folders in which the go command looks for the module's packages.
func (m *Module) outputs() (found []string) {
	_ = filepath.WalkDir(m.Dir, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == m.Dir {
			return nil // an unreadable folder holds no output that this user could use
		}
		switch name := entry.Name(); {
		case name[0] == '.', name[0] == '_', name == "testdata", name == "vendor", name == "node_modules":
		case m.Path == dfogen.Module && dir == filepath.Join(m.Dir, "out"): // It is part of dfogen's own source, not an SDK that was vendored.
		case exists(dir, LockFile), exists(dir, KeptDir+"/"+load.OpenAPIFile): // the lock may be lost
			found = append(found, dir)
		case !exists(dir, "go.mod"):
			return nil
		}
		return filepath.SkipDir
	})
	return found
}

// Existing is [Open] for an output that must have a lock file.
func Existing(out string) (*Folder, error) {
	f, err := Open(out)
	if err == nil && f.Lock == nil {
		return nil, f.NoLock()
	}
	return f, err
}

// NoLock returns the error for a folder that should be an output and has no lock file.
func (f *Folder) NoLock() error {
	switch missing := !exists(f.Dir, "."); {
	case missing && f.Name == DefaultName:
		return errors.New("found no output: run this in the module that holds the SDK, or give its folder as --out")
	case missing:
		return fmt.Errorf("there is no folder %s: --out names a folder that dfogen generate wrote", f.Name)
	}
	return fmt.Errorf("%s has no %s: if it is an output, %s", f.Name, LockFile, lockRemedy)
}

// ImportPath returns the import path by which the output's packages import each other.
func (f *Folder) ImportPath() string { return cmp.Or(f.Options.Import, f.ModulePath(), DefaultName) }

// ModulePath returns the import path that go.mod gives the output, or "" outside a module.
func (f *Folder) ModulePath() string {
	if f.Module == nil {
		return ""
	}
	return path.Join(f.Module.Path, filepath.ToSlash(relative(f.Module.Dir, f.Dir)))
}

// Files returns the absolute paths of the files that the lock lists.
func (f *Folder) Files() []string {
	var files []string
	for _, name := range f.Lock.Files {
		files = append(files, filepath.Join(f.Dir, name))
	}
	return files
}

// KeepsContract reports whether the output holds a copy of its contract.
func (f *Folder) KeepsContract() bool { return f.Lock != nil && f.Lock.Source.Path == "" }

// OtherVersion returns a sentence if another version of dfogen wrote the output, and else "".
func (f *Folder) OtherVersion() string {
	if f.Lock == nil || f.Lock.Generator == version.Version {
		return ""
	}
	return fmt.Sprintf("%s was written by dfogen %q, and this is %q", f.Name, f.Lock.Generator, version.Version)
}

// Usable refuses a folder that Go cannot import, and a new output in a folder
// that belongs to another output or to some other Go package.
func (f *Folder) Usable() error {
	root := f.ImportPath()
	if err := module.CheckImportPath(root); err != nil {
		return fmt.Errorf("%s cannot be imported: %w", f.Name, err)
	}
	if slices.Contains(strings.Split(root, "/"), "vendor") {
		return fmt.Errorf("%s cannot be imported as %s: the go command keeps vendor for itself, so choose a folder such as internal/dfo", f.Name, root)
	}
	if f.Lock != nil {
		return nil
	}
	if outer := f.enclosingOutput(); outer != "" {
		return fmt.Errorf("%s is inside the output %s: give that folder as --out, or one outside it", f.Name, outer)
	}
	// A folder that is missing or holds no Go gives an error, and no name.
	if pkg, _ := build.ImportDir(f.Dir, 0); !f.Options.NoRuntime && pkg.Name != "" && pkg.Name != DefaultName {
		return fmt.Errorf("%s holds package %s, and the SDK is package %s: give it a folder of its own", f.Name, pkg.Name, DefaultName)
	}
	return nil
}

// OpenSource finds the contract that any SRC names: what [source.Open] takes,
// or a folder that generate wrote.
func OpenSource(ctx context.Context, src string) (*source.Source, error) {
	dir, err := physical(src) // source.Open reports a bad path
	if filepath.Base(dir) == KeptDir {
		dir = filepath.Dir(dir)
	}
	if err != nil || src == string(source.Embedded) || !exists(dir, LockFile) {
		return openContract(ctx, src)
	}
	f, err := Open(dir)
	if err != nil {
		return nil, err
	}
	f.Name = src
	return f.Contract(ctx)
}

// openContract is [source.Open] that knows pins: it finds the commit that a
// folder was pinned from, and refuses a folder that is half written.
func openContract(ctx context.Context, src string) (*source.Source, error) {
	opened, err := source.Open(ctx, src)
	if err != nil || opened.Kind != source.Folder {
		return opened, err
	}
	if record, _ := pin.ReadRecord(opened.FS); record != nil && record.Source.Kind == source.Git {
		opened.Upstream = record.Source
	}
	return opened, unfinished(src, opened.Dir)
}

// Contract opens the contract that the output was generated from. A kept copy
// stands for its original: it has the original's kind, URL and commit, and no Dir.
func (f *Folder) Contract(ctx context.Context) (*source.Source, error) {
	if err := f.Unfinished(); err != nil {
		return nil, err
	}
	within := cmp.Or(f.Lock.Source.Path, KeptDir)
	src, err := openContract(ctx, filepath.Join(f.Dir, within))
	switch {
	case errors.Is(err, errUnfinished):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("the contract of %s is not at %s: restore it, or generate with --contract", f.Name, within)
	case f.KeepsContract():
		return source.Copy(f.Name, src.FS, f.Lock.Source.Origin), nil
	}
	src.Name = filepath.Join(f.Name, within)
	return src, nil
}

// physical returns the absolute path, free of symbolic links, of a file that need not exist.
func physical(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(name)
	if errors.Is(err, fs.ErrNotExist) && name != filepath.Dir(name) {
		parent, err := physical(filepath.Dir(name))
		return filepath.Join(parent, filepath.Base(name)), err
	}
	return resolved, err
}

// relative returns the path from one absolute path to another. On another
// volume, that is the absolute path itself.
func relative(from, to string) string {
	if rel, err := filepath.Rel(from, to); err == nil {
		return rel
	}
	return to
}

func inside(dir, name string) bool { return filepath.IsLocal(relative(dir, name)) }

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
