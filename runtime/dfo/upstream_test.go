package dfo_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/internal/upstream"
	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/internal/refformat"
)

// eachVector runs a test for each vector of one of the contract's rules.
func eachVector[V any](t *testing.T, rule string, test func(*testing.T, V)) {
	for i, vector := range upstream.Vectors[V](t, rule) {
		t.Run(fmt.Sprint(i), func(t *testing.T) { test(t, vector) })
	}
}

func TestUpstreamRefs(t *testing.T) {
	paths := must(filepath.Glob(filepath.Join(upstream.Dir(t), "refs", "*.json")))(t)
	wantEqual(t, "examples", len(paths), 24)
	for _, path := range paths {
		var example struct {
			Ref    json.RawMessage
			Expect string
			Error  struct{ Reason string }
		}
		if err := json.Unmarshal(must(os.ReadFile(path))(t), &example); err != nil {
			t.Fatal(err)
		}
		ref, err := dfo.ParseRef(example.Ref)
		if fault, refused := errors.AsType[*refformat.Fault](err); refused != (example.Expect != "accept") {
			t.Errorf("%s: got %v", path, err)
		} else if refused {
			wantEqual(t, path, fault.Rule, example.Error.Reason)
		} else {
			wantSameJSON(t, must(json.Marshal(ref))(t), example.Ref)
		}
	}
}

func TestUpstreamOutputComparison(t *testing.T) {
	eachVector(t, "output-comparison", func(t *testing.T, v struct {
		Left, Right dfo.Ref
		Equal       bool
		SameData    bool `json:"same_data"`
	}) {
		wantEqual(t, "equal", [2]bool{v.Left.Equal(v.Right), v.Right.Equal(v.Left)}, [2]bool{v.Equal, v.Equal})
		wantEqual(t, "same data", [2]bool{v.Left.SameData(v.Right), v.Right.SameData(v.Left)}, [2]bool{v.SameData, v.SameData})
	})
}

func TestUpstreamFileSelector(t *testing.T) {
	eachVector(t, "file-selector", func(t *testing.T, v struct {
		Rendering dfo.Rendering
		Query     string
	}) {
		wantEqual(t, "query", v.Rendering.SelectorQuery(), v.Query)
	})
}

func TestUpstreamRoleKeys(t *testing.T) {
	eachVector(t, "role-keys", func(t *testing.T, v struct {
		Identity, Posted json.RawMessage
		Roles, Entities  map[string][]string
		Error            struct{ Names []string }
	}) {
		if v.Identity == nil {
			t.Skip("the vector is about a column")
		}
		spec := spec(1)
		spec.Definition = fmt.Appendf(nil, `{"identity":%s}`, v.Identity)
		if !reflect.DeepEqual(spec.Roles(), v.Roles) {
			t.Errorf("got roles %v, want %v", spec.Roles(), v.Roles)
		}
		var options []dfo.FetchOption
		for role, ids := range v.Entities {
			if options = append(options, dfo.Unbind(role)); ids != nil {
				options[len(options)-1] = dfo.Entities(role, ids...)
			}
		}
		var body []byte
		s := serve(t, routes{buildRoute: keeping(&body, reply(200, manifestOf(specID(1), fileOf(specID(1)))))})
		_, err := s.client(t).FetchSpec(t.Context(), spec, options...)
		for _, name := range v.Error.Names {
			wantEqual(t, "names "+name, strings.Contains(coded(t, err, codes.InvalidArgument).Message, name), true)
		}
		if v.Posted != nil {
			var posted struct {
				Input struct {
					Scope struct{ Entities json.RawMessage }
				}
			}
			_ = json.Unmarshal(body, &posted)
			wantSameJSON(t, posted.Input.Scope.Entities, v.Posted)
		}
	})
}

func TestUpstreamSeriesLeftOut(t *testing.T) {
	eachVector(t, "series-left-out", func(t *testing.T, v struct {
		Members  []json.RawMessage
		Strict   bool
		Warnings []codes.Code
		Raises   codes.Code
	}) {
		var ref dfo.Ref
		var manifests []string
		for i, member := range v.Members {
			ref.Members = append(ref.Members, must(editedRef(t, "ref-2", "ops_a", fmt.Sprint("ops_", i)))(t).Members...)
			manifests = append(manifests, string(member[1:len(member)-1]))
		}
		var options []dfo.FetchOption
		if v.Strict {
			options = append(options, dfo.Strict())
		}
		data, err := serveDerived(t, manifests...).client(t).FetchRef(t.Context(), ref, options...)
		if v.Raises != "" {
			wantCode(t, err, v.Raises)
			return
		}
		var issued []codes.Code
		for _, w := range must(data, err)(t).Warnings {
			issued = append(issued, w.Code)
		}
		wantEqual(t, "warnings", fmt.Sprint(issued), fmt.Sprint(v.Warnings))
	})
}
