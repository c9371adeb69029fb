package load

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"
	"regexp"
	"strings"

	"github.com/pb33f/go-yaml"
	"github.com/pb33f/libopenapi/index"

	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
)

const componentSchemas = "/components/schemas/"

// documentURI is the base of relative references. Nothing is ever fetched from it.
const documentURI = "contract:///" + OpenAPIFile

// newIndex returns libopenapi's index of no document yet. It can open no file and no URL.
func newIndex() *index.SpecIndex {
	config := index.CreateClosedAPIIndexConfig()
	config.Logger = slog.New(slog.DiscardHandler)
	return index.NewSpecIndexWithConfig(nil, config)
}

// enterSchema adds a schema to its own scope, and records its $id and anchors.
func (d *document) enterSchema(p *part) {
	p.depth, p.root = p.depth+1, cmp.Or(p.root, p.pointer)
	id, _ := index.SplitRefFragment(textOf(get(p.facts, "$id")))
	if uri, err := index.ResolveSchemaId(id, p.base); len(uri) > MaxPointerBytes {
		d.faultf(p.pointer+"/$id", "longer than the limit of %d bytes", MaxPointerBytes)
	} else if err == nil && d.index.RegisterSchemaId(&index.SchemaIdEntry{Id: id, ResolvedUri: uri, SchemaNode: p.facts}) == nil {
		p.base = uri
	}
	for _, name := range []string{"$anchor", "$dynamicAnchor"} { // libopenapi does not resolve these
		if anchor := textOf(get(p.facts, name)); anchor != "" && anchor[0] != '/' && d.found[p.base+"#"+anchor] == nil {
			d.found[p.base+"#"+anchor] = p
		}
	}
}

// resolveReferences has libopenapi find the target of each reference. It asks
// for one step at a time: left to itself, libopenapi scans the components for
// every reference, and follows a chain of references to its end at every use.
func (d *document) resolveReferences(root *node) {
	d.index.SetRootNode(&node{Kind: yaml.DocumentNode, Content: []*node{root}})
	d.index.GetComponentSchemaCount() // indexes the components of every kind
	for _, p := range d.parts {
		if has(p.ref, stringTag) {
			p.target = d.resolve(p, "/$ref", p.ref.Value, p.kind)
		} else if p.mapping != nil {
			d.resolveMapping(p)
		}
	}
	d.refuseLoops()
}

// resolveMapping finds the component that each entry of a discriminator's mapping names.
func (d *document) resolveMapping(p *part) {
	p.components = map[string]string{}
	for tag, entry := range members(p.mapping) {
		if entry.Tag != stringTag {
			continue // a nested union
		}
		to := entry.Value
		if !strings.ContainsAny(to, "#/:") { // a mapping may give a bare name
			to = "#" + componentSchemas + jsonpointer.Escape(to)
		}
		if name, ok := d.resolve(p, below("/mapping", tag), to, schemaKind).componentName(); ok {
			p.components[tag] = name
		}
	}
}

// resolve returns the target of a reference that stands at a pointer within a part, or nil after a fault.
func (d *document) resolve(from *part, at, to string, want kind) *part {
	if d.scans > MaxInnerReferences {
		return nil
	}
	target, inside := d.find(to, from.base)
	if target == nil && strings.HasPrefix(to, "#") {
		// pydantic gives a model its $id and still writes references from the document's root.
		target, inside = d.find(to, documentURI)
	}
	if target == nil && strings.HasPrefix(to, "#/$defs/") {
		// A model's schema that is pasted into an operation takes itself for the root.
		target, _ = d.find("#"+from.root+to[1:], documentURI)
	}
	switch {
	case d.scans > MaxInnerReferences:
		d.faultf(from.pointer, "the references to anything but a component are past the limit of %d", MaxInnerReferences)
	case !inside:
		d.faultf(from.pointer+at, "reference %q leaves the document, and is not followed", to)
	case target == nil:
		d.faultf(from.pointer+at, "dangling reference %q: the document has no %s there", to, want)
	case target.kind != want:
		d.faultf(from.pointer+at, "reference %q leads to the wrong object: got %s, want %s", to, target.kind, want)
	default:
		return target
	}
	return nil
}

// find returns the part that a reference names, and whether the reference stays in the document.
func (d *document) find(to, base string) (target *part, inside bool) {
	address, fragment, _ := strings.Cut(to, "#")
	if address != "" {
		base, _ = index.ResolveRefAgainstSchemaId(address, &index.SchemaIdScope{BaseUri: base})
	}
	if base != documentURI && d.index.GetSchemaById(base) == nil {
		return nil, false
	}
	// FastAPI does not escape what it writes here, so the text as it stands comes first.
	target = d.lookup(base, fragment)
	if unescaped, err := url.PathUnescape(fragment); target == nil && err == nil {
		target = d.lookup(base, unescaped)
	}
	return target, true
}

// lookup returns the part at a pointer or an anchor, in the document or in the schema with a $id.
func (d *document) lookup(resource, fragment string) *part {
	uri := resource + "#" + fragment
	target, known := d.found[uri]
	if isAnchor := fragment != "" && fragment[0] != '/'; known || isAnchor {
		return target
	}
	var found *index.Reference
	if escaped := "#" + strings.ReplaceAll(fragment, "%", "%25"); resource == documentURI {
		found = index.FindComponent(context.Background(), d.index.GetRootNode(), escaped, "", d.index)
	} else {
		found = d.index.ResolveRefViaSchemaId(resource + escaped)
	}
	if found != nil {
		target = d.partOf[found.Node]
	}
	if target != nil && !strings.HasSuffix(target.pointer, fragment) {
		target = nil // libopenapi takes the component named "a/b" for the part b of the component a
	}
	// libopenapi finds a component or a $id at once, and scans the document for anything else.
	if fragment != "" && (!componentPointer.MatchString(fragment) || target == nil && resource == documentURI) {
		d.scans++
	}
	d.found[uri] = target
	return target
}

var componentPointer = regexp.MustCompile(`^/components/\w+/[^/%]+$`)

// refuseLoops finds references that lead only to each other.
func (d *document) refuseLoops() {
	reachedFrom := map[*part]*part{}
	for _, start := range d.parts {
		p := start
		for p.target != nil && reachedFrom[p] == nil {
			reachedFrom[p], p = start, p.target
		}
		if reachedFrom[p] != start {
			continue // the chain ends, or joins one that was followed before
		}
		first := p.pointer
		for q := p.target; q != p; q = q.target {
			first = min(first, q.pointer)
		}
		d.faultf(first+"/$ref", "reference leads back to itself")
	}
}

// componentName returns the name of a part that is a component schema.
func (p *part) componentName() (string, bool) {
	if p == nil || !strings.HasPrefix(p.pointer, componentSchemas) || strings.Count(p.pointer, "/") != 3 {
		return "", false
	}
	return jsonpointer.Unescape(p.pointer[len(componentSchemas):]), true
}

var propertyPointer = regexp.MustCompile(`^` + componentSchemas + `([^/]*)/properties/([^/]*)$`)

// StrictTarget returns the component and the property that a pointer of strict-fields.json names.
func StrictTarget(pointer string) (component, property string, ok bool) {
	if match := propertyPointer.FindStringSubmatch(pointer); match != nil {
		return jsonpointer.Unescape(match[1]), jsonpointer.Unescape(match[2]), true
	}
	return "", "", false
}
