package load

import (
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

// reference is a $ref, or one entry of a discriminator's mapping.
type reference struct {
	scope
	key *node // of the entry
	to  string
}

// newIndex returns libopenapi's index of no document yet. It can open no file and no URL.
func newIndex() *index.SpecIndex {
	config := index.CreateClosedAPIIndexConfig()
	config.Logger = slog.New(slog.DiscardHandler)
	return index.NewSpecIndexWithConfig(nil, config)
}

// identify records a schema's $id and anchors, and returns the base of the references in it.
func (d *document) identify(p *part, written *node, base string) string {
	id, _ := index.SplitRefFragment(textOf(get(written, "$id")))
	if uri, err := index.ResolveSchemaId(id, base); len(uri) > MaxPointerBytes {
		d.faultf(p.pointer+"/$id", "longer than the limit of %d bytes", MaxPointerBytes)
	} else if err == nil && d.index.RegisterSchemaId(&index.SchemaIdEntry{Id: id, ResolvedUri: uri, SchemaNode: p.facts}) == nil {
		base = uri
	}
	for _, name := range []string{"$anchor", "$dynamicAnchor"} { // libopenapi does not resolve these
		if anchor := textOf(get(written, name)); anchor != "" && d.anchors[base+"#"+anchor] == nil {
			d.anchors[base+"#"+anchor] = p
		}
	}
	return base
}

func (d *document) noteReferences(p *part, in scope) {
	if to := get(p.facts, "$ref"); to != nil && to.Tag == stringTag {
		d.references = append(d.references, reference{in, nil, to.Value})
	}
	if p.kind != discriminatorKind {
		return
	}
	for key, to := range members(get(p.facts, "mapping")) {
		if to.Tag == stringTag {
			d.references = append(d.references, reference{in, scalarNode(stringTag, key), to.Value})
		}
	}
}

// resolveReferences has libopenapi find the target of each reference. It asks
// for one step at a time: left to itself, libopenapi scans the components for
// every reference, and follows a chain of references to its end at every use.
func (d *document) resolveReferences(root *node) {
	d.index.SetRootNode(&node{Kind: yaml.DocumentNode, Content: []*node{root}})
	d.index.GetComponentSchemaCount() // indexes the components of every kind
	for _, r := range d.references {
		from := r.owner
		if r.key == nil {
			from.target = d.resolve(r, from.kind, "/$ref")
		} else {
			d.resolveEntry(r)
		}
		if d.scans > MaxInnerReferences {
			d.faultf(from.pointer, "the references to anything but a component are past the limit of %d", MaxInnerReferences)
			return
		}
	}
	d.refuseLoops()
}

// resolveEntry puts an entry back into a discriminator's mapping, with the name of its component.
func (d *document) resolveEntry(r reference) {
	if !strings.ContainsAny(r.to, "#/:") { // a mapping may give a bare name
		r.to = "#" + componentSchemas + jsonpointer.Escape(r.to)
	}
	if name, ok := d.resolve(r, schemaKind, "/mapping/"+jsonpointer.Escape(r.key.Value)).componentName(); ok {
		mapping := get(r.owner.facts, "mapping")
		mapping.Content = append(mapping.Content, r.key, scalarNode(stringTag, name))
	}
}

func (d *document) resolve(r reference, want kind, below string) *part {
	target, inside := d.find(r.to, r.base)
	if target == nil && strings.HasPrefix(r.to, "#") {
		// pydantic gives a model its $id and still writes references from the document's root.
		target, inside = d.find(r.to, documentURI)
	}
	if target == nil && strings.HasPrefix(r.to, "#/$defs/") {
		// A model's schema that is pasted into an operation takes itself for the root.
		target, _ = d.find("#"+r.root+r.to[1:], documentURI)
	}
	switch at := r.owner.pointer; {
	case !inside:
		d.faultf(at+below, "reference %q leaves the document, and is not followed", r.to)
	case target == nil:
		d.faultf(at+below, "dangling reference %q: the document has no %s there", r.to, want)
	case target.kind != want:
		d.faultf(at+below, "reference %q leads to the wrong object: got %s, want %s", r.to, target.kind, want)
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
	if fragment != "" && fragment[0] != '/' {
		return d.anchors[uri]
	}
	target, ok := d.found[uri]
	if ok {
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
	walkOf := make(map[*part]int, len(d.references))
	for walk, r := range d.references {
		p := r.owner
		for p != nil {
			if _, seen := walkOf[p]; seen {
				break
			}
			walkOf[p], p = walk, p.target
		}
		if p == nil || walkOf[p] != walk || p.target == nil {
			continue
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
	return PointerTokens(p.pointer)[2], true
}

// StrictTarget returns the component and the property that a pointer of strict-fields.json names.
func StrictTarget(pointer string) (component, property string, ok bool) {
	if tokens := PointerTokens(pointer); strings.HasPrefix(pointer, componentSchemas) && len(tokens) == 5 && tokens[3] == "properties" {
		return tokens[2], tokens[4], true
	}
	return "", "", false
}
