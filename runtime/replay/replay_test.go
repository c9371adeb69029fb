package replay

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dfogen/dfogen/internal/upstream"
	"github.com/dfogen/dfogen/runtime/scenario"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

const (
	ownContract = "../../contract"
	ownDir      = ownContract + "/scenarios"
)

func documentText(t *testing.T, contract string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(contract, "served/openapi.json"))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

var ownDocument = sync.OnceValues(func() (*openapi.Document, error) {
	text, err := os.ReadFile(filepath.Join(ownContract, "served/openapi.json"))
	if err != nil {
		return nil, err
	}
	return openapi.Parse(text)
})

// own returns a replayer of the contract that out/ was generated from.
func own(t *testing.T) Replayer {
	t.Helper()
	d, err := ownDocument()
	if err != nil {
		t.Fatal(err)
	}
	return Replayer{Document: d}
}

func TestOwn(t *testing.T) { replayAll(t, os.DirFS(ownDir)) }

func TestUpstream(t *testing.T) {
	replayAll(t, os.DirFS(filepath.Join(upstream.NextDir(t), "scenarios")))
}

func replayAll(t *testing.T, fsys fs.FS) {
	folder, names := open(t, fsys)
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := own(t).Run(t.Context(), folder, name); err != nil {
				t.Error(err)
			}
		})
	}
}

func open(t *testing.T, fsys fs.FS) (*scenario.Folder, []string) {
	t.Helper()
	folder, err := scenario.Open(fsys)
	if err != nil {
		t.Fatal(err)
	}
	names, err := folder.Select()
	if err != nil {
		t.Fatal(err)
	}
	return folder, names
}

func TestOwnRecordsAreInUpstreamsFormat(t *testing.T) {
	dir := upstream.NextDir(t)
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(besideLoader(dir))
	schema, err := compiler.Compile(filepath.Join(dir, "scenario.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	_, names := open(t, os.DirFS(ownDir))
	for _, name := range names {
		record := newDraft(t, name).record
		// The fetch of an analysis result's ref is the one step of ours that upstream's format cannot state.
		if ref, _ := record["call"].([]any)[0].(object)["ref"].(object); ref["format_version"] == 2.0 {
			continue
		}
		if err := schema.Validate(record); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// besideLoader reads each schema from a folder, whatever host its id names.
type besideLoader string

func (dir besideLoader) Load(url string) (any, error) {
	text, err := os.ReadFile(filepath.Join(string(dir), path.Base(url)))
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(text))
}

func TestTheDocumentedRecord(t *testing.T) {
	page, err := os.ReadFile("../../docs/testing.md")
	if err != nil {
		t.Fatal(err)
	}
	_, record, _ := bytes.Cut(page, []byte("```json"))
	record, _, _ = bytes.Cut(record, []byte("```"))
	replayAll(t, fstest.MapFS{"declined.json": {Data: record}})
}
