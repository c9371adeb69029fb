package emit

import (
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

func (e *emitter) genGetter(f *jen.File, d *model.Decl, fn model.Func) {
	g := fn.Getter
	switch zero, spelled := e.zero(g.Type); {
	case !g.Shared:
		e.function(f, fn, "returns "+g.Field.Name+", or "+spelled+" if there is none.").Block(
			jen.If(jen.Id("v").Op("==").Nil()).Block(jen.Return(zero)),
			jen.Return(e.read(g)))
	case d == e.Unknown:
		e.function(f, fn, "decodes the member "+strconv.Quote(g.Field.JSON)+", or returns "+spelled+" if it cannot.").Block(
			jen.Return(jen.Id("member").Types(e.typ(g.Type)).Call(jen.Id("v"), text(g.Field.JSON))))
	default:
		e.function(f, fn, "is "+g.Field.Getter.Name+" under the name that it has in a union.").Block(
			jen.Return(jen.Id("v").Dot(g.Field.Getter.Name).Call()))
	}
}

// read is the expression that turns a field of v into the type of its getter.
func (e *emitter) read(g *model.Getter) *jen.Statement {
	value, t := jen.Id("v").Dot(g.Field.Name), g.Field.Type
	if t.Kind == model.Opt {
		value, t = value.Dot("Value").Call(), *t.Elem
	}
	switch {
	case t.IsStruct():
		return jen.Op("&").Add(value)
	case t.Kind != g.Type.Kind:
		return e.typ(g.Type).Call(value)
	}
	return value
}

// zero returns the zero value of a getter's type, as Go and as words.
func (e *emitter) zero(t model.Type) (*jen.Statement, string) {
	if t.Is(model.Enum) {
		t = t.Decl.Underlying
	}
	spelled := "nil"
	switch t.Kind {
	case model.String, model.Date, model.DateTime:
		spelled = `""`
	case model.Int, model.Float:
		spelled = "0"
	case model.Bool:
		spelled = "false"
	case model.Array, model.Nothing:
		return e.typ(t).Values(), "the zero value"
	}
	return jen.Id(spelled), spelled
}

// genMemberFunc writes the function through which the unknown variant answers the getters of unions.
func (e *emitter) genMemberFunc(f *jen.File) {
	declare(f, "member decodes one member of an unknown variant. It returns zero if the member is absent or of another type.").
		Func().Id("member").Types(jen.Id("T").Any()).Params(jen.Id("v").Op("*").Id(e.Unknown.Name), jen.Id("name").String()).
		Params(jen.Id("value").Id("T")).Block(
		jen.Var().Id("members").Map(jen.String()).Add(e.typ(model.Type{Kind: model.Raw})),
		jen.If(jen.Id("v").Op("!=").Nil().Op("&&").Add(e.codec("Unmarshal")).Call(jen.Id("v").Dot("Value"), jen.Op("&").Id("members")).Op("==").Nil()).Block(
			jen.Id("_").Op("=").Add(e.codec("Unmarshal")).Call(jen.Id("members").Index(jen.Id("name")), jen.Op("&").Id("value"))),
		jen.Return(jen.Id("value")))
}
