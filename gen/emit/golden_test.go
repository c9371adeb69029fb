package emit_test

import (
	"bytes"
	"flag"
	"go/format"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/gen/emit"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

var update = flag.Bool("update", false, "rewrite the outputs in golden/")

const (
	goldenDir = "../../golden"
	codecPath = "github.com/dfogen/dfogen/runtime/codec"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func readTree(fsys fs.FS) map[string][]byte {
	files := map[string][]byte{}
	_ = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = must(fs.ReadFile(fsys, name))
		}
		return nil // a case without an output yet has no files
	})
	return files
}

// overEmpty returns the empty contract with the given files in place of its own.
func overEmpty(files map[string][]byte) fs.FS {
	all := readTree(os.DirFS(goldenDir + "/empty/contract"))
	maps.Copy(all, files)
	fsys := fstest.MapFS{}
	for name, data := range all {
		fsys[name] = &fstest.MapFile{Data: data}
	}
	return fsys
}

func generate(t *testing.T, contract fs.FS, importPath string) (*model.Model, map[string][]byte) {
	t.Helper()
	c, err := load.Load(contract)
	if err != nil {
		t.Fatal(err)
	}
	m := model.Build(c)
	files, err := emit.Files(m, emit.Options{Import: importPath, Codec: codecPath})
	if err != nil {
		t.Fatal(err)
	}
	for name, src := range files {
		if !bytes.Equal(src, must(format.Source(src))) {
			t.Errorf("gofmt would change %s", name)
		}
	}
	return m, files
}

func goldenOutput(t *testing.T, name string) map[string][]byte {
	importPath := "github.com/dfogen/dfogen/golden/" + name + "/out"
	m, files := generate(t, overEmpty(readTree(os.DirFS(filepath.Join(goldenDir, name, "contract")))), importPath)
	if err := m.Faults.Err(); err != nil {
		t.Fatal(err)
	}
	if name != "empty" {
		_, empty := generate(t, overEmpty(nil), importPath)
		differs := map[string]bool{}
		for file, src := range files {
			differs[path.Dir(file)] = differs[path.Dir(file)] || !bytes.Equal(src, empty[file])
		}
		maps.DeleteFunc(files, func(file string, _ []byte) bool { return !differs[path.Dir(file)] })
	}
	if err := m.Warnings.Err(); err != nil {
		files["warnings.txt"] = []byte(err.Error() + "\n")
	}
	return files
}

func TestGolden(t *testing.T) {
	contracts := must(filepath.Glob(goldenDir + "/*/contract"))
	if len(contracts) == 0 {
		t.Fatal("no golden case")
	}
	for _, contract := range contracts {
		name, out := filepath.Base(filepath.Dir(contract)), filepath.Join(filepath.Dir(contract), "out")
		t.Run(name, func(t *testing.T) {
			got := goldenOutput(t, name)
			if *update {
				fsys := fstest.MapFS{}
				for file, data := range got {
					fsys[file] = &fstest.MapFile{Data: data}
				}
				if err := os.RemoveAll(out); err != nil {
					t.Fatal(err)
				}
				if err := os.CopyFS(out, fsys); err != nil {
					t.Fatal(err)
				}
			}
			byLine := cmp.Transformer("lines", func(b []byte) []string { return strings.Split(string(b), "\n") })
			if diff := cmp.Diff(readTree(os.DirFS(out)), got, byLine); diff != "" {
				t.Errorf("output differs (-golden +now); -update rewrites it:\n%s", diff)
			}
		})
	}
}
