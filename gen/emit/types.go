package emit

import (
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

func (e *emitter) typ(t model.Type) *jen.Statement {
	switch t.Kind {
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
	case model.Seq:
		return jen.Qual("iter", "Seq2").Types(e.typ(*t.Elem), jen.Error())
	case model.Named:
		return e.decl(t.Decl)
	}
	if pkg, name, qualified := strings.Cut(t.String(), "."); qualified {
		return jen.Qual(e.path(pkg), name)
	}
	return jen.Id(t.String())
}

func (e *emitter) decl(d *model.Decl) *jen.Statement { return jen.Qual(e.path("wire"), d.Name) }

// signature writes a function's name, parameters and results, as an interface lists them.
func (e *emitter) signature(fn model.Func) *jen.Statement {
	params, results := make([]jen.Code, len(fn.Params)), make([]jen.Code, len(fn.Results))
	for i, p := range fn.Params {
		params[i] = e.variable(p)
	}
	for i, t := range fn.Results {
		results[i] = e.typ(t)
	}
	if len(results) == 1 {
		return jen.Id(fn.Name).Params(params...).Add(results...)
	}
	return jen.Id(fn.Name).Params(params...).Params(results...)
}

func (e *emitter) variable(v model.Var) *jen.Statement { return jen.Id(v.Name).Add(e.typ(v.Type)) }

// function starts a function or a method, and leaves its body to the caller.
// The first paragraph of its doc comment goes on from its name.
func (e *emitter) function(f *jen.File, fn model.Func, lead string, more ...string) *jen.Statement {
	s := declare(f, append([]string{fn.Name + " " + lead}, more...)...).Func()
	if fn.Receiver.Name != "" {
		s.Params(e.variable(fn.Receiver))
	}
	return s.Add(e.signature(fn))
}

// text is a string literal. strconv escapes all that is not printable, the byte-order mark too.
func text(s string) *jen.Statement { return jen.Id(strconv.Quote(s)) }

func literal(l model.Literal) *jen.Statement {
	if l.Kind == model.String {
		return text(l.Text)
	}
	return jen.Id(l.Text)
}
