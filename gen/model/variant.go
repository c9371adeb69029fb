package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/dfogen/dfogen/gen/load"
)

// variants returns the type of each leaf of a union. They take their names in
// the order of their structure, so that the contract's order changes none.
func (b *builder) variants(union string, all []leaf) map[*load.Schema]Type {
	var inline []*load.Schema
	types, structures := map[*load.Schema]Type{}, map[*load.Schema]string{}
	holders := map[string]int{} // how many inline variants have each member
	for _, l := range all {
		if l.component != "" {
			types[l.schema] = b.resolve(l.schema, "").Type
			continue
		}
		inline, structures[l.schema] = append(inline, l.schema), b.structure(l.schema, structureDepth)
		for name := range b.merge(l.schema).Properties {
			holders[name]++
		}
	}
	slices.SortStableFunc(inline, func(x, y *load.Schema) int { return cmp.Compare(structures[x], structures[y]) })
	b.inVariant = true
	for _, s := range inline {
		types[s] = b.resolve(s, union+b.variantHint(b.merge(s), holders)).Type
	}
	b.inVariant = false
	for _, s := range slices.SortedFunc(maps.Keys(types), func(x, y *load.Schema) int { return cmp.Compare(types[x].String(), types[y].String()) }) {
		types[s] = b.variant(types[s])
	}
	return types
}

// structureDepth is how many levels of a schema decide the order of variants.
// The bound also ends the walk of a schema that holds itself.
const structureDepth = 4

// structure spells the top levels of a schema, whatever the order of its branches.
func (b *builder) structure(s *load.Schema, depth int) string {
	if s == nil || depth == 0 {
		return ""
	}
	b.budget.spend(s, 1+len(s.Enum))
	var parts []string
	for name, member := range s.Properties {
		parts = append(parts, name+":"+b.structure(member, depth-1))
	}
	for _, inner := range unnamedParts(s) {
		parts = append(parts, b.structure(inner, depth-1))
	}
	for _, value := range listed(s) {
		parts = append(parts, string(value))
	}
	slices.Sort(parts)
	return fmt.Sprint(s.Ref, s.Types, parts, s.Required)
}

// variantHint names an inline variant after the const that it holds, or else
// after the member that the fewest of its siblings have, or else after its
// form. Whether a member is required or nullable plays no part.
func (b *builder) variantHint(s *load.Schema, holders map[string]int) string {
	members := sortedKeys(s.Properties)
	for _, name := range members {
		member := s.Properties[name]
		if rest := slices.DeleteFunc(alternatives(member), isNull); len(rest) == 1 {
			member = rest[0]
		}
		if values := literals(member, String); len(values) == 1 {
			return nameSuffix(values[0].Text)
		}
	}
	switch {
	case len(listed(s)) > 0:
		return "Enum"
	case len(members) > 0:
		return "With" + nameSuffix(slices.MinFunc(members, func(x, y string) int { return holders[x] - holders[y] }))
	case len(s.PrefixItems) > 0:
		return "Tuple"
	case typeOf(s) == "array":
		return "Items"
	}
	return "Values"
}

// variant returns t in a form that can implement an interface.
func (b *builder) variant(t Type) Type {
	switch {
	case t.IsStruct():
		return t.in(Pointer)
	case t.Kind == Named:
		return t
	case t.Kind == Date || t.Kind == DateTime:
		t.Kind = String
	}
	d := b.defined[t.String()]
	if d == nil {
		d = b.declare(nil, Defined, site{hint: describe(t)})
		d.Underlying = t
		b.defined[t.String()] = d
	}
	return named(d)
}

// describe names a type by its structure, as in StringList.
func describe(t Type) string {
	switch t.Kind {
	case Named:
		return t.Decl.Name
	case Pointer:
		return describe(*t.Elem)
	case Opt:
		return "Nullable" + describe(*t.Elem)
	case List:
		return describe(*t.Elem) + "List"
	case Array:
		return describe(*t.Elem) + "Tuple" + strconv.Itoa(t.Len)
	case Map:
		return describe(*t.Elem) + "Map"
	}
	return map[Kind]string{
		Raw: "Raw", String: "String", Int: "Int", Float: "Float", Bool: "Bool",
		Date: "Date", DateTime: "DateTime", Nothing: "Nothing",
	}[t.Kind]
}
