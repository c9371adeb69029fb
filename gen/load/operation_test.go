package load_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/gen/load"
)

const operations = `
"tags": [{"name": "pets", "description": "About pets."}],
"paths": {
  "x-note": 1,
  "/pets/{id}": {"$ref": "#/components/pathItems/pet"},
  "/": {"head": {}}
},
"components": {
  "pathItems": {"pet": {
    "parameters": [{"name": "id", "in": "path"}, {"name": "q", "in": "query"}],
    "put": {
      "operationId": "put_pet", "tags": ["pets"], "summary": "Put", "description": "Puts.", "deprecated": true,
      "parameters": [
        {"$ref": "#/components/parameters/alias", "description": "Nearer.", "required": false},
        {"name": "f", "in": "cookie", "explode": false, "content": {"application/json": {"schema": false}}}
      ],
      "requestBody": {"$ref": "#/components/requestBodies/pet"},
      "responses": {"default": {"$ref": "#/components/responses/a~1b"}, "2XX": {}, "x-note": 1}
    }
  }},
  "parameters": {
    "alias": {"$ref": "#/components/parameters/q"},
    "q": {"name": "q", "in": "query", "required": true, "description": "Farther.", "schema": {"type": "string"}}
  },
  "requestBodies": {"pet": {"required": true, "content": {"x-pet/raw": {}}}},
  "responses": {"a/b": {"description": "Failed.", "headers": {"x-trace": {"$ref": "#/components/headers/h"}, "ETag": {}}}},
  "headers": {"h": {"schema": true}}
}`

func TestOperations(t *testing.T) {
	c := mustLoad(t, document(operations).folder())
	const item, q = "/components/pathItems/pet", "/components/parameters/q"
	equal(t, c.Tags, map[string]string{"pets": "About pets."})
	equal(t, c.Operations, []load.Operation{
		{Pointer: "/paths/~1/head", Method: "HEAD", Path: "/"},
		{
			Pointer: item + "/put", ID: "put_pet", Method: "PUT", Path: "/pets/{id}",
			Tags: []string{"pets"}, Summary: "Put", Description: "Puts.", Deprecated: true,
			Parameters: []load.Parameter{
				{
					Pointer: item + "/put/parameters/1", Name: "f", In: "cookie", Style: "form", MediaType: "application/json",
					Schema: &schema{Pointer: item + "/put/parameters/1/content/application~1json/schema", Never: true},
				},
				{
					Pointer: item + "/parameters/0", Name: "id", In: "path", Required: true, Style: "simple",
					Schema: &schema{Pointer: item + "/parameters/0/schema"},
				},
				{
					Pointer: q, Name: "q", In: "query", Required: true, Description: "Nearer.", Style: "form", Explode: true,
					Schema: &schema{Pointer: q + "/schema", Types: []string{"string"}},
				},
			},
			Body: &load.Body{Required: true, Content: byName{"x-pet/raw": {Pointer: "/components/requestBodies/pet/content/x-pet~1raw/schema"}}},
			Responses: []load.Response{
				{Status: "2XX"},
				{Status: "default", Description: "Failed.", Headers: []string{"ETag", "x-trace"}},
			},
		},
	})
}

// libopenapi reads JSON as YAML, and gives some keys a meaning of its own.
func TestTextThatYAMLWouldChange(t *testing.T) {
	for _, text := range []string{
		"😀 a/b", "\x00\x1b\x7f", "\u0085\u009f\u2028\uFEFF\uFFFE\uFFFF", `\/ \ud83d "`, "null", "1e3", " a: #b\r\n", "<<", "$ref",
		"x-pointer", "X-A", "content", "default", strings.Repeat("long", 400),
	} {
		quoted, _ := json.Marshal(text)
		c, err := load.Load(document(strings.NewReplacer(`"/T"`, `"/`+string(quoted[1:]), `"T"`, string(quoted)).Replace(`"paths":{"/T":{"get":{
			"operationId":"T","tags":["T"],"description":"T","parameters":[{"name":"T","in":"query"}],
			"responses":{"200":{"headers":{"T":{}},"content":{"T":{}}}}}}}`)).folder())
		if err != nil {
			t.Errorf("%.20q: %v", text, err)
			continue
		}
		op := c.Operations[0]
		got := slices.Concat(
			[]string{op.Path[1:], op.ID, op.Description, op.Parameters[0].Name},
			op.Tags, op.Responses[0].Headers, slices.Collect(maps.Keys(op.Responses[0].Content)),
		)
		equal(t, got, slices.Repeat([]string{text}, 7))
	}
}

func TestAnEncodingsRuleHoldsItsSchemasWhole(t *testing.T) {
	const rule = `{"headers":{"A":{"schema":{"$ref":"#/components/schemas/A"}},"B":{"schema":{"items":false,"required":["b"]}}}}`
	c := mustLoad(t, document(`"components":{"schemas":{"A":{}}},
		"paths":{"/":{"post":{"requestBody":{"content":{"multipart/form-data":{"encoding":{"a":`+rule+`,"ab":`+rule+`}}}}}}}`).folder())
	var rules []string
	for _, e := range c.Operations[0].Body.Encodings {
		rules = append(rules, e.Rule)
	}
	equal(t, rules, []string{rule, rule})
}
