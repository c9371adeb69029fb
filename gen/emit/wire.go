package emit

import (
	"maps"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

// wire writes a file for the types of each group, and one for the types that several or none use.
func (e *emitter) wire() {
	e.add("wire", "doc", func(f *jen.File) {
		packageDoc(f, "Package wire holds a model for each schema of the contract.",
			`A required member is a plain field. An optional or nullable one is a codec.Opt, or else a pointer,
			list, map or union that is nil when the member is absent.`,
			`Every field has a getter, which is safe to call on a nil pointer, and whose type stays the same when
			the contract makes the member optional or nullable. A getter returns the zero value for a member that
			is absent or null.`,
			`A union is an interface to switch on, and has the getters that all its variants share. An absent
			union is a nil interface, so check it before calling them.`,
			`Decoding is tolerant and loses nothing: what no field holds stays in the struct's Extra, and encoding
			writes it back. Package codec states the rules, and has the functions that tell absent from null.`)
	})
	byFile := map[string][]*model.Decl{}
	for _, d := range e.Decls {
		byFile[d.File] = append(byFile[d.File], d)
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		tail := new(structs)
		e.files = append(e.files, file{"wire", name, func(f *jen.File) {
			for _, d := range byFile[name] {
				e.genDecl(f, tail, d)
			}
			e.genUnionDeclarations(f, byFile[name])
		}, tail})
	}
}

func (e *emitter) genDecl(f *jen.File, tail *structs, d *model.Decl) {
	switch d.Form {
	case model.Enum:
		e.genEnum(f, d)
	case model.Union:
		e.genUnion(f, d)
	case model.Defined:
		declare(f, e.declDoc(d)...).Type().Id(d.Name).Add(e.typ(d.Underlying))
		for _, fn := range d.Funcs() {
			e.function(f, fn, stringDoc).Values(jen.Return(e.codec("Sprint").Call(jen.Id("v"))))
		}
	default:
		tail.declare(d, e.declDoc(d)...)
	}
	if d == e.Unknown && d.Getters[0].Shared {
		e.genMemberFunc(f)
	}
}

func (e *emitter) genEnumFunc(f *jen.File, d *model.Decl, fn model.Func) {
	switch {
	case fn.Role == model.RoleValues:
		e.function(f, fn, "returns the values that the contract lists.").Block(jen.Return(e.typ(fn.Results[0]).Values(constantsOf(d)...)))
	case fn.Name == "Known":
		e.function(f, fn, "reports whether the contract lists v.").Add(knownBody(d))
	case fn.Name == "MarshalJSON":
		e.function(f, fn, "implements json.Marshaler.").Values(jen.Return(e.codec("Marshal").Call(jen.Op("&").Id("v"))))
	case fn.Name == "UnmarshalJSON":
		e.function(f, fn, "implements json.Unmarshaler.").Values(jen.Return(e.codec("UnmarshalJSON").Call(jen.Id("data"), jen.Id("v"))))
	}
}

// knownBody compares v with each constant. slices.Contains would be shorter, but each enum's copy of it takes time to compile.
func knownBody(d *model.Decl) *jen.Statement {
	const fewValues = 3
	if len(d.Values) > fewValues {
		return jen.Block(jen.Switch(jen.Id("v")).Block(jen.Case(constantsOf(d)...).Block(jen.Return(jen.True()))), jen.Return(jen.False()))
	}
	test := jen.Id("v").Op("==").Id(d.Values[0].Name)
	for _, v := range d.Values[1:] {
		test.Op("||").Id("v").Op("==").Id(v.Name)
	}
	return jen.Values(jen.Return(test))
}

// constantsOf returns the names of an enum's constants, wrapped into lines.
func constantsOf(d *model.Decl) []jen.Code {
	const longestLine = 110
	names, width := make([]jen.Code, len(d.Values)), len(d.Name)
	for i, v := range d.Values {
		names[i] = jen.Id(v.Name)
		if width += len(v.Name) + len(", "); i > 0 && width > longestLine {
			names[i], width = jen.Line().Id(v.Name), len(v.Name)
		}
	}
	return names
}

func (e *emitter) genEnum(f *jen.File, d *model.Decl) {
	declare(f, e.declDoc(d)...).Type().Id(d.Name).Add(e.typ(d.Underlying))
	declare(f, "The values of "+d.Name+" in the contract. A server may send others.").Const().DefsFunc(func(g *jen.Group) {
		for _, v := range d.Values {
			g.Id(v.Name).Id(d.Name).Op("=").Add(literal(v.Literal))
		}
	})
	for _, fn := range d.Funcs() {
		e.genEnumFunc(f, d, fn)
	}
}

func (e *emitter) genUnion(f *jen.File, d *model.Decl) {
	marker := "is" + d.Name
	declare(f, e.declDoc(d)...).Type().Id(d.Name).InterfaceFunc(func(g *jen.Group) {
		for _, fn := range d.Funcs() {
			g.Add(e.signature(fn))
		}
		g.Id(marker).Params()
	})
	f.Line()
	for _, t := range e.Implementers(d) {
		f.Func().Params(e.typ(t)).Id(marker).Params().Block()
	}
}

// genUnionDeclarations tells package codec the variants of a file's unions.
func (e *emitter) genUnionDeclarations(f *jen.File, decls []*model.Decl) {
	var calls []jen.Code
	for _, d := range decls {
		if d.Form != model.Union {
			continue
		}
		args := []jen.Code{text(d.Discriminator)}
		for _, v := range d.Variants {
			variant := e.impl("Case").Types(e.typ(v.Type)).CallFunc(func(g *jen.Group) {
				for _, tag := range v.Tags {
					g.Add(text(tag))
				}
			})
			if v.Limits != nil {
				variant = e.impl("Limited").Call(variant, jen.Id(tags{}.literal(v.Limits)))
			}
			args = append(args, variant)
		}
		declaration := "Union"
		if d.NeedsTag() {
			declaration = "TaggedUnion"
		}
		calls = append(calls, e.impl(declaration).Types(jen.Id(d.Name), jen.Id(e.Unknown.Name)).Add(lines("(", ")", args...)))
	}
	if calls != nil {
		declare(f).Func().Id("init").Params().Block(calls...)
	}
}
