package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// leaf is a schema without branches, somewhere under a union.
type leaf struct {
	schema    *load.Schema // as it is written, so that a component can still be recognised
	merged    *load.Schema // as [Reader.Merge] gives it
	component string       // its name, if it is one
	above     *leaf        // the union or the reference that led here
	tagged    bool         // it lies below the discriminator
}

// leaves is a union with its nested unions spread out.
type leaves struct {
	all           []leaf
	nullable      bool
	open          bool                // some branch admits any value
	discriminator *load.Discriminator // the outermost
}

// texts returns the strings that the leaves list as their values.
func (ls leaves) texts() (all []string) {
	for _, l := range ls.all {
		for _, value := range literals(l.merged, String) {
			all = append(all, value.Text)
		}
	}
	return all
}

// spread finds the leaves under a schema, through references and nested unions.
func (b *builder) spread(root *load.Schema) (out leaves) {
	seen := map[*load.Schema]bool{}
	var walk func(l leaf)
	walk = func(l leaf) {
		if seen[l.schema] {
			return
		}
		seen[l.schema] = true
		b.budget.spend(root, 1+len(l.schema.Enum))
		l.merged = b.Merge(l.schema)
		switch s := l.merged; {
		case s == nil:
			out.open = true
			b.warn(l.schema, "a schema that adds members to a union")
		case s.Never:
		case s.Ref != "":
			walk(leaf{schema: b.schemas[s.Ref], component: s.Ref, above: &l, tagged: l.tagged})
		case b.Branches(s) != nil:
			if s.Discriminator != nil && out.discriminator == nil {
				out.discriminator, l.tagged = s.Discriminator, true
			}
			for _, branch := range b.Branches(s) {
				walk(leaf{schema: branch, above: &l, tagged: l.tagged})
			}
		case typeOf(s) == "null":
			out.nullable = true
		case typeOf(s) == "":
			out.open = true
			b.resolve(l.schema, "") // This warns if the schema has keywords that no Go type can follow.
		default:
			out.all = append(out.all, l)
		}
	}
	walk(leaf{schema: root})
	return out
}

// choice returns the shape of a schema with branches.
func (b *builder) choice(s *load.Schema, at site) shape {
	all := b.Branches(s)
	if one := besideNull(all); one != nil && s.Discriminator == nil {
		sh := b.resolve(one, at.inner())
		sh.nullable = sh.nullable || len(all) > 1
		return sh
	}
	ls := b.spread(s)
	var sh shape
	switch scalar := joinScalars(s, ls.all); {
	case ls.open:
	case len(ls.all) == 0:
		sh.Kind = Nothing
	case len(ls.all) == 1 && s.Discriminator == nil:
		sh = b.resolve(ls.all[0].schema, at.inner())
	case scalar != nil && !ls.nullable:
		sh.Type = b.scalar(scalar, at)
	case scalar != nil:
		sh.Type = b.scalar(scalar, site{hint: at.inner()})
	default:
		sh.Type = named(b.union(s, at, ls))
	}
	sh.nullable = ls.nullable
	return sh
}

// union declares the interface for a schema's leaves. Inside a variant of
// another union, where a name from the path would be a pile of Value and Union,
// a choice of plain scalars is named after them and declared once for all.
func (b *builder) union(s *load.Schema, at site, ls leaves) *Decl {
	var shared string
	if b.inVariant {
		shared = scalarsName(ls.all)
	}
	if d := b.defined[shared]; d != nil {
		return d
	}
	d := b.declare(s, Union, site{hint: cmp.Or(shared, at.inner())})
	if shared != "" {
		b.defined[shared], d.shared = d, true
	}
	d.ofStructs = !slices.ContainsFunc(ls.all, func(l leaf) bool { return len(l.merged.Properties) == 0 })
	b.pending = append(b.pending, func() { b.fillUnion(d, ls) })
	return d
}

// scalarsName names a choice of plain scalars, as in IntOrString. It returns "" for any other leaves.
func scalarsName(all []leaf) string {
	var names []string
	for _, l := range all {
		kind, isScalar := scalarKinds[typeOf(l.merged)]
		if !isScalar || len(listed(l.merged)) > 0 {
			return ""
		}
		names = append(names, describe(Type{Kind: kind}))
	}
	if names = distinct(names); len(names) == len(scalarKinds) {
		return "Scalar"
	}
	return strings.Join(names, "Or")
}

// joinScalars returns one schema for leaves of one scalar type that all list
// their values, or of which none does. For any others it returns nil.
func joinScalars(s *load.Schema, all []leaf) *load.Schema {
	joined := &load.Schema{Pointer: s.Pointer, Description: s.Description}
	for _, l := range all {
		typ, values := typeOf(l.merged), listed(l.merged)
		differs := joined.Types != nil && (typ != joined.Types[0] || (len(values) > 0) != (len(joined.Enum) > 0))
		if _, isScalar := scalarKinds[typ]; !isScalar || differs {
			return nil
		}
		joined.Types, joined.Enum = []string{typ}, append(joined.Enum, values...)
	}
	return joined
}

// fillUnion gives a union its variants. Leaves that have one Go type share a variant.
func (b *builder) fillUnion(d *Decl, ls leaves) {
	if b.Unknown == nil {
		b.Unknown = b.declare(nil, Box, site{hint: b.scope.claim("Unknown", "UnknownVariant"), owned: true})
		b.Unknown.Fields = []*Field{{Name: "Value", Required: true}}
	}
	tags := b.tags(ls)
	if tags != nil {
		d.Discriminator = ls.discriminator.Property
	}
	types, declared := b.variants(d.Name, ls.all), map[*Decl]int{}
	for _, l := range ls.all {
		t := types[l.schema]
		i, repeated := declared[t.Base()]
		if !repeated {
			i, declared[t.Base()] = len(d.Variants), len(d.Variants)
			d.Variants = append(d.Variants, Variant{Type: t, Tags: tags[l.schema], Schema: l.schema})
		}
		if repeated || d.shared {
			d.Variants[i].Schema = nil // The variant stands for other schemas too, whose bounds may differ.
		}
	}
}

// tags returns the discriminator's values for each object of a union. It
// returns nil when the discriminator does not cover them all with strings:
// their members must then tell them apart.
func (b *builder) tags(ls leaves) map[*load.Schema][]string {
	if ls.discriminator == nil || ls.discriminator.Property == "" {
		return nil
	}
	mapped := map[string][]string{}
	for tag, component := range ls.discriminator.Mapping {
		mapped[component] = append(mapped[component], tag)
	}
	tags := map[*load.Schema][]string{}
	for _, l := range ls.all {
		if typeOf(l.merged) != "object" {
			continue
		}
		var own []string
		if member := l.merged.Properties[ls.discriminator.Property]; member != nil {
			if narrowed := literals(member, String); narrowed != nil {
				member = &load.Schema{Types: []string{"string"}, Enum: listed(member)}
			}
			values := b.spread(member)
			if slices.ContainsFunc(values.all, func(value leaf) bool { return typeOf(value.merged) != "string" }) {
				return nil
			}
			own = values.texts()
		}
		for step := &l; step != nil; step = step.above {
			b.budget.spend(l.schema, 1)
			own = append(own, mapped[step.component]...)
		}
		if len(own) == 0 && l.tagged && l.component != "" {
			own = []string{l.component}
		}
		if len(own) == 0 {
			return nil
		}
		tags[l.schema] = distinct(own)
	}
	return tags
}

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
		for name := range l.merged.Properties {
			holders[name]++
		}
	}
	slices.SortStableFunc(inline, func(x, y *load.Schema) int { return cmp.Compare(structures[x], structures[y]) })
	b.inVariant = true
	for _, s := range inline {
		types[s] = b.resolve(s, union+variantHint(b.Merge(s), holders)).Type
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
func variantHint(s *load.Schema, holders map[string]int) string {
	members := sortedKeys(s.Properties)
	for _, name := range members {
		member := cmp.Or(besideNull(alternatives(s.Properties[name])), s.Properties[name])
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

var scalarWords = [...]string{
	Raw: "Raw", String: "String", Int: "Int", Float: "Float", Bool: "Bool",
	Date: "Date", DateTime: "DateTime", Nothing: "Nothing",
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
	return scalarWords[t.Kind]
}
