// Package gotypes type-checks generated packages in process, or shows them to the go command, so
// that tests can hold what the generator says of them against what the compiler sees.
package gotypes

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/dfogen/dfogen/gen/emit"
	"github.com/dfogen/dfogen/gen/model"
)

// Root is the import path of the folder that holds the checked packages.
const Root = "example.com/sdk"

const codec = "github.com/dfogen/dfogen/runtime/codec"

// linked loads the packages that generated code imports.
var linked = sync.OnceValues(func() ([]*packages.Package, error) {
	return packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes},
		codec, codec+"/rest", codec+"/codecimpl", "cmp", "context", "encoding/json", "iter", "slices")
})

type importer map[string]*types.Package

func (i importer) Import(path string) (*types.Package, error) {
	if i[path] == nil {
		return nil, errors.New("generated code is not known to import it")
	}
	return i[path], nil
}

// Check emits a model's packages and checks their declarations.
func Check(t testing.TB, m *model.Model) []*types.Package {
	t.Helper()
	sources, err := emit.Files(m, emit.Options{Import: Root, Codec: codec})
	loaded, loadErr := linked()
	if err := errors.Join(err, loadErr); err != nil {
		t.Fatal(err)
	}
	known := importer{}
	for _, p := range loaded {
		known[p.PkgPath] = p.Types
	}
	fset, files := token.NewFileSet(), map[string][]*ast.File{}
	for name, src := range sources {
		file, err := parser.ParseFile(fset, name, src, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		files[path.Dir(name)] = append(files[path.Dir(name)], file)
	}
	var checked []*types.Package
	for _, name := range []string{"wire", "strict", "codes", "rules", "api"} {
		config := types.Config{Importer: known, IgnoreFuncBodies: true}
		p, err := config.Check(Root+"/"+name, fset, files[name], nil)
		if err != nil {
			t.Fatal(err)
		}
		known[p.Path()], checked = p, append(checked, p)
	}
	return checked
}
