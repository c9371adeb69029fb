package model

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
)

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

// merge returns one schema for an allOf, or for a reference with members beside
// it. Where the parts differ the later one wins, as a subclass overrides its
// base. A base that names its subclasses is their union. It returns nil when
// members are added to a union whose variants lack them.
func (b *builder) merge(s *load.Schema) *load.Schema {
	if len(s.AllOf) == 0 && (len(s.Properties) == 0 || s.Ref == "" && alternatives(s) == nil && s.Discriminator == nil) {
		return s
	}
	merged, ok := b.merged[s]
	if !ok {
		b.merged[s] = nil // for a variant that leads back here
		merged = b.mergeParts(s)
		b.merged[s] = merged
	}
	return merged
}

func (b *builder) mergeParts(s *load.Schema) *load.Schema {
	if len(s.AllOf) == 1 && s.AllOf[0].Ref != "" && s.Ref == "" && len(s.Properties)+len(s.Required)+len(alternatives(s)) == 0 {
		return b.merge(s.AllOf[0]) // the old way to put a description on a reference
	}
	out := &load.Schema{Pointer: s.Pointer, Description: s.Description, Properties: map[string]*load.Schema{}}
	parts, isPart := b.partsOf(s)
	for _, part := range parts {
		b.budget.spend(s, 1+len(part.AllOf)+len(part.Properties)+len(part.Required)+len(part.Enum)+len(part.AnyOf)+len(part.OneOf))
		overlay(out, part)
		// A subclass is one variant of its base's union, and so has no choice left.
		alts := alternatives(part)
		if alts == nil || slices.ContainsFunc(alts, func(a *load.Schema) bool { return isPart[b.Contract.Schemas[a.Ref]] }) {
			continue
		}
		if out.AnyOf != nil {
			return nil
		}
		out.AnyOf, out.Discriminator = alts, part.Discriminator
	}
	if b.parts != nil {
		b.parts[out] = parts
	}
	if all := heirs(s); out.AnyOf == nil && all != nil && b.allHave(all, out.Properties) {
		out.AnyOf, out.Discriminator = all, s.Discriminator
	}
	if out.AnyOf != nil && len(out.Properties) > 0 {
		if !b.allHave(out.AnyOf, out.Properties) {
			return nil
		}
		out.Properties = nil
	}
	return out
}

// partsOf returns all that s refers to or is all of, each once and bases first, and then s.
func (b *builder) partsOf(s *load.Schema) (parts []*load.Schema, isPart map[*load.Schema]bool) {
	isPart = map[*load.Schema]bool{}
	var add func(part *load.Schema)
	add = func(part *load.Schema) {
		if isPart[part] {
			return
		}
		isPart[part] = true
		if part.Ref != "" {
			add(b.Contract.Schemas[part.Ref])
		}
		for _, p := range part.AllOf {
			add(p)
		}
		parts = append(parts, part)
	}
	add(s)
	return parts, isPart
}

// allHave reports whether each variant has each of the members itself.
func (b *builder) allHave(variants []*load.Schema, members map[string]*load.Schema) bool {
	for _, v := range variants {
		b.budget.spend(v, len(members))
		merged := b.merge(b.deref(v))
		for name := range members {
			if merged == nil || merged.Properties[name] == nil {
				return false
			}
		}
	}
	return true
}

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
	if out.Constraints == nil {
		out.Constraints = maps.Clone(part.Constraints)
	} else {
		maps.Copy(out.Constraints, part.Constraints)
	}
}
