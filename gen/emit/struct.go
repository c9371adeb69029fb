package emit

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

// structs is the source of a file's structs, with their methods.
//
// These are nine tenths of package wire, and have no logic: they are fixed text
// around the model's names. They are written as gofmt would leave them and do
// not pass through it, which halves the work of generate. The tests hold every
// output against gofmt.
type structs struct {
	src       []byte
	needsJSON bool // some field is of a type from encoding/json
}

func (s *structs) write(parts ...string) {
	for _, part := range parts {
		s.src = append(s.src, part...)
	}
}

// fieldLine is a field of a struct, with the comment above it.
type fieldLine struct{ comment, name, typ, tags string }

func (s *structs) declare(d *model.Decl, doc ...string) {
	var fields []fieldLine
	for _, f := range d.AllFields() {
		line := fieldLine{name: f.Name, typ: f.Type.String()}
		switch {
		case f == d.Additional:
			line.comment, line.tags = commentText(f.Name+" holds the JSON members that have no field of their own."), additionalTags(f)
		case d.Form == model.Box:
			line.tags = fieldTags(d.Form, f)
		default:
			line.comment, line.tags = commentText(fieldDoc(f, f.Schema.Description, f.Schema.Deprecated)...), fieldTags(d.Form, f)
		}
		fields, s.needsJSON = append(fields, line), s.needsJSON || strings.Contains(line.typ, "json.")
	}
	s.write("\n", docComment(doc...), "type ", d.Name, " struct {\n")
	if s.fields(fields); fields != nil {
		s.write("\n")
	}
	s.fields([]fieldLine{{name: model.ExtraField.Name, typ: model.ExtraField.Type.String(), tags: extraTags(d)}})
	s.write("}\n")
	for _, fn := range d.Funcs() {
		s.method(d, fn)
	}
}

// fields writes fields in columns. As in gofmt, a comment starts the columns afresh.
func (s *structs) fields(lines []fieldLine) {
	for len(lines) > 0 {
		var n, nameWidth, typeWidth int
		for ; n < len(lines) && (n == 0 || lines[n].comment == ""); n++ {
			nameWidth, typeWidth = max(nameWidth, utf8.RuneCountInString(lines[n].name)), max(typeWidth, utf8.RuneCountInString(lines[n].typ))
		}
		for line := range strings.Lines(lines[0].comment) {
			s.write("\t", strings.TrimSuffix(line, "\n"), "\n")
		}
		for _, line := range lines[:n] {
			s.src = fmt.Appendf(s.src, "\t%-*s %-*s %s\n", nameWidth, line.name, typeWidth, line.typ, line.tags)
		}
		lines = lines[n:]
	}
}

const stringDoc = "returns v as JSON, for printing."

func (s *structs) method(d *model.Decl, fn model.Func) {
	var doc, body string
	switch g := fn.Getter; {
	case fn.Name == "MarshalJSON":
		doc, body = "implements json.Marshaler.", "return codec.Marshal(&v)"
	case fn.Name == "UnmarshalJSON":
		doc, body = "implements json.Unmarshaler.", "return codec.UnmarshalJSON(data, v)"
	case g == nil:
		doc, body = stringDoc, "return codec.Sprint(&v)"
	case !g.Shared:
		zero := zeroOf(g.Type)
		doc = "returns " + g.Field.Name + ", or " + zero + " if there is none."
		body = "if v == nil {\n\t\treturn " + zero + "\n\t}\n\treturn " + read(g)
	case d.Form == model.Struct:
		doc, body = "is "+g.Field.Getter.Name+" under the name that it has in a union.", "return v."+g.Field.Getter.Name+"()"
	default: // of the unknown variant
		doc = "decodes from the JSON what " + g.Field.Name + " holds in other variants, or returns " + zeroOf(g.Type) + "."
		body = "return member[" + g.Type.String() + "](v, " + strconv.Quote(g.Field.JSON) + ")"
	}
	// The doc comment has only Go names in it, and so needs no cleaning.
	s.write("\n// ", fn.Name, " ", doc, "\n")
	start := len(s.src)
	s.write("func (v ", fn.Receiver.Type.String(), ") ", fn.Name, fn.Signature())
	const longestLine = 96 // gofmt leaves a function on one line up to about 100 bytes
	if len(s.src)-start+len(body) <= longestLine && !strings.Contains(body, "\n") {
		s.write(" { ", body, " }\n")
	} else {
		s.write(" {\n\t", body, "\n}\n")
	}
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
