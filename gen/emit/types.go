package emit

import (
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

func (e *emitter) typ(t model.Type) *jen.Statement {
	switch t.Kind {
	case model.Raw:
		return jen.Qual("encoding/json", "RawMessage")
	case model.Date:
		return e.codec("Date")
	case model.DateTime:
		return e.codec("DateTime")
	case model.Nothing:
		return e.codec("Nothing")
	case model.Opt:
		return e.codec("Opt").Types(e.typ(*t.Elem))
	case model.Pointer:
		return jen.Op("*").Add(e.typ(*t.Elem))
	case model.List:
		return jen.Index().Add(e.typ(*t.Elem))
	case model.Array:
		return jen.Index(jen.Lit(t.Len)).Add(e.typ(*t.Elem))
	case model.Map:
		return jen.Map(jen.String()).Add(e.typ(*t.Elem))
	case model.Named:
		return e.decl(t.Decl)
	}
	return jen.Id(t.String())
}

func (e *emitter) decl(d *model.Decl) *jen.Statement { return jen.Qual(e.path("wire"), d.Name) }

// text is a string literal. strconv escapes all that is not printable, the byte-order mark too.
func text(s string) *jen.Statement { return jen.Id(strconv.Quote(s)) }

func literal(l model.Literal) *jen.Statement {
	if l.Kind == model.String {
		return text(l.Text)
	}
	return jen.Id(l.Text)
}
