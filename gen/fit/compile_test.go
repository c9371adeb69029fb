package fit_test

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/dfogen/dfogen"
	"github.com/dfogen/dfogen/gen/emit"
	"github.com/dfogen/dfogen/gen/fit"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/output"
)

const root = "example.com/sdk"

// libraries holds the types of every package that the runtime imports.
var libraries = sync.OnceValues(func() (map[string]*types.Package, error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes | packages.NeedImports}, importsOfTheRuntime()...)
	all := map[string]*types.Package{}
	for _, p := range loaded {
		all[p.PkgPath] = p.Types
	}
	return all, err
})

var everyPackage = []string{output.Client, output.Fakes, output.Recipe, output.Table, output.Replay, output.Impl}

func importsOfTheRuntime() (paths []string) {
	files, _ := output.Copy(root, nil, everyPackage...)
	for name, src := range files {
		if file, err := parser.ParseFile(token.NewFileSet(), name, src, parser.ImportsOnly); err == nil {
			for _, spec := range file.Imports {
				if pkg := strings.Trim(spec.Path.Value, `"`); !strings.HasPrefix(pkg, root) && !strings.HasPrefix(pkg, dfogen.Module) {
					paths = append(paths, pkg)
				}
			}
		}
	}
	return paths
}

// compiler type-checks the packages of one SDK as they are imported.
type compiler struct {
	fset     *token.FileSet
	sources  map[string][]byte
	packages map[string]*types.Package
}

// compile type-checks the whole client, as the report has it, against a model's packages.
func compile(t *testing.T, m *model.Model, r fit.Report) error {
	t.Helper()
	sources, err := emit.Files(m, emit.Options{Import: root, Codec: root + "/codec", Dialect: r.Dialect})
	copied, copyErr := output.Copy(root, r.Keeps, everyPackage...)
	known, loadErr := libraries()
	if err := errors.Join(err, copyErr, loadErr); err != nil {
		t.Fatal(err)
	}
	maps.Copy(sources, copied)
	c := &compiler{token.NewFileSet(), sources, maps.Clone(known)}
	for _, dir := range everyPackage {
		if _, err := c.Import(path.Join(root, output.PathOf(dir))); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) Import(importPath string) (_ *types.Package, err error) {
	if c.packages[importPath] != nil {
		return c.packages[importPath], nil
	}
	var files []*ast.File
	for name, src := range c.sources {
		if path.Join(root, path.Dir(name)) == importPath && path.Ext(name) == ".go" {
			file, err := parser.ParseFile(c.fset, name, src, parser.SkipObjectResolution)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
	}
	// The bodies of these do not depend on the edits, or are checked by package emit's tests.
	name := strings.TrimPrefix(importPath, root+"/")
	config := types.Config{Importer: c, IgnoreFuncBodies: name == "wire" || name == "api" || strings.HasPrefix(name, "codec")}
	c.packages[importPath], err = config.Check(importPath, c.fset, files, nil)
	return c.packages[importPath], err
}
