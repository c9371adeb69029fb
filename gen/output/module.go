package output

import (
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/dfogen/dfogen"
	self "github.com/dfogen/dfogen/runtime/dfo/version"
)

// Module is a Go module on disk.
type Module struct {
	Dir  string // absolute
	Path string
	file *modfile.File
}

// enclosingModule finds the module that holds dir, which is absolute and need
// not exist. It returns nil outside any module.
func enclosingModule(dir string) (*Module, error) {
	name := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(name)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && dir == filepath.Dir(dir):
		return nil, nil
	case missing:
		return enclosingModule(filepath.Dir(dir))
	case err != nil:
		return nil, err
	}
	file, err := modfile.ParseLax(name, data, nil)
	if err != nil {
		return nil, err
	}
	if file.Module == nil {
		return nil, fmt.Errorf("%s has no module line", name)
	}
	return &Module{Dir: dir, Path: file.Module.Mod.Path, file: file}, nil
}

// Needs is what an output requires of its module.
type Needs struct {
	Go      string // the lowest go directive, such as "1.26.0"
	Require []module.Version
}

// NeedsOf returns the Go version that this dfogen was tested with, and the
// tested version of each module that provides one of these packages.
func NeedsOf(imports ...string) Needs {
	own, err := modfile.ParseLax("go.mod", dfogen.GoMod, nil)
	if err != nil {
		panic(err) // this program was built from it
	}
	tested := []module.Version{{Path: dfogen.Module, Version: "v" + self.Version}}
	for _, r := range own.Require {
		tested = append(tested, r.Mod)
	}
	module.Sort(tested)
	return Needs{Go: own.Go.Version, Require: slices.DeleteFunc(tested, func(m module.Version) bool {
		return !slices.ContainsFunc(imports, func(pkg string) bool { return strings.HasPrefix(pkg+"/", m.Path+"/") })
	})}
}

// Unmet returns the arguments of the go get command that raises m to these
// needs. There are none if m has each version, or a newer one.
func (n Needs) Unmet(m *Module) []string {
	var args []string
	if m.file.Go == nil || version.Compare(version.Lang("go"+m.file.Go.Version), version.Lang("go"+n.Go)) < 0 {
		args = append(args, "go@"+n.Go)
	}
	for _, need := range n.Require {
		meets := func(r *modfile.Require) bool {
			return r.Mod.Path == need.Path && semver.Compare(r.Mod.Version, need.Version) >= 0
		}
		if need.Path != m.Path && !slices.ContainsFunc(m.file.Require, meets) {
			args = append(args, need.String())
		}
	}
	return args
}
