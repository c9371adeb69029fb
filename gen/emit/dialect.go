package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"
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
		declare(f, "Route is a route whose request the client builds without package api.").Type().Id("Route").Struct(
			jen.Id("Operation").String().Comment("the contract's operationId"),
			jen.Id("Pattern").String().Comment("the method and the path, with {} for each value"),
			jen.Id("Path").String().Comment("the path as the contract spells it"),
		)
		var patterns []string
		for _, r := range e.Dialect.Routes {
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
