package load

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/internal/upstream"
)

// ruleOf reads a rule file, and checks that its facts give the same rule again.
func ruleOf(t *testing.T, name, text string) Rule {
	t.Helper()
	var rules [2]Rule
	for i := range rules {
		table := (&file{data: []byte(text)}).parse()
		rules[i] = readRule(name, table, items(take(table, "vectors")))
		text = string(raw(table))
	}
	if !reflect.DeepEqual(rules[0], rules[1]) {
		t.Errorf("the facts of %s give %s, want %s", name, rules[1], rules[0])
	}
	return rules[0]
}

func TestFactsAreReadFromVectors(t *testing.T) {
	for _, c := range []struct{ rule, vectors, want string }{
		{"base-url", `{"source":"default","url":"https://a.test"},{"source":"environment","env":{"A":"x","B":""}},7,{"url":[]}`,
			`{"default":"https://a.test","variable":"A"}`},
		{"base-url", `{"source":"default","url":"https://a.test"},{"source":"default","url":"https://b.test"}`, `{}`},
		{"base-url", `{"resolved":"never"},{"source":"default","url":"https://a.test"}`, `{"default":"https://a.test"}`},
		{"key-lookup", `{"source":"credentials_file","key":"k2","file":"[a]\nkey = \"k1\"\n[main]\nkey = \"k2\""}`, `{"default_profile":"main"}`},
		{"key-format", `{"verdict":"pass","key":"my-abc0yKviM"},{"verdict":"warn","key":"no_abc"}`, `{"checksum_length":6,"prefixes":["my-"]}`},
		{"key-format", `{"verdict":"pass","key":"my-abc000yKviM"}`, `{"checksum_length":8,"prefixes":["my-"]}`},
		{"credentials-path", `{"platform":"linux","home":"/h","path":"/h/.k"},{"platform":"linux","home":"/h","env":{"X":"/x"},"path":"/x/k"},
			{"platform":"macos","home":"/h","env":{"X":"/x"},"path":"/h/k"},{"platform":"windows","home":"C:\\h","env":{"W":"C:\\h\\w"},"path":"C:\\h\\w\\k"},
			{"env":{"A":"/a"},"path":"/a"},{"env":{"A":"/a","B":"/b"},"path":"/b"}`,
			`{"defaults":{"linux":["$X/k","~/.k"],"macos":["~/k"],"windows":["$W\\k","~\\w\\k"]},"variables":["B","A"]}`},
		{"cache-dir", `{"platform":"linux","home":"/h","root":"/h/c","directory":"/h/c/v2/x"}`, `{"subfolder":"v2/x"}`},
		{"cache-layout", `{"entry":"file","path":"../up/ab"},{"entry":"fetched","path":"when/ab"},{"entry":"manifest","spec_id":"s","path":"m/n/s/v/a.json"}`,
			`{"fetched":"when","manifests":"m/n"}`},
		{"timeout-and-retries", `{"variable":"R","source":"default","resolved":3},{"variable":"R","argument":-1,"error":{"source":"argument"}},
			{"variable":"R","env":{"R":"6"},"error":{"source":"environment"}},{"variable":"R","argument":99,"error":{"source":"argument"}},
			{"variable":"R","argument":null,"env":{"R":"1"},"error":{"source":"argument"}},
			{"variable":"T","call":"search","source":"default","resolved":7.5}`,
			`{"count_variable":"R","default_count":3,"max_count":5,"search_seconds":7.5,"seconds_variable":"T"}`},
	} {
		got, _ := json.Marshal(ruleOf(t, c.rule, `{"vectors":[`+c.vectors+`]}`).Constants)
		if string(got) != c.want {
			t.Errorf("%s: got %s, want %s", c.rule, got, c.want)
		}
	}
}

func TestVectorsDigestIgnoresWordingAndOrder(t *testing.T) {
	digest := func(vectors string) string { return ruleOf(t, "any", `{"vectors":[`+vectors+`]}`).VectorsDigest }
	first := digest(`{"name":"a","in":1,"out":2},{"in":3}`)
	if same := digest(`{"in":3,"description":"Three."},{"out":2,"in":1,"name":"b"}`); same != first {
		t.Error("wording or order changed the digest")
	}
	if digest(`{"in":1,"out":4},{"in":3}`) == first || digest(`{"in":3}`) == first {
		t.Error("a changed or removed vector left the digest as it was")
	}
	if got := ruleOf(t, "base-url", `{"rule":"base-url"}`); got.VectorsDigest != "" || len(got.Constants) > 0 {
		t.Errorf("a file without vectors gives %s", got)
	}
}

// The earlier revision is what 0.1.0 was written for, so its vectors show the defaults.
func TestRealVectorsShowEveryFact(t *testing.T) {
	for _, fact := range RuleFacts {
		read := func(dir string) string {
			file, err := os.ReadFile(dir + "/rules/" + fact.Rule + ".json")
			if err != nil {
				return ""
			}
			return string(ruleOf(t, fact.Rule, string(file)).Constants[fact.Key])
		}
		if read(upstream.NextDir(t)) == "" {
			t.Errorf("%s: the newest vectors do not show %s", fact.Rule, fact.Key)
		}
		isNewer := strings.HasPrefix(fact.Rule, "timeout") || fact.Key == "legacy" || fact.Key == "fetched" || fact.Key == "columns"
		if got := read(upstream.Dir(t)); !isNewer && got != fact.Default {
			t.Errorf("%s: %s is %s, want the default %s", fact.Rule, fact.Key, got, fact.Default)
		}
	}
}
