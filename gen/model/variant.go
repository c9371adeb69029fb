package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/dfogen/dfogen/gen/load"
)

// variants returns the type of each leaf of a union. They take their names in
// the order of their structure, so that the contract's order changes none.
func (b *builder) variants(union string, all []leaf) map[*load.Schema]Type {
	var schemas []*load.Schema
	structures := map[*load.Schema]string{}
	for _, l := range all {
		schemas, structures[l.schema] = append(schemas, l.schema), structure(l.schema, structureDepth)
	}
	slices.SortStableFunc(schemas, func(x, y *load.Schema) int { return cmp.Compare(structures[x], structures[y]) })
	types := map[*load.Schema]Type{}
	for _, s := range schemas {
		types[s] = b.variant(b.resolve(s, union+variantHint(b.merge(s))).Type)
	}
	return types
}

// structureDepth is enough to tell variants apart, and ends a schema that holds itself.
const structureDepth = 4

// structure spells the top levels of a schema, whatever the order of its branches.
func structure(s *load.Schema, depth int) string {
	if s == nil || depth == 0 {
		return ""
	}
	var parts []string
	for name, member := range s.Properties {
		parts = append(parts, name+":"+structure(member, depth-1))
	}
	for _, inner := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, []*load.Schema{s.Items, s.Additional}) {
		parts = append(parts, structure(inner, depth-1))
	}
	for _, value := range listed(s) {
		parts = append(parts, string(value))
	}
	slices.Sort(parts)
	return fmt.Sprint(s.Ref, s.Types, s.Required, parts)
}

// variantHint names an inline variant after the const that it holds, or else after a member or its form.
func variantHint(s *load.Schema) string {
	members := sortedKeys(s.Properties)
	for _, name := range members {
		if values := literals(s.Properties[name], String); len(values) == 1 {
			return nameSuffix(values[0].Text)
		}
	}
	switch {
	case len(listed(s)) > 0:
		return "Enum"
	case len(members) > 0:
		return "With" + nameSuffix(slices.Concat(s.Required, members)[0])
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
