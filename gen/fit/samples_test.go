package fit_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/bits"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/internal/edit"
	"github.com/dfogen/dfogen/runtime/replay"
	"github.com/dfogen/dfogen/runtime/scenario"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

// TestListOfRequests takes the client through our scenarios and the tour, and keeps each request that shows something new.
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
	tour(t, document, &list)
	slices.SortFunc(list.rows, slices.Compare)
	wantList(t, "requests.txt", "Samples of what the client sends.", list.rows)

	// What no sample shows, nothing checks.
	m, all := edit.Read(t, contract.FS).Model(t), fmt.Sprint(list.rows)
	symbols, _ := os.ReadFile("symbols.txt")
	uses := func(id string) bool { return bytes.Contains(symbols, []byte("\n"+id+"\t")) }
	for _, d := range m.Decls {
		for _, f := range d.Fields {
			if d.SentBy != nil && d.ReturnedBy == nil && uses("wire."+d.Name+"."+f.Name) && !strings.Contains(all, strconv.Quote(f.JSON)+":") {
				t.Errorf("the client sets %s.%s, and no sample has it: add a call to the tour", d.Name, f.Name)
			}
		}
	}
	for _, op := range m.Operations() {
		if uses("api."+op.Group.TypeName+"."+op.Name) && !strings.Contains(all, " "+op.Source.ID+" ") {
			t.Errorf("the client calls %s, and no sample does: add a call to the tour", op.FullName())
		}
	}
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

// markRelayed marks the objects of a resubmit that come from the server although
// the client changes them: it drops what it cannot read of an operation or an
// assumption, and it gives an identity another scope or unit.
func markRelayed(r openapi.Request) openapi.Request {
	var body struct {
		Input struct {
			Entries []struct {
				Identity                any
				Operations, Assumptions []any
			}
		}
	}
	_ = json.Unmarshal(r.Body, &body) // most bodies are of another form
	for i, entry := range body.Input.Entries {
		at := fmt.Sprint("/input/entries/", i)
		if entry.Identity != nil && !slices.Contains(r.Echoes, at+"/identity") {
			r.Amended = append(r.Amended, at+"/identity")
		}
		for name, items := range map[string][]any{"operations": entry.Operations, "assumptions": entry.Assumptions} {
			for j := range items {
				r.Echoes = append(r.Echoes, fmt.Sprint(at, "/", name, "/", j))
			}
		}
	}
	// The client writes a build's scope itself, even where the server has given an equal object.
	r.Echoes = slices.DeleteFunc(r.Echoes, func(pointer string) bool { return strings.HasPrefix(pointer, "/input/scope") })
	slices.Sort(r.Echoes)
	r.Echoes = slices.Compact(r.Echoes)
	return r
}

// add keeps a request that has a new set of members, a new type or a new word at some place.
func (s *samples) add(t *testing.T, flow string, op *openapi.Operation, r openapi.Request) {
	r = markRelayed(r)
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
			fact = fmt.Sprint("items: ", bits.Len(uint(len(value))))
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
