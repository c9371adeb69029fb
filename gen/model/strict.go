package model

import (
	"fmt"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
)

// Checker is one function of package strict, named after the type that it checks.
type Checker struct {
	Decl    *Decl
	Members []StrictMember // of a struct, in the order of strict-fields.json
	Tagged  bool           // of a union: its discriminator is strict
}

// StrictMember is a member that a client cannot act without.
type StrictMember struct {
	*Field
	// NotEmpty is set on a list whose schema asks for one item. A longer
	// minimum is the server's business: a client can act on fewer.
	NotEmpty bool
}

func (b *builder) strict() {
	branched := map[*Field]bool{}
	for i, e := range b.Contract.Strict.Enums {
		if _, f := b.strictEntry(e, fmt.Sprintf("/enums/%d", i), b.enumFault); f != nil {
			branched[f] = true
		}
	}
	for i, e := range b.Contract.Strict.Required {
		if d, f := b.strictEntry(e, fmt.Sprintf("/required/%d", i), b.requiredFault); f != nil && !f.Strict {
			f.Strict = true
			notEmpty := f.Type.Kind == List && count(b.deref(f.Schema), "minItems", 0) == 1
			checkerOf(d).Members = append(checkerOf(d).Members, StrictMember{f, notEmpty})
		}
	}
	for _, d := range b.Decls {
		for _, v := range d.Variants {
			if tag := v.Type.Base().Field(d.Discriminator); d.Discriminator != "" && tag != nil && (tag.Strict || branched[tag]) {
				checkerOf(d).Tagged = true
			}
			if held := v.Type.Base(); held.Form == Struct && held.Checker != nil {
				checkerOf(d)
			}
		}
	}
	for _, d := range b.Decls {
		// A Box has no members of its own, so it gets a checker when the type that it holds has one.
		if d.Form == Box {
			if held := d.Fields[0].Type.Base(); held != nil && held.Form != Box && held.Checker != nil {
				checkerOf(d)
			}
		}
		if d.Checker != nil {
			b.Checkers = append(b.Checkers, d.Checker)
		}
	}
}

func checkerOf(d *Decl) *Checker {
	if d.Checker == nil {
		d.Checker = &Checker{Decl: d}
	}
	return d.Checker
}

// strictEntry returns the field that an entry names, or records why the entry does not hold.
func (b *builder) strictEntry(e load.StrictEntry, at string, faultOf func(load.StrictEntry, *Field) string) (*Decl, *Field) {
	component, member, ok := load.StrictTarget(e.Pointer)
	d := b.Components[component]
	var problem string
	switch {
	case !ok:
		problem = "does not have the form /components/schemas/SCHEMA/properties/MEMBER"
	case d == nil:
		problem = fmt.Sprintf("does not resolve: the document has no schema %q", component)
	case d.Form != Struct || d.Field(member) == nil:
		problem = fmt.Sprintf("does not resolve: %q has no member %q", component, member)
	default:
		problem = faultOf(e, d.Field(member))
	}
	if problem != "" {
		b.Faults.Addf(load.StrictFieldsFile, at, "%s %s", e.Pointer, problem)
		return nil, nil
	}
	return d, d.Field(member)
}

func (b *builder) requiredFault(_ load.StrictEntry, f *Field) string {
	switch {
	case !f.Required:
		return "is optional in the document, and a strict member must be required"
	case f.WriteOnly:
		return "is writeOnly in the document, and a strict member must be in responses"
	case f.Nullable || f.Type.Kind == Raw || b.spread(f.Schema).nullable:
		return "is nullable in the document, and a strict member must not be"
	}
	return ""
}

func (b *builder) enumFault(e load.StrictEntry, f *Field) string {
	var served []Literal
	for _, l := range b.spread(f.Schema).all {
		served = append(served, literals(b.merge(l.schema), String)...)
	}
	gone := slices.DeleteFunc(slices.Clone(e.Values), func(value string) bool {
		return slices.Contains(served, Literal{String, value})
	})
	if len(gone) > 0 {
		return fmt.Sprintf("lists %q, which the document does not serve", gone)
	}
	return ""
}
