package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

func (f *file) wireDoc() {
	f.packageDoc("Package wire holds a model for each schema of the contract.",
		`A required member is a plain field. An optional or nullable one is a codec.Opt, or else a pointer,
		list, map or union that is nil when the member is absent.`,
		`Every field has a getter, which is safe to call on a nil pointer, and whose type stays the same when
		the contract makes the member optional or nullable. A getter returns the zero value for a member that
		is absent or null.`,
		`A union is an interface to switch on, and has the getters that all its variants share. An absent
		union is a nil interface, so check it before calling them.`,
		`Decoding is tolerant and loses nothing: what no field holds stays in the struct's Extra, and encoding
		writes it back. Package codec states the rules, and has the functions that tell absent from null.`)
}

// wire writes the types of one group, or those that several groups or none use.
func (f *file) wire(decls []*model.Decl) {
	var registrations []jen.Code
	for _, d := range decls {
		switch d.Form {
		case model.Enum, model.Defined:
			f.definedType(d)
		case model.Union:
			f.union(d)
			registrations = append(registrations, f.registration(d))
		default:
			f.structType(d)
		}
		if d == f.Unknown && d.Getters[0].Shared {
			f.memberFunc()
		}
	}
	if registrations != nil {
		f.declare().Func().Id("init").Params().Block(registrations...)
	}
}

// codecMethods gives the doc comment and the result of each method that leaves its work to package codec.
var codecMethods = map[string]struct{ doc, result string }{
	"MarshalJSON":   {"implements json.Marshaler.", "codec.Marshal(&v)"},
	"UnmarshalJSON": {"implements json.Unmarshaler.", "codec.UnmarshalJSON(data, v)"},
	"String":        {"returns v as JSON, for printing.", "codec.Sprint(&v)"},
}

// definedType writes an enum, or a type that lets a scalar, a list or a map be a variant.
func (f *file) definedType(d *model.Decl) {
	f.declare(f.declDoc(d)...).Type().Id(d.Name).Add(f.typ(d.Underlying))
	if d.Form == model.Enum {
		f.declare("The values of " + d.Name + " in the contract. A server may send others.").Const().DefsFunc(func(g *jen.Group) {
			for _, v := range d.Values {
				g.Id(v.Name).Id(d.Name).Op("=").Add(literal(v.Literal))
			}
		})
	}
	for _, fn := range d.Funcs() {
		switch method := codecMethods[fn.Name]; fn.Name {
		case d.ValuesFunc:
			f.function(fn, "returns the values that the contract lists.").Block(jen.Return(f.qual(fn.Results).Values(constantsOf(d)...)))
		case "Known":
			f.function(fn, "reports whether the contract lists v.").Add(knownBody(d))
		case "String":
			f.function(fn, method.doc).Values(jen.Return(f.qual("codec.Sprint").Call(jen.Id("v"))))
		default:
			f.function(fn, method.doc).Values(jen.Return(f.qual(method.result)))
		}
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

// union writes the interface, and the method that makes each variant implement it.
func (f *file) union(d *model.Decl) {
	marker := jen.Id("is" + d.Name).Params()
	getters := each(d.Funcs(), func(fn model.Func) *jen.Statement { return f.qual(fn.Signature()) })
	f.declare(f.declDoc(d)...).Type().Id(d.Name).Interface(append(getters, marker)...)
	f.out.Line()
	for _, t := range f.Implementers(d) {
		f.out.Func().Params(f.typ(t)).Add(marker).Block()
	}
}

// registration returns the call that tells package codec the variants of a union.
func (f *file) registration(d *model.Decl) jen.Code {
	args := []jen.Code{text(d.Discriminator)}
	for _, v := range d.Variants {
		variant := f.qual("codecimpl.Case").Types(f.typ(v.Type)).Call(each(v.Tags, text)...)
		if v.Limits != nil {
			variant = f.qual("codecimpl.Limited").Call(variant, jen.Id(tagLiteral(nil, v.Limits)))
		}
		args = append(args, variant)
	}
	register := "codecimpl.Union"
	if d.NeedsTag {
		register = "codecimpl.TaggedUnion"
	}
	return f.qual(register).Types(jen.Id(d.Name), jen.Id(f.Unknown.Name)).Add(lines("(", ")", args...))
}

// memberFunc writes the function through which the unknown variant answers the getters of unions.
func (f *file) memberFunc() {
	unmarshal := f.qual("codec.Unmarshal")
	f.declare("member decodes one member of an unknown variant. It returns zero if the member is absent or of another type.").
		Func().Id("member").Types(jen.Id("T").Any()).Params(jen.Id("v").Op("*").Id(f.Unknown.Name), jen.Id("name").String()).
		Params(jen.Id("value").Id("T")).Block(
		jen.Var().Id("members").Add(f.qual("map[string]json.RawMessage")),
		jen.If(jen.Id("v").Op("!=").Nil().Op("&&").Add(unmarshal).Call(jen.Id("v.Value"), jen.Id("&members")).Op("==").Nil()).Block(
			jen.Id("_").Op("=").Add(unmarshal).Call(jen.Id("members").Index(jen.Id("name")), jen.Id("&value"))),
		jen.Return(jen.Id("value")))
}
