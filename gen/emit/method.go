package emit

import (
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

const stringDoc = "returns v as JSON, for printing."

// appendPlainMethod appends a struct's getter, its String method or one of its JSON methods.
//
// They are fixed text around the model's names, and two thirds of the output.
// Written as gofmt would leave them, they need not pass through it, which takes
// a third off the time of generate. They hold no text of the contract, and name
// no package that the struct does not.
func appendPlainMethod(src []byte, fn model.Func) []byte {
	write := func(parts ...string) {
		for _, part := range parts {
			src = append(src, part...)
		}
	}
	start := func(doc ...string) {
		write("\n// ", fn.Name, " ")
		write(doc...)
		write("\nfunc (v ", fn.Receiver.Type.String(), ") ", fn.Name, fn.Signature(), " {\n\t")
	}
	switch g := fn.Getter; {
	case g != nil:
		zero := zeroOf(g.Type)
		start("returns ", g.Field.Name, ", or ", zero, " if there is none.")
		write("if v == nil {\n\t\treturn ", zero, "\n\t}\n\treturn ", read(g))
	case fn.Name == "MarshalJSON":
		start("implements json.Marshaler.")
		write("return codec.Marshal(&v)")
	case fn.Name == "String":
		start(stringDoc)
		write("return codec.Sprint(&v)")
	default:
		start("implements json.Unmarshaler.")
		write("return codec.UnmarshalJSON(data, v)")
	}
	write("\n}\n")
	return src
}

// read returns the expression that turns a field of v into the type of its getter.
func read(g *model.Getter) string {
	value, t := "v."+g.Field.Name, g.Field.Type
	if t.Kind == model.Opt {
		value, t = value+".Value()", *t.Elem
	}
	switch {
	case t.IsStruct():
		return "&" + value
	case t.Kind != g.Type.Kind:
		return g.Type.String() + "(" + value + ")"
	}
	return value
}

// zeroOf spells the zero value of a getter's type.
func zeroOf(t model.Type) string {
	if t.Is(model.Enum) {
		t = t.Decl.Underlying
	}
	switch t.Kind {
	case model.String, model.Date, model.DateTime:
		return `""`
	case model.Int, model.Float:
		return "0"
	case model.Bool:
		return "false"
	case model.Array, model.Nothing:
		return t.String() + "{}"
	}
	return "nil"
}

// genSharedGetter writes a getter that a variant has for the sake of a union's interface.
func (e *emitter) genSharedGetter(f *jen.File, d *model.Decl, fn model.Func) {
	g := fn.Getter
	if d != e.Unknown {
		e.function(f, fn, "is "+g.Field.Getter.Name+" under the name that it has in a union.").
			Block(jen.Return(jen.Id("v").Dot(g.Field.Getter.Name).Call()))
		return
	}
	e.function(f, fn, "decodes the JSON member "+strconv.Quote(g.Field.JSON)+", or returns "+zeroOf(g.Type)+" if it cannot.").
		Block(jen.Return(jen.Id("member").Types(e.typ(g.Type)).Call(jen.Id("v"), text(g.Field.JSON))))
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
