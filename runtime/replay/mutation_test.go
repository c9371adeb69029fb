package replay

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/dfogen/dfogen/runtime/scenario"
)

// draft is one of our own records, decoded so that a test can edit it.
type draft struct {
	name   string
	files  fstest.MapFS
	record object
}

var ownFolder = sync.OnceValues(func() (*scenario.Folder, error) { return scenario.Open(os.DirFS(ownDir)) })

func newDraft(t *testing.T, name string) draft {
	t.Helper()
	folder, err := ownFolder()
	if err != nil {
		t.Fatal(err)
	}
	s, err := folder.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	d := draft{name: name, files: fstest.MapFS{}}
	for _, e := range s.Exchanges {
		if e.Response.BodyFile != "" {
			d.files[e.Response.BodyFile] = &fstest.MapFile{Data: e.Response.File}
		}
	}
	if err := json.Unmarshal(s.Source, &d.record); err != nil {
		t.Fatal(err)
	}
	return d
}

func (d draft) fs(t *testing.T) fs.FS {
	t.Helper()
	text, err := json.Marshal(d.record)
	if err != nil {
		t.Fatal(err)
	}
	d.files[d.name+".json"] = &fstest.MapFile{Data: text}
	return d.files
}

func (d draft) run(t *testing.T) error {
	t.Helper()
	folder, _ := open(t, d.fs(t))
	return own(t).Run(t.Context(), folder, d.name)
}

// mutate makes every small edit of v through set, calls try while each is in
// place, and undoes it. path has no list indexes, so it names a kind of member.
func mutate(path string, v any, set func(any), try func(path, edit string)) {
	attempt := func(edit string, edited any) {
		set(edited)
		try(path, edit)
		set(v)
	}
	switch v := v.(type) {
	case object:
		attempt("add a member", with(v, "novelty", true))
		for _, name := range slices.Sorted(maps.Keys(v)) {
			member := v[name]
			delete(v, name)
			if !mayGo(path, name, member) {
				try(path+"/"+name, "remove")
			}
			v[name] = member
			mutate(path+"/"+name, member, func(edited any) { v[name] = edited }, try)
		}
	case []any:
		if len(v) == 0 {
			attempt("fill", []any{"x"})
			return
		}
		attempt("drop the last", v[:len(v)-1])
		attempt("repeat the last", append(slices.Clone(v), v[len(v)-1]))
		for i := range v {
			mutate(path, v[i], func(edited any) { v[i] = edited }, try)
		}
	case string:
		attempt("change", v+"x")
		attempt("null", nil)
	case float64:
		attempt("change", v+1)
	case bool:
		attempt("change", !v)
	case nil:
		attempt("set", "x")
	}
}

func with(v object, name string, value any) object {
	v = maps.Clone(v)
	v[name] = value
	return v
}

// mayGo is true of a member without which a record still holds.
func mayGo(path, name string, value any) bool {
	text, _ := json.Marshal(value)
	return path == "request/json" || // a request is matched on the members listed
		path == "expect/answer" && (name == "sentence" && value == nil || name == "specs" && string(text) == "[]") ||
		name == "long_builds" && strings.Contains(string(text), `"poll_waits":[]`)
}

// TestEveryEditIsCaught edits each kind of member of an outcome or a request,
// in each way, in the first of our records that has it.
func TestEveryEditIsCaught(t *testing.T) {
	_, names := open(t, os.DirFS(ownDir))
	tried := map[string]bool{}
	for _, name := range names {
		d := newDraft(t, name)
		try := func(path, edit string) {
			// Deeper than this, request bodies only repeat the same comparison.
			if kind := path + ": " + edit; !tried[kind] && strings.Count(path, "/") < 5 {
				tried[kind] = true
				if d.run(t) == nil {
					t.Errorf("%s passes after %s", name, kind)
				}
			}
		}
		mutate("expect", d.record["expect"], func(v any) { d.record["expect"] = v }, try)
		for _, e := range d.record["exchanges"].([]any) {
			mutate("request", e.(object)["request"], func(v any) { e.(object)["request"] = v }, try)
		}
		if err := d.run(t); err != nil {
			t.Fatalf("%s fails with every edit undone: %v", name, err)
		}
	}
	for path := range strings.FieldsSeq(everyMember) {
		if !tried[path+": change"] {
			t.Errorf("no record has %s", path)
		}
	}
}

const everyMember = `
	request/method request/path request/origin_path request/url request/json/schema_version
	request/json/input/query request/json/input/entries/variable_text request/json/options/without_party_totals
	expect/answer/kind expect/answer/status expect/answer/sentence expect/answer/complete expect/answer/specs
	expect/answer/gaps/part expect/answer/gaps/kind expect/answer/gaps/options expect/answer/retry_waits expect/answer/warnings
	expect/dataset/rows expect/dataset/columns expect/dataset/complete expect/dataset/search_warning
	expect/dataset/part_rows/part expect/dataset/part_rows/rows expect/dataset/missing/part expect/dataset/missing/kind
	expect/dataset/members/parts expect/dataset/members/spec_id expect/dataset/members/content_version expect/dataset/members/sentence
	expect/dataset/long_builds/operation_id expect/dataset/long_builds/poll_waits expect/dataset/long_builds/resubmissions
	expect/dataset/retry_waits expect/dataset/warnings
	expect/operation/operation_id expect/operation/status expect/operation/retry_waits
	expect/newest_version/content_version expect/newest_version/retry_waits expect/newest_version/warnings
	expect/dataset/party_totals_left_out/role expect/analysis/spec_id expect/analysis/content_version expect/analysis/rows
	expect/analysis/freshness expect/analysis/pending_waits expect/stored_versions/heads/content_version expect/stored_versions/changed
	expect/error/class expect/error/code expect/error/trace_id expect/error/newest_version
	expect/error/long_builds/poll_waits expect/error/retry_waits expect/error/warnings`

func TestEveryExchangeCounts(t *testing.T) {
	d := newDraft(t, "choose-and-fetch")
	all := d.record["exchanges"].([]any)
	for i := range all {
		next := (i + 1) % len(all)
		swapped := slices.Clone(all)
		swapped[i], swapped[next] = all[next], all[i]
		for edit, exchanges := range map[string][]any{
			"dropping":  slices.Delete(slices.Clone(all), i, i+1),
			"repeating": slices.Insert(slices.Clone(all), i, all[i]),
			"moving":    swapped,
		} {
			d.record["exchanges"] = exchanges
			if err := d.run(t); err == nil || !strings.Contains(err.Error(), "exchange") {
				t.Errorf("%s exchange %d: got %v", edit, i+1, err)
			}
		}
	}
}
