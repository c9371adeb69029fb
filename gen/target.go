package gen

import (
	"cmp"
	"context"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
		return nil, fmt.Errorf("%s: %w", name, err)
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

// modulePath is the import path that go.mod gives the output. It is empty outside a module.
func (t *target) modulePath() string {
	if t.module == nil {
		return ""
	}
	root, _ := t.module.ImportPath(t.dir)
	return root
}

func (t *target) importPath() (string, error) {
	root := cmp.Or(t.options.Import, t.modulePath(), clientPackage)
	if err := module.CheckImportPath(root); err != nil {
		return "", fmt.Errorf("%s cannot be imported: %w", t.name, err)
	}
	if slices.Contains(strings.Split(root, "/"), "vendor") {
		return "", fmt.Errorf("%s cannot be imported as %s: the go command keeps vendor for itself, so choose a folder such as internal/dfo", t.name, root)
	}
	return root, nil
}

// vacant refuses a new output whose folder is a part of another output, or is
// already some other Go package.
func (t *target) vacant() error {
	if t.earlier != nil {
		return nil
	}
	for dir := t.dir; t.module != nil && dir != t.module.Dir; {
		dir = filepath.Dir(dir)
		if _, err := os.Stat(filepath.Join(dir, lock.Name)); err == nil {
			return fmt.Errorf("%s is inside the output %s: give that folder as --out, or one outside it", t.name, dir)
		}
	}
	// A folder that is missing or holds no Go gives an error, and no name.
	if pkg, _ := build.ImportDir(t.dir, 0); !t.options.NoRuntime && pkg.Name != "" && pkg.Name != clientPackage {
		return fmt.Errorf("%s holds package %s, and the SDK is package %s: give it a folder of its own", t.name, pkg.Name, clientPackage)
	}
	return nil
}
