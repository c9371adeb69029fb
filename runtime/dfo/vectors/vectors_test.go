package vectors

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dfogen/dfogen/internal/upstream"
	"github.com/dfogen/dfogen/runtime/scenario"
)

// eachFolder runs a test on our own few vectors and examples, and on upstream's.
func eachFolder(t *testing.T, test func(*testing.T, fs.FS)) {
	t.Run("own", func(t *testing.T) { test(t, os.DirFS("testdata")) })
	t.Run("upstream", func(t *testing.T) { test(t, os.DirFS(upstream.NextDir(t))) })
}

func TestAllPass(t *testing.T) {
	eachFolder(t, func(t *testing.T, folder fs.FS) {
		passed := map[string]bool{}
		for _, r := range Run(t.Context(), folder) {
			switch {
			case r.Failure != "":
				t.Errorf("%s: %s", r.Name, r.Failure)
			case r.Skipped == "":
				passed[path.Dir(r.Name)] = true
			case !slices.Contains(serverRules, path.Base(r.Name)) && r.Skipped != string(errNoSuchArgument):
				t.Errorf("%s is skipped: %s", r.Name, r.Skipped)
			}
		}
		if want := len(clientRules) + 3; len(passed) != want {
			t.Errorf("only %q have something that passes, of %d", slices.Sorted(maps.Keys(passed)), want)
		}
	})
}

// alone returns the results of one file, in a folder that has only the schemas besides.
func alone(t *testing.T, folder fs.FS, name string, content any) []scenario.Result {
	t.Helper()
	text, _ := json.Marshal(content)
	files := fstest.MapFS{name: {Data: text}}
	if strings.HasPrefix(name, "provenance/") {
		schemas, _ := fs.Glob(folder, "*.schema.json")
		for _, schema := range schemas {
			data, _ := fs.ReadFile(folder, schema)
			files[schema] = &fstest.MapFile{Data: data}
		}
	}
	return Run(t.Context(), files)
}

func fails(results []scenario.Result) bool {
	return slices.ContainsFunc(results, func(r scenario.Result) bool { return r.Failure != "" })
}

func read(t *testing.T, folder fs.FS, name string) (file object) {
	t.Helper()
	text, err := fs.ReadFile(folder, name)
	if err != nil || json.Unmarshal(text, &file) != nil {
		t.Fatalf("%s cannot be read: %v", name, err)
	}
	return file
}

// spoiled returns copies of a value, each with one leaf changed or one member added.
func spoiled(value any) (copies []any) {
	switch value := value.(type) {
	case object:
		copies = append(copies, with(value, "novelty", true))
		for name, member := range value {
			for _, other := range spoiled(member) {
				copies = append(copies, with(value, name, other))
			}
		}
		return copies
	case []any:
		if len(value) == 0 {
			return []any{[]any{"x"}}
		}
		last := len(value) - 1
		return []any{append(slices.Clone(value[:last]), spoiled(value[last])[0])}
	case bool:
		return []any{!value}
	case float64:
		return []any{value + 1000}
	}
	return []any{fmt.Sprint(value, "x")}
}

func with(v object, name string, value any) object {
	v = maps.Clone(v)
	v[name] = value
	return v
}

const expectations = `source url error root directory legacy_directory legacy_reads path content value verdict reason profiles
	query equal same_data columns rows roles posted role_key warnings raises resolved`

func TestEveryWrongExpectationFails(t *testing.T) {
	eachFolder(t, func(t *testing.T, folder fs.FS) {
		for rule := range clientRules {
			name := "rules/" + rule + ".json"
			file := read(t, folder, name)
			for _, v := range file["vectors"].([]any) {
				v := v.(object)
				wrong := []object{with(v, "novelty", true)}
				for member, value := range v {
					if slices.Contains(strings.Fields(expectations), member) || member == "key" && rule == "key-lookup" {
						for _, other := range spoiled(value) {
							wrong = append(wrong, with(v, member, other))
						}
					}
				}
				for _, v := range wrong {
					results := alone(t, folder, name, with(file, "vectors", []any{v}))
					if len(results) != 1 || results[0].Name != fmt.Sprint("rules/", rule, "/", v["name"]) || !fails(results) {
						t.Errorf("%s: %.300v gives %v", rule, fmt.Sprint(v), results)
					}
				}
			}
		}
	})
}

func TestEveryWrongVerdictOnAnExampleFails(t *testing.T) {
	eachFolder(t, func(t *testing.T, folder fs.FS) {
		names, _ := fs.Glob(folder, "*/*.json")
		for _, name := range names {
			if !slices.Contains([]string{"refs", "saved-files", "provenance"}, path.Dir(name)) {
				continue
			}
			file := read(t, folder, name)
			opposite := with(file, "expect", "accept")
			if delete(opposite, "error"); file["error"] == nil {
				opposite["error"] = object{"by": "schema"}
				delete(opposite, "expect")
			}
			for _, wrong := range []object{opposite, with(file, "novelty", true), with(file, "error", object{"by": "rule", "reason": "novelty"})} {
				if !fails(alone(t, folder, name, wrong)) {
					t.Errorf("%s passes with the verdict %v %v", name, wrong["expect"], wrong["error"])
				}
			}
		}
	})
}

func TestAKeyThatTheFormatNamesMustBeWrittenBack(t *testing.T) {
	const name = "provenance/with-a-later-key.json"
	later := fstest.MapFS{"provenance.schema.json": {Data: []byte(`{"properties": {"weather": true}}`)}}
	results := alone(t, later, name, read(t, os.DirFS("testdata"), name))
	if !fails(results) || !strings.Contains(results[0].Failure, `/weather: want "wet", got nothing`) {
		t.Errorf("got %v", results)
	}
}

func TestRuleFiles(t *testing.T) {
	selector := read(t, os.DirFS("testdata"), "rules/file-selector.json")
	for _, test := range []struct {
		rule    string
		content any
		want    string
	}{
		{"tides", with(selector, "rule", "tides"), "[{rules/tides this dfogen does not know the rule"},
		{"file-selector", with(selector, "separator", ";"), `[{rules/file-selector the client differs` + "\n" + `/separator: want ";", got nothing }`},
		{"file-selector", with(selector, "format_version", 2), "/format_version: want 2, got 1"},
		{"file-selector", with(selector, "vectors", []any{}), "it has no vector"},
		{"file-selector", []any{}, "[{rules/file-selector json: cannot unmarshal"},
		{"publication", selector, "[{rules/publication  only the server applies this rule}]"},
		{"file-selector", object{"rule": "file-selector"}, "[]"}, // as a pinned contract has it
	} {
		if got := fmt.Sprint(alone(t, nil, "rules/"+test.rule+".json", test.content)); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %s", test.rule, got, test.want)
		}
	}
}

func TestAVectorWritesOnlyInItsOwnFolder(t *testing.T) {
	outside := t.TempDir()
	file := read(t, os.DirFS("testdata"), "rules/key-lookup.json")
	v := with(file["vectors"].([]any)[0].(object), "env", object{"XDG_CONFIG_HOME": outside, "APPDATA": outside})
	results := alone(t, nil, "rules/key-lookup.json", with(file, "vectors", []any{v}))
	if entries, _ := os.ReadDir(outside); !fails(results) || len(entries) > 0 {
		t.Errorf("got %v, and the files %v", results, entries)
	}
}

func TestACallThatSendsNothingShowsNoSetting(t *testing.T) {
	for rule, v := range map[string]object{
		"key-lookup":          {"key": nil, "source": "anonymous"},
		"timeout-and-retries": {"variable": "DFO_TIMEOUT", "call": "fetch", "resolved": nil, "source": "default"},
	} {
		for offline, want := range map[string]bool{"": false, "1": true} {
			file := object{"format_version": 1, "rule": rule, "vectors": []any{with(v, "env", object{"DFO_OFFLINE": offline})}}
			if results := alone(t, nil, "rules/"+rule+".json", file); fails(results) != want {
				t.Errorf("%s with DFO_OFFLINE=%s gives %v", rule, offline, results)
			}
		}
	}
}
