package replay

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/dfogen/dfogen/runtime/dfo/version"
	"github.com/dfogen/dfogen/runtime/scenario"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

// edited gives the folder of one of our records after a textual edit of its compact JSON.
func edited(t *testing.T, name, old, replacement string) fstest.MapFS {
	t.Helper()
	files := newDraft(t, name).fs(t).(fstest.MapFS)
	file := files[name+".json"]
	if !strings.Contains(string(file.Data), old) {
		t.Fatalf("%s has no %s", name, old)
	}
	file.Data = []byte(strings.Replace(string(file.Data), old, replacement, 1))
	return files
}

func TestAFailureNamesItsCause(t *testing.T) {
	for _, test := range []struct{ name, old, edited, want string }{
		{"search-and-fetch", `"rows":4,"search`, `"rows":5,"search`, "step 2 (fetch): the outcome differs\n/dataset/rows: want 5, got 4"},
		{"search-and-fetch", `"kind":"raw_text"`, `"kind":"parsed"`, "step 1 (search): exchange 1: the body of POST /search/resolve differs\n/input/kind: want \"parsed\", got \"raw_text\""},
		{"search-and-fetch", `"kind":"resolution","parts"`, `"kind":"essay","parts"`, "the client's error: "},
		{"search-and-fetch", `{"op":"fetch"}`, `{"op":"export"}`, "at '/call/1/op'"},
		{"search-and-fetch", `{"op":"fetch"}`, `{"op":"fetch","colour":1}`, `unknown field "colour"`},
		{"search-and-fetch", `{"op":"fetch"}`, `{"op":"fetch","window":"all"}`, "at '/call/1': additional properties 'window' not allowed"},
		{"search-and-fetch", `{"op":"fetch"}`, `{"op":"fetch","Strict":true}`, "Strict"},
		{"search-and-fetch", `{"op":"fetch"}`, `{"op":"result"}`, "no earlier step gave an operation"},
		{"search-and-fetch", `"call":[`, `"call":[{"op":"fetch"},`, "call has 3 steps, but expect has 2"},
		{"read-declined", `{"op":"search","question":"hello"}`, `{"op":"choose","option":0}`, "no earlier step gave an answer"},
		// The escape hides the origin from substitution, so the record holds under its own host alone.
		{"manifest-url-on-api", `https://dfo.example`, `https://\u0064fo.example`, "but not under https://replay.example.org/api"},
	} {
		folder, _ := open(t, edited(t, test.name, test.old, test.edited))
		if err := own(t).Run(t.Context(), folder, test.name); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %s: got %v, want %q", test.edited, err, test.want)
		}
	}
}

func TestWhatARecordMayVary(t *testing.T) {
	synthetic := `{"derived_from":"specification","edit":"Made-up data.","kind":"synthetic"}`
	for _, test := range []struct{ name, old, edited string }{
		{"search-and-fetch", synthetic, `{"kind":"recorded","base_url":"http://api.example:8083/v2/"}`},
		{"read-declined", `,"sentence":null,"specs":[]`, ``},
		{"poll-never-starts", `"long_builds":[{"operation_id":"op_` + strings.Repeat("1", 64) + `","poll_waits":[],"resubmissions":0}],`, ``},
		{"spec-window", `[2021,2022]`, `[2021.0,2022.0]`},
	} {
		folder, _ := open(t, edited(t, test.name, test.old, test.edited))
		if err := own(t).Run(t.Context(), folder, test.name); err != nil {
			t.Errorf("%s with %q: %v", test.name, test.edited, err)
		}
	}
}

func TestTheEnvironmentIsIgnored(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("DFO_OFFLINE", "1")
	t.Setenv("DFO_API_KEY", "not a key")
	t.Setenv("DFO_CACHE_DIR", cache)
	if err := newDraft(t, "search-and-fetch").run(t); err != nil {
		t.Error(err)
	}
	if entries, err := os.ReadDir(cache); err != nil || len(entries) > 0 {
		t.Errorf("the cache holds %v, %v", entries, err)
	}
}

func TestCheckHeaders(t *testing.T) {
	api, storage := scenario.Request{OriginPath: "/file"}, scenario.Request{URL: "https://storage.example/file"}
	identity := "dfo-go/" + version.Version + " (Go 1.26)"
	for _, test := range []struct {
		request scenario.Request
		header  http.Header
		ok      bool
	}{
		{api, http.Header{"X-Dfo-Client": {identity}, "Authorization": {"Bearer k"}}, true},
		{api, http.Header{}, false},
		{api, http.Header{"X-Dfo-Client": {"dfo-go"}}, false},
		{api, http.Header{"X-Dfo-Client": {identity, identity}}, false},
		{storage, http.Header{}, true},
		{storage, http.Header{"X-Dfo-Client": {""}}, false},
		{storage, http.Header{"Authorization": {"Bearer k"}}, false},
	} {
		if err := checkHeaders(test.request, test.header); (err == nil) != test.ok {
			t.Errorf("%s with %v: %v", test.request, test.header, err)
		}
	}
}

func TestWhatAnOutcomeCannotShowStillFails(t *testing.T) {
	for fault, e := range map[string]events{
		"a wait that was never slept": {announced: []time.Duration{time.Second}},
		"a sleep with no cause":       {slept: []time.Duration{time.Second}},
		"a second SearchWarning":      {searchWarnings: 2},
	} {
		if err := e.addTo(outcome{"dataset", object{}}); err == nil {
			t.Errorf("%s passes", fault)
		}
	}
}

func TestMainGivesAResultForEachName(t *testing.T) {
	files := edited(t, "read-declined", `"complete":false`, `"complete":true`)
	files["read-catalogue.json"] = newDraft(t, "read-catalogue").fs(t).(fstest.MapFS)["read-catalogue.json"]
	files["cut.json"] = &fstest.MapFile{Data: []byte("{")}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	job, _ := json.Marshal(scenario.Job{Document: documentText(t, ownContract), Scenarios: dir, Names: []string{"cut", "read-catalogue", "read-declined"}})
	var results strings.Builder
	if err := Main(bytes.NewReader(job), &results); err != nil {
		t.Fatal(err)
	}
	want := `[{"name":"cut","failure":"cut.json: line 1: unexpected end of JSON input"},{"name":"read-catalogue"},` +
		`{"name":"read-declined","failure":"step 1 (search): the outcome differs\n/answer/complete: want true, got false"}]` + "\n"
	if results.String() != want {
		t.Errorf("got\n%swant\n%s", &results, want)
	}
}

// editedContract returns a replayer of the embedded contract after a textual edit of its compact document.
func editedContract(t *testing.T, old, replacement string) Replayer {
	t.Helper()
	var text bytes.Buffer
	if err := json.Compact(&text, documentText(t, ownContract)); err != nil || !strings.Contains(text.String(), old) {
		t.Fatalf("the document has no %s: %v", old, err)
	}
	edited, err := openapi.Parse([]byte(strings.ReplaceAll(text.String(), old, replacement)))
	if err != nil {
		t.Fatal(err)
	}
	return Replayer{Document: edited}
}

func TestEachRequestIsCheckedAgainstTheDocument(t *testing.T) {
	folder, _ := open(t, os.DirFS(ownDir))
	for _, test := range []struct{ old, edited, want string }{
		{`"required":["input"]`, `"required":["input","purpose"]`, "refuses POST /search/resolve\nthe body is refused: missing property 'purpose'"},
		{`"parquet"`, `"arrow"`, "at '/options/format': value must be one of"},
		{`"/api/datasets":`, `"/api/builds":`, "refuses POST /datasets\nit has no such route"},
	} {
		err := editedContract(t, test.old, test.edited).Run(t.Context(), folder, "search-and-fetch")
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %s: got %v, want %q", test.edited, err, test.want)
		}
	}
}

func TestARecordFollowsARouteThatMoved(t *testing.T) {
	// The record and its document have the old route, and the client's contract has the new one.
	r := own(t)
	r.WrittenFor = editedContract(t, `"/api/search/resolve":`, `"/api/search/ask":`).Document
	folder, _ := open(t, edited(t, "read-declined", "/search/resolve", "/search/ask"))
	if err := r.Run(t.Context(), folder, "read-declined"); err != nil {
		t.Error(err)
	}
	if err := own(t).Run(t.Context(), folder, "read-declined"); err == nil {
		t.Error("a record of the contract itself passes with another route")
	}
}

func TestBothSpellingsOfTheCutAreOneBuild(t *testing.T) {
	d := newDraft(t, "search-and-fetch")
	options := d.record["exchanges"].([]any)[1].(object)["request"].(object)["json"].(object)["options"].(object)
	for cut, same := range map[string]bool{
		`{"party_totals":false}`: true, `{"without_party_totals":true}`: true, `{"party_totals":false,"without_party_totals":true}`: true,
		`{}`: false, `{"party_totals":true,"without_party_totals":true}`: false, `{"without_party_totals":false}`: false,
	} {
		delete(options, "party_totals")
		delete(options, "without_party_totals")
		if err := json.Unmarshal([]byte(cut), &options); err != nil {
			t.Fatal(err)
		}
		if err := d.run(t); (err == nil) != same {
			t.Errorf("%s: got %v", cut, err)
		}
	}
}

func TestARecordFromBeforeTheReportOfTotalsNeedNotStateThem(t *testing.T) {
	d := newDraft(t, "totals-left-out")
	for _, outcome := range d.record["expect"].([]any) {
		dataset, _ := outcome.(object)["dataset"].(object)
		delete(dataset, totalsMember)
	}
	for format, holds := range map[string]bool{`{"party_totals_left_out": {}}`: false, `{"rows": {}}`: true} {
		r := own(t)
		r.Format = []byte(format)
		folder, _ := open(t, d.fs(t))
		if err := r.Run(t.Context(), folder, d.name); (err == nil) != holds {
			t.Errorf("under the format %s: got %v", format, err)
		}
	}
}

func TestUpstreamsRecordsNeedListOnlyTheWarningsOfHeaders(t *testing.T) {
	_, names := open(t, os.DirFS(ownDir))
	tried := 0
	for _, name := range names {
		d := newDraft(t, name)
		for _, outcome := range d.record["expect"].([]any) {
			members, _ := outcome.(object)["dataset"].(object)
			warnings, _ := members["warnings"].([]any)
			if len(warnings) == 0 {
				continue
			}
			tried++
			delete(members, "warnings")
			r := own(t)
			r.Format = []byte(strconv.Quote(totalsMember))
			folder, _ := open(t, d.fs(t))
			ofHeaders := slices.Contains(warnings, "route_deprecated") || slices.Contains(warnings, "server_warning")
			if err := r.Run(t.Context(), folder, name); (err != nil) != ofHeaders || d.run(t) == nil {
				t.Errorf("%s without its warnings %v: got %v", name, warnings, err)
			}
			members["warnings"] = warnings
		}
	}
	if tried < 2 {
		t.Errorf("only %d outcomes have warnings", tried)
	}
}
