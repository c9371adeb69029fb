package gen

import (
	"cmp"
	"context"
	"fmt"
	"go/build"
	"path/filepath"

	"golang.org/x/mod/module"

	"github.com/dfogen/dfogen/gen/gomod"
	"github.com/dfogen/dfogen/gen/lock"
	"github.com/dfogen/dfogen/gen/source"
)

// clientPackage names the package at the top of an output, and the module of
// an output that is in none.
const clientPackage = "dfo"

// target is an output folder as a command finds it.
type target struct {
	name    string // as the user gave it
	dir     string // physical
	earlier *lock.Lock
	options lock.Options
	module  *gomod.Module // nil outside one
}

func findTarget(name string) (*target, error) {
	dir, err := physical(name)
	if err != nil {
		return nil, err
	}
	t := &target{name: name, dir: dir}
	if t.earlier, err = lock.Read(dir); err != nil {
		return nil, err
	} else if t.earlier != nil {
		t.options = t.earlier.Options
	}
	t.module, err = gomod.Enclosing(dir)
	return t, err
}

// open finds the contract that src names. Without one, that is the output's
// own, and the embedded one for a new output.
func (t *target) open(ctx context.Context, src string) (*source.Source, error) {
	if src == "" && t.earlier != nil {
		return openLocked(ctx, t.dir, t.earlier.Source)
	}
	return openSource(ctx, cmp.Or(src, string(source.Embedded)))
}

// keepsContract reports whether the output holds a copy of its contract.
func (t *target) keepsContract() bool { return t.earlier != nil && t.earlier.Source.Path == "" }

// record describes a source for the lock file. Every checkout of the module has
// a folder that is inside it, so that one needs no copy.
func (t *target) record(src *source.Source) (lock.Source, error) {
	from := lock.Source{Origin: src.Origin}
	if src.Kind != source.Folder || src.Dir == "" || t.module == nil {
		return from, nil
	}
	dir, err := physical(src.Dir)
	if _, inside := t.module.ImportPath(dir); err != nil || !inside {
		return from, err
	}
	rel, err := filepath.Rel(t.dir, dir)
	from.Path = filepath.ToSlash(rel)
	return from, err
}

func (t *target) importPath() (string, error) {
	root := t.options.Import
	if root == "" && t.module != nil {
		root, _ = t.module.ImportPath(t.dir)
	}
	root = cmp.Or(root, clientPackage)
	if err := module.CheckImportPath(root); err != nil {
		return "", fmt.Errorf("%s cannot be imported: %w", t.name, err)
	}
	return root, nil
}

// vacant refuses a new output whose folder is already some other Go package.
func (t *target) vacant() error {
	if t.earlier != nil || t.options.NoRuntime {
		return nil
	}
	// A folder that is missing or holds no Go gives an error, and no name.
	if pkg, _ := build.ImportDir(t.dir, 0); pkg.Name != "" && pkg.Name != clientPackage {
		return fmt.Errorf("%s holds package %s, and the SDK is package %s: give it a folder of its own", t.name, pkg.Name, clientPackage)
	}
	return nil
}
