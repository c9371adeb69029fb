package drift

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// choice is a schema as the alternatives that it offers, however they are
// spelled: one type, a list of types, anyOf, oneOf or several nested.
type choice struct {
	branches      []branch
	discriminator load.Discriminator // the outermost
	nullable      bool
}

// branch is a reference to a component, or a merged schema of one type.
type branch struct {
	*load.Schema
	side   *side
	via    string                     // the component that it is the content of, once a reference is followed
	typ    string                     // empty for a reference, and for any value
	values []string                   // of its enum or const, as canonical JSON
	limits map[string]json.RawMessage // its constraints, with those of the schemas around it
}

func (s *side) choiceOf(root *load.Schema) choice { return s.spread(branch{Schema: root}, nil) }

// spread returns the choice that a schema offers. It follows references if followed is not nil.
func (s *side) spread(root branch, followed map[*load.Schema]bool) (c choice) {
	seen := followed
	if seen == nil {
		seen = map[*load.Schema]bool{}
	}
	var add func(b branch)
	add = func(b branch) {
		if seen[b.Schema] {
			return
		}
		seen[b.Schema], b.side = true, s
		merged := s.read.Merge(b.Schema)
		if merged == nil {
			c.branches = append(c.branches, b)
			return
		}
		if b.Schema = merged; len(b.limits) == 0 {
			b.limits = merged.Constraints
		} else {
			b.limits = maps.Clone(b.limits)
			maps.Copy(b.limits, merged.Constraints)
		}
		switch inner := s.read.Branches(merged); {
		case merged.Never:
		case merged.Ref != "" && followed != nil:
			add(branch{Schema: s.Contract.Schemas[merged.Ref], via: merged.Ref, limits: b.limits})
		case merged.Ref != "":
			c.branches = append(c.branches, b)
		case inner != nil:
			if merged.Discriminator != nil && c.discriminator.Property == "" {
				c.discriminator = *merged.Discriminator
			}
			for _, schema := range inner {
				add(branch{Schema: schema, limits: b.limits})
			}
		default:
			b.typ = s.read.Type(merged)
			b.values = valuesOfType(s.read.Listed(merged), b.typ)
			c.add(b)
		}
	}
	add(branch{Schema: cmp.Or(root.Schema, anyValue), limits: root.limits})
	return c
}

// anyValue stands for a schema that is left out.
var anyValue = &load.Schema{}

// add joins neighbouring lists of values, so that an enum and a choice of consts are alike.
// A null that is offered twice counts once.
func (c *choice) add(b branch) {
	if b.typ == "null" {
		if c.nullable {
			return
		}
		c.nullable = true
	}
	if n := len(c.branches); n > 0 && b.values != nil && c.branches[n-1].values != nil && c.branches[n-1].typ == b.typ {
		c.branches[n-1].values = append(c.branches[n-1].values, b.values...)
		return
	}
	c.branches = append(c.branches, b)
}

// followed returns branches with each reference replaced by what it leads to.
func followed(branches []branch) (all []branch) {
	seen := map[*load.Schema]bool{}
	for _, b := range branches {
		if b.Ref == "" {
			all = append(all, b)
		} else {
			all = append(all, b.side.spread(b, seen).branches...)
		}
	}
	return all
}

// The keys by which branches match, from the surest to the loosest.

func (b branch) byComponent() string { return b.side.nameNow(cmp.Or(b.Ref, b.via)) }

func (b branch) byShape() string { return b.inline(b.typ + b.side.shape(b.Schema)) }

func (b branch) byTag() string { return b.inline(b.typ + " " + b.tag()) }

func (b branch) byType() string { return b.inline("type " + b.typ) }

func (b branch) inline(key string) string {
	if b.Ref != "" {
		return ""
	}
	return key
}

// tag returns the first member of an object that has one value, with that value.
func (b branch) tag() string {
	for _, name := range keysOf(b.Properties) {
		if values := b.side.read.Listed(b.Properties[name]); len(values) == 1 {
			return name + "=" + canonical(values[0])
		}
	}
	return ""
}

// describe names branches for people.
func describe(branches []branch) string {
	var names []string
	for _, b := range branches {
		switch {
		case b.Ref != "":
			names = append(names, quote(b.Ref))
		case b.typ == "object" && b.tag() != "":
			names = append(names, "an object with "+quote(b.tag()))
		default:
			names = append(names, cmp.Or(typeNames[b.typ], "any value"))
		}
	}
	return strings.Join(slices.Compact(names), " or ")
}

var typeNames = map[string]string{
	"null": "null", "boolean": "a boolean", "integer": "an integer", "number": "a number",
	"string": "a string", "array": "a list", "object": "an object",
}
