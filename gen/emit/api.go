package emit

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

// client writes what package api has beside its services.
func (f *file) client() {
	f.packageDoc("Package api has a typed method for each operation of the contract, grouped by tag.",
		`A method escapes its arguments, refuses a path value that would reach another route, decodes the
		reply and runs its strict check. Sending, with keys and retries, is the work of a [Sender].`)
	f.declare("Sender carries requests, and makes the errors that the methods return.").Type().Id("Sender").Op("=").Add(f.qual("rest.Sender"))

	var fields, values []jen.Code
	for _, g := range f.Groups {
		fields = append(fields, f.qual(g.Field().String()))
		values = append(values, jen.Id(g.Name).Op(":").Op("&").Id(g.TypeName).Values(jen.Id("client")))
	}
	var patterns []string
	once := []jen.Code{jen.Id("method"), jen.Id("path")}
	for _, op := range f.Operations() {
		if patterns = append(patterns, op.Pattern); op.Once {
			once = append(once, jen.Line().Add(text(op.Pattern)))
		}
	}
	f.declare("Client is the whole API. It is safe for concurrent use if its sender is.").Type().Id("Client").Struct(fields...)
	f.function(model.APIFuncs["New"], "returns a client that sends through sender.").BlockFunc(func(g *jen.Group) {
		if values != nil {
			g.Id("client").Op(":=").Add(f.qual("rest.Client")).Values(jen.Id("Sender").Op(":").Id("sender"), jen.Id("Routes").Op(":").Id("routes"))
		}
		g.Return(jen.Op("&").Id("Client").Add(lines("{", "}", values...)))
	})
	f.function(model.APIFuncs["Once"], `reports whether a request must not be sent again once it may have been carried out.
		That is also so for a POST or a PATCH to a route that the contract lacks. The path is unescaped, and under the base URL.`).
		Block(jen.Return(jen.Id("routes.Once").Call(once...)))
	f.routes(patterns)
}

func (f *file) routes(patterns []string) {
	f.declare().Var().Id("routes").Op("=").Add(f.qual("rest.NewRoutes"), lines("(", ")", each(patterns, text)...))
}

// service writes the type of one group, with the methods and the types of its operations.
func (f *file) service(g *model.Group) {
	f.declare(fmt.Sprintf("%s has the operations tagged %q.", g.TypeName, g.Tag), g.Description).
		Type().Id(g.TypeName).Struct(f.qual("client rest.Client"))
	writers := map[model.Role]func(*model.Operation, model.Func){model.RoleCall: f.call, model.RolePages: f.pages, model.RoleItems: f.items}
	for _, op := range g.Operations {
		if op.ParamsType != "" {
			f.params(op)
		}
		if op.ResultType != "" {
			f.result(op)
		}
		for _, fn := range op.Funcs() {
			writers[fn.Role](op, fn)
		}
	}
}

func (f *file) params(op *model.Operation) {
	f.declare(fmt.Sprintf("%s holds the parameters of [%s.%s].", op.ParamsType, op.Group.TypeName, op.Name)).
		Type().Id(op.ParamsType).StructFunc(func(g *jen.Group) {
		for _, p := range op.Params {
			lead := fmt.Sprintf("The %s parameter %q.", p.Source.In, p.JSON)
			if p.Required {
				lead += " Required."
			}
			doc := commented(p.Source.Description, sentences(lead, fieldFacts(&p.Field)), deprecation(p.Source.Deprecated))
			g.Add(doc).Id(p.Name).Add(f.typ(p.Type))
		}
	})
}

func (f *file) result(op *model.Operation) {
	statuses := map[string][]string{}
	for _, o := range op.Outcomes {
		statuses[o.Field] = append(statuses[o.Field], (strconv.Itoa(o.Status) + "xx")[:3])
	}
	doc := fmt.Sprintf("%s is a reply of [%s.%s].", op.ResultType, op.Group.TypeName, op.Name)
	if bare := statuses[""]; bare != nil {
		doc += " Status " + series(bare, "or") + " has no body."
	}
	f.declare(doc).Type().Id(op.ResultType).StructFunc(func(g *jen.Group) {
		g.Add(f.qual(model.ReplyField.Type))
		for _, field := range op.ResultFields {
			g.Add(commented("Set when Status is "+series(statuses[field.Name], "or")+"."), f.qual(field.String()))
		}
	})
}

// call writes the method that calls an operation.
func (f *file) call(op *model.Operation, fn model.Func) {
	src := op.Source
	lead := fmt.Sprintf("calls %s %s.", src.Method, src.Path)
	if op.Once {
		lead += " It is never sent again once it may have been carried out."
	}
	if first := op.Outcomes[0]; op.ResultType == "" && first.Payload == model.UntypedPayload {
		lead += " The contract does not say what it answers, so the bytes may be empty or not JSON."
	} else if op.ResultType == "" && first.Payload == model.JSONPayload && first.Status == 2 {
		lead += " The result is nil if the status is 204 or 205."
	}
	f.function(fn, lead, cmp.Or(src.Description, src.Summary), deprecation(src.Deprecated)).BlockFunc(func(g *jen.Group) {
		f.request(g, op)
		outcomes := f.outcomes(op)
		switch {
		case fn.Results == "error":
			g.Return(jen.Id("call.Do").Call(jen.Id("ctx"), outcomes[0]))
			return
		case op.ResultType != "":
			g.Id("out").Op(":=").New(jen.Id(op.ResultType))
			g.Id("call.Keep").Call(jen.Id("&out.Reply"))
			outcomes = each(outcomes, func(outcome jen.Code) *jen.Statement { return jen.Line().Add(outcome) })
		default:
			g.Var().Id("out").Add(f.typ(op.Outcomes[0].Type))
		}
		g.Return(f.qual("rest.Result").Call(jen.Id("ctx"), jen.Id("call"), jen.Id("&out"), jen.List(outcomes...)))
	})
}

// locations gives the method of a rest.Call that sets a parameter, by where the parameter is.
var locations = map[string]string{"query": "call.Query", "header": "call.Header", "cookie": "call.Cookie"}

// request writes the statements that build a call.
func (f *file) request(g *jen.Group, op *model.Operation) {
	values := each(op.PathParams, func(p *model.Param) *jen.Statement {
		if len(p.Styles) > 0 {
			return f.qual("rest.Styled").Call(f.parameter(p, p.Name))
		}
		return f.parameter(p, p.Name)
	})
	g.Id("call").Op(":=").Id("s.client.Call").Call(text(cmp.Or(op.Source.ID, op.FullName())), text(op.Pattern), jen.List(values...))
	for _, p := range op.Params {
		g.Id(locations[p.Source.In]).Call(text(p.JSON), f.parameter(p, "params."+p.Name))
	}
	if body := op.Body; body != nil && body.Required {
		g.Id("call.Body").Call(text(body.MediaType), jen.Id("body"))
	} else if body != nil {
		g.Id("call.OptionalBody").Call(text(body.MediaType), jen.Id("body"))
	}
	if op.Accept != "" {
		g.Id("call.Accept").Call(text(op.Accept))
	}
	if op.Once {
		g.Id("call.Once").Call()
	}
}

// parameter returns a parameter's value and its styles, as a list of arguments.
func (f *file) parameter(p *model.Param, variable string) *jen.Statement {
	value := jen.Id(variable)
	if p.Const != nil {
		value = f.qual("cmp.Or").Call(value, literal(*p.Const))
	}
	return jen.List(value, jen.List(each(p.Styles, f.qual)...))
}

// outcomes returns the arguments that tell package rest where the payload of each status goes.
func (f *file) outcomes(op *model.Operation) (all []jen.Code) {
	answersOK := slices.ContainsFunc(op.Outcomes, func(o *model.Outcome) bool { return o.Status == http.StatusOK || o.Status == 2 })
	for _, o := range op.Outcomes {
		into := jen.Id("&out")
		if op.ResultType != "" {
			into.Dot(o.Field)
		}
		args := []jen.Code{jen.Lit(o.Status)}
		if o.Payload != model.NoPayload {
			args = append(args, into)
		}
		if d := o.Type.Base(); d != nil && d.Checked {
			args = append(args, f.qual("strict."+d.Name))
		}
		all = append(all, f.qual(string(o.Payload)).Call(args...))
		if o.Payload == model.RedirectPayload && !answersOK { // A gateway may follow the redirect.
			all, answersOK = append(all, f.qual("rest.Followed").Call(into)), true
		}
	}
	return all
}

// forward calls another method of the same service with the arguments of fn.
func forward(fn model.Func, name string) jen.Code {
	return jen.Id("s").Dot(name).Call(each(fn.Params, func(v model.Var) *jen.Statement { return jen.Id(v.Name) })...)
}

// items writes the iterator over the items of all pages.
func (f *file) items(op *model.Operation, fn model.Func) {
	p, page := op.Pager, f.typ(op.Outcomes[0].Type)
	f.function(fn, fmt.Sprintf("yields the %s of each page of [%s.%s], one by one. Iteration stops at the first error.",
		p.Items.Name, op.Group.TypeName, p.Name)).Block(
		jen.Return(f.qual("rest.Items").Call(
			jen.Line().Add(forward(fn, p.Name)),
			jen.Line().Func().Params(jen.Id("page").Add(page)).Add(f.typ(p.Items.Type)).Values(jen.Return(jen.Id("page").Dot(p.Items.Name))))))
}

// pages writes the iterator over pages.
func (f *file) pages(op *model.Operation, fn model.Func) {
	p, page := op.Pager, f.typ(op.Outcomes[0].Type)
	cursor, next := jen.Id("params").Dot(p.Cursor.Name), jen.Id("page").Dot(p.Next.Name)
	asCursor := next
	if p.Next.Type.Kind != p.Cursor.Type.Kind {
		asCursor = f.qual("codec.Some").Call(next)
	}
	f.function(fn, fmt.Sprintf(`yields each page of [%s.%s], starting at params.%s. Iteration stops at the
		first error. If the server repeats a cursor, it yields contract_violation.`, op.Group.TypeName, op.Name, p.Cursor.Name)).Block(
		jen.Return(f.qual("rest.Pages").Call(jen.Id("ctx"), jen.Id("s.client"), cursor,
			jen.Line().Func().Params(jen.Id("page").Add(page)).Op("*").Add(f.typ(p.Next.Type)).Values(jen.Return(jen.Op("&").Add(next))),
			jen.Line().Func().Params(f.qual(fn.Params[0].String()), jen.Id("page").Add(page)).Params(page, jen.Error()).Block(
				jen.Id("params").Op(":=").Id("params"),
				jen.If(jen.Id("page").Op("!=").Nil()).Block(jen.Add(cursor).Op("=").Add(asCursor)),
				jen.Return(forward(fn, op.Name))))))
}
