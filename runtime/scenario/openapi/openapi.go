// Package openapi checks requests against an OpenAPI 3.1 document. The
// generator checks with it what the client is known to send, and replay checks
// what the client does send.
package openapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
)

type object = map[string]any

// documentURL is the name under which the schema compiler knows the document.
const documentURL = "urn:dfogen:openapi"

// Document is an OpenAPI document. It is safe for concurrent use.
type Document struct {
	root       object
	operations []*Operation // in the order in which a path is tried against them

	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

// Operation is one method on one path of a [Document].
type Operation struct {
	ID, Method string
	Path       string // with a name in braces for each value

	document *Document
	item     place // the path item, which may hold parameters too
	own      place
}

// place is an object of the document, with the URL fragment that leads to it.
type place struct {
	fragment string
	value    object
}

// Parse reads a document that the loader has accepted.
func Parse(text []byte) (*Document, error) {
	d := &Document{compiler: jsonschema.NewCompiler()}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&d.root); err != nil {
		return nil, fmt.Errorf("the OpenAPI document: %w", err)
	}
	// The generators that give a component an $id still mean each $ref to start at the document's root.
	for _, value := range (place{value: d.root}).at("components", "schemas").value {
		schema, _ := value.(object)
		delete(schema, "$id")
	}
	d.compiler.DefaultDraft(jsonschema.Draft2020)
	d.compiler.UseLoader(jsonschema.SchemeURLLoader{}) // no reference leads out of the document
	d.compiler.UseRegexpEngine(compilePattern)
	paths := d.child(place{value: d.root}, "paths")
	for path := range paths.value {
		item := d.child(paths, path)
		for _, method := range strings.Fields("get put post delete options head patch trace") {
			if own := d.child(item, method); own.value != nil {
				id, _ := own.value["operationId"].(string)
				d.operations = append(d.operations, &Operation{id, strings.ToUpper(method), path, d, item, own})
			}
		}
	}
	// A brace sorts after letters and digits, so a fixed segment is tried before a value.
	slices.SortFunc(d.operations, func(a, b *Operation) int { return cmp.Compare(a.Path, b.Path) })
	return d, d.compiler.AddResource(documentURL, d.root)
}

// compilePattern lets every string pass a pattern that Go's regexp cannot read, such as one with a lookahead.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if compiled, err := regexp.Compile(pattern); err == nil {
		return compiled, nil
	}
	return regexp.Compile("")
}

// Pointer joins member names and indexes into a JSON pointer.
func Pointer(tokens ...string) (pointer string) {
	for _, token := range tokens {
		pointer += "/" + jsonpointer.Escape(token)
	}
	return pointer
}

// at goes down from a place, and follows no reference.
func (p place) at(tokens ...string) place {
	value := any(p.value)
	for _, token := range tokens {
		p.fragment += "/" + url.PathEscape(jsonpointer.Escape(token))
		switch holder := value.(type) {
		case object:
			value = holder[token]
		case []any:
			value = nil
			if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(holder) {
				value = holder[i]
			}
		}
	}
	p.value, _ = value.(object)
	return p
}

// maxReferences bounds a chain of references, so that a circular one ends.
const maxReferences = 64

// child goes down from a place, and follows the references that it finds there.
func (d *Document) child(p place, tokens ...string) place {
	p = p.at(tokens...)
	for range maxReferences {
		ref, _ := p.value["$ref"].(string)
		pointer, err := url.PathUnescape(ref)
		if !strings.HasPrefix(pointer, "#/") || err != nil {
			break
		}
		p = place{value: d.root}
		tokens := strings.Split(pointer, "/")[1:]
		for i := range tokens {
			tokens[i] = jsonpointer.Unescape(tokens[i])
		}
		p = p.at(tokens...)
	}
	return p
}

func (d *Document) schema(holder place) (*jsonschema.Schema, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	schema, err := d.compiler.Compile(documentURL + "#" + holder.at("schema").fragment)
	if err != nil {
		return nil, fmt.Errorf("its schema cannot be read: %w", err)
	}
	return schema, nil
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

// Request is a request for an [Operation].
type Request struct {
	Values  []string        `json:"values,omitempty"`  // of the path, escaped and in order
	Query   url.Values      `json:"query,omitempty"`   // its parameters
	Headers []string        `json:"headers,omitempty"` // the names of its headers
	Body    json.RawMessage `json:"body,omitempty"`    // JSON, or nil for none

	// Echoes holds the pointers of the objects in Body that the client passes on
	// as the server gave them. What is inside them is not checked, because a
	// server that asks for more in such an object also gives more.
	Echoes []string `json:"echoes,omitempty"`
	// Amended holds the pointers of the objects that the client passes on with
	// some members changed. For the same reason, none of them lacks a member.
	Amended []string `json:"amended,omitempty"`
	// OpenQuery allows query parameters that the operation does not describe.
	OpenQuery bool `json:"-"`
}
