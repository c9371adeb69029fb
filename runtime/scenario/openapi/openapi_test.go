package openapi

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"
)

const document = `{
	"paths": {
		"/pets/{id}": {
			"parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "string", "pattern": "^p"}}],
			"get": {"operationId": "get", "parameters": [
				{"$ref": "#/components/parameters/limit"},
				{"name": "tag", "in": "query", "schema": {"type": "array", "items": {"type": "string", "pattern": "^(?!x)"}}},
				{"name": "X-Key", "in": "header", "required": true}
			]}
		},
		"/pets/new": {"get": {"operationId": "form"}},
		"/pets": {"post": {"operationId": "add", "requestBody": {"$ref": "#/components/requestBodies/pet"}}}
	},
	"components": {
		"parameters": {"limit": {"name": "limit", "in": "query", "required": true, "schema": {"type": "integer", "maximum": 9}}},
		"requestBodies": {"pet": {"required": true, "content": {"application/json": {"schema": {"oneOf": [
			{"$ref": "#/components/schemas/Cat"}, {"$ref": "#/components/schemas/Dog"}
		]}}}}},
		"schemas": {
			"Cat": {"$id": "https://elsewhere.example/cat", "required": ["kind", "lives"], "properties": {
				"kind": {"const": "cat"}, "home": {"$ref": "#/components/schemas/Home"}
			}},
			"Dog": {"required": ["kind"], "properties": {"kind": {"const": "dog"}}},
			"Home": {"type": "object", "required": ["street"], "properties": {"floor": {"type": "integer"}}}
		}
	}
}`

func parse(t *testing.T) *Document {
	t.Helper()
	d, err := Parse([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestFind(t *testing.T) {
	d := parse(t)
	for request, want := range map[string]string{"GET /pets/new": "form", "GET /pets/p1": "get", "POST /pets": "add", "GET /pets": "", "GET /pets/a/b": ""} {
		method, path, _ := strings.Cut(request, " ")
		if op := d.Find(method, path); (op == nil) != (want == "") || op != nil && op.ID != want {
			t.Errorf("%s: got %v, want %q", request, op, want)
		}
	}
}

func TestCheck(t *testing.T) {
	d := parse(t)
	get := func(id, query string, open bool, headers ...string) Request {
		values, _ := url.ParseQuery(query)
		return Request{Values: []string{id}, Query: values, Headers: headers, OpenQuery: open}
	}
	const cat = `{"kind": "cat", "lives": 9, "home": {"floor": "top"}}`
	for _, test := range []struct {
		id      string
		request Request
		want    []string
	}{
		{"get", get("p1", "limit=9&tag=1&tag=b", false, "x-key"), nil},
		{"get", get("p1", "limit=9&tag=a&colour=red", true, "X-Key"), nil},
		{"get", get("p1", "colour=red", false), []string{`required header parameter "X-Key"`, `required query parameter "limit"`, `no query parameter "colour"`}},
		{"get", get("q", "limit=10", false, "X-Key"), []string{`path parameter "id" is refused`, `"limit" is refused: maximum: got 10, want 9`}},
		{"form", Request{Body: []byte("{}")}, []string{"it takes no JSON body"}},
		{"add", Request{}, []string{"the required body is not sent"}},
		{"add", Request{Body: []byte(`{"kind": "dog"}`)}, nil},
		{"add", Request{Body: []byte(`{"kind": "cat"}`)}, []string{"the body is refused: missing property 'lives'"}},
		{"add", Request{Body: []byte(cat)}, []string{"at '/home': missing property 'street'", "at '/home/floor': got string, want integer"}},
		{"add", Request{Body: []byte(cat), Amended: []string{"/home"}}, []string{"at '/home/floor'"}},
		{"add", Request{Body: []byte(cat), Echoes: []string{"/home"}}, nil},
		{"add", Request{Body: []byte(`{"kind": "cat", "lives": 9, "home": 5}`), Echoes: []string{"/home"}}, []string{"got number, want object"}},
	} {
		if got := d.ByID(test.id).Check(test.request); !slices.EqualFunc(got, test.want, strings.Contains) {
			t.Errorf("%s with %v %s: got %q, want %q", test.id, test.request.Query, test.request.Body, got, test.want)
		}
	}
}

func TestEchoes(t *testing.T) {
	var given Objects
	given.Add(json.RawMessage(`{"parts": [{"a/b": {"y": 2, "x": {"z": 1}}}], "empty": {}}`))
	got := Echoes(json.RawMessage(`{"in": [{"c/d": {"x": {"z": 1.0}, "y": 2}}, {"x": {"z": 1}, "y": 3}, {}]}`), &given)
	if want := []string{"/in/0/c~1d", "/in/1/x"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
