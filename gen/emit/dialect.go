package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

func (e *emitter) dialect() {
	if e.Dialect == nil {
		return
	}
	e.add("dialect", "dialect", func(f *jen.File) {
		packageDoc(f, `Package dialect holds what differs between revisions of the contract, as this revision has it.
			The client reads it so that none of its flows asks which revision it runs on. A service has no need to import it.`)
		declare(f, "CutMember is the build option, and the query parameter, that leaves party totals out of a file.").
			Const().Id("CutMember").Op("=").Add(text(e.Dialect.Cut.Member))
		declare(f, "CutValue is the value of [CutMember] that leaves them out.").
			Const().Id("CutValue").Op("=").Lit(e.Dialect.Cut.Value)
		declare(f, "RootCutMember is the member of a recipe root's rendering that leaves party totals out.").
			Const().Id("RootCutMember").Op("=").Add(text(e.Dialect.RootCut.Member))
		declare(f, "RootCutValue is the value of [RootCutMember] that leaves them out.").
			Const().Id("RootCutValue").Op("=").Lit(e.Dialect.RootCut.Value)
		declare(f, "RootCutRefused is the other spelling of [RootCutMember], with the opposite value, if this revision lacks it. Otherwise it is empty.").
			Const().Id("RootCutRefused").Op("=").Add(text(e.Dialect.RootCutRefused))
		declare(f, "Route is a route that the client, or its fake, names without package api.").Type().Id("Route").Struct(
			jen.Id("Operation").String().Comment("the contract's operationId"),
			jen.Id("Pattern").String().Comment("the method and the path, with {} for each value"),
			jen.Id("Path").String().Comment("the path as the contract spells it"),
		)
		e.dialectAPI(f)
		var patterns []string
		for _, r := range slices.Concat(e.Dialect.Routes, e.Dialect.Faked) {
			patterns = append(patterns, r.Pattern)
			declare(f, r.Name+" is the route that "+r.Purpose+".").Var().Id(r.Name).Op("=").Id("Route").Add(lines("{", "}",
				jen.Id("Operation").Op(":").Add(text(r.Operation)),
				jen.Id("Pattern").Op(":").Add(text(r.Pattern)),
				jen.Id("Path").Op(":").Add(text(r.Path)),
			))
		}
		for _, op := range e.Operations() {
			patterns = append(patterns, op.Source.Method+" "+op.Route)
		}
		slices.Sort(patterns)
		var routes []jen.Code
		for _, pattern := range slices.Compact(patterns) {
			routes = append(routes, text(pattern))
		}
		declare(f, "Routes returns every route of the contract and of this package.").
			Func().Id("Routes").Params().Op("*").Add(e.rest("Routes")).Block(jen.Return(jen.Id("routes")))
		declare(f).Var().Id("routes").Op("=").Add(e.rest("NewRoutes")).Add(lines("(", ")", routes...))
	})
}

// dialectAPI writes a client whose methods keep the signatures that the runtime
// calls, by a wrapper around each service in which one has gained parameters.
func (e *emitter) dialectAPI(f *jen.File) {
	api := func(name string) *jen.Statement { return jen.Qual(e.path("api"), name) }
	wrapper := func(g *model.Group) *jen.Statement { return jen.Id("narrowed" + g.TypeName) }
	fields, values := []jen.Code{jen.Op("*").Add(api("Client"))}, []jen.Code{jen.Id("client")}
	var wrapped []*model.Group
	for _, call := range e.Dialect.Calls {
		if g := call.Group; !slices.Contains(wrapped, g) {
			wrapped = append(wrapped, g)
			fields, values = append(fields, jen.Id(g.Name).Add(wrapper(g))), append(values, wrapper(g).Values(jen.Id("client").Dot(g.Name)))
			declare(f).Type().Add(wrapper(g)).Struct(jen.Op("*").Add(api(g.TypeName)))
		}
		var arguments []jen.Code
		for _, p := range call.Funcs()[0].Params {
			argument := jen.Id(p.Name)
			if p.Name == "params" {
				argument = e.typ(p.Type).Values()
			}
			arguments = append(arguments, argument)
		}
		declare(f).Func().Params(jen.Id("s").Add(wrapper(call.Group))).Add(e.signature(call.Func)).
			Block(jen.Return(jen.Id("s").Dot(call.Group.TypeName).Dot(call.Name).Call(arguments...)))
	}
	declare(f, `API is package api as the client calls it. Where an operation has gained optional parameters,
		its method here still takes none.`).Type().Id("API").Struct(fields...)
	declare(f, "NewAPI returns an API that sends through sender.").
		Func().Id("NewAPI").Params(jen.Id("sender").Add(api("Sender"))).Id("API").Block(
		jen.Id("client").Op(":=").Add(api("New")).Call(jen.Id("sender")),
		jen.Return(jen.Id("API").Values(values...)))
}
