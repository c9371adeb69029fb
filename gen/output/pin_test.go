package output

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/pin"
	"github.com/dfogen/dfogen/gen/source"
)

const full = "../pin/testdata/full"

func writePin(src *source.Source, dir string) (changes []Change, _ error) {
	facts, err := pin.Facts(src.FS)
	if err != nil {
		return nil, err
	}
	err = claimed(dir, func() (_ []Change, err error) {
		changes, err = PlanPin(dir, facts, pin.NewRecord(src, facts))
		return changes, err
	})
	return changes, err
}

func folderSource(dir string) *source.Source {
	return &source.Source{FS: os.DirFS(dir), Origin: source.Origin{Kind: source.Folder}, Dir: dir}
}

func gitSource() *source.Source {
	return &source.Source{
		Origin: source.Origin{Kind: source.Git, URL: "https://example.invalid/kit.git", Rev: "main", Commit: strings.Repeat("ab", 20)},
		FS:     os.DirFS(full), Dir: full,
	}
}

func mustWrite(t *testing.T, src *source.Source, dir string) []Change {
	t.Helper()
	changes, err := writePin(src, dir)
	if err != nil {
		t.Fatal(err)
	}
	return changes
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func put(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// dfogen 0.1.0 wrote pin-v1.json, and kept no trace of a rule's vectors. The facts that it kept have the same digest today.
func TestRecordFormat(t *testing.T) {
	dir, src := filepath.Join(t.TempDir(), "new"), gitSource()
	files := contents(t, full)
	files["rules/keys.json"] = `{"format_version": 1, "rule": "keys", "keys": {"title": "a"}}`
	src.Dir = t.TempDir()
	src.FS = os.DirFS(src.Dir)
	put(t, src.Dir, files)
	mustWrite(t, src, dir)
	if diff := cmp.Diff(contents(t, "testdata")["pin-v1.json"], contents(t, dir)[pin.RecordFile]); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestPinningAgainChangesNothing(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	mustWrite(t, gitSource(), dir)
	for _, src := range []*source.Source{gitSource(), folderSource(dir)} {
		if changes := mustWrite(t, src, dir); len(changes) > 0 {
			t.Errorf("pinning %s again changes %s", src.Kind, changes[0].Name)
		}
	}
	mustWrite(t, folderSource(dir), other)
	holds(t, other, contents(t, dir))
}

func TestOnlyPinnedFilesAreRemoved(t *testing.T) {
	dir, smaller, fresh := t.TempDir(), t.TempDir(), t.TempDir()
	files := contents(t, full)
	delete(files, "rules/keys.json")
	delete(files, load.SourceFile)
	put(t, smaller, files)

	others := map[string]string{
		"scenarios/mine.json": "{}", "rules/mine.json": `{"format_version":1}`, "README.md": "Mine.", "generated.go": "// " + Mark,
	}
	put(t, dir, others)
	mustWrite(t, folderSource(full), dir)
	edited := strings.Replace(contents(t, dir)[pin.RecordFile], `"files": [`, `"files": ["README.md", "scenarios/mine.json",`, 1)
	put(t, dir, map[string]string{pin.RecordFile: edited})
	mustWrite(t, folderSource(smaller), dir)

	put(t, fresh, others)
	mustWrite(t, folderSource(smaller), fresh)
	holds(t, dir, contents(t, fresh))
	for name, want := range others {
		if got := contents(t, dir)[name]; got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
}

func TestALinkInPlaceOfAPinnedRuleStaysWithItsTarget(t *testing.T) {
	dir, smaller := t.TempDir(), t.TempDir()
	files := contents(t, full)
	delete(files, "rules/keys.json")
	put(t, smaller, files)
	mustWrite(t, folderSource(full), dir)
	rule := filepath.Join(dir, "rules", "keys.json")
	if err := os.Rename(rule, filepath.Join(dir, "rules", "mine.txt")); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("mine.txt", rule); err != nil {
		t.Skip(err)
	}
	mustWrite(t, folderSource(smaller), dir)
	if _, err := os.Stat(rule); err != nil {
		t.Error(err)
	}
}

func TestScenariosAreNotCopied(t *testing.T) {
	dir := t.TempDir()
	mustWrite(t, folderSource(full), dir)
	if _, err := os.Stat(filepath.Join(dir, "scenarios")); err == nil {
		t.Error("the pin has scenarios")
	}
}

func TestRefusalLeavesTheTargetWhole(t *testing.T) {
	broken := t.TempDir()
	put(t, broken, map[string]string{load.OpenAPIFile: "{"})
	for name, test := range map[string]struct {
		pinned bool
		files  map[string]string
		src    string
		want   string
	}{
		"full contract":            {false, contents(t, full), full, "holds more than facts"},
		"full contract over a pin": {true, contents(t, full), full, "holds more than facts"},
		"a file of the same name":  {false, map[string]string{load.ProxyCodesFile: "mine"}, full, "not written by dfogen"},
		"another tool's record":    {false, map[string]string{pin.RecordFile: "{}"}, full, "not a record"},
		"newer record":             {true, map[string]string{pin.RecordFile: `{"format_version":2,"source":""}`}, full, "upgrade dfogen"},
		"broken source":            {true, nil, broken, "invalid JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if test.pinned {
				mustWrite(t, gitSource(), dir)
			}
			put(t, dir, test.files)
			before := contents(t, dir)
			if _, err := writePin(folderSource(test.src), dir); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("Write = %v, want %q", err, test.want)
			}
			holds(t, dir, before)
		})
	}
}
