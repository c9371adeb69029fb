// Package openapi checks requests against an OpenAPI 3.1 document. The
// generator checks with it what the client is known to send, and replay checks
// what the client does send.
package openapi

import (
	"bytes"
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-faster/jx"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
	"github.com/dfogen/dfogen/runtime/internal/jsontree"
)

// Document is an OpenAPI document. It reads a part only when a check needs it,
// since most of a document is about responses. It is safe for concurrent use.
type Document struct {
	root       *node
	operations []*Operation // in the order in which a path is tried against them

	mu       sync.Mutex // guards the nodes and the compiler
	compiler *jsonschema.Compiler
}

// Operation is one method on one path of a [Document].
type Operation struct {
	ID, Method string
	Path       string // with a name in braces for each value

	document *Document
	item     *node // the path item, which may hold parameters too
	own      *node
}

// Parse reads a document that the loader has accepted.
func Parse(text []byte) (*Document, error) {
	d := &Document{root: &node{text: text}, compiler: jsonschema.NewCompiler()}
	d.compiler.DefaultDraft(jsonschema.Draft2020)
	d.compiler.UseLoader(d.root)
	d.compiler.UseRegexpEngine(compilePattern)
	if d.root.members() == nil {
		return nil, errors.New("the OpenAPI document is not a JSON object")
	}
	for path := range d.root.at("paths").members() {
		item := d.resolve(d.root.at("paths", path))
		for _, method := range strings.Fields("get put post delete options head patch trace") {
			if own := item.at(method); own != nil {
				d.operations = append(d.operations, &Operation{own.at("operationId").string(), strings.ToUpper(method), path, d, item, own})
			}
		}
	}
	// A brace sorts after letters and digits, so a fixed segment is tried before a value.
	slices.SortFunc(d.operations, func(a, b *Operation) int { return cmp.Compare(a.Path, b.Path) })
	return d, nil
}

// maxReferences bounds a chain of references, so that a circular one ends.
const maxReferences = 64

// resolve follows the references of a path item, a parameter or a body.
func (d *Document) resolve(n *node) *node {
	for i := 0; i < maxReferences && n.at("$ref") != nil; i++ {
		n = d.root.find(strings.TrimPrefix(n.at("$ref").string(), "#"))
	}
	return n
}

// Operation returns the operation with this method and path template, or nil.
func (d *Document) Operation(method, template string) *Operation {
	return d.first(func(op *Operation) bool { return op.Method == method && op.Path == template })
}

// ByID returns the operation with this operationId, or nil.
func (d *Document) ByID(id string) *Operation {
	return d.first(func(op *Operation) bool { return op.ID == id })
}

// Find returns the operation that answers a request for an escaped path, or nil.
func (d *Document) Find(method, path string) *Operation {
	return d.first(func(op *Operation) bool {
		_, matches := Values(op.Path, path)
		return matches && op.Method == method
	})
}

func (d *Document) first(wanted func(*Operation) bool) *Operation {
	if i := slices.IndexFunc(d.operations, wanted); i >= 0 {
		return d.operations[i]
	}
	return nil
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// Values returns the values in a path, still escaped, and whether the path has the form of the template.
func Values(template, path string) (values []string, matches bool) {
	if start, _, _ := strings.Cut(template, "{"); !strings.HasPrefix(path, start) {
		return nil, false
	}
	fixed := placeholder.Split(template, -1)
	for i := range fixed {
		fixed[i] = regexp.QuoteMeta(fixed[i])
	}
	found := regexp.MustCompile("^" + strings.Join(fixed, "([^/]+)") + "$").FindStringSubmatch(path)
	if found == nil {
		return nil, false
	}
	return found[1:], true
}

// Fill puts escaped values into a path template, in order. A placeholder for which there is no value stays.
func Fill(template string, values []string) string {
	return placeholder.ReplaceAllStringFunc(template, func(value string) string {
		if len(values) > 0 {
			value, values = values[0], values[1:]
		}
		return value
	})
}

// node is a JSON value of the document. A nil node is one that is absent.
type node struct {
	pointer  string // escaped as in a URL
	text     []byte
	children map[string]*node
}

// Pointer joins member names and indexes into a JSON pointer.
func Pointer(tokens ...string) (pointer string) {
	for _, token := range tokens {
		pointer += "/" + jsonpointer.Escape(token)
	}
	return pointer
}

// members returns an object's members by name, or a list's items by index.
func (n *node) members() map[string]*node {
	if n == nil {
		return nil
	} else if n.children != nil {
		return n.children
	}
	children := map[string]*node{}
	add := func(d *jx.Decoder, name string) error {
		text, err := d.Raw()
		children[name] = &node{pointer: n.pointer + "/" + url.PathEscape(jsonpointer.Escape(name)), text: bytes.TrimSpace(text)}
		return err
	}
	var err error
	if d := jx.DecodeBytes(n.text); d.Next() == jx.Array {
		err = d.Arr(func(d *jx.Decoder) error { return add(d, strconv.Itoa(len(children))) })
	} else {
		err = d.Obj(add)
	}
	if err == nil {
		n.children = children
	}
	return n.children
}

func (n *node) at(tokens ...string) *node {
	for _, token := range tokens {
		n = n.members()[token]
	}
	return n
}

// find returns the node at a JSON pointer that is escaped as in a URL.
func (n *node) find(pointer string) *node {
	pointer, _ = url.PathUnescape(pointer) // the loader has followed every reference
	for _, token := range strings.Split(pointer, "/")[1:] {
		n = n.at(jsonpointer.Unescape(token))
	}
	return n
}

func (n *node) string() (value string) {
	if n != nil {
		value, _ = jx.DecodeBytes(n.text).Str() // a value of another type reads as none
	}
	return value
}

func (n *node) is(literal string) bool { return n != nil && string(n.text) == literal }

// schemaURL, followed by a node's pointer, is the URL of that node as a schema.
// Each schema is a resource of its own, so the compiler reads only those that a check needs.
const schemaURL = "openapi://document"

// Load implements jsonschema.URLLoader for the document's root. No reference leads out of the document.
func (n *node) Load(location string) (any, error) {
	pointer, inside := strings.CutPrefix(location, schemaURL)
	found := n.find(pointer)
	if !inside || found == nil {
		return nil, errors.New("it is not in the document")
	}
	schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(found.text))
	// As in the generator, a reference starts at the document's root, whatever $id its schema has.
	jsontree.EachObject(schema, func(object map[string]any) {
		if _, isKeyword := object["$id"].(string); isKeyword {
			delete(object, "$id")
		}
		if ref, isKeyword := object["$ref"].(string); isKeyword {
			object["$ref"] = schemaURL + strings.TrimPrefix(ref, "#")
		}
	})
	return schema, err
}

// compilePattern lets every string pass a pattern that Go's regexp cannot read, such as one with a lookahead.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if compiled, err := regexp.Compile(pattern); err == nil {
		return compiled, nil
	}
	return regexp.MustCompile(""), nil
}
