// Package openapi checks requests against an OpenAPI 3.1 document. The
// generator checks with it what the client is known to send, and replay checks
// what the client does send.
package openapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Document is an OpenAPI document. It reads a part only when a check needs it,
// since most of a document is about responses. It is safe for concurrent use.
type Document struct {
	root       *node
	operations []*Operation // in the order in which a path is tried against them

	mu      sync.Mutex // guards the nodes and the schemas
	schemas *schemas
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
	d := &Document{root: &node{text: text}}
	d.schemas = newSchemas(d.root)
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
