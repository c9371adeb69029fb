package load

import (
	"net/url"
	"strings"
)

const componentSchemas = "/components/schemas"

// documentURL is the base of relative references. Nothing is ever fetched from it.
var documentURL = &url.URL{Scheme: "contract", Path: "/" + OpenAPIFile}

// reference is a $ref, or one entry of a discriminator's mapping.
type reference struct {
	from *place
	key  string // of the entry
	to   string
	scope
}

// identify records a schema's $id and anchors, and returns the base of the references in it.
func (d *document) identify(p *place, base *url.URL) *url.URL {
	record := func(u *url.URL) {
		// Of two schemas with one name, the choice must not depend on the order of keys.
		if other, taken := d.identified[u.String()]; !taken || p.pointer < other {
			d.identified[u.String()] = p.pointer
		}
	}
	if text := member[string](p.written, "$id"); len(text) > MaxPointerBytes {
		d.faultf(p.pointer+"/$id", "longer than the limit of %d bytes", MaxPointerBytes)
	} else if text != "" {
		if id, err := base.Parse(text); err == nil {
			id.Fragment = ""
			base = id
			record(id)
		}
	}
	for _, name := range []string{"$anchor", "$dynamicAnchor"} {
		if anchor := member[string](p.written, name); anchor != "" {
			record(base.ResolveReference(&url.URL{Fragment: anchor}))
		}
	}
	return base
}

func (d *document) noteMapping(discriminator *place, in scope) {
	for key, value := range member[object](discriminator.facts, "mapping") {
		if to, ok := value.(string); ok {
			d.references = append(d.references, reference{from: discriminator, key: key, to: to, scope: in})
		}
	}
}

// resolveReferences ties each reference to its place in the document.
func (d *document) resolveReferences() {
	for _, r := range d.references {
		if r.from.kind != discriminatorKind {
			r.from.target = d.resolve(r, r.from.kind, r.from.pointer+"/$ref")
			continue
		}
		if !strings.ContainsAny(r.to, "#/:") { // a mapping may give a bare name
			r.to = "#" + componentSchemas + "/" + escape(r.to)
		}
		target := d.resolve(r, schemaKind, r.from.pointer+"/mapping/"+escape(r.key))
		if name, ok := target.componentName(); ok {
			if r.from.mapping == nil {
				r.from.mapping = map[string]string{}
			}
			r.from.mapping[r.key] = name
		}
	}
	d.refuseLoops()
}

func (d *document) resolve(r reference, want kind, at string) *place {
	target, inside := d.find(r.to, r.base)
	if target == nil && strings.HasPrefix(r.to, "#") {
		// pydantic gives a model its $id and still writes references from the document's root.
		target, inside = d.find(r.to, documentURL)
	}
	if target == nil && strings.HasPrefix(r.to, "#/$defs/") {
		// A model's schema that is pasted into an operation takes itself for the root.
		target = d.places[r.root+r.to[1:]]
	}
	switch {
	case !inside:
		d.faultf(at, "reference %q leaves the document, and is not followed", r.to)
	case target == nil:
		d.faultf(at, "dangling reference %q: the document has no %s there", r.to, want)
	case target.kind != want:
		d.faultf(at, "reference %q leads to the wrong object: got %s, want %s", r.to, target.kind, want)
	default:
		return target
	}
	return nil
}

// find returns the place that a reference names, and whether it stays in the document.
func (d *document) find(to string, base *url.URL) (target *place, inside bool) {
	address, fragment, _ := strings.Cut(to, "#")
	resource, err := base.Parse(address)
	if err != nil {
		return nil, false
	}
	root, inside := d.identified[resource.String()]
	if !inside {
		return nil, false
	}
	// FastAPI does not escape what it writes here, so the text as it stands comes first.
	unescaped, err := url.PathUnescape(fragment)
	if fragment == "" || fragment[0] == '/' {
		if target = d.places[root+fragment]; target == nil && err == nil {
			target = d.places[root+unescaped]
		}
	} else if pointer, ok := d.identified[resource.ResolveReference(&url.URL{Fragment: unescaped}).String()]; ok && err == nil {
		target = d.places[pointer]
	}
	return target, true
}

// refuseLoops finds references that lead only to each other.
func (d *document) refuseLoops() {
	walkOf := map[*place]int{}
	for walk, r := range d.references {
		p := r.from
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

// componentName returns the name of a place that is a component schema.
func (p *place) componentName() (string, bool) {
	if p == nil {
		return "", false
	}
	if tokens := componentTokens(p.pointer); len(tokens) == 1 {
		return tokens[0], true
	}
	return "", false
}

// StrictTarget returns the component and the member that a pointer of strict-fields.json names.
func StrictTarget(pointer string) (component, member string, ok bool) {
	if tokens := componentTokens(pointer); len(tokens) == 3 && tokens[1] == "properties" {
		return tokens[0], tokens[2], true
	}
	return "", "", false
}

// componentTokens returns the names along a pointer below the component schemas, or nil for any other pointer.
func componentTokens(pointer string) []string {
	below, ok := strings.CutPrefix(pointer, componentSchemas+"/")
	if !ok {
		return nil
	}
	tokens := strings.Split(below, "/")
	for i, token := range tokens {
		tokens[i] = strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
	}
	return tokens
}
