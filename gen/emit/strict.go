package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

func (f *file) strict() {
	f.packageDoc("Package strict checks the members that a client cannot act without.",
		`There is a function for each type that strict-fields.json touches, named after it. It goes down
		through strict members alone, and returns the first violation as a *codec.Violation, whose
		Pointer starts at the checked value.`)
	for _, d := range f.Decls {
		switch {
		case !d.Checked:
		case d.Form == model.Union:
			f.unionCheck(d)
		case d.Form == model.Box:
			f.boxCheck(d)
		default:
			f.structCheck(d)
		}
	}
}

func (f *file) structCheck(d *model.Decl) {
	var members []string
	var checks []jen.Code
	for _, m := range d.StrictFields {
		members = append(members, m.JSON)
		args := []jen.Code{jen.Id("v"), jen.Id("&v").Dot(m.Name), f.checkOf(m.Type, true)}
		if m.NotEmpty {
			args = append(args, f.qual("codecimpl.NotEmpty"))
		}
		checks = append(checks, f.qual("codecimpl.Require").Call(args...))
	}
	result := checks[0]
	if len(checks) > 1 {
		result = f.qual("cmp.Or").Add(lines("(", ")", checks...))
	}
	f.function(d.Check(), "checks "+series(members, "and")+".").Block(jen.Return(result))
}

// checkOf returns the codecimpl.Check of a type, or nil, which jennifer leaves out of
// a list. The items of a strict list are checked for their JSON type, whatever is in them.
func (f *file) checkOf(t model.Type, strict bool) jen.Code {
	extra := jen.Id("&v").Dot(model.ExtraField.Name)
	switch d := t.Base(); {
	case (d == nil || !d.Checked) && strict && t.Kind == model.List:
		return f.qual("codecimpl.Items").Types(f.typ(*t.Elem)).Call(extra)
	case d == nil || !d.Checked:
		return nil
	case t.Kind == model.List:
		return f.qual("codecimpl.Items").Call(extra, f.checkOf(*t.Elem, false))
	case t.Kind == model.Map:
		return f.qual("codecimpl.Entries").Call(extra, f.checkOf(*t.Elem, false))
	case t.Kind == model.Opt:
		return f.qual("codecimpl.IfSome").Call(f.checkOf(*t.Elem, false))
	case t.Kind == model.Pointer:
		return f.qual("codecimpl.Held").Call(f.checkOf(*t.Elem, false))
	case t.Is(model.Union):
		return f.qual("codecimpl.Held").Call(jen.Id(d.Name))
	}
	return jen.Id(t.Decl.Name)
}

func (f *file) boxCheck(d *model.Decl) {
	value := d.Fields[0]
	f.function(d.Check(), "checks the value in it.").BlockFunc(func(g *jen.Group) {
		if value.Nullable {
			g.If(jen.Id("v").Dot(value.Name).Op("==").Nil()).Block(jen.Return(jen.Nil()))
		}
		g.Return(jen.Add(f.checkOf(value.Type, true)).Call(jen.Id("&v").Dot(value.Name)))
	})
}

func (f *file) unionCheck(d *model.Decl) {
	doc := "checks the variant that v holds."
	if d.NeedsTag {
		doc += " One that the contract did not have passes if its " + d.Discriminator + " is a string."
	}
	f.function(d.Check(), doc).Block(
		jen.Switch(jen.Id("v").Op(":=").Id("v").Assert(jen.Type())).BlockFunc(func(g *jen.Group) {
			g.Case(jen.Nil()).Block(jen.Return(f.qual("codecimpl.Lacking").Call(f.qual("codec.Absent"))))
			for _, v := range d.Variants {
				if held := v.Type.Base(); held.StrictFields != nil {
					g.Case(f.typ(v.Type)).Block(jen.Return(jen.Id(held.Name).Call(jen.Id("v"))))
				}
			}
			if d.NeedsTag {
				g.Case(f.qual("*wire." + f.Unknown.Name)).Block(
					jen.Return(f.qual("codecimpl.Tagged").Call(jen.Id("v.Value"), text(d.Discriminator))))
			}
		}),
		jen.Return(jen.Nil()),
	)
}
