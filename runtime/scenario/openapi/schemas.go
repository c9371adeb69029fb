package openapi

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
)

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

// schemas compiles the schemas of a document, each as a resource whose URL has its pointer for a path.
type schemas struct {
	compiler *jsonschema.Compiler
	root     *node
}

const schemaURL = "openapi://document"

func newSchemas(root *node) *schemas {
	s := &schemas{compiler: jsonschema.NewCompiler(), root: root}
	s.compiler.DefaultDraft(jsonschema.Draft2020)
	s.compiler.UseLoader(s)
	s.compiler.UseRegexpEngine(compilePattern)
	return s
}

func (s *schemas) compile(schema *node) (*jsonschema.Schema, error) {
	compiled, err := s.compiler.Compile(schemaURL + schema.pointer)
	if err != nil {
		return nil, fmt.Errorf("its schema cannot be read: %w", err)
	}
	return compiled, nil
}

// Load implements jsonschema.URLLoader. No reference leads out of the document.
func (s *schemas) Load(location string) (any, error) {
	pointer, inside := strings.CutPrefix(location, schemaURL)
	n := s.root.find(pointer)
	if !inside || n == nil {
		return nil, errors.New("it is not in the document")
	}
	schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(n.text))
	anchor(schema)
	return schema, err
}

// anchor makes each reference in a schema start at the document's root, as the loader reads it, whatever $id the schema has.
func anchor(schema any) {
	switch schema := schema.(type) {
	case map[string]any:
		if _, isKeyword := schema["$id"].(string); isKeyword {
			delete(schema, "$id")
		}
		if ref, isKeyword := schema["$ref"].(string); isKeyword {
			schema["$ref"] = schemaURL + strings.TrimPrefix(ref, "#")
		}
		for _, member := range schema {
			anchor(member)
		}
	case []any:
		for _, item := range schema {
			anchor(item)
		}
	}
}

// compilePattern lets every string pass a pattern that Go's regexp cannot read, such as one with a lookahead.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if compiled, err := regexp.Compile(pattern); err == nil {
		return compiled, nil
	}
	return regexp.MustCompile(""), nil
}
