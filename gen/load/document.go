package load

import (
	"cmp"
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pb33f/libopenapi/index"

	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
)

// document is an OpenAPI document being read. It is checked against the
// grammar first, because libopenapi stops at its first fault, gives that no
// pointer, and passes over a keyword of the wrong type. The check leaves a tree
// of the document's facts, which libopenapi then resolves and reads.
type document struct {
	parts  []*part         // every object of the grammar
	partOf map[*node]*part // by its facts
	faults Faults

	index      *index.SpecIndex
	anchors    map[string]*part // by absolute URI
	references []reference
	found      map[string]*part // what each absolute URI led to
	scans      int              // distinct references that lead to no component

	operationBytes int // about the size of the operations read so far
}

// part is one object of the grammar, such as a schema or a parameter.
type part struct {
	kind    kind
	pointer string
	facts   *node // its keywords in the grammar, without prose
	size    int   // about the bytes of its own text

	holdsParts           bool
	summary, description *node // nil when absent
	target               *part // where its $ref leads

	schema *Schema // of a schema
	bare   bool    // the schema has one keyword, which may be its $ref
}

// scope is what an object inherits from the objects around it.
type scope struct {
	owner *part  // the nearest
	base  string // the URI of the nearest $id
	root  string // the pointer of the outermost schema
	depth int    // how many schemas
}

var openAPI31 = regexp.MustCompile(`^3\.1(\.|$)`)

// readDocument returns a contract that has the schemas, operations and tags of an OpenAPI document, and that one file.
func readDocument(data []byte) (c Contract, _ Faults) {
	written, faults := parse(OpenAPIFile, data)
	if written == nil {
		return c, faults
	}
	d := &document{faults: faults, partOf: map[*node]*part{}, index: newIndex(), anchors: map[string]*part{}, found: map[string]*part{}}
	if version := get(written, "openapi"); !openAPI31.MatchString(textOf(version)) {
		d.faultf("/openapi", "got %s, want an OpenAPI 3.1 version such as \"3.1.0\"", encode(nil, cmp.Or(version, scalarNode(nullTag, "null"))))
		return c, d.faults
	}
	root := d.object(documentKind, written, "", scope{base: documentURI})
	// The steps after these two change the tree.
	c.Written = map[string]json.RawMessage{OpenAPIFile: encode(make([]byte, 0, len(data)), written)}
	c.Facts = map[string]json.RawMessage{OpenAPIFile: encode(make([]byte, 0, len(data)/2), root)}
	d.prepareSchemas()
	if d.resolveReferences(root); len(d.faults) > 0 {
		return c, d.faults
	}
	d.readSchemas()
	c.Schemas = map[string]*Schema{}
	for name, schema := range members(get(get(root, "components"), "schemas")) {
		c.Schemas[name] = d.partOf[schema].schema
	}
	c.Operations, c.Tags = d.operations(root), map[string]string{}
	for tag := range d.list(root, "tags") {
		c.Tags[textOf(get(tag.facts, "name"))] = textOf(tag.description)
	}
	return c, d.faults
}

func (d *document) faultf(pointer, format string, args ...any) {
	d.faults.Addf(OpenAPIFile, pointer, format, args...)
}

// is reports whether a value has a JSON type, and records a fault if not.
func (d *document) is(tag string, value *node, at string) bool {
	if value.Tag != tag {
		d.faultf(at, "got %s, want %s", jsonTypeNames[value.Tag], jsonTypeNames[tag])
	}
	return value.Tag == tag
}

func (d *document) add(k kind, at string, facts *node, in scope) *part {
	if in.owner != nil {
		in.owner.holdsParts = true
	}
	p := &part{kind: k, pointer: at, facts: facts, size: len(at)}
	d.parts, d.partOf[facts] = append(d.parts, p), p
	return p
}

// object checks one object of the grammar, and returns its facts.
func (d *document) object(k kind, written *node, at string, in scope) *node {
	p := d.add(k, at, objectNode(make([]*node, 0, len(written.Content))), in)
	in.owner = p
	if k == schemaKind {
		in.base, in.root = d.identify(p, written, in.base), cmp.Or(in.root, at)
	}
	words := grammar[k]
	for i := 0; i < len(written.Content); i += 2 {
		key, value := written.Content[i], written.Content[i+1]
		word, known := words[key.Value]
		if !known && !strings.HasPrefix(key.Value, "x-") {
			word, known = words[anyKey]
			// FastAPI serves any method, and an operation must not vanish without a word.
			if k == pathItemKind && value.Tag == objectTag {
				d.faultf(at+"/"+jsonpointer.Escape(key.Value), "%q is not a method of OpenAPI 3.1", key.Value)
			}
		}
		if !known {
			continue
		}
		switch facts := d.keyword(word, value, at+"/"+jsonpointer.Escape(key.Value), in); {
		case word.kind != prose:
			p.facts.Content = append(p.facts.Content, key, facts)
		case key.Value == "summary":
			p.summary = value
		default:
			p.description = value
		}
	}
	d.noteReferences(p, in)
	if get(p.facts, "$ref") == nil {
		d.checkRules(p)
	}
	return p.facts
}

// keyword checks what a keyword holds, and returns its facts.
func (d *document) keyword(word keyword, value *node, at string, in scope) *node {
	switch {
	case word.form == one:
		return d.value(word.kind, value, at, in)
	case word.form == named && d.is(objectTag, value, at):
		content := slices.Clone(value.Content)
		for i := 0; i < len(content); i += 2 {
			content[i+1] = d.value(word.kind, content[i+1], at+"/"+jsonpointer.Escape(content[i].Value), in)
		}
		return objectNode(content)
	case word.form != named && d.is(arrayTag, value, at):
		items := make([]*node, len(value.Content))
		for i, item := range value.Content {
			items[i] = d.value(word.kind, item, at+"/"+strconv.Itoa(i), in)
		}
		if word.form == set {
			return sortedSet(items)
		}
		return arrayNode(items)
	}
	return objectNode(nil)
}

func (d *document) value(k kind, value *node, at string, in scope) *node {
	in.owner.size += len(value.Value) + 1
	switch k {
	case anyObject:
		d.is(objectTag, value, at)
		fallthrough
	case anyValue:
		return scalarNode(dataTag, string(encode(nil, value)))
	case text, prose:
		d.is(stringTag, value, at)
	case boolean:
		d.is(booleanTag, value, at)
	case number, bound:
		if (k == number || value.Tag != booleanTag) && d.is(numberTag, value, at) {
			return scalarNode(numberTag, plainNumber(value.Value))
		}
	case typeNames:
		return d.types(value, at)
	case mappingTarget:
		// For a nested union, pydantic writes a schema in place of a reference.
		if value.Tag != stringTag {
			return d.value(schemaKind, value, at, in)
		}
	case schemaKind:
		if in.depth++; in.depth > MaxSchemaDepth {
			d.faultf(at, "schemas nest deeper than the limit of %d levels", MaxSchemaDepth)
			return objectNode(nil)
		}
		if value.Tag == booleanTag {
			return d.add(k, at, value, in).facts
		}
		fallthrough
	default:
		if d.is(objectTag, value, at) {
			return d.object(k, value, at, in)
		}
		return d.add(k, at, objectNode(nil), in).facts // so that a reference to it is no second fault
	}
	return value
}

var jsonTypes = []string{"array", "boolean", "integer", "null", "number", "object", "string"}

// types checks the keyword type: a name, or a list of names.
func (d *document) types(value *node, at string) *node {
	names := []*node{value}
	if value.Tag == arrayTag {
		names, value = value.Content, sortedSet(slices.Clone(value.Content))
	}
	for _, name := range names {
		if !slices.Contains(jsonTypes, textOf(name)) {
			d.faultf(at, "unknown type %s: want one of %s", encode(nil, name), strings.Join(jsonTypes, ", "))
		}
	}
	return value
}

var statusKey = regexp.MustCompile(`^(default|[1-5](XX|\d\d))$`)

// checkRules applies the rules of OpenAPI that the grammar cannot state.
func (d *document) checkRules(p *part) {
	for _, name := range mandatory[p.kind] {
		if get(p.facts, name) == nil {
			d.faultf(p.pointer, "%s has no %q", p.kind, name)
		}
	}
	for name, value := range members(p.facts) {
		switch {
		case p.kind == pathsKind && !strings.HasPrefix(name, "/"):
			d.faultf(p.pointer+"/"+jsonpointer.Escape(name), "a path must start with /")
		case p.kind == responsesKind && !statusKey.MatchString(name):
			d.faultf(p.pointer+"/"+jsonpointer.Escape(name), "want a status such as 200, 2XX or default")
		case p.kind == parameterKind && name == "in" && value.Tag == stringTag && defaultStyles[value.Value] == "":
			d.faultf(p.pointer+"/in", "unknown location %q: want one of cookie, header, path, query", value.Value)
		}
	}
}

func sortedSet(texts []*node) *node {
	slices.SortFunc(texts, func(a, b *node) int { return strings.Compare(a.Value, b.Value) })
	return arrayNode(slices.Compact(texts)) // equal strings share a node
}

// modestNumber matches a number that is short when written without an exponent.
var modestNumber = regexp.MustCompile(`^[-.\d]{1,100}([eE][-+]?0*\d{1,2})?$`)

// plainNumber gives a bound one exact spelling: Python writes 1.0 and 1e+16
// where JavaScript writes 1 and 10000000000000000.
func plainNumber(written string) string {
	if !modestNumber.MatchString(written) {
		return written
	}
	exact, _ := new(big.Rat).SetString(written)
	digits, _ := exact.FloatPrec()
	return exact.FloatString(digits)
}
