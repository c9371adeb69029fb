package emit

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

func (f *file) dialect() {
	f.packageDoc(`Package dialect holds what differs between revisions of the contract, as this revision has it.
		The client reads it so that none of its flows asks which revision it runs on. A service has no need to import it.`)
	f.declare("CutMember is the build option, and the query parameter, that leaves party totals out of a file.").
		Const().Id("CutMember").Op("=").Add(text(f.Dialect.Cut.Member))
	f.declare("CutValue is the value of [CutMember] that leaves them out.").
		Const().Id("CutValue").Op("=").Lit(f.Dialect.Cut.Value)
	f.declare("RootCutMember is the member of a recipe root's rendering that leaves party totals out.").
		Const().Id("RootCutMember").Op("=").Add(text(f.Dialect.RootCut.Member))
	f.declare("RootCutValue is the value of [RootCutMember] that leaves them out.").
		Const().Id("RootCutValue").Op("=").Lit(f.Dialect.RootCut.Value)
	f.declare("RootCutRefused is the other spelling of [RootCutMember], with the opposite value, if this revision lacks it. Otherwise it is empty.").
		Const().Id("RootCutRefused").Op("=").Add(text(f.Dialect.RootCutRefused))
	f.declare("Route is a route that the client, or its fake, names without package api.").Type().Id("Route").Struct(
		jen.Id("Operation").String().Comment("the contract's operationId"),
		jen.Id("Pattern").String().Comment("the method and the path, with {} for each value"),
		jen.Id("Path").String().Comment("the path as the contract spells it"),
	)
	f.dialectAPI()
	var patterns []string
	for _, r := range f.Dialect.Routes {
		patterns = append(patterns, r.Pattern)
		f.declare(r.Name + " is the route that " + r.Purpose + ".").Var().Id(r.Name).Op("=").Id("Route").Add(lines("{", "}",
			jen.Id("Operation").Op(":").Add(text(r.Operation)),
			jen.Id("Pattern").Op(":").Add(text(r.Pattern)),
			jen.Id("Path").Op(":").Add(text(r.Path)),
		))
	}
	for _, op := range f.Operations() {
		patterns = append(patterns, op.Source.Method+" "+op.Route)
	}
	slices.Sort(patterns)
	f.declare("Routes returns every route of the contract and of this package.").
		Func().Id("Routes").Params().Add(f.qual("*rest.Routes")).Block(jen.Return(jen.Id("routes")))
	f.routes(slices.Compact(patterns))
}

// dialectAPI writes a client whose methods keep the signatures that the runtime
// calls, by a wrapper around each service in which one has gained parameters.
func (f *file) dialectAPI() {
	wrapper := func(g *model.Group) *jen.Statement { return jen.Id("narrowed" + g.TypeName) }
	fields, values := []jen.Code{f.qual("*api.Client")}, []jen.Code{jen.Id("client")}
	var wrapped []*model.Group
	for _, call := range f.Dialect.Calls {
		if g := call.Group; !slices.Contains(wrapped, g) {
			wrapped = append(wrapped, g)
			fields, values = append(fields, jen.Id(g.Name).Add(wrapper(g))), append(values, wrapper(g).Values(jen.Id("client").Dot(g.Name)))
			f.declare().Type().Add(wrapper(g)).Struct(f.qual(g.Field().Type))
		}
		arguments := each(call.Funcs()[0].Params, func(p model.Var) *jen.Statement {
			if p.Name == "params" {
				return f.qual(p.Type).Values()
			}
			return jen.Id(p.Name)
		})
		f.declare().Func().Params(jen.Id("s").Add(wrapper(call.Group))).Add(f.qual(call.Func.Signature())).
			Block(jen.Return(jen.Id("s").Dot(call.Group.TypeName).Dot(call.Name).Call(arguments...)))
	}
	f.declare(`API is package api as the client calls it. Where an operation has gained optional parameters,
		its method here still takes none.`).Type().Id("API").Struct(fields...)
	f.declare("NewAPI returns an API that sends through sender.").
		Func().Id("NewAPI").Params(f.qual("sender api.Sender")).Id("API").Block(
		jen.Id("client").Op(":=").Add(f.qual("api.New")).Call(jen.Id("sender")),
		jen.Return(jen.Id("API").Values(values...)))
}
