package drift

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// choice is a schema as the alternatives that it offers. A list of types, an
// anyOf, a oneOf and a nest of them all give the same branches.
type choice struct {
	branches      []branch
	discriminator load.Discriminator // the outermost
	exclusive     bool               // A oneOf offers some of them, and refuses a value that fits two.
}

// branch is one alternative: a reference to a component, or a merged schema of one type.
type branch struct {
	*load.Schema
	side   *side
	via    string                     // the component that a followed reference led to
	typ    string                     // the JSON type; empty for a reference, and for any value
	values []string                   // of its enum or const, as canonical JSON
	limits map[string]json.RawMessage // its constraints, with those of the schemas around it
}

// anyValue stands for a schema that is left out.
var anyValue = &load.Schema{}

// jsonTypes gives each type's name for people, and the characters that its values may start with.
var jsonTypes = map[string]struct{ name, starts string }{
	"": {"any value", ""}, "null": {"null", ""}, "boolean": {"a boolean", "tf"},
	"integer": {"an integer", "-0123456789"}, "number": {"a number", "-0123456789"},
	"string": {"a string", `"`}, "array": {"a list", "["}, "object": {"an object", "{"},
}

func (s *side) choiceOf(root *load.Schema) (c choice) {
	c.spread(branch{Schema: root, side: s}, false, map[*load.Schema]bool{})
	return c
}

// followed returns branches with each reference replaced by what it leads to.
func followed(branches []branch) (all []branch) {
	seen := map[*load.Schema]bool{}
	for _, b := range branches {
		c := choice{branches: []branch{b}}
		if b.Ref != "" {
			c.branches = nil
			c.spread(b, true, seen)
		}
		all = append(all, c.branches...)
	}
	return all
}

// spread adds the alternatives of a schema to the choice.
func (c *choice) spread(b branch, follow bool, seen map[*load.Schema]bool) {
	if seen[b.Schema] {
		return
	}
	seen[b.Schema] = true
	read := b.side.read
	merged := read.Merge(b.Schema)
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
	switch inner := read.Branches(merged); {
	case merged.Never:
	case merged.Ref != "" && follow:
		c.spread(branch{Schema: b.side.Contract.Schemas[merged.Ref], side: b.side, via: merged.Ref, limits: b.limits}, follow, seen)
	case merged.Ref != "":
		c.branches = append(c.branches, b)
	case inner != nil:
		if merged.Discriminator != nil && c.discriminator.Property == "" {
			c.discriminator = *merged.Discriminator
		}
		c.exclusive = c.exclusive || len(merged.OneOf) > 1
		for _, schema := range inner {
			c.spread(branch{Schema: schema, side: b.side, limits: b.limits}, follow, seen)
		}
	default:
		b.typ = read.Type(merged)
		for _, value := range read.Listed(merged) {
			if strings.IndexByte(jsonTypes[b.typ].starts, value[0]) >= 0 {
				b.values = append(b.values, canonical(value))
			}
		}
		switch last := len(c.branches) - 1; {
		case b.typ == "null" && typesOf(c.branches)["null"] > 0:
		case b.values != nil && last >= 0 && c.branches[last].values != nil && c.branches[last].typ == b.typ:
			c.branches[last].values = append(c.branches[last].values, b.values...) // A choice of consts is an enum.
		default:
			c.branches = append(c.branches, b)
		}
	}
}

// mayOverlap reports whether a value could fit two of the branches. It goes by their types and tags alone.
func (c choice) mayOverlap() bool {
	all := followed(c.branches)
	count, seen := typesOf(all), map[string]bool{}
	return len(all) > 1 && slices.ContainsFunc(all, func(b branch) bool {
		again := seen[b.byTag()]
		seen[b.byTag()] = true
		return again || count.widerThan(b.typ) || count[b.typ] > 1 && b.tag() == ""
	})
}

// These are the keys by which branches match, from the surest to the loosest.

func (b branch) byComponent() string { return b.side.nameNow(cmp.Or(b.Ref, b.via)) }
func (b branch) byShape() string     { return phrase(b.Ref == "", b.typ+b.side.shape(b.Schema)) }
func (b branch) byTag() string       { return phrase(b.Ref == "", b.typ+" "+b.tag()) }
func (b branch) byType() string      { return phrase(b.Ref == "", "type "+b.typ) }

// tag returns the first member of an object that has one value, with that value.
func (b branch) tag() string {
	for _, name := range keysOf(b.Properties) {
		if values := b.side.read.Listed(b.Properties[name]); len(values) == 1 {
			return name + "=" + canonical(values[0])
		}
	}
	return ""
}

// conditions digests the keywords that a comparison cannot look into. It is empty when there are none.
func (b branch) conditions() string {
	all := []string{b.Conditions}
	for _, s := range slices.Concat(b.AllOf, b.AnyOf, b.OneOf, []*load.Schema{b.PropertyNames}) {
		all = append(all, b.side.shape(s))
	}
	slices.Sort(all)
	return strings.Join(all, "")
}

// describe names branches for people.
func describe(branches []branch) string {
	var names []string
	for _, b := range branches {
		switch {
		case b.Ref != "":
			names = append(names, Quote(b.Ref))
		case b.typ == "object" && b.tag() != "":
			names = append(names, "an object with "+Quote(b.tag()))
		default:
			names = append(names, jsonTypes[b.typ].name)
		}
	}
	return strings.Join(slices.Compact(names), " or ")
}

// types counts branches by their JSON type.
type types map[string]int

func typesOf(branches []branch) types {
	all := types{}
	for _, b := range branches {
		all[b.typ]++
	}
	return all
}

// widerThan reports whether one of the types admits every value of another, and more.
func (t types) widerThan(typ string) bool { return t[""] > 0 || typ == "integer" && t["number"] > 0 }
