package model

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
)

// Reader works out what a contract's schemas mean, before any Go type is chosen: it merges
// allOf, follows references and finds the branches of a choice. It is not safe for concurrent use.
type Reader struct {
	schemas map[string]*load.Schema // the components
	budget  *budget

	merged   map[*load.Schema]*load.Schema
	parts    map[*load.Schema][]*load.Schema // what each merged schema, and each of its branches by type, was made of
	targets  map[*load.Schema]*load.Schema   // where each reference leads in the end
	branches map[*load.Schema][]*load.Schema
}

// Reader returns a new reader of the model's schemas, for callers that need more of a schema than its Go type tells.
func (m *Model) Reader() Reader {
	return Reader{
		schemas:  m.Contract.Schemas,
		merged:   map[*load.Schema]*load.Schema{},
		parts:    map[*load.Schema][]*load.Schema{},
		targets:  map[*load.Schema]*load.Schema{},
		branches: map[*load.Schema][]*load.Schema{},
	}
}

// Type returns the JSON type of a merged schema without branches, or "" when it admits all.
func (Reader) Type(s *load.Schema) string { return typeOf(s) }

// Listed returns the values of a schema's const or enum.
func (Reader) Listed(s *load.Schema) []json.RawMessage { return listed(s) }

// listed returns the values of a schema's const or enum.
func listed(s *load.Schema) []json.RawMessage {
	if s.Const != nil {
		return []json.RawMessage{s.Const}
	}
	return s.Enum
}

// typeOf returns the one JSON type of a schema without branches, or "" when it admits all.
func typeOf(s *load.Schema) string {
	if types := typesOf(s); len(types) > 0 {
		return types[0]
	}
	return ""
}

// typesOf returns the types that a schema states, or else those that its keywords imply.
func typesOf(s *load.Schema) []string {
	switch {
	case len(s.Types) > 0:
		return s.Types
	case len(listed(s)) > 0:
		var types []string
		for _, value := range listed(s) {
			types = append(types, jsonType(value))
		}
		if types = distinct(types); slices.Contains(types, "number") {
			return slices.DeleteFunc(types, func(t string) bool { return t == "integer" })
		}
		return types
	case len(s.Properties) > 0 || len(s.PatternProperties) > 0 || s.Additional != nil:
		return []string{"object"}
	case s.Items != nil || len(s.PrefixItems) > 0:
		return []string{"array"}
	}
	return nil
}

// Branches returns the schemas that a value may match: the alternatives, or
// the schema once for each of its types. It is nil when there is no choice.
func (r Reader) Branches(s *load.Schema) []*load.Schema {
	branches, ok := r.branches[s]
	if ok {
		return branches
	}
	branches = alternatives(s)
	if types := typesOf(s); branches == nil && len(types) > 1 {
		for _, t := range types {
			one := *s
			one.Types = []string{t}
			branches = append(branches, &one)
			r.parts[&one] = r.parts[s]
		}
	}
	r.branches[s] = branches
	return branches
}

// deref returns the schema that a chain of references ends in. If the chain is a loop, it returns one of its links.
func (r Reader) deref(s *load.Schema) *load.Schema {
	merged := r.Merge(s)
	if merged == nil || merged.Ref == "" {
		return s
	}
	if r.targets[s] == nil {
		r.targets[s] = s
		r.targets[s] = r.deref(r.schemas[merged.Ref])
	}
	return r.targets[s]
}

// target returns the merged schema that a chain of references ends in, or nil as [Reader.Merge] does.
func (r Reader) target(s *load.Schema) *load.Schema { return r.Merge(r.deref(s)) }

// shapes reports whether a schema's own keywords say anything of a value's Go type.
func shapes(s *load.Schema) bool {
	return s.Never || len(typesOf(s)) > 0 || len(s.Required) > 0 || len(alternatives(s)) > 0
}

// alternatives returns a schema's anyOf and oneOf, unless they only constrain
// a value that the schema shapes by itself, as a choice of required members does.
func alternatives(s *load.Schema) []*load.Schema {
	all := slices.Concat(s.AnyOf, s.OneOf)
	typed := func(a *load.Schema) bool {
		return a.Ref != "" || len(typesOf(a))+len(a.AllOf)+len(a.AnyOf)+len(a.OneOf) > 0
	}
	if !slices.ContainsFunc(all, typed) {
		return nil
	}
	return all
}

func isNull(s *load.Schema) bool { return slices.Equal(typesOf(s), []string{"null"}) }

// besideNull returns the one schema of a choice that is not null, or nil if there are several or none.
func besideNull(choice []*load.Schema) *load.Schema {
	if rest := slices.DeleteFunc(slices.Clone(choice), isNull); len(rest) == 1 {
		return rest[0]
	}
	return nil
}

// heirs returns the subclasses that the discriminator of a base class maps its values to.
func heirs(s *load.Schema) (all []*load.Schema) {
	if s.Discriminator == nil {
		return nil
	}
	for _, name := range slices.Compact(slices.Sorted(maps.Values(s.Discriminator.Mapping))) {
		all = append(all, &load.Schema{Pointer: s.Pointer, Ref: name})
	}
	return all
}

// Merge returns one schema for an allOf, or for a reference with members beside
// it. Where the parts differ the later one wins, as a subclass overrides its
// base. A base that names its subclasses is their union. It returns nil when
// members are added to a union whose variants lack them.
func (r Reader) Merge(s *load.Schema) *load.Schema {
	if len(s.AllOf) == 0 && (len(s.Properties) == 0 || s.Ref == "" && alternatives(s) == nil && s.Discriminator == nil) {
		return s
	}
	merged, ok := r.merged[s]
	if !ok {
		r.merged[s] = nil // for a variant that leads back here
		merged = r.mergeParts(s)
		r.merged[s] = merged
	}
	return merged
}

// mergeParts does the work of [Reader.Merge], once for each schema.
func (r Reader) mergeParts(s *load.Schema) *load.Schema {
	if len(s.AllOf) == 1 && s.AllOf[0].Ref != "" && s.Ref == "" && len(s.Properties)+len(s.Required)+len(alternatives(s)) == 0 {
		return r.Merge(s.AllOf[0]) // the old way to put a description on a reference
	}
	out := &load.Schema{Pointer: s.Pointer, Description: s.Description, Properties: map[string]*load.Schema{}}
	isPart := map[*load.Schema]bool{}
	r.parts[out] = r.appendParts(nil, s, isPart)
	for _, part := range r.parts[out] {
		r.budget.spend(s, 1+len(part.AllOf)+len(part.Properties)+len(part.Required)+len(part.Enum)+len(part.AnyOf)+len(part.OneOf))
		overlay(out, part)
		// A subclass is one variant of its base's union, and so has no choice left.
		alts := alternatives(part)
		if alts == nil || slices.ContainsFunc(alts, func(a *load.Schema) bool { return isPart[r.schemas[a.Ref]] }) {
			continue
		}
		if out.AnyOf != nil {
			return nil
		}
		out.AnyOf, out.Discriminator = alts, part.Discriminator
	}
	if all := heirs(s); out.AnyOf == nil && all != nil && r.allHave(all, out.Properties) {
		out.AnyOf, out.Discriminator = all, s.Discriminator
	}
	if out.AnyOf != nil && len(out.Properties) > 0 {
		if !r.allHave(out.AnyOf, out.Properties) {
			return nil
		}
		out.Properties = nil
	}
	return out
}

// appendParts appends all that s refers to or is all of, bases first, and then s. It skips what it has seen.
func (r Reader) appendParts(parts []*load.Schema, s *load.Schema, seen map[*load.Schema]bool) []*load.Schema {
	if seen[s] {
		return parts
	}
	seen[s] = true
	if s.Ref != "" {
		parts = r.appendParts(parts, r.schemas[s.Ref], seen)
	}
	for _, part := range s.AllOf {
		parts = r.appendParts(parts, part, seen)
	}
	return append(parts, s)
}

// allHave reports whether each variant has each of the members itself.
func (r Reader) allHave(variants []*load.Schema, members map[string]*load.Schema) bool {
	for _, v := range variants {
		r.budget.spend(v, len(members))
		merged := r.target(v)
		for name := range members {
			if merged == nil || merged.Properties[name] == nil {
				return false
			}
		}
	}
	return true
}

// overlay adds the keywords of one part of an allOf to those of the parts before it.
func overlay(out, part *load.Schema) {
	for name, p := range part.Properties {
		if out.Properties[name] == nil || shapes(p) || p.Ref != "" || len(p.AllOf) > 0 {
			out.Properties[name] = p
		}
	}
	out.Never = out.Never || part.Never
	out.Required = append(out.Required, part.Required...)
	out.Unsupported = append(out.Unsupported, part.Unsupported...)
	out.Conditions += part.Conditions
	out.Format, out.ContentEncoding = cmp.Or(part.Format, out.Format), cmp.Or(part.ContentEncoding, out.ContentEncoding)
	out.Additional = cmp.Or(part.Additional, out.Additional)
	out.Items = cmp.Or(part.Items, out.Items)
	if len(part.Types) > 0 {
		out.Types = part.Types
	}
	if values := listed(part); len(values) > 0 {
		out.Enum = values
	}
	if len(part.PrefixItems) > 0 {
		out.PrefixItems = part.PrefixItems
	}
	if len(part.PatternProperties) > 0 {
		out.PatternProperties = part.PatternProperties
	}
	out.Constraints = overridden(out.Constraints, part.Constraints)
}

// overridden returns the constraints of base with those of over in their place. It changes neither.
func overridden(base, over map[string]json.RawMessage) map[string]json.RawMessage {
	if len(base) == 0 {
		return over
	}
	both := maps.Clone(base)
	maps.Copy(both, over)
	return both
}
