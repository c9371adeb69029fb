package model

import (
	"fmt"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
)

// strict marks the members that strict-fields.json lists, and the types that get a check for their sake.
func (b *builder) strict() {
	branched := map[*Field]bool{} // the members on whose values a client branches
	for i, e := range b.Contract.Strict.Enums {
		if _, f := b.strictEntry(e, fmt.Sprintf("/enums/%d", i), b.enumFault); f != nil {
			branched[f] = true
		}
	}
	for i, e := range b.Contract.Strict.Required {
		if d, f := b.strictEntry(e, fmt.Sprintf("/required/%d", i), b.requiredFault); f != nil && !f.Strict {
			f.Strict, f.NotEmpty = true, f.Type.Kind == List && count(b.deref(f.Schema), "minItems", 0) == 1
			d.Checked, d.StrictFields = true, append(d.StrictFields, f)
		}
	}
	for _, d := range b.Decls {
		for _, v := range d.Variants {
			tag := d.tagOf(v)
			d.NeedsTag = d.NeedsTag || tag != nil && tag.Strict || branched[tag]
			d.Checked = d.Checked || d.NeedsTag || v.Type.Base().StrictFields != nil
		}
	}
	for _, d := range b.Decls {
		if d.Form == Box { // It has no members of its own, so it is checked when the type that it holds is.
			held := d.Fields[0].Type.Base()
			d.Checked = held != nil && held.Form != Box && held.Checked
		}
	}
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
	served := b.spread(f.Schema).texts()
	gone := slices.DeleteFunc(slices.Clone(e.Values), func(value string) bool { return slices.Contains(served, value) })
	if len(gone) > 0 {
		return fmt.Sprintf("lists %q, which the document does not serve", gone)
	}
	return ""
}
