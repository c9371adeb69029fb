package drift

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// renamer pairs the components that only OLD has with those that only NEW has.
type renamer struct {
	*comparison
	taken map[string]bool
	leads []pair[string] // a reference to was became one to now
}

// findRenames weighs its evidence in order: the same shape in the same place,
// a shape that no other has, and a like shape in the same place. Place alone
// is not enough, since a route may turn to another schema as its own is renamed.
func (c *comparison) findRenames(operations []pair[*model.Operation]) {
	c.renames = map[string]string{}
	c.was.aliases = c.renames
	r := renamer{comparison: c, taken: map[string]bool{}}
	kept, removed, added := match(keysOf(c.was.Contract.Schemas), keysOf(c.now.Contract.Schemas), func(name string) string { return "#" + name })
	c.was.exclusive, c.now.exclusive = setOf(removed), setOf(added)
	if len(removed) == 0 || len(added) == 0 {
		return
	}
	for _, name := range kept {
		r.followComponent(name)
	}
	for _, op := range operations {
		within := func(op *load.Operation) []*load.Schema { return references(slices.Concat(schemasOf(op))...) }
		r.follow(within(op.was.Source), within(op.now.Source), op.was.Source.Pointer, op.now.Source.Pointer)
	}
	r.acceptLeads(r.sameShape)
	was := c.was.byShape(removed, func(name string) bool { return c.renames[name] == "" })
	now := c.now.byShape(added, func(name string) bool { return !r.taken[name] })
	for _, shape := range keysOf(was) {
		if len(was[shape]) == 1 && len(now[shape]) == 1 {
			r.accept(pair[string]{was[shape][0], now[shape][0]})
		}
	}
	r.acceptLeads(r.sameShape)
	r.acceptLeads(r.alike)
}

func (r *renamer) accept(names pair[string]) {
	r.renames[names.was], r.taken[names.now] = names.now, true
	r.followComponent(names)
}

func (r *renamer) acceptLeads(convinces func(pair[string]) bool) {
	for i := 0; i < len(r.leads); i++ { //nolint:intrange // accepting one may add more
		if names := r.leads[i]; r.renames[names.was] == "" && !r.taken[names.now] && convinces(names) {
			r.accept(names)
		}
	}
}

func (r *renamer) followComponent(names pair[string]) {
	r.follow(r.was.references[names.was], r.now.references[names.now],
		r.was.Contract.Schemas[names.was].Pointer, r.now.Contract.Schemas[names.now].Pointer)
}

// follow looks for leads among the references below two pointers.
func (r *renamer) follow(was, now []*load.Schema, wasRoot, nowRoot string) {
	targets := map[string]string{}
	for _, s := range now {
		targets[strings.TrimPrefix(s.Pointer, nowRoot)] = s.Ref
	}
	for _, s := range was {
		if target := targets[strings.TrimPrefix(s.Pointer, wasRoot)]; r.was.exclusive[s.Ref] && r.now.exclusive[target] {
			r.leads = append(r.leads, pair[string]{s.Ref, target})
		}
	}
}

func (r *renamer) sameShape(names pair[string]) bool {
	return r.was.shape(r.was.Contract.Schemas[names.was]) == r.now.shape(r.now.Contract.Schemas[names.now])
}

// alike reports whether two components share at least half of their members, values or branches.
func (r *renamer) alike(names pair[string]) bool {
	was, now := r.was.traits(names.was), r.now.traits(names.now)
	shared, _, _ := match(was, now, func(trait string) string { return trait })
	return 2*len(shared) >= max(len(was), len(now))
}

func (s *side) traits(component string) (traits []string) {
	for _, b := range s.choiceOf(s.Contract.Schemas[component]).branches {
		own := slices.Concat(keysOf(b.Properties), b.values)
		if own == nil {
			own = []string{b.typ + "#" + b.byComponent()}
		}
		traits = append(traits, own...)
	}
	return traits
}

func (s *side) byShape(components []string, keep func(string) bool) map[string][]string {
	groups := map[string][]string{}
	for _, name := range components {
		if shape := s.shape(s.Contract.Schemas[name]); keep(name) {
			groups[shape] = append(groups[shape], name)
		}
	}
	return groups
}

// shape is a digest of what a schema admits. The names of components that the
// other side lacks are left out of it, so that renames do not hide each other.
func (s *side) shape(schema *load.Schema) string {
	if digest, known := s.shapes[schema]; known || schema == nil {
		return digest
	}
	s.shapes[schema] = "itself"
	var facts []string
	add := func(keyword string, value any) { facts = append(facts, fmt.Sprintf("%q %q", keyword, value)) }
	if s.exclusive[schema.Ref] {
		add("exclusive", "")
	} else {
		add("$ref", schema.Ref)
	}
	add("never", fmt.Sprint(schema.Never))
	add("type", schema.Types)
	add("format", schema.Format)
	add("required", schema.Required)
	add("unsupported", schema.Unsupported)
	add("propertyNames", s.shape(schema.PropertyNames))
	for _, value := range s.read.Listed(schema) {
		add("value", canonical(value))
	}
	for keyword, value := range schema.Constraints {
		add(keyword, canonical(value))
	}
	for name, member := range schema.Properties {
		add("member "+name, s.shape(member))
	}
	for i, content := range contents(schema) {
		add(fmt.Sprint("content ", i), s.shape(content))
	}
	for _, part := range schema.AllOf {
		add("allOf", s.shape(part))
	}
	for _, alternative := range slices.Concat(schema.AnyOf, schema.OneOf) {
		add("anyOf", s.shape(alternative))
	}
	slices.Sort(facts)
	s.shapes[schema] = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(facts, "\n"))))
	return s.shapes[schema]
}
