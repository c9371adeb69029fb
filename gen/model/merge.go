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

// merge returns one schema for an allOf, or for a reference with members beside
// it. Where the parts differ the later one wins, as a subclass overrides its
// base. It returns nil when members are added to a union.
func (b *builder) merge(s *load.Schema) *load.Schema {
	if len(s.AllOf) == 0 && (len(s.Properties) == 0 || s.Ref == "" && alternatives(s) == nil) {
		return s
	}
	merged, ok := b.merged[s]
	if !ok {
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
	seen := map[*load.Schema]bool{}
	unions := 0
	var add func(part *load.Schema)
	add = func(part *load.Schema) {
		if seen[part] {
			return
		}
		seen[part] = true
		if part.Ref != "" {
			add(b.Contract.Schemas[part.Ref])
		}
		for _, p := range part.AllOf {
			add(p)
		}
		if alts := alternatives(part); alts != nil {
			out.AnyOf, out.Discriminator = alts, part.Discriminator
			unions++
		}
		overlay(out, part)
	}
	add(s)
	if unions > 1 || unions == 1 && len(out.Properties) > 0 {
		return nil
	}
	return out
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
	out.Format = cmp.Or(part.Format, out.Format)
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
