package fit_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"testing"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/internal/edit"
	"github.com/dfogen/dfogen/runtime/replay"
	"github.com/dfogen/dfogen/runtime/scenario"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

// TestListOfRequests takes the client through our scenarios, and keeps each request that shows something new.
func TestListOfRequests(t *testing.T) {
	root := edit.Read(t, contract.FS)[load.OpenAPIFile]
	text, _ := json.Marshal(root)
	document, err := openapi.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	list := samples{shown: map[string]bool{}, words: map[string]bool{}}
	list.learnWords(root, false)
	records, _ := fs.Sub(contract.FS, "scenarios")
	folder, err := scenario.Open(records)
	if err != nil {
		t.Fatal(err)
	}
	names, _ := folder.Select()
	replayer := replay.Replayer{Document: document, Observe: func(step scenario.Step, op *openapi.Operation, r openapi.Request) {
		list.add(t, flowOfStep(step), op, r)
	}}
	for _, name := range names {
		if err := replayer.Run(t.Context(), folder, name); err != nil {
			t.Logf("%s ends early, and package replay's tests say why", name)
		}
	}
	slices.SortFunc(list.rows, slices.Compare)
	wantList(t, "requests.txt", "Samples of what the client sends.", list.rows)
}

func flowOfStep(step scenario.Step) string {
	switch {
	case step.Op == "search", step.Op == "choose":
		return "search"
	case step.Op == "newest_version", step.Ref != nil:
		return "refs"
	case step.Op == "stored_versions":
		return "stored versions"
	case step.Op == "analysis":
		return step.Op
	}
	return "fetch"
}

type samples struct {
	rows  [][]string
	shown map[string]bool
	words map[string]bool // the strings in the document's enums and consts
}

func (s *samples) learnWords(value any, listed bool) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			s.learnWords(member, name == "enum" || name == "const")
		}
	case []any:
		for _, item := range value {
			s.learnWords(item, listed)
		}
	case string:
		s.words[value] = s.words[value] || listed
	}
}

// add keeps a request that has a new set of members, a new type or a new word at some place.
func (s *samples) add(t *testing.T, flow string, op *openapi.Operation, r openapi.Request) {
	if reasons := op.Check(r); reasons != nil {
		t.Errorf("the embedded contract refuses a request of %s: %q", flow, reasons)
		return
	}
	known := len(s.shown)
	var note func(pointer, place string, value any)
	note = func(pointer, place string, value any) {
		fact := fmt.Sprintf("%T", value)
		switch value := value.(type) {
		case map[string]any:
			if slices.Contains(r.Echoes, pointer) {
				break
			}
			fact = fmt.Sprint(slices.Sorted(maps.Keys(value)))
			for name, member := range value {
				note(pointer+openapi.Pointer(name), place+"/"+name, member)
			}
		case []any:
			fact = fmt.Sprint("items: ", min(len(value), 2))
			for i, item := range value {
				note(fmt.Sprint(pointer, "/", i), place+"/", item)
			}
		case bool:
			fact = fmt.Sprint(value)
		case string:
			if s.words[value] {
				fact += value
			}
		}
		s.shown[flow+" "+op.ID+" "+place+" "+fact] = true
	}
	var body, query any
	queryText, _ := json.Marshal(r.Query)
	_, _ = json.Unmarshal(r.Body, &body), json.Unmarshal(queryText, &query)
	note("", "", body)
	note("?", "?", query)
	if len(s.shown) > known {
		text, _ := json.Marshal(r)
		s.rows = append(s.rows, []string{flow, op.ID, op.Method + " " + op.Path, string(text)})
	}
}
