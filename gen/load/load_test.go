package load_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/load"
)

type files map[string]string

// folder returns the smallest contract, with these files replaced. An empty one is left out.
func (f files) folder() fstest.MapFS {
	fsys := fstest.MapFS{}
	for _, layer := range []files{{
		load.OpenAPIFile:      `{"openapi":"3.1.0"}`,
		load.StrictFieldsFile: `{"format_version":1,"required":[],"enums":[]}`,
		load.ActionsFile:      codes(""),
		load.ClientCodesFile:  codes(""),
		load.ProxyCodesFile:   codes(""),
		load.WarningCodesFile: codes(""),
	}, f} {
		for name, text := range layer {
			if fsys[name] = (&fstest.MapFile{Data: []byte(text)}); text == "" {
				delete(fsys, name)
			}
		}
	}
	return fsys
}

func codes(rows string) string { return `{"format_version":1,"codes":[` + rows + `]}` }

func document(members string) files {
	return files{load.OpenAPIFile: `{"openapi":"3.1.0",` + members + `}`}
}

func schemas(members string) files { return document(`"components":{"schemas":{` + members + `}}`) }

func mustLoad(t testing.TB, fsys fs.FS) *load.Contract {
	t.Helper()
	c, err := load.Load(fsys)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func faultsOf(t *testing.T, fsys fs.FS) []string {
	t.Helper()
	_, err := load.Load(fsys)
	if _, ok := errors.AsType[load.Faults](err); !ok {
		t.Fatalf("error = %v, want a load.Faults", err)
	}
	return strings.Split(err.Error(), "\n")
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestTables(t *testing.T) {
	c := mustLoad(t, files{
		load.ActionsFile: codes(`{"code":"b","action":"choose","gap_kind":"choice","since":3},{"code":"a","action":"wait"}`),
		load.ClientCodesFile: codes(`{"code":"c","class":"by_status","retryable":"by_status"},
			{"code":"bb","class":"BrandNewError","retryable":true,"condition":"When."}`),
		load.ProxyCodesFile:   codes(`{"code":"p","status":429.0}`),
		load.WarningCodesFile: codes(`{"code":"w","class":"BrandNewWarning"}`),
		load.StrictFieldsFile: `{"format_version":1,"required":[{"pointer":"/z"},{"pointer":"/a"}],"enums":[{"pointer":"/e","values":["y","x"]}]}`,
		"rules/a-b.json":      `{"format_version":1,"rule":"a-b","description":"Words.","vectors":[]}`,
		"rules/a.json":        `{"format_version":1,"rule":"a","keys":{"z": 1, "description": "kept"}}`,
		"rules/._a.json":      "\x00",
		"rules/README.md":     "# Rules",
	}.folder())
	equal(t, c.Actions, []load.CodeRow{{Code: "a", Action: "wait"}, {Code: "b", Action: "choose", GapKind: "choice"}})
	equal(t, c.ClientCodes, []load.CodeRow{
		{Code: "bb", Class: "BrandNewError", Retryable: new(true), Condition: "When."},
		{Code: "c", Class: load.ByStatus},
	})
	equal(t, c.ProxyCodes, []load.CodeRow{{Code: "p", Status: 429}})
	equal(t, c.WarningCodes, []load.CodeRow{{Code: "w", Class: "BrandNewWarning"}})
	equal(t, c.Strict, load.StrictFields{
		Required: []load.StrictEntry{{Pointer: "/z"}, {Pointer: "/a"}},
		Enums:    []load.StrictEntry{{Pointer: "/e", Values: []string{"y", "x"}}},
	})
	equal(t, c.Rules, []load.Rule{
		{Name: "a", Constants: map[string]json.RawMessage{"keys": []byte(`{"description":"kept","z":1}`)}},
		{Name: "a-b", Constants: map[string]json.RawMessage{}},
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	saved := fstest.MapFS{}
	want := mustLoad(t, contract.FS)
	for name := range want.Facts {
		data, err := fs.ReadFile(contract.FS, name)
		if err != nil {
			t.Fatal(err)
		}
		text := strings.NewReplacer("\n", "\r\n", "  ", "\t", "/", `\/`).Replace(string(data))
		saved[name] = &fstest.MapFile{Data: []byte("\uFEFF" + text)}
	}
	equal(t, mustLoad(t, saved), want)
}

func TestWrittenIsWhatEncodingJSONWrites(t *testing.T) {
	const text = `{"openapi":"3.1.0", "x-b":[1.50,-0,1E3,true,null,{},[]], "x-a":{"\u2028\b":"<\/\u007f\ud83d\ude00 \ud83d \" \\ é"}}`
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	var want strings.Builder
	encoder := json.NewEncoder(&want)
	encoder.SetEscapeHTML(false)
	if err := errors.Join(decoder.Decode(&value), encoder.Encode(&value)); err != nil {
		t.Fatal(err)
	}
	equal(t, string(mustLoad(t, files{load.OpenAPIFile: text}.folder()).Written[load.OpenAPIFile])+"\n", want.String())
}

func TestLoaderReadsARecentDocumentOnce(t *testing.T) {
	var loader load.Loader
	schemaOf := func(format, action string) *load.Schema {
		t.Helper()
		f := schemas(`"A":{"format":"` + format + `"}`)
		f[load.ActionsFile] = codes(`{"code":"a","action":"` + action + `"}`)
		c, err := loader.Load(f.folder())
		if err != nil {
			t.Fatal(err)
		}
		equal(t, c, mustLoad(t, f.folder()))
		return c.Schemas["A"]
	}
	first := schemaOf("a", "wait")
	if schemaOf("b", "wait") == first || schemaOf("a", "stop") != first {
		t.Error("contracts must share their schemas exactly when their documents are the same")
	}
	for _, format := range []string{"c", "d", "e", "f"} {
		schemaOf(format, "wait")
	}
	if schemaOf("a", "wait") == first {
		t.Error("the loader keeps every document")
	}
}
