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

func (e *emitter) api() {
	e.add("api", "client", e.genClient)
	for _, g := range e.Groups {
		e.add("api", g.File, func(f *jen.File) {
			declare(f, fmt.Sprintf("%s has the operations tagged %q.", g.TypeName, g.Tag), g.Description).
				Type().Id(g.TypeName).Struct(jen.Id("client").Add(e.rest("Client")))
			for _, op := range g.Operations {
				e.genParams(f, op)
				e.genResult(f, op)
				for _, fn := range op.Funcs() {
					switch fn.Role {
					case model.RolePages:
						e.genPages(f, op, fn)
					case model.RoleItems:
						e.genItems(f, op, fn)
					default:
						e.genMethod(f, op, fn)
					}
				}
			}
		})
	}
}

func (e *emitter) genClient(f *jen.File) {
	packageDoc(f, "Package api has a typed method for each operation of the contract, grouped by tag.",
		`A method escapes its arguments, refuses a path value that would reach another route, decodes the
		reply and runs its strict check. Sending, with keys and retries, is the work of a [Sender].`)
	declare(f, "Sender carries requests, and makes the errors that the methods return.").Type().Id("Sender").Op("=").Add(e.rest("Sender"))

	var fields, values, routes, once []jen.Code
	for _, g := range e.Groups {
		fields = append(fields, e.variable(g.Field()))
		values = append(values, jen.Id(g.Name).Op(":").Op("&").Id(g.TypeName).Values(jen.Id("client")))
		for _, op := range g.Operations {
			routes = append(routes, text(op.Pattern))
			if op.Once {
				once = append(once, text(op.Pattern))
			}
		}
	}
	declare(f, "Client is the whole API. It is safe for concurrent use if its sender is.").Type().Id("Client").Struct(fields...)
	e.function(f, model.APIFuncs["New"], "returns a client that sends through sender.").BlockFunc(func(g *jen.Group) {
		if routes != nil {
			g.Id("client").Op(":=").Add(e.rest("Client")).Values(jen.Id("Sender").Op(":").Id("sender"), jen.Id("Routes").Op(":").Id("routes"))
		}
		g.Return(jen.Op("&").Id("Client").Add(lines("{", "}", values...)))
	})
	e.function(f, model.APIFuncs["Once"], `reports whether a request must not be sent again once it may have been carried out.
		That is also so for a POST or a PATCH to a route that the contract lacks. The path is unescaped, and under the base URL.`).
		Block(jen.Return(jen.Id("routes").Dot("Once").Call(append([]jen.Code{jen.Id("method"), jen.Id("path")}, onOwnLines(once)...)...)))
	declare(f).Var().Id("routes").Op("=").Add(e.rest("NewRoutes")).Add(lines("(", ")", routes...))
}

func (e *emitter) genParams(f *jen.File, op *model.Operation) {
	if op.ParamsType == "" {
		return
	}
	declare(f, fmt.Sprintf("%s holds the parameters of [%s.%s].", op.ParamsType, op.Group.TypeName, op.Name)).
		Type().Id(op.ParamsType).StructFunc(func(g *jen.Group) {
		for _, p := range op.Params {
			lead := fmt.Sprintf("The %s parameter %q.", p.Source.In, p.JSON)
			if p.Required {
				lead += " Required."
			}
			doc := fieldDoc(&p.Field, p.Source.Description, p.Source.Deprecated)
			doc[1] = sentences(lead, doc[1])
			comment(g, doc...)
			g.Id(p.Name).Add(e.typ(p.Type))
		}
	})
}

func (e *emitter) genResult(f *jen.File, op *model.Operation) {
	if op.ResultType == "" {
		return
	}
	statuses := map[string][]string{}
	for _, o := range op.Outcomes {
		statuses[o.Field] = append(statuses[o.Field], (strconv.Itoa(o.Status) + "xx")[:3])
	}
	doc := fmt.Sprintf("%s is a reply of [%s.%s].", op.ResultType, op.Group.TypeName, op.Name)
	if bare := statuses[""]; bare != nil {
		doc += " Status " + series(bare, "or") + " has no body."
	}
	declare(f, doc).Type().Id(op.ResultType).StructFunc(func(g *jen.Group) {
		g.Add(e.typ(model.ReplyField.Type))
		for _, o := range op.Outcomes {
			if of := statuses[o.Field]; o.Field != "" && of != nil {
				comment(g, "Set when Status is "+series(of, "or")+".")
				g.Id(o.Field).Add(e.typ(o.GoType()))
				delete(statuses, o.Field)
			}
		}
	})
}

func (e *emitter) genMethod(f *jen.File, op *model.Operation, fn model.Func) {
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
	m := e.function(f, fn, lead, cmp.Or(src.Description, src.Summary), deprecation(src.Deprecated))
	run := append([]jen.Code{jen.Id("ctx"), jen.Id("call"), jen.Op("&").Id("out")}, e.outcomes(op)...)
	switch {
	case op.ResultType != "":
		m.Block(append(e.request(op),
			jen.Id("out").Op(":=").New(jen.Id(op.ResultType)),
			jen.Id("call").Dot("Keep").Call(jen.Op("&").Id("out").Dot("Reply")),
			jen.Return(e.rest("Result").Call(append(run[:3:3], onOwnLines(run[3:])...)...)))...)
	case len(fn.Results) == 1:
		m.Block(append(e.request(op), jen.Return(jen.Id("call").Dot("Do").Call(jen.Id("ctx"), run[3])))...)
	default:
		m.Block(append(e.request(op),
			jen.Var().Id("out").Add(e.typ(fn.Results[0])),
			jen.Return(e.rest("Result").Call(run...)))...)
	}
}

func onOwnLines(args []jen.Code) []jen.Code {
	moved := make([]jen.Code, len(args))
	for i, arg := range args {
		moved[i] = jen.Line().Add(arg)
	}
	return moved
}

// request returns the statements that build a call.
func (e *emitter) request(op *model.Operation) []jen.Code {
	start := []jen.Code{text(cmp.Or(op.Source.ID, op.FullName())), text(op.Pattern)}
	for _, p := range op.PathParams {
		if args := e.parameter(p, jen.Id(p.Name)); len(args) > 1 {
			start = append(start, e.rest("Styled").Call(args...))
		} else {
			start = append(start, args[0])
		}
	}
	all := []jen.Code{jen.Id("call").Op(":=").Id("s").Dot("client").Dot("Call").Call(start...)}
	call := func(name string, args ...jen.Code) { all = append(all, jen.Id("call").Dot(name).Call(args...)) }
	for _, p := range op.Params {
		call(map[string]string{"query": "Query", "header": "Header", "cookie": "Cookie"}[p.Source.In],
			append([]jen.Code{text(p.JSON)}, e.parameter(p, jen.Id("params").Dot(p.Name))...)...)
	}
	if body := op.Body; body != nil && body.Required {
		call("Body", text(body.MediaType), jen.Id("body"))
	} else if body != nil {
		call("OptionalBody", text(body.MediaType), jen.Id("body"))
	}
	if op.Accept != "" {
		call("Accept", text(op.Accept))
	}
	if op.Once {
		call("Once")
	}
	return all
}

// parameter returns a parameter's value and its styles, as arguments.
func (e *emitter) parameter(p *model.Param, value jen.Code) []jen.Code {
	if p.Const != nil {
		value = jen.Qual("cmp", "Or").Call(value, literal(*p.Const))
	}
	args := []jen.Code{value}
	for _, style := range p.Styles {
		args = append(args, e.rest(style))
	}
	return args
}

func (e *emitter) outcomes(op *model.Operation) []jen.Code {
	var all []jen.Code
	answersOK := slices.ContainsFunc(op.Outcomes, func(o *model.Outcome) bool { return o.Status == http.StatusOK || o.Status == 2 })
	for _, o := range op.Outcomes {
		into := jen.Op("&").Id("out")
		if op.ResultType != "" {
			into.Dot(o.Field)
		}
		args := []jen.Code{jen.Lit(o.Status), into}
		switch o.Payload {
		case model.NoPayload:
			all = append(all, e.rest("Empty").Call(args[0]))
		case model.FilePayload:
			all = append(all, e.rest("Bytes").Call(args...))
		case model.RedirectPayload:
			all = append(all, e.rest("Moved").Call(args...))
			if !answersOK {
				all, answersOK = append(all, e.rest("Followed").Call(into)), true
			}
		case model.UntypedPayload:
			all = append(all, e.rest("Untyped").Call(args...))
		case model.JSONPayload:
			if d := o.Type.Base(); d != nil && d.Checker != nil {
				args = append(args, jen.Qual(e.path("strict"), d.Name))
			}
			all = append(all, e.rest("JSON").Call(args...))
		}
	}
	return all
}

// forward calls another method of the same service with the arguments of fn.
func forward(fn model.Func, name string) jen.Code {
	return jen.Id("s").Dot(name).CallFunc(func(g *jen.Group) {
		for _, param := range fn.Params {
			g.Id(param.Name)
		}
	})
}

func (e *emitter) genItems(f *jen.File, op *model.Operation, fn model.Func) {
	p := op.Pager
	e.function(f, fn, fmt.Sprintf("yields the %s of each page of [%s.%s], one by one. Iteration stops at the first error.",
		p.Items.Name, op.Group.TypeName, p.Name)).Block(
		jen.Return(e.rest("Items").Call(onOwnLines([]jen.Code{
			forward(fn, p.Name),
			jen.Func().Params(jen.Id("page").Add(e.typ(op.Outcomes[0].Type))).Add(e.typ(p.Items.Type)).Values(jen.Return(jen.Id("page").Dot(p.Items.Name))),
		})...)))
}

func (e *emitter) genPages(f *jen.File, op *model.Operation, fn model.Func) {
	p, page := op.Pager, e.typ(op.Outcomes[0].Type)
	next := jen.Id("page").Dot(p.Next.Name)
	cursor := next
	if p.Next.Type.Kind != p.Cursor.Type.Kind {
		cursor = e.codec("Some").Call(next)
	}
	e.function(f, fn, fmt.Sprintf(`yields each page of [%s.%s], starting at params.%s. Iteration stops at the
		first error. If the server repeats a cursor, it yields contract_violation.`, op.Group.TypeName, op.Name, p.Cursor.Name)).Block(
		jen.Return(e.rest("Pages").Call(append([]jen.Code{jen.Id("ctx"), jen.Id("s").Dot("client"), jen.Id("params").Dot(p.Cursor.Name)},
			onOwnLines([]jen.Code{
				jen.Func().Params(jen.Id("page").Add(page)).Op("*").Add(e.typ(p.Next.Type)).Values(jen.Return(jen.Op("&").Add(next))),
				jen.Func().Params(e.variable(fn.Params[0]), jen.Id("page").Add(page)).Params(page, jen.Error()).Block(
					jen.Id("params").Op(":=").Id("params"),
					jen.If(jen.Id("page").Op("!=").Nil()).Block(jen.Id("params").Dot(p.Cursor.Name).Op("=").Add(cursor)),
					jen.Return(forward(fn, op.Name)),
				),
			})...)...)),
	)
}
