package dfo_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

func fixture(t testing.TB, name string) string {
	return string(must(os.ReadFile("testdata/" + name + ".json"))(t))
}

// editedRef reads a fixture after replacing text, old and new in turn.
func editedRef(t testing.TB, name string, edits ...string) (dfo.Ref, error) {
	text := fixture(t, name)
	if edited := strings.NewReplacer(edits...).Replace(text); edited != text || len(edits) == 0 {
		return dfo.ParseRef([]byte(edited))
	}
	t.Fatalf("%s does not hold %q", name, edits[0])
	return dfo.Ref{}, nil
}

func wantSameJSON(t testing.TB, got, want []byte) {
	t.Helper()
	var a, b any
	if err := errors.Join(json.Unmarshal(got, &a), json.Unmarshal(want, &b)); err != nil || !reflect.DeepEqual(a, b) {
		t.Errorf("got %s, want %s (%v)", got, want, err)
	}
}

func TestARefIsWrittenAsItWasRead(t *testing.T) {
	for i, name := range []string{"ref-1", "ref-2"} {
		var ref dfo.Ref
		if err := json.Unmarshal([]byte(fixture(t, name)), &ref); err != nil {
			t.Fatal(err)
		}
		wantEqual(t, "format", ref.FormatVersion(), i+1)
		wantEqual(t, "JSON", string(must(json.MarshalIndent(ref, "", "  "))(t))+"\n", fixture(t, name))
		resaved := "\ufeff" + strings.NewReplacer("\n", "\r\n", "  ", "\t").Replace(fixture(t, name))
		wantEqual(t, "as an editor saves it", reflect.DeepEqual(must(dfo.ParseRef([]byte(resaved)))(t), ref), true)
	}
}

func TestRefFormat(t *testing.T) {
	const first = "/members/0"
	for _, c := range []struct{ name, old, edit, pointer string }{
		{"ref-1", `"format_version": 1`, `"format_version": 1.0`, ""},
		{"ref-1", `"schema_version": 1`, `"schema_version": 7.0`, ""},
		{"ref-2", `"offset": -1`, `"offset": -1e0`, ""},
		{"ref-1", `"format_version": 1`, `"format_version": 3`, "/format_version"},
		{"ref-1", `"format_version": 1`, `"format_version": 2`, first + "/content_version"},
		{"ref-2", `"format_version": 2`, `"format_version": 1`, first + "/content_version"},
		{"ref-1", `"schema_version": 1`, `"schema_version": 1.5`, first + "/spec/definition/schema_version"},
		{"ref-1", `"schema_version": 1`, `"schema_version": true`, first + "/spec/definition/schema_version"},
		{"ref-1", `"schema_version": 1`, `"schema_version": 1, "a/b": 1`, first + "/spec/definition/a~1b"},
		{"ref-1", `"identity"`, `"Identity"`, first + "/spec/definition/identity"},
		{"ref-1", `"health aid"`, `""`, first + "/parts/0"},
		{"ref-1", `"cv_b`, `"cv_/../b`, first + "/content_version"},
		{"ref-1", `ccc"`, `ccc\n"`, first + "/artifact/digest"},
		{"ref-1", `"without_party_totals": true`, `"without_party_totals": false`, first + "/artifact/rendering/without_party_totals"},
		{"ref-1", `"bundle": false`, `"bundle": false, "layout": 4`, first + "/artifact/rendering/layout"},
		{"ref-1", `"bundle": false`, `"bundle": false, "layout?": "frame"`, first + "/artifact/rendering/layout?"},
		{"ref-2", `"parts": []`, `"parts": ["a"]`, first + "/parts"},
		{"ref-2", `"offset": -1`, `"offset": 1`, first + "/resolved_periods/0/offset"},
		{"ref-2", `"time_period"`, `"a", "a"`, first + "/roots/0/rendering/groupby/by/1"},
		{"ref-2", `"purpose": 1`, `"purpose": 100`, first + "/roots/0/rendering/groupby/levels/purpose"},
		{"ref-2", `|3.0`, ``, first + "/execution_identity"},
	} {
		if _, err := editedRef(t, c.name, c.old, c.edit); c.pointer != "" {
			wantEqual(t, c.edit, coded(t, err, codes.FormatInvalid).Pointer, c.pointer)
		} else if err != nil {
			t.Errorf("%s: %v", c.edit, err)
		}
	}
	for _, text := range []string{"", "null", "[]", `{"format_version":1,"members":[]}`, padded(fixture(t, "ref-1"), 17<<20),
		strings.Replace(fixture(t, "ref-1"), "ô", "\xf4", 1), strings.Replace(fixture(t, "ref-1"), `"parts"`, `"parts":[],"parts"`, 1),
	} {
		_, err := dfo.ParseRef([]byte(text))
		wantCode(t, err, codes.FormatInvalid)
		wantEqual(t, "classes", errors.Is(err, dfo.ErrFormat) && errors.Is(err, dfo.ErrInvalidRequest), true)
	}
}

func TestFetchRefChecksARefMadeInGo(t *testing.T) {
	s := serve(t, nil)
	for code, edits := range map[codes.Code][]func(*dfo.Ref){
		codes.FormatInvalid: {
			func(r *dfo.Ref) { r.Members[0].ContentVersion = "../capabilities" },
			func(r *dfo.Ref) { r.Members[0].Spec.Definition = []byte("{") },
		},
		codes.RefUnavailable:           {func(r *dfo.Ref) { r.Members = nil }},
		codes.InvalidArgument:          {func(r *dfo.Ref) { r.Members[0].Artifact.Rendering.Format = "csv" }},
		codes.RepeatedSpecID:           {func(r *dfo.Ref) { r.Members = append(r.Members, r.Members[0]) }},
		codes.DefinitionSpecIDMismatch: {func(r *dfo.Ref) { r.Members[0].Spec.SpecID = specID(1) }},
	} {
		for _, edit := range edits {
			ref := must(editedRef(t, "ref-1"))(t)
			edit(&ref)
			_, err := s.client(t).FetchRef(t.Context(), ref)
			wantCode(t, err, code)
		}
	}
	wantEqual(t, "requests", len(s.seen("")), 0)
}

func TestComparingRefs(t *testing.T) {
	for _, c := range []struct {
		name, old, edit string
		equal, same     bool
	}{
		{"ref-1", "Aid to", "Help for", true, true},
		{"ref-1", "cccc", "dddd", true, true},
		{"ref-1", "spec_a", "spec_f", false, true},
		{"ref-1", "parquet", "csv", false, true},
		{"ref-1", "cv_b", "cv_f", false, false},
		{"ref-1", `"without_party_totals": true`, `"layout": "frame"`, false, false},
		{"ref-2", "rpk_2", "rpk_f", false, true},
		{"ref-2", "ocv_b", "ocv_f", false, true},
		{"ref-2", "out_3", "out_f", true, false},
	} {
		a, b := must(editedRef(t, c.name))(t), must(editedRef(t, c.name, c.old, c.edit))(t)
		wantEqual(t, c.edit, fmt.Sprint(a.Equal(b), b.Equal(a), a.SameData(b), b.SameData(a)), fmt.Sprint(c.equal, c.equal, c.same, c.same))
	}
	plain, derived := must(editedRef(t, "ref-1"))(t), must(editedRef(t, "ref-2"))(t)
	wantEqual(t, "one of each", plain.Equal(derived) || plain.SameData(derived) || plain.SameData(dfo.Ref{}), false)
}

const derivedRoute = "GET /api/datasets/derived/{spec}/{version}"

// serveDerived gives each member's manifest in turn the members that it is given.
func serveDerived(t *testing.T, members ...string) *server {
	var manifests []http.HandlerFunc
	for _, more := range members {
		manifests = append(manifests, func(w http.ResponseWriter, r *http.Request) {
			reply(200, fmt.Sprintf(`{"spec_id":%q,"content_version":%q,"citation":{"text":"Computed."},%s}`, r.PathValue("spec"), r.PathValue("version"), more))(w, r)
		})
	}
	return serve(t, routes{derivedRoute: inTurn(manifests...), derivedRoute + "/files/{digest}": reply(200, string(fileOf("growth")))})
}

func TestADerivedRefFromTheCache(t *testing.T) {
	s, ref, dir := serveDerived(t, `"left_out":[{}]`), must(editedRef(t, "ref-2"))(t), dfo.WithCacheDir(t.TempDir())
	online := must(s.client(t, dir).FetchRef(t.Context(), ref))(t)
	offline := s.client(t, dir, dfo.WithOffline())
	wantEqual(t, "same data", sameRows(must(offline.FetchRef(t.Context(), ref))(t), online), true)
	wantEqual(t, "warning", online.Warnings[0].Class, dfo.ErrSeriesLeftOutWarning)
	_, err := offline.FetchRef(t.Context(), ref, dfo.Strict())
	wantEqual(t, "raised", errors.Is(err, dfo.ErrSeriesLeftOutWarning) && errors.Is(err, dfo.ErrWarning), true)

	_, err = serveDerived(t, `"content_version":"other"`).client(t).FetchRef(t.Context(), ref)
	wantEqual(t, "pointer", coded(t, err, codes.ContractViolation).Pointer, "/content_version")
}

func FuzzParseRef(f *testing.F) {
	for _, name := range []string{"ref-1", "ref-2", "answer-1"} {
		f.Add([]byte(fixture(f, name)))
	}
	f.Add([]byte(strings.Replace(fixture(f, "ref-1"), `"members"`, `"members":[{"spec":{"recipe":{"replay_key":"x"}}}],"members"`, 1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		ref, err := dfo.ParseRef(data)
		if err != nil {
			if _, coded := errors.AsType[*dfo.Error](err); !coded {
				t.Fatal(err)
			}
			return
		}
		written := must(json.Marshal(ref))(t)
		if !bytes.Contains(data, []byte(`"party_totals"`)) { // That spelling is written as the other.
			wantSameJSON(t, written, bytes.TrimPrefix(data, []byte("\ufeff")))
		}
		if again := must(dfo.ParseRef(written))(t); !again.Equal(ref) || !again.SameData(ref) {
			t.Errorf("%s does not equal itself", written)
		}
	})
}

func TestARefInAnotherEncodingSaysSo(t *testing.T) {
	_, err := dfo.ParseRef([]byte("\xff\xfe{\x00}\x00"))
	wantEqual(t, "names the cause", strings.Contains(coded(t, err, codes.FormatInvalid).Message, "not UTF-8"), true)
}

func TestBothSpellingsOfTheCutAreOne(t *testing.T) {
	for name, spelt := range map[string][2]string{
		"ref-1": {`"without_party_totals": true`, `"party_totals": false`},
		"ref-2": {`"groupby"`, `"party_totals": false, "groupby"`},
	} {
		written := string(must(json.Marshal(must(editedRef(t, name, spelt[:]...))(t)))(t))
		wantEqual(t, name, strings.Contains(written, `"without_party_totals":true`) && !strings.Contains(written, `"party_totals"`), true)
	}
	_, err := editedRef(t, "ref-1", `"without_party_totals": true`, `"party_totals": true`)
	wantCode(t, err, codes.FormatInvalid)
}
