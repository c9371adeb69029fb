package provenance_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dfogen/dfogen/internal/upstream"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// contractSchema compiles a schema of the contract, with the content of its strings checked.
func contractSchema(t *testing.T, name string) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.AssertContent()
	ids := map[string]string{}
	for _, path := range must(filepath.Glob(filepath.Join(upstream.NextDir(t), "*.schema.json"))) {
		schema := decoded(must(os.ReadFile(path)))
		ids[filepath.Base(path)] = schema.(map[string]any)["$id"].(string)
		if err := compiler.AddResource(ids[filepath.Base(path)], schema); err != nil {
			t.Fatal(err)
		}
	}
	return must(compiler.Compile(ids[name]))
}

// singleEdits lists edits that each remove, retype or extend one value of the tree.
func singleEdits(node any, at string) (edits []string) {
	switch node := node.(type) {
	case map[string]any:
		edits = append(edits, at+"/later 1")
		for _, name := range slices.Sorted(maps.Keys(node)) {
			edits = append(edits, singleEdits(node[name], at+"/"+name)...)
		}
	case []any:
		if len(node) > 0 {
			edits = singleEdits(node[0], at+"/0")
		}
	}
	if at != "" {
		for _, value := range []string{"", "null", `""`, "-1", "true", "[]", "{}"} {
			edits = append(edits, at+" "+value)
		}
	}
	return edits
}

// ruleFault matches the faults that the specification states beyond its schemas.
var ruleFault = regexp.MustCompile(`entries for the ref's|retention gives|no part is missing|the ref's (member|order)|for this ref|computed a derived member|each once and in order`)

func TestChecksAgreeWithTheSchemas(t *testing.T) {
	saved, record := contractSchema(t, "saved-file.schema.json"), contractSchema(t, "provenance.schema.json")
	agree := func(edit string, bySchema, ours error) {
		if (bySchema == nil) != (ours == nil) && (ours == nil || edit == "" || !ruleFault.MatchString(ours.Error())) {
			t.Errorf("%s: the schema says %v, and the SDK %v", edit, bySchema, ours)
		}
	}
	checkKeys := func(edit string, keys map[string]string) {
		_, err := dfo.ParseMetadata(keys)
		agree(edit, saved.Validate(decoded(must(json.Marshal(keys)))), err)
	}
	checkRecord := func(edit string, data []byte) {
		_, err := dfo.ParseProvenance(data)
		agree(edit, record.Validate(decoded(data)), err)
	}
	for i, dataset := range datasets {
		keys, data := must(dataset().Metadata()), must(json.Marshal(dataset().Provenance()))
		checkKeys("", keys)
		checkRecord("", data)
		if i > 1 {
			continue
		}
		for _, e := range singleEdits(treeOf(keys), "") {
			checkKeys(e, keysOf(edit(treeOf(keys), e)))
		}
		for _, e := range singleEdits(decoded(data), "") {
			checkRecord(e, must(json.Marshal(edit(decoded(data), e))))
		}
	}
}

// Package vectors checks the verdict on each of upstream's examples, but not every key that is saved again.
func TestExamplesAreSavedAgainUnchanged(t *testing.T) {
	accepted := 0
	for _, path := range must(filepath.Glob(filepath.Join(upstream.NextDir(t), "saved-files", "*.json"))) {
		var example struct {
			Metadata map[string]string
			Expect   string
		}
		if err := json.Unmarshal(must(os.ReadFile(path)), &example); err != nil {
			t.Fatal(err)
		}
		if example.Expect != "accept" {
			continue
		}
		accepted++
		for key, value := range treeOf(must(must(dfo.ParseMetadata(example.Metadata)).Metadata())) {
			if text, ok := example.Metadata[key]; ok && !reflect.DeepEqual(value, treeOf(map[string]string{key: text})[key]) {
				t.Errorf("%s: %s became %v", filepath.Base(path), key, value)
			}
		}
	}
	if accepted == 0 {
		t.Error("no example is accepted")
	}
}
