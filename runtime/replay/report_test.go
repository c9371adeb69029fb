package replay

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/dfogen/dfogen/runtime/dfo/version"
	"github.com/dfogen/dfogen/runtime/scenario"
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
		if err := Run(t.Context(), folder, test.name); err == nil || !strings.Contains(err.Error(), test.want) {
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
		if err := Run(t.Context(), folder, test.name); err != nil {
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

func TestMainReportsAndExits(t *testing.T) {
	files := edited(t, "read-declined", `"complete":false`, `"complete":true`)
	files["read-catalogue.json"] = newDraft(t, "read-catalogue").fs(t).(fstest.MapFS)["read-catalogue.json"]
	files["cut.json"] = &fstest.MapFile{Data: []byte("{")}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		args           []string
		code           int
		stdout, stderr string
	}{
		{[]string{dir, "read-catalogue"}, 0, "ok    read-catalogue\n1 passed, 0 failed\n", ""},
		{[]string{dir}, 1, `FAIL  cut
      cut.json: line 1: unexpected end of JSON input
ok    read-catalogue
FAIL  read-declined
      step 1 (search): the outcome differs
      /answer/complete: want true, got false
1 passed, 2 failed
`, ""},
		{[]string{dir, "read-catalogue", "declined"}, 2, "", `no scenario is named "declined"; try read-declined`},
		{[]string{t.TempDir()}, 2, "", "no scenario"},
		{[]string{filepath.Join(dir, "gone")}, 2, "", "gone"},
		{nil, 2, "", "usage"},
	} {
		var stdout, stderr strings.Builder
		code := Main(test.args, &stdout, &stderr)
		if code != test.code || stdout.String() != test.stdout || !strings.Contains(stderr.String(), test.stderr) {
			t.Errorf("%q exits %d with\n%s%s", test.args, code, &stdout, &stderr)
		}
	}
}

func TestARecordCannotSteerTheTerminal(t *testing.T) {
	if got := indent("a\x1b[2J\rb"); strings.ContainsAny(got, "\x1b\r") {
		t.Errorf("got %q", got)
	}
}
