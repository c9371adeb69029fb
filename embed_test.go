package dfogen_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen"
)

func TestRuntimeHoldsEverySourceAndNoTest(t *testing.T) {
	var want []string
	for _, name := range runtimeFiles(t, os.DirFS(".")) {
		if !strings.HasSuffix(name, "_test.go") && !strings.Contains(name, "/testdata/") && !strings.Contains(name, "/.") {
			want = append(want, name)
		}
	}
	if diff := cmp.Diff(want, runtimeFiles(t, dfogen.Runtime)); diff != "" {
		t.Errorf("adjust the patterns in embed.go (-on disk +embedded):\n%s", diff)
	}
}

func runtimeFiles(t *testing.T, fsys fs.FS) (names []string) {
	t.Helper()
	err := fs.WalkDir(fsys, "runtime", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}
