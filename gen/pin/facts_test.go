package pin_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/pin"
	"github.com/dfogen/dfogen/internal/upstream"
)

// full has the word PROSE in every place that holds wording.
const full = "testdata/full"

func mustFacts(t *testing.T, fsys fs.FS) map[string][]byte {
	t.Helper()
	facts, err := pin.Facts(fsys)
	if err != nil {
		t.Fatal(err)
	}
	return facts
}

func folderOf(files map[string][]byte) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, data := range files {
		fsys[name] = &fstest.MapFile{Data: data}
	}
	return fsys
}

func TestProseIsStrippedByPosition(t *testing.T) {
	facts := mustFacts(t, os.DirFS(full))
	for name, data := range facts {
		if strings.Contains(string(data), "PROSE") {
			t.Errorf("%s keeps prose:\n%s", name, data)
		}
	}
	var document struct {
		Components struct{ Schemas map[string]any }
	}
	var want any
	if err := json.Unmarshal(facts[load.OpenAPIFile], &document); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(`{"required":["description","title"],"properties":{
		"title":{"type":["null","string"]},"description":{"default":{"title":"fact"}},
		"summary":{"enum":[{"description":"fact"}]},"examples":{"items":{}},"x-a":true}}`), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, document.Components.Schemas["description"]); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// samePinned checks that a contract's pin loads as it does, prose apart, and is its own pin.
func samePinned(t *testing.T, dir string) {
	t.Helper()
	whole, err := load.Load(os.DirFS(dir))
	if err != nil {
		t.Fatal(err)
	}
	pinned, err := load.Load(folderOf(pin.Of(whole)))
	if err != nil {
		t.Fatal(err)
	}
	butProse := cmp.FilterPath(func(p cmp.Path) bool {
		name := p.Last().String()
		return name == ".Written" || name == ".Description" || name == ".Summary" || name == ".Condition"
	}, cmp.Ignore())
	for tag := range whole.Tags {
		whole.Tags[tag] = ""
	}
	if diff := cmp.Diff(whole, pinned, butProse); diff != "" {
		t.Errorf("%s (-full +pinned)\n%s", dir, diff)
	}
	if pin.Digest(pin.Of(pinned)) != pin.Digest(pin.Of(whole)) {
		t.Errorf("%s: pinning a pin changes it", dir)
	}
}

func TestPinnedLoadsAsFull(t *testing.T) { samePinned(t, full) }

func TestPinnedLoadsAsUpstream(t *testing.T) {
	samePinned(t, upstream.Dir(t))
	samePinned(t, upstream.NextDir(t))
}

func TestEmbeddedIsAnUneditedPin(t *testing.T) {
	record, err := pin.ReadRecord(contract.FS)
	if err != nil {
		t.Fatal(err)
	}
	facts := mustFacts(t, contract.FS)
	if got := pin.Digest(facts); got != record.Digest {
		t.Errorf("digest = %s, but the record says %s", got, record.Digest)
	}
	for name, want := range facts {
		if got, _ := fs.ReadFile(contract.FS, name); string(got) != string(want) {
			t.Errorf("%s is not as pin writes it", name)
		}
	}
}

func TestEmbeddedIsUpstream(t *testing.T) {
	if pin.Digest(mustFacts(t, os.DirFS(upstream.NextDir(t)))) != pin.Digest(mustFacts(t, contract.FS)) {
		t.Error("contract/ is not the pin of upstream")
	}
}

func TestDigestFollowsFactsAlone(t *testing.T) {
	facts := mustFacts(t, os.DirFS(full))
	for _, test := range []struct {
		file, from, to string
		changes        bool
	}{
		{load.OpenAPIFile, "PROSE", "Other words", false},
		{load.OpenAPIFile, `["title", "description"]`, `["description","title"]`, false},
		{load.OpenAPIFile, `"name": "q", "in": "query"`, `"in": "query", "name": "q"`, false},
		{load.OpenAPIFile, "1.0,", "1,", false},
		{load.SourceFile, "0123", "4567", false},
		{load.OpenAPIFile, `"fact"`, `"other"`, true},
		{load.OpenAPIFile, `1.0,`, `1.0, "nullable": true,`, true},
		{load.OpenAPIFile, `1.0,`, `1.0, "exclusiveMinimum": true,`, true},
		{load.ActionsFile, `"wait"`, `"stop"`, true},
		{"rules/keys.json", `"a"`, `"b"`, true},
	} {
		data, err := fs.ReadFile(os.DirFS(full), test.file)
		if !strings.Contains(string(data), test.from) {
			t.Fatalf("%s has no %s (%v)", test.file, test.from, err)
		}
		edited := folderOf(facts)
		edited[test.file].Data = []byte(strings.ReplaceAll(string(data), test.from, test.to))
		if got := pin.Digest(mustFacts(t, edited)) != pin.Digest(facts); got != test.changes {
			t.Errorf("%s to %s changes the digest: %t", test.from, test.to, got)
		}
	}
}

func TestPinOfFirstReleaseKeepsItsDigest(t *testing.T) {
	pinned := os.DirFS("testdata/pinned-0.1.0")
	record, err := pin.ReadRecord(pinned)
	if err != nil {
		t.Fatal(err)
	}
	facts := mustFacts(t, pinned)
	if got := pin.Digest(facts); got != record.Digest || len(facts) != len(record.Files) {
		t.Errorf("%d files with the digest %s, but the record says %d and %s", len(facts), got, len(record.Files), record.Digest)
	}
}
