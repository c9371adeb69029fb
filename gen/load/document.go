package load

import (
	"cmp"
	"encoding/json"
	"math/big"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// document is an OpenAPI document, checked against the grammar.
type document struct {
	places     map[string]*place // every object of the grammar, by pointer
	references []reference
	identified map[string]string // the pointer of each $id and anchor, by URL
	faults     Faults

	outlineBytes int // about the size of the outline so far
}

// place is one object of the grammar.
type place struct {
	kind    kind
	pointer string
	written object // as in the file
	facts   object // its keywords in the grammar, without prose
	never   bool   // the schema false

	target  *place            // where its $ref leads
	mapping map[string]string // a discriminator's values, each with a component's name
	schema  *Schema           // once built
}

// scope is what a schema inherits from the schemas around it.
type scope struct {
	base  *url.URL // of the nearest $id
	root  string   // pointer of the outermost
	depth int
}

var openAPI31 = regexp.MustCompile(`^3\.1(\.|$)`)

// readDocument fills in the schemas, operations and tags, and returns the document's facts.
func (c *Contract) readDocument(root object) (object, Faults) {
	d := &document{places: map[string]*place{}, identified: map[string]string{documentURL.String(): ""}}
	if !openAPI31.MatchString(member[string](root, "openapi")) {
		d.faultf("/openapi", "got %s, want an OpenAPI 3.1 version such as \"3.1.0\"", compact(root["openapi"]))
		return nil, d.faults
	}
	facts := d.object(documentKind, root, "", scope{base: documentURL})
	d.resolveReferences()
	if len(d.faults) > 0 {
		return nil, d.faults
	}
	c.Schemas = d.schemas(member[object](member[object](facts, "components"), "schemas"), componentSchemas)
	c.Operations, c.Tags = d.operations()
	return facts, d.faults
}

func (d *document) faultf(pointer, format string, args ...any) {
	d.faults.Addf(OpenAPIFile, pointer, format, args...)
}

// is reports whether a value has a JSON type, and records a fault if not.
func (d *document) is(want string, value any, at string) bool {
	got := typeOf(value)
	if got != want {
		d.faultf(at, "got %s, want %s", got, want)
	}
	return got == want
}

// object checks one object of the grammar, records its place, and returns its facts.
func (d *document) object(k kind, written object, at string, in scope) object {
	p := &place{kind: k, pointer: at, written: written, facts: make(object, len(written))}
	d.places[at] = p
	if k == schemaKind {
		in.base, in.root = d.identify(p, in.base), cmp.Or(in.root, at)
	}
	for name, value := range written {
		word, ok := keywordOf(k, name)
		if !ok {
			continue
		}
		if facts := d.keyword(word, value, at+"/"+escape(name), in); word.kind != prose {
			p.facts[name] = facts
		}
	}
	if to, ok := p.facts["$ref"].(string); ok {
		d.references = append(d.references, reference{from: p, to: to, scope: in})
	}
	if _, refers := p.facts["$ref"]; !refers || k == pathItemKind {
		d.checkMembers(p)
	}
	if k == discriminatorKind {
		d.noteMapping(p, in)
	}
	return p.facts
}

func keywordOf(k kind, name string) (keyword, bool) {
	word, ok := grammar[k][name]
	if !ok && !strings.HasPrefix(name, "x-") {
		word, ok = grammar[k][anyKey]
	}
	return word, ok
}

// keyword checks what a keyword holds, and returns its facts.
func (d *document) keyword(word keyword, value any, at string, in scope) any {
	switch {
	case word.form == one:
		return d.value(word.kind, value, at, in)
	case word.form == named && d.is("object", value, at):
		facts := make(object, len(value.(object)))
		for name, item := range value.(object) {
			facts[name] = d.value(word.kind, item, at+"/"+escape(name), in)
		}
		return facts
	case word.form != named && d.is("array", value, at):
		facts := make([]any, len(value.([]any)))
		for i, item := range value.([]any) {
			facts[i] = d.value(word.kind, item, at+"/"+strconv.Itoa(i), in)
		}
		if word.form == set {
			return sortedSet(stringsOf(facts))
		}
		return facts
	}
	return nil
}

func (d *document) value(k kind, value any, at string, in scope) any {
	switch k {
	case anyValue:
	case text, boolean:
		d.is(string(k), value, at)
	case prose:
		d.is("string", value, at)
	case number:
		if d.is("number", value, at) {
			return plainNumber(value.(json.Number))
		}
	case typeNames:
		return d.types(value, at)
	case mappingTarget:
		// For a nested union, pydantic writes a schema in place of a reference.
		if _, isReference := value.(string); !isReference {
			return d.value(schemaKind, value, at, in)
		}
	case schemaKind:
		if in.depth++; in.depth > MaxSchemaDepth {
			d.faultf(at, "schemas nest deeper than the limit of %d levels", MaxSchemaDepth)
			return nil
		}
		if allows, ok := value.(bool); ok {
			d.places[at] = &place{kind: k, pointer: at, never: !allows}
			return allows
		}
		fallthrough
	default:
		if d.is("object", value, at) {
			return d.object(k, value.(object), at, in)
		}
		d.places[at] = &place{kind: k, pointer: at} // so that a reference to it is no second fault
	}
	return value
}

var jsonTypes = []string{"array", "boolean", "integer", "null", "number", "object", "string"}

// types checks the keyword type: a name, or a list of names.
func (d *document) types(value any, at string) any {
	names, isList := value.([]any)
	if !isList {
		names = []any{value}
	}
	for _, name := range names {
		if text, _ := name.(string); !slices.Contains(jsonTypes, text) {
			d.faultf(at, "unknown type %s: want one of %s", compact(name), strings.Join(jsonTypes, ", "))
		}
	}
	if isList {
		return sortedSet(stringsOf(names))
	}
	return value
}

var statusKey = regexp.MustCompile(`^(default|[1-5](XX|\d\d))$`)

// checkMembers applies the rules of OpenAPI that the grammar cannot state.
func (d *document) checkMembers(p *place) {
	for _, name := range mandatory[p.kind] {
		if _, ok := p.facts[name]; !ok {
			d.faultf(p.pointer, "%s has no %q", p.kind, name)
		}
	}
	switch p.kind {
	case pathsKind:
		for path := range p.facts {
			if !strings.HasPrefix(path, "/") {
				d.faultf(p.pointer+"/"+escape(path), "a path must start with /")
			}
		}
	case pathItemKind:
		// FastAPI serves any method, and an operation must not vanish without a word.
		for name, value := range p.written {
			if _, known := p.facts[name]; !known && typeOf(value) == "object" && !strings.HasPrefix(name, "x-") {
				d.faultf(p.pointer+"/"+escape(name), "%q is not a method of OpenAPI 3.1", name)
			}
		}
	case responsesKind:
		for status := range p.facts {
			if !statusKey.MatchString(status) {
				d.faultf(p.pointer+"/"+escape(status), "want a status such as 200, 2XX or default")
			}
		}
	case parameterKind:
		if in, ok := p.facts["in"].(string); ok && defaultStyles[in] == "" {
			d.faultf(p.pointer+"/in", "unknown location %q: want one of cookie, header, path, query", in)
		}
	}
}

func sortedSet(texts []string) []any {
	slices.Sort(texts)
	items := []any{}
	for _, text := range slices.Compact(texts) {
		items = append(items, text)
	}
	return items
}

// modestNumber matches a number that is short when written without an exponent.
var modestNumber = regexp.MustCompile(`^[-.\d]{1,100}([eE][-+]?0*\d{1,2})?$`)

// plainNumber gives a bound one exact spelling: Python writes 1.0 and 1e+16
// where JavaScript writes 1 and 10000000000000000.
func plainNumber(n json.Number) json.Number {
	if !modestNumber.MatchString(string(n)) {
		return n
	}
	exact, _ := new(big.Rat).SetString(string(n))
	digits, _ := exact.FloatPrec()
	return json.Number(exact.FloatString(digits))
}
