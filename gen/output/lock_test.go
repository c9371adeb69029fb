package output

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/gen/source"
)

func fixture(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", LockFile))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readLockText(t *testing.T, text string) (*Lock, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, LockFile), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return readLock(dir)
}

func TestLockFormat1(t *testing.T) {
	want := &Lock{
		FormatVersion: 1,
		Generator:     "0.1.0",
		Source: Origin{Origin: source.Origin{
			Kind: source.Git, URL: "https://example.com/kit.git", Rev: "main", Commit: "0123456789abcdef0123456789abcdef01234567",
		}},
		Digest:  "sha256:00",
		Options: Options{Import: "example.com/sdk", NoTable: true},
		Files:   []string{"_contract/actions.json", "wire/models.go"},
	}
	text := fixture(t)
	if diff := cmp.Diff(text, string(want.encode())); diff != "" {
		t.Error(diff)
	}
	for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
		got, err := readLockText(t, saved)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestLockRefused(t *testing.T) {
	for _, c := range []struct{ old, edit, want string }{
		{`"format_version": 1`, `"format_version": 2, "files": {}`, "upgrade dfogen"},
		{`"format_version": 1,`, ``, "lacks format_version"},
		{`  "digest"`, "<<<<<<< HEAD\n  \"digest\"", "is damaged"},
		{`wire/models.go`, `../main.go`, "not a file inside"},
		{`wire/models.go`, `/main.go`, "not a file inside"},
		{`wire/models.go`, `wire/../../main.go`, "not a file inside"},
		{`"rev"`, `"path": "/contract", "rev"`, "not relative"},
	} {
		_, err := readLockText(t, strings.Replace(fixture(t), c.old, c.edit, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want %q", c.edit, err, c.want)
		}
	}
}
