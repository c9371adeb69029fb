package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

func (e *emitter) strict() {
	e.add("strict", "strict", func(f *jen.File) {
		packageDoc(f, "Package strict checks the members that a client cannot act without.",
			`There is a function for each type that strict-fields.json touches, named after it. It goes down
			through strict members alone, and returns the first violation as a *codec.Violation, whose
			Pointer starts at the checked value.`)
		for _, c := range e.Checkers {
			switch c.Decl.Form {
			case model.Union:
				e.genUnionChecker(f, c)
			case model.Box:
				e.genBoxChecker(f, c.Decl)
			default:
				e.genStructChecker(f, c)
			}
		}
	})
}

func (e *emitter) genStructChecker(f *jen.File, c *model.Checker) {
	var members []string
	var checks []jen.Code
	for _, m := range c.Members {
		members = append(members, m.JSON)
		args := append([]jen.Code{jen.Id("v"), jen.Op("&").Id("v").Dot(m.Name)}, e.checksOf(m.Type, true)...)
		if m.NotEmpty {
			args = append(args, e.impl("NotEmpty"))
		}
		checks = append(checks, e.impl("Require").Call(args...))
	}
	result := checks[0]
	if len(checks) > 1 {
		result = jen.Qual("cmp", "Or").Add(lines("(", ")", checks...))
	}
	e.function(f, c.Func(), "checks "+series(members, "and")+".").Block(jen.Return(result))
}

// checksOf returns the codecimpl.Check of a type, if it has one. The items of a
// strict list are checked for their JSON type, whatever is in them.
func (e *emitter) checksOf(t model.Type, strict bool) []jen.Code {
	extra := jen.Op("&").Id("v").Dot(model.ExtraField.Name)
	var inner []jen.Code
	if t.Elem != nil {
		inner = e.checksOf(*t.Elem, false)
	}
	switch {
	case t.Kind == model.List && (strict || inner != nil):
		items := e.impl("Items")
		if inner == nil {
			items.Types(e.typ(*t.Elem))
		}
		return []jen.Code{items.Call(append([]jen.Code{extra}, inner...)...)}
	case t.Kind == model.Map && inner != nil:
		return []jen.Code{e.impl("Entries").Call(extra, inner[0])}
	case t.Kind == model.Opt && inner != nil:
		return []jen.Code{e.impl("IfSome").Call(inner[0])}
	case t.Kind == model.Pointer && inner != nil:
		return []jen.Code{e.impl("Held").Call(inner[0])}
	case t.Kind != model.Named || t.Decl.Checker == nil:
		return nil
	case t.Is(model.Union):
		return []jen.Code{e.impl("Held").Call(jen.Id(t.Decl.Name))}
	}
	return []jen.Code{jen.Id(t.Decl.Name)}
}

func (e *emitter) genBoxChecker(f *jen.File, d *model.Decl) {
	value := d.Fields[0]
	e.function(f, d.Checker.Func(), "checks the value in it.").BlockFunc(func(g *jen.Group) {
		if value.Nullable {
			g.If(jen.Id("v").Dot(value.Name).Op("==").Nil()).Block(jen.Return(jen.Nil()))
		}
		g.Return(jen.Add(e.checksOf(value.Type, true)...).Call(jen.Op("&").Id("v").Dot(value.Name)))
	})
}

func (e *emitter) genUnionChecker(f *jen.File, c *model.Checker) {
	d := c.Decl
	doc := "checks the variant that v holds."
	if c.Tagged {
		doc += " One that the contract did not have passes if its " + d.Discriminator + " is a string."
	}
	e.function(f, c.Func(), doc).Block(
		jen.Switch(jen.Id("v").Op(":=").Id("v").Assert(jen.Type())).BlockFunc(func(g *jen.Group) {
			g.Case(jen.Nil()).Block(jen.Return(e.impl("Lacking").Call(e.codec("Absent"))))
			for _, v := range d.Variants {
				if held := v.Type.Base(); held.Form == model.Struct && held.Checker != nil {
					g.Case(e.typ(v.Type)).Block(jen.Return(jen.Id(held.Name).Call(jen.Id("v"))))
				}
			}
			if c.Tagged {
				g.Case(jen.Op("*").Add(e.decl(e.Unknown))).Block(
					jen.Return(e.impl("Tagged").Call(jen.Id("v").Dot("Value"), text(d.Discriminator))))
			}
		}),
		jen.Return(jen.Nil()),
	)
}
