package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// branchesOf returns the schemas that a value may match: the alternatives, or
// the schema once for each of its types. It is nil when there is no choice.
func (b *builder) branchesOf(s *load.Schema) []*load.Schema {
	branches, ok := b.branches[s]
	if ok {
		return branches
	}
	branches = alternatives(s)
	if types := typesOf(s); branches == nil && len(types) > 1 {
		for _, t := range types {
			one := *s
			one.Types = []string{t}
			branches = append(branches, &one)
		}
	}
	b.branches[s] = branches
	return branches
}

// leaf is a schema without branches, somewhere under a union.
type leaf struct {
	schema    *load.Schema // as it is written, before merging, so that a component can still be recognised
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

func (b *builder) spread(root *load.Schema) (out leaves) {
	seen := map[*load.Schema]bool{}
	var walk func(l leaf)
	walk = func(l leaf) {
		if seen[l.schema] {
			return
		}
		seen[l.schema] = true
		b.budget.spend(root, 1+len(l.schema.Enum))
		switch s := b.merge(l.schema); {
		case s == nil:
			out.open = true
			b.warn(l.schema, "a schema that adds members to a union")
		case s.Never:
		case s.Ref != "":
			walk(leaf{b.Contract.Schemas[s.Ref], s.Ref, &l, l.tagged})
		case b.branchesOf(s) != nil:
			if s.Discriminator != nil && out.discriminator == nil {
				out.discriminator, l.tagged = s.Discriminator, true
			}
			for _, branch := range b.branchesOf(s) {
				walk(leaf{branch, "", &l, l.tagged})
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

func isNull(s *load.Schema) bool { return slices.Equal(typesOf(s), []string{"null"}) }

// choice returns the shape of a schema with branches.
func (b *builder) choice(s *load.Schema, at site) shape {
	all := b.branchesOf(s)
	if rest := slices.DeleteFunc(slices.Clone(all), isNull); len(rest) == 1 && s.Discriminator == nil {
		sh := b.resolve(rest[0], at.inner())
		sh.nullable = sh.nullable || len(all) > 1
		return sh
	}
	ls := b.spread(s)
	tagged := s.Discriminator != nil && len(ls.all) > 0
	var sh shape
	switch scalar := b.oneOfScalars(s, ls.all); {
	case ls.open:
	case len(ls.all) == 0:
		sh.Kind = Nothing
	case len(ls.all) == 1 && !tagged:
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
	hint, shared := at.inner(), ""
	if b.inVariant {
		shared = b.scalarsName(ls.all)
	}
	if d := b.defined[shared]; d != nil {
		return d
	}
	d := b.declare(s, Union, site{hint: cmp.Or(shared, hint)})
	if shared != "" {
		b.defined[shared], d.shared = d, true
	}
	d.ofStructs = !slices.ContainsFunc(ls.all, func(l leaf) bool { return len(b.merge(l.schema).Properties) == 0 })
	b.pending = append(b.pending, func() { b.fillUnion(d, ls) })
	return d
}

// scalarsName names a choice of plain scalars, as in IntOrString. It returns "" for any other leaves.
func (b *builder) scalarsName(all []leaf) string {
	var names []string
	for _, l := range all {
		s := b.merge(l.schema)
		kind, isScalar := scalarKinds[typeOf(s)]
		if !isScalar || len(listed(s)) > 0 {
			return ""
		}
		names = append(names, describe(Type{Kind: kind}))
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) == len(scalarKinds) {
		return "Scalar"
	}
	return strings.Join(names, "Or")
}

// oneOfScalars returns one schema for branches of one scalar type that all list
// their values, or of which none does. For any others it returns nil.
func (b *builder) oneOfScalars(s *load.Schema, all []leaf) *load.Schema {
	joined := &load.Schema{Pointer: s.Pointer, Description: s.Description}
	for i, l := range all {
		one := b.merge(l.schema)
		if i == 0 {
			joined.Types = []string{typeOf(one)}
		}
		_, isScalar := scalarKinds[typeOf(one)]
		isEnum := len(listed(one)) > 0
		if !isScalar || typeOf(one) != joined.Types[0] || i > 0 && isEnum != (len(joined.Enum) > 0) {
			return nil
		}
		joined.Enum = append(joined.Enum, listed(one)...)
	}
	return joined
}

func (b *builder) fillUnion(d *Decl, ls leaves) {
	if b.Unknown == nil {
		b.Unknown = b.declare(nil, Box, site{hint: b.scope.Claim("Unknown", "UnknownVariant"), owned: true})
		b.Unknown.Fields = []*Field{{Name: "Value", Required: true}}
	}
	tags := b.tags(ls)
	if tags != nil {
		d.Discriminator = ls.discriminator.Property
	}
	types, declared := b.variants(d.Name, ls.all), map[*Decl]int{}
	for _, l := range ls.all {
		t := types[l.schema]
		if i, ok := declared[t.Base()]; ok {
			d.Variants[i].Schema = nil
			continue
		}
		declared[t.Base()] = len(d.Variants)
		v := Variant{Type: t, Tags: tags[l.schema], Schema: l.schema}
		if d.shared {
			v.Schema = nil // The union stands for other schemas too, whose bounds may differ.
		}
		d.Variants = append(d.Variants, v)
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
		s := b.merge(l.schema)
		if typeOf(s) != "object" {
			continue
		}
		var own []string
		if member := s.Properties[ls.discriminator.Property]; member != nil {
			if narrowed := literals(member, String); narrowed != nil {
				member = &load.Schema{Types: []string{"string"}, Enum: listed(member)}
			}
			for _, one := range b.spread(member).all {
				if typeOf(b.merge(one.schema)) != "string" {
					return nil
				}
				for _, value := range literals(b.merge(one.schema), String) {
					own = append(own, value.Text)
				}
			}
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
		slices.Sort(own)
		tags[l.schema] = slices.Compact(own)
	}
	return tags
}
