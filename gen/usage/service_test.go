package usage_test

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dfogen/dfogen"
	"github.com/dfogen/dfogen/gen/emit"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/gen/usage"
	"github.com/dfogen/dfogen/internal/edit"
	"github.com/dfogen/dfogen/internal/gotypes"
)

const (
	schemas = "served/openapi.json#/components/schemas/"
	paths   = "served/openapi.json#/paths/~1api~1"
)

var set, remove, rename, replace = edit.Set, edit.Remove, edit.Rename, edit.Replace

func wells(t testing.TB) edit.Contract { return edit.Read(t, os.DirFS("../drift/testdata/wells")) }

func ref(component string) string { return `{"$ref": "#/components/schemas/` + component + `"}` }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sdkOf(m *model.Model) map[string][]byte {
	return must(emit.Files(m, emit.Options{Import: gotypes.Root, Codec: dfogen.Module + "/runtime/codec"}))
}

// module is a service on disk, with an SDK in sdk/.
type module struct {
	dir   string
	files map[string]string // the service's own
	*usage.Service
}

func tryLoad(t *testing.T, sdk map[string][]byte, files map[string]string) (m module, err error) {
	t.Helper()
	m = module{dir: must(filepath.EvalSymlinks(t.TempDir())), files: files}
	root := must(filepath.Abs("../.."))
	goMod := strings.Replace(string(must(os.ReadFile(root+"/go.mod"))), dfogen.Module, "example.com", 1)
	all := map[string][]byte{
		"go.mod": fmt.Appendf(nil, "%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", goMod, dfogen.Module, root),
		"go.sum": must(os.ReadFile(root + "/go.sum")),
	}
	config := usage.Config{Dir: m.dir, Patterns: []string{"./..."}, Import: gotypes.Root}
	for name, data := range sdk {
		all["sdk/"+name], config.Generated = data, append(config.Generated, filepath.Join(m.dir, "sdk", name))
	}
	for name, text := range files {
		all[name] = []byte(text)
	}
	if err := output.WriteFiles(m.dir, all); err != nil {
		t.Fatal(err)
	}
	m.Service, err = usage.Load(context.Background(), config)
	return m, err
}

func load(t *testing.T, sdk map[string][]byte, files map[string]string) module {
	t.Helper()
	m, err := tryLoad(t, sdk, files)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// after returns the service's files with a plan's edits.
func (m module) after(plan usage.Plan) map[string]string {
	files := maps.Clone(m.files)
	for name, data := range plan.Files {
		files[filepath.ToSlash(must(filepath.Rel(m.dir, name)))] = string(data)
	}
	return files
}

type importer map[string]*types.Package

func (i importer) Import(path string) (*types.Package, error) { return i[path], nil }

func (i importer) add(packages []*types.Package) importer {
	for _, p := range packages {
		if i[p.Path()] == nil {
			i[p.Path()] = p
			i.add(p.Imports())
		}
	}
	return i
}

// compile type-checks one package against a model's SDK, and returns its errors by file:line.
func compile(t *testing.T, m *model.Model, files map[string]string) map[string]string {
	t.Helper()
	fset, failures := token.NewFileSet(), map[string]string{}
	var parsed []*ast.File
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parsed = append(parsed, must(parser.ParseFile(fset, name, files[name], 0)))
	}
	config := types.Config{Importer: importer{}.add(gotypes.Check(t, m)), Error: func(err error) {
		e := err.(types.Error) //nolint:errorlint // The checker gives nothing else.
		failures[fmt.Sprintf("%s:%d", fset.Position(e.Pos).Filename, fset.Position(e.Pos).Line)] = e.Msg
	}}
	_, _ = config.Check("service", fset, parsed, nil) // The errors are in failures.
	return failures
}
