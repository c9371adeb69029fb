package source

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/gen/load"
)

func writeFile(t *testing.T, dir, name, text string) {
	t.Helper()
	file := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// openWith opens a source and checks the text of its document.
func openWith(t *testing.T, src, want string) *Source {
	t.Helper()
	s, err := Open(t.Context(), src)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := fs.ReadFile(s.FS, load.OpenAPIFile); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", src, got, err, want)
	}
	return s
}

// refused checks that a source does not open, and returns the message.
func refused(t *testing.T, src, want string) string {
	t.Helper()
	_, err := Open(t.Context(), src)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("Open(%q) = %v, want an error with %q", src, err, want)
	}
	return err.Error()
}

func TestEmbedded(t *testing.T) {
	s, err := Open(t.Context(), "embedded")
	if err != nil || s.Kind != Embedded {
		t.Fatalf("Open = %+v, %v", s, err)
	}
	if _, err := load.Load(s.FS); err != nil {
		t.Error(err)
	}
}

func TestFolderAndCheckout(t *testing.T) {
	for _, within := range contractPaths {
		root := filepath.Join(t.TempDir(), "côte d'or@main")
		writeFile(t, root, path.Join(within, load.OpenAPIFile), "one")
		if s := openWith(t, root, "one"); s.Kind != Folder || s.Dir != filepath.Join(root, within) {
			t.Errorf("source = %+v, want the folder %s", s, within)
		}
	}
}

func TestFolderWithoutContract(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "openapi.json", "")
	refused(t, dir, "no contract in")
	refused(t, filepath.Join(dir, "openapi.json"), "is a file")
	refused(t, filepath.Join(dir, "absent"), "no folder")
	refused(t, "", "no folder")
}

func TestLinksStayInTheFolder(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "contract")
	writeFile(t, root, "outside.json", "outside")
	writeFile(t, dir, "served/real.json", "inside")
	for name, target := range map[string]string{load.OpenAPIFile: "real.json", load.ActionsFile: "../outside.json"} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Skip(err)
		}
	}
	_, err := load.Load(openWith(t, dir, "inside").FS)
	if want := "actions.json: cannot be read: path escapes"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("Load = %v, want %q", err, want)
	}
}
