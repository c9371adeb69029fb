package load

import (
	"cmp"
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
// pointer, and passes over a keyword of the wrong type. The check prunes the
// tree to the document's facts, which libopenapi then resolves and reads.
type document struct {
	*file
	parts  []*part         // every object of the grammar, each before those in it
	partOf map[*node]*part // by its facts

	index *index.SpecIndex
	found map[string]*part // by absolute URI: each anchor, and what each pointer led to
	scans int              // distinct references that lead to no component

	operationBytes int // about the size of the operations read so far
}

// part is one object of the grammar, such as a schema or a parameter.
type part struct {
	scope
	kind    kind
	pointer string
	facts   *node // its keywords in the grammar, without prose
	size    int   // about the bytes of its own text

	holdsParts                bool
	summary, description, ref *node // nil when absent
	target                    *part // where its $ref leads

	schema *Schema // of a schema
	bare   bool    // the schema has one keyword, which may be its $ref

	rule string // of an encoding: its facts as JSON, taken while the schemas in it are whole

	mapping    *node             // of a discriminator, as it is written
	components map[string]string // the names to which the mapping leads
}

// scope is what a part inherits from the schemas around it, itself included.
type scope struct {
	base  string // the URI of the nearest $id
	root  string // the pointer of the outermost schema
	depth int    // how many schemas
}

var openAPI31 = regexp.MustCompile(`^3\.1(\.|$)`)

// readDocument reads the facts, schemas, operations and tags of an OpenAPI document.
func (f *file) readDocument(root *node) {
	if version := get(root, "openapi"); !openAPI31.MatchString(textOf(version)) {
		f.faultf("/openapi", "got %s, want an OpenAPI 3.1 version such as \"3.1.0\"", raw(cmp.Or(version, scalarNode(nullTag, "null"))))
		return
	}
	d := &document{file: f, partOf: map[*node]*part{}, index: newIndex(), found: map[string]*part{}}
	d.object(documentKind, root, "", &part{scope: scope{base: documentURI}})
	f.facts = encode(make([]byte, 0, len(f.data)/2), root)
	d.prepareSchemas()
	if d.resolveReferences(root); f.faults != nil {
		return
	}
	d.readSchemas()
	f.document = Contract{Schemas: map[string]*Schema{}, Operations: d.operations(root), Tags: map[string]string{}}
	for name, schema := range members(get(get(root, "components"), "schemas")) {
		f.document.Schemas[name] = d.schemaAt(schema)
	}
	for _, tag := range items(get(root, "tags")) {
		f.document.Tags[textOf(get(tag, "name"))] = textOf(d.partOf[tag].description)
	}
}

// object checks one object of the grammar, and returns its facts. Even a faulty
// one becomes a part, so that a reference to it is no second fault.
func (d *document) object(k kind, written *node, at string, owner *part) *node {
	p := &part{scope: owner.scope, kind: k, pointer: at, facts: written, size: len(at)}
	d.parts, owner.holdsParts = append(d.parts, p), true
	if k == schemaKind {
		d.enterSchema(p)
	}
	switch {
	case p.depth > MaxSchemaDepth:
		d.faultf(at, "schemas nest deeper than the limit of %d levels", MaxSchemaDepth)
		p.facts = objectNode()
	case k == schemaKind && written.Tag == booleanTag:
	case d.is(objectTag, written, at):
		if d.prune(p); p.ref == nil {
			d.checkRules(p)
		}
	default:
		p.facts = objectNode()
	}
	d.partOf[p.facts] = p
	return p.facts
}

// prune checks the keywords of an object, and leaves it only those that are facts.
func (d *document) prune(p *part) {
	words, kept := grammar[p.kind], p.facts.Content[:0]
	for member := range slices.Chunk(p.facts.Content, 2) {
		name, value := member[0].Value, member[1]
		word, known := words[name]
		if !known && !strings.HasPrefix(name, "x-") {
			word, known = words[anyKey]
			// FastAPI serves any method, and an operation must not vanish without a word.
			if p.kind == pathItemKind && value.Tag == objectTag {
				d.faultf(below(p.pointer, name), "%q is not a method of OpenAPI 3.1", name)
			}
		}
		if !known {
			continue
		}
		switch facts := d.keyword(word, value, below(p.pointer, name), p); {
		case word.kind != prose:
			kept = append(kept, member[0], facts)
		case name == "summary":
			p.summary = value
		default:
			p.description = value
		}
	}
	p.facts.Content = kept
	p.ref = get(p.facts, "$ref")
}

// keyword checks what a keyword holds, and returns its facts.
func (d *document) keyword(word keyword, value *node, at string, owner *part) *node {
	switch content := value.Content; {
	case word.form == one:
		return d.value(word.kind, value, at, owner)
	case word.form == named && d.is(objectTag, value, at):
		for i := 0; i < len(content); i += 2 {
			content[i+1] = d.value(word.kind, content[i+1], below(at, content[i].Value), owner)
		}
	case word.form != named && d.is(arrayTag, value, at):
		for i, item := range content {
			content[i] = d.value(word.kind, item, at+"/"+strconv.Itoa(i), owner)
		}
		if word.form == set {
			sortSet(value)
		}
	default:
		return objectNode()
	}
	return value
}

// value checks one value of a keyword, and returns its facts.
func (d *document) value(k kind, value *node, at string, owner *part) *node {
	owner.size += len(value.Value) + 1
	switch k {
	case anyObject:
		d.is(objectTag, value, at)
		fallthrough
	case anyValue:
		return scalarNode(dataTag, string(raw(value)))
	case text, prose:
		d.is(stringTag, value, at)
	case boolean:
		d.is(booleanTag, value, at)
	case number, bound:
		if (k == number || value.Tag != booleanTag) && d.is(numberTag, value, at) {
			value.Value = plainNumber(value.Value)
		}
	case typeNames:
		d.checkTypes(value, at)
	case mappingTarget:
		// For a nested union, pydantic writes a schema in place of a reference.
		if value.Tag != stringTag {
			return d.object(schemaKind, value, at, owner)
		}
	default:
		return d.object(k, value, at, owner)
	}
	return value
}

var jsonTypes = []string{"array", "boolean", "integer", "null", "number", "object", "string"}

// checkTypes checks the keyword type: a name, or a list of names, which it sorts.
func (d *document) checkTypes(value *node, at string) {
	names := []*node{value}
	if value.Tag == arrayTag {
		sortSet(value)
		names = value.Content
	}
	for _, name := range names {
		if !slices.Contains(jsonTypes, textOf(name)) {
			d.faultf(at, "unknown type %s: want one of %s", raw(name), strings.Join(jsonTypes, ", "))
		}
	}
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
			d.faultf(below(p.pointer, name), "a path must start with /")
		case p.kind == responsesKind && !statusKey.MatchString(name):
			d.faultf(below(p.pointer, name), "want a status such as 200, 2XX or default")
		case p.kind == parameterKind && name == "in" && value.Tag == stringTag && defaultStyles[value.Value] == "":
			d.faultf(p.pointer+"/in", "unknown location %q: want one of cookie, header, path, query", value.Value)
		}
	}
}

// below returns the JSON pointer of an object's member.
func below(pointer, name string) string { return pointer + "/" + jsonpointer.Escape(name) }

// sortSet sorts an array of strings, and removes the repeats.
func sortSet(array *node) {
	slices.SortFunc(array.Content, func(a, b *node) int { return strings.Compare(a.Value, b.Value) })
	array.Content = slices.Compact(array.Content) // equal strings share a node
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
