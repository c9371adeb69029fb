package vectors

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/dialect"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/internal/cache"
	"github.com/dfogen/dfogen/runtime/internal/jsontree"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

// rendering takes a vector's rendering, whose cut may have either spelling.
func (v *vector) rendering() dfo.Rendering {
	r := input[struct {
		Format, Layout string
		Bundle         bool
		Without        bool  `json:"without_party_totals"`
		With           *bool `json:"party_totals"`
	}](v, "rendering")
	return dfo.Rendering{Format: r.Format, Bundle: r.Bundle, Layout: r.Layout, WithoutPartyTotals: r.Without || r.With != nil && !*r.With}
}

func fileSelector(_ context.Context, v *vector) (object, error) {
	return object{"query": v.rendering().SelectorQuery()}, nil
}

func outputComparison(_ context.Context, v *vector) (object, error) {
	left, leftErr := dfo.ParseRef(input[json.RawMessage](v, "left"))
	right, rightErr := dfo.ParseRef(input[json.RawMessage](v, "right"))
	if err := errors.Join(leftErr, rightErr); err != nil {
		return nil, err
	}
	if left.Equal(right) != right.Equal(left) || left.SameData(right) != right.SameData(left) {
		return nil, errors.New("the verdict depends on which ref is compared with which")
	}
	return object{"equal": left.Equal(right), "same_data": left.SameData(right)}, nil
}

// roleKeys sees which roles a spec takes, and what a fetch posts when it narrows them.
func roleKeys(ctx context.Context, v *vector) (object, error) {
	if v.has("column") {
		return object{"role_key": jsontree.OrNull(dfo.LeftOutTotals{Role: input[string](v, "column")}.RoleKey())}, nil
	}
	spec := someSpec(input[json.RawMessage](v, "identity"))
	got := object{"roles": spec.Roles()}
	var entities map[string][]string
	if !v.take("entities", &entities) {
		return got, nil
	}
	var options []dfo.FetchOption
	for _, role := range slices.Sorted(maps.Keys(entities)) {
		if ids := entities[role]; ids == nil {
			options = append(options, dfo.Unbind(role))
		} else {
			options = append(options, dfo.Entities(role, ids...))
		}
	}
	client, err := refusing(http.StatusBadRequest, func(r *http.Request) {
		var build struct {
			Input struct{ Scope struct{ Entities any } }
		}
		_ = json.NewDecoder(r.Body).Decode(&build) // or nothing is posted, which the comparison shows
		got["posted"] = build.Input.Scope.Entities
	}).client(nil)
	if err != nil {
		return nil, err
	}
	_, err = client.FetchSpec(ctx, spec, options...)
	if _, posted := got["posted"]; !posted {
		var want struct{ Names []string }
		_ = json.Unmarshal(v.members["error"], &want) // a vector that expects no error has no names
		got["error"] = object{"reason": codeOf(err), "names": named(err.Error(), want.Names)}
	}
	return got, nil
}

// named returns those of the words that a message holds, the one that it holds first before the others.
func named(message string, words []string) []string {
	held := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(` ,;:."`, r) })
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !slices.Contains(held, word) })
	if i := slices.IndexFunc(held, func(word string) bool { return slices.Contains(words, word) }); i >= 0 && held[i] != words[0] {
		return append([]string{held[i]}, slices.DeleteFunc(words, func(word string) bool { return word == held[i] })...)
	}
	return words
}

// derivedMember is a member of a format 2 ref. It takes its spec id, its version, the digits of every other id, and its digest.
const derivedMember = `{
	"parts": [], "sentence": "An analysis.", "content_version": %[2]q, "output_digest": "out_%[3]s",
	"spec": {"spec_id": %[1]q, "recipe": {"normal_form_hash": "rnf_%[3]s", "replay_key": "rpk_%[3]s"}},
	"roots": [{"spec_id": "spec_%[3]s", "content_version": "cv_%[3]s", "rendering": {"format": "parquet", "bundle": false}}],
	"execution_identity": "1|1|1", "resolved_periods": [],
	"artifact": {"digest": %[4]q, "rendering": {"format": "parquet", "bundle": false, "layout": "frame"}}
}`

// seriesLeftOut fetches a ref of derived members whose manifests are the vector's.
func seriesLeftOut(ctx context.Context, v *vector) (object, error) {
	file, manifests := []byte("rows"), map[string][]byte{}
	var members []string
	for i, manifest := range input[[]map[string]any](v, "members") {
		for name := range manifest {
			if name != "left_out" && name != "left_out_complete" {
				return nil, fmt.Errorf("a member's %s is not known", name)
			}
		}
		digits := fmt.Sprintf("%032d", i)
		id, version := "ops_"+digits, "ocv_"+digits
		members = append(members, fmt.Sprintf(derivedMember, id, version, digits, cache.Digest(file)))
		maps.Copy(manifest, object{"spec_id": id, "content_version": version, "citation": object{"text": "A source.", "sources": []any{}}})
		manifests[version], _ = json.Marshal(manifest) // it was decoded from JSON
	}
	ref, err := dfo.ParseRef([]byte(`{"format_version": 2, "members": [` + strings.Join(members, ",") + `]}`))
	if err != nil {
		return nil, err
	}
	warnings := []string{}
	client, err := server(func(r *http.Request) (int, []byte) {
		if values, matches := openapi.Values(dialect.DerivedManifest.Path, r.URL.Path); matches {
			return http.StatusOK, manifests[values[1]]
		}
		return http.StatusOK, file
	}).client(nil, dfo.WithWarningHandler(func(w dfo.Warning) { warnings = append(warnings, string(w.Code)) }))
	if err != nil {
		return nil, err
	}
	var options []dfo.FetchOption
	if input[bool](v, "strict") {
		options = append(options, dfo.Strict())
	}
	if _, err := client.FetchRef(ctx, ref, options...); err != nil {
		return object{"raises": codeOf(err)}, nil
	}
	return object{"warnings": warnings}, nil
}
