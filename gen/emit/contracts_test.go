package emit_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/internal/jsonvalue"
	"github.com/dfogen/dfogen/internal/upstream"
)

func TestRealContractsLoseNothing(t *testing.T) {
	for dir, want := range map[string][2]int{upstream.Dir(t): {347, 50}, upstream.NextDir(t): {463, 78}} {
		m, files := generate(t, os.DirFS(dir), sdk)
		if got := [2]int{len(m.Components), len(m.Operations())}; got != want || len(m.Warnings)+len(m.Faults) > 0 {
			t.Errorf("%s: %v schemas and operations, want %v\n%v\n%v", dir, got, want, m.Warnings, m.Faults)
		}
		if err := typeCheck(files); err != nil {
			t.Error(err)
		}
		lines := 0
		for _, src := range files {
			lines += strings.Count(string(src), "\n")
		}
		if lines >= 40_000 {
			t.Errorf("%s gives %d lines, and a vendored SDK should stay under 40,000", dir, lines)
		}
	}
}

func TestPinnedAndFullDifferInCommentsAlone(t *testing.T) {
	t.Parallel()
	code := func(dir string) map[string]string {
		_, files := generate(t, os.DirFS(dir), sdk)
		tokens := map[string]string{}
		for name, src := range files {
			lines := slices.DeleteFunc(strings.Split(string(src), "\n"), func(line string) bool {
				return strings.HasPrefix(strings.TrimSpace(line), "//")
			})
			tokens[name] = strings.Join(strings.Fields(strings.Join(lines, "\n")), " ")
		}
		return tokens
	}
	if diff := cmp.Diff(code(upstream.NextDir(t)), code("../../contract")); diff != "" {
		t.Error(diff)
	}
}

func TestKeyOrderChangesNothing(t *testing.T) {
	t.Parallel()
	// The golden contracts are in their writer's order, and encoding/json sorts.
	for _, name := range []string{"names", "enums", "unions", "operations"} {
		contract := readTree(os.DirFS(path.Join(goldenDir, name, "contract")))
		_, want := generate(t, overEmpty(contract), sdk)
		var document any
		if err := json.Unmarshal(contract[load.OpenAPIFile], &document); err != nil {
			t.Fatal(err)
		}
		contract[load.OpenAPIFile] = must(json.Marshal(document))
		if _, got := generate(t, overEmpty(contract), sdk); !cmp.Equal(got, want) {
			t.Errorf("%s changes with the order of its keys", name)
		}
	}
}

func TestVariantOrderChangesNoName(t *testing.T) {
	t.Parallel()
	contract := readTree(os.DirFS("../../contract"))
	names := func() (all []string) {
		m, _ := generate(t, overEmpty(contract), sdk)
		for _, d := range m.Decls {
			var held []string
			for _, typ := range d.Holds() {
				held = append(held, typ.String())
			}
			all = append(all, fmt.Sprint(d.Name, slices.Sorted(slices.Values(held))))
		}
		return all
	}
	want := names()
	var reverse func(v any) any
	reverse = func(v any) any {
		members, _ := v.(object)
		for key, member := range members {
			items, _ := reverse(member).([]any)
			if key == "anyOf" || key == "oneOf" {
				slices.Reverse(items)
			}
			for _, item := range items {
				reverse(item)
			}
		}
		return v
	}
	contract[load.OpenAPIFile] = must(json.Marshal(reverse(must(jsonvalue.Parse(contract[load.OpenAPIFile])))))
	if diff := cmp.Diff(want, names()); diff != "" {
		t.Error(diff)
	}
}

// loosen makes every property in a document optional, nullable or both.
func loosen(v any, optional, nullable bool) {
	items, _ := v.([]any)
	for _, item := range items {
		loosen(item, optional, nullable)
	}
	members, _ := v.(object)
	for _, member := range members {
		loosen(member, optional, nullable)
	}
	properties, _ := members["properties"].(object)
	if _, isList := members["required"].([]any); isList && optional {
		delete(members, "required")
	}
	for name, schema := range properties {
		if s, ok := schema.(object); ok && nullable {
			properties[name] = object{"anyOf": []any{s, object{"type": "null"}}}
		}
	}
}

func TestGettersOutliveChangesOfPresence(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{"../../contract", goldenDir + "/getters/contract", goldenDir + "/members/contract", goldenDir + "/collections/contract"} {
		contract := readTree(os.DirFS(dir))
		original := contract[load.OpenAPIFile]
		getters := func(optional, nullable bool) (all []string) {
			document := must(jsonvalue.Parse(original))
			loosen(document, optional, nullable)
			contract[load.OpenAPIFile] = must(json.Marshal(document))
			for _, d := range model.Build(must(load.Load(overEmpty(contract)))).Decls {
				for _, g := range d.Getters {
					all = append(all, fmt.Sprint(d.Name, ".", g.Name, " ", g.Type))
				}
			}
			slices.Sort(all)
			return all
		}
		want := getters(false, false)
		for _, change := range [][2]bool{{true, false}, {false, true}, {true, true}} {
			if diff := cmp.Diff(want, getters(change[0], change[1])); diff != "" {
				t.Errorf("%s, optional and nullable %v:\n%s", dir, change, diff)
			}
		}
	}
}

func TestDocCommentsAreAsGofmtLeavesThem(t *testing.T) {
	const prose = "``Quoted''.\n\n# Heading\n\nA list:\n* one\n* two"
	schemas := object{
		"Enum":   object{"description": prose, "enum": []string{"a"}},
		"Struct": object{"description": prose, "properties": object{"a": object{"description": prose}}},
	}
	document := must(json.Marshal(object{"openapi": "3.1.0", "paths": object{}, "components": object{"schemas": schemas}}))
	_, files := generate(t, overEmpty(map[string][]byte{load.OpenAPIFile: document}), sdk) // It holds each file against gofmt.
	if n := strings.Count(string(files["wire/shared.go"]), "// “Quoted”."); n != 2 {
		t.Errorf("%d doc comments are reformatted, want 2:\n%s", n, files["wire/shared.go"])
	}
}

func TestPagesWithARequiredNextCursor(t *testing.T) {
	const document = `{"openapi":"3.1.0","paths":{"/api/things":{"get":{
		"parameters":[{"name":"cursor","in":"query","schema":{"type":"string"}}],
		"responses":{"200":{"content":{"application/json":{"schema":{
			"properties":{"next_cursor":{"type":"string"},"found":{"items":{"type":"integer"}}},"required":["next_cursor"]}}}}}}}}}`
	_, files := generate(t, overEmpty(map[string][]byte{load.OpenAPIFile: []byte(document)}), sdk)
	for _, want := range []string{"params.Cursor = codec.Some(page.NextCursor)", "iter.Seq2[int64, error]"} {
		if !strings.Contains(string(files["api/default.go"]), want) {
			t.Errorf("no %q in:\n%s", want, files["api/default.go"])
		}
	}
	if err := typeCheck(files); err != nil {
		t.Error(err)
	}
}

func TestANullableSubclassKeepsWhatItsBaseAsksOfAMember(t *testing.T) {
	const document = `{"openapi":"3.1.0","paths":{},"components":{"schemas":{
		"Base":{"properties":{"id":{"type":"string","readOnly":true,"maxLength":8}}},
		"Heir":{"type":["object","null"],"allOf":[{"$ref":"#/components/schemas/Base"}],"properties":{"id":{"type":"string"}}},
		"Either":{"anyOf":[{"$ref":"#/components/schemas/Heir"},{"properties":{"name":{"type":"string"}}}]}}}}`
	m, _ := generate(t, overEmpty(map[string][]byte{load.OpenAPIFile: []byte(document)}), sdk)
	id := m.Components["Heir"].Fields[0].Type.Base().Field("id")
	if want := []model.Limit{{Key: "max", Value: "8"}}; !id.ReadOnly || !slices.Equal(id.Limits, want) {
		t.Errorf("read-only is %v and the limits are %v, want true and %v", id.ReadOnly, id.Limits, want)
	}
}

func TestNamesOfPackagesAreOnlyNames(t *testing.T) {
	schemas, paths := object{}, object{}
	for _, pkg := range strings.Fields("api cmp codec codecimpl codes context iter json rest rules strict wire") {
		ref := object{"$ref": "#/components/schemas/" + pkg + ".x"}
		schemas[pkg+".x"] = object{"properties": object{pkg + ".x": ref, pkg: object{"enum": []string{pkg + ".x"}}}}
		paths["/api/"+pkg+"/{"+pkg+"}/{"+pkg+".x}"] = object{"get": object{
			"tags": []string{pkg + "."}, "operationId": pkg + ".get",
			"parameters": []object{{"name": pkg + ".y", "in": "query", "required": true, "schema": object{"const": pkg + ".z"}}},
			"responses":  object{"200": object{"content": object{"application/json": object{"schema": ref}}}},
		}}
	}
	document := must(json.Marshal(object{"openapi": "3.1.0", "paths": paths, "components": object{"schemas": schemas}}))
	_, files := generate(t, overEmpty(map[string][]byte{load.OpenAPIFile: document}), sdk)
	if err := typeCheck(files); err != nil {
		t.Error(err)
	}
	for file, want := range map[string]string{"api/api.go": `"api.y", cmp.Or(params.APIY, "api.z")`, "wire/wire.go": `json:"wire.x,omitzero"`} {
		if !strings.Contains(string(files[file]), want) {
			t.Errorf("no %s in:\n%s", want, files[file])
		}
	}
}
