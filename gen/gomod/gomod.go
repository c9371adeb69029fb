// Package gomod relates an output folder to the Go module around it.
package gomod

import (
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/dfogen/dfogen"
	self "github.com/dfogen/dfogen/runtime/dfo/version"
	"github.com/dfogen/dfogen/templates"
)

// Module is a Go module on disk.
type Module struct {
	Dir  string // absolute
	Path string
	Go   string // the go directive, such as "1.26.0"
}

// Enclosing finds the module that holds dir, which is absolute and need not
// exist. It returns nil outside any module.
func Enclosing(dir string) (*Module, error) {
	for {
		name := filepath.Join(dir, "go.mod")
		data, err := os.ReadFile(name)
		switch {
		case err == nil:
			return parse(name, data)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case dir == filepath.Dir(dir):
			return nil, nil
		}
		dir = filepath.Dir(dir)
	}
}

func parse(name string, data []byte) (*Module, error) {
	file, err := modfile.ParseLax(name, data, nil)
	if err != nil {
		return nil, err
	}
	if file.Module == nil {
		return nil, fmt.Errorf("%s has no module line", name)
	}
	m := &Module{Dir: filepath.Dir(name), Path: file.Module.Mod.Path}
	if file.Go != nil {
		m.Go = file.Go.Version
	}
	return m, nil
}

// ImportPath returns the import path of an absolute folder, and whether the
// folder is inside the module at all.
func (m *Module) ImportPath(dir string) (string, bool) {
	rel, err := filepath.Rel(m.Dir, dir)
	return path.Join(m.Path, filepath.ToSlash(rel)), err == nil && filepath.IsLocal(rel)
}

// Needs is what an output requires of its module.
type Needs struct {
	Go      string
	Require []module.Version
}

// NeedsOf picks, from the modules that dfogen was tested with, those that provide the imported packages.
func NeedsOf(imports []string) (Needs, error) {
	own, err := modfile.ParseLax("go.mod", dfogen.GoMod, nil)
	if err != nil {
		return Needs{}, err
	}
	known := []module.Version{{Path: dfogen.Module, Version: "v" + self.Version}}
	for _, r := range own.Require {
		known = append(known, r.Mod)
	}
	needed := slices.DeleteFunc(known, func(m module.Version) bool {
		return !slices.ContainsFunc(imports, func(pkg string) bool { return strings.HasPrefix(pkg+"/", m.Path+"/") })
	})
	module.Sort(needed)
	return Needs{Go: own.Go.Version, Require: needed}, nil
}

// File returns the go.mod of a new module with these needs.
func (n Needs) File(modulePath string) ([]byte, error) {
	return templates.Render("go.mod.tmpl", struct {
		Needs
		Path string
	}{n, modulePath})
}

// GoGet returns the arguments of the go get command that meets the needs in m.
func (n Needs) GoGet(m *Module) []string {
	var args []string
	if version.Compare(version.Lang("go"+m.Go), version.Lang("go"+n.Go)) < 0 {
		args = append(args, "go@"+n.Go)
	}
	for _, r := range n.Require {
		if r.Path != m.Path {
			args = append(args, r.String())
		}
	}
	return args
}
