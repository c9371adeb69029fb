package emit

import (
	"maps"
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

func (e *emitter) codes() {
	e.add("codes", "codes", func(f *jen.File) {
		packageDoc(f, "Package codes names every code of the contract, and maps it to what a caller does next.",
			"A refusal is a response with an error status. Its body, the problem document, usually has a [Code].")
		e.genCodeConstants(f)
		genNames(f, "Class", e.Codes.Classes, "Class is a kind of error or warning. It implements error, so that it can be the target of errors.Is.")
		e.codeFunc(f, "Class.Error", "returns the class's name in the contract.").Values(jen.Return(jen.String().Call(jen.Id("c"))))
		genNames(f, "Action", e.Codes.Actions, "Action is the caller's next step after a refusal.")
		genNames(f, "GapKind", e.Codes.GapKinds, "GapKind says why a part of an answer cannot be fetched as it is.")
	})
	e.add("codes", "lookups", func(f *jen.File) {
		e.genRefusalLookups(f)
		e.genClassLookups(f)
		e.genRetryLookups(f)
	})
}

func genNames(f *jen.File, typ string, names map[string]string, doc string) {
	declare(f, doc).Type().Id(typ).String()
	declare(f, "The values of "+typ+".").Const().DefsFunc(func(g *jen.Group) {
		for _, value := range slices.Sorted(maps.Keys(names)) {
			g.Id(names[value]).Id(typ).Op("=").Add(text(value))
		}
	})
}

func (e *emitter) genCodeConstants(f *jen.File) {
	declare(f, "Code names a refusal, an error or a warning. A server may send one that is not listed.").Type().Id("Code").String()
	block := func(doc string, rows int, row func(i int) (code, condition string)) {
		declare(f, doc).Const().DefsFunc(func(g *jen.Group) {
			for i := range rows {
				code, condition := row(i)
				comment(g, condition)
				g.Id(e.Codes.Codes[code]).Id("Code").Op("=").Add(text(code))
			}
		})
	}
	c := e.Contract
	block("The codes of the API's refusals, and its reasons why a part of an answer has no data.", len(c.Actions),
		func(i int) (string, string) { return c.Actions[i].Code, "" })
	block("The errors that a client raises itself.", len(c.ClientCodes),
		func(i int) (string, string) { return c.ClientCodes[i].Code, c.ClientCodes[i].Condition })
	block("The refusals of the proxy in front of the API.", len(c.ProxyCodes),
		func(i int) (string, string) { return c.ProxyCodes[i].Code, c.ProxyCodes[i].Condition })
	block("The warnings that a client issues itself.", len(c.WarningCodes),
		func(i int) (string, string) { return c.WarningCodes[i].Code, c.WarningCodes[i].Condition })
}

// table holds the cases of a switch by the result that they return, both as Go source.
type table map[string][]jen.Code

func (t table) add(result, key string) { t[result] = append(t[result], jen.Id(key)) }

// lookup writes the switch on a subject. Each case returns its result, followed by those in more.
func (t table) lookup(subject jen.Code, more ...jen.Code) jen.Code {
	const perLine = 4
	if len(t) == 0 {
		return jen.Null()
	}
	return jen.Switch(subject).BlockFunc(func(g *jen.Group) {
		for _, result := range slices.Sorted(maps.Keys(t)) {
			cases := t[result]
			for i := perLine; i < len(cases); i += perLine {
				cases[i] = jen.Line().Add(cases[i])
			}
			g.Case(cases...).Block(jen.Return(append([]jen.Code{jen.Id(result)}, more...)...))
		}
	})
}

func (e *emitter) codeFunc(f *jen.File, id, doc string) *jen.Statement {
	return e.function(f, model.CodeFuncs[id], doc)
}

func (e *emitter) genRefusalLookups(f *jen.File) {
	actions, gaps, proxies := table{}, table{}, table{}
	for _, row := range e.Contract.Actions {
		actions.add(e.Codes.Actions[row.Action], e.Codes.Codes[row.Code])
		if row.GapKind != "" && row.GapKind != model.DefaultGapKind {
			gaps.add(e.Codes.GapKinds[row.GapKind], e.Codes.Codes[row.Code])
		}
	}
	for _, row := range e.Contract.ProxyCodes {
		proxies.add(strconv.Itoa(row.Status), e.Codes.Codes[row.Code])
	}
	c := jen.Id("c")
	e.codeFunc(f, "Code.Action", "returns the next step after a refusal with this code, or false if the contract gives none.").
		Block(actions.lookup(c, jen.True()), jen.Return(jen.Lit(""), jen.False()))
	e.codeFunc(f, "Code.GapKind", "returns the kind of gap for a no_data part that gives c as its reason.").
		Block(gaps.lookup(c), jen.Return(jen.Id(e.Codes.GapKinds[model.DefaultGapKind])))
	e.codeFunc(f, "Code.ProxyStatus", "returns the HTTP status that the proxy sends with c, or false if c is not one of the proxy's codes.").
		Block(proxies.lookup(c, jen.True()), jen.Return(jen.Lit(0), jen.False()))
}

func (e *emitter) genClassLookups(f *jen.File) {
	class := func(name string) string { return e.Codes.Classes[name] }
	byAction, byCode, byStatus := table{}, table{}, table{}
	for _, action := range slices.Sorted(maps.Keys(load.ActionClasses)) {
		byAction.add(class(load.ActionClasses[action]), e.Codes.Actions[action])
	}
	for _, row := range e.Contract.ClientCodes {
		if row.Class != load.ByStatus {
			byCode.add(class(row.Class), e.Codes.Codes[row.Code])
		}
	}
	for _, row := range e.Contract.WarningCodes {
		byCode.add(class(row.Class), e.Codes.Codes[row.Code])
	}
	for _, status := range slices.Sorted(maps.Keys(model.StatusClasses)) {
		if status >= 100 {
			byStatus.add(class(model.StatusClasses[status]), strconv.Itoa(status))
		}
	}
	action, status := jen.Id("action"), jen.Id("status")
	lookAction := jen.List(action, jen.Id("ok")).Op(":=").Id("c").Dot("Action").Call()

	e.codeFunc(f, "Action.Class", "returns the class of the errors that call for this action.").
		Block(byAction.lookup(jen.Id("a")), jen.Return(jen.Lit("")))
	e.codeFunc(f, "Code.Class", "returns the class of a code. It returns false if the code is unknown, or if the HTTP status decides its class.").Block(
		byCode.lookup(jen.Id("c"), jen.True()),
		lookAction,
		jen.Return(jen.Add(action).Dot("Class").Call(), jen.Id("ok")))
	e.codeFunc(f, "RefusalClass", "returns the class of a refusal. The code's action decides it, and the HTTP status does if the code has none.").Block(
		jen.If(lookAction, jen.Id("ok")).Block(jen.Return(jen.Add(action).Dot("Class").Call())),
		jen.Return(jen.Id("StatusClass").Call(status)))
	e.codeFunc(f, "StatusClass", "returns the class of a refusal that has no known code, from its HTTP status.").Block(
		byStatus.lookup(status),
		jen.If(jen.Add(status).Op("/").Lit(100).Op("==").Lit(4)).Block(jen.Return(jen.Id(class(model.StatusClasses[4])))),
		jen.Return(jen.Id(class(model.StatusClasses[5]))))
}

func (e *emitter) genRetryLookups(f *jen.File) {
	byCode, byStatus := table{}, table{}
	for _, row := range e.Contract.ClientCodes {
		if row.Retryable != nil {
			byCode.add(strconv.FormatBool(*row.Retryable), e.Codes.Codes[row.Code])
		}
	}
	for _, row := range e.Contract.Actions {
		if row.Action == model.NeverRetriedAction {
			byCode.add("false", e.Codes.Codes[row.Code])
		}
	}
	for _, status := range model.RetryableStatuses {
		byStatus.add("true", strconv.Itoa(status))
	}
	status := jen.Id("status")
	e.codeFunc(f, "Code.Retryable", `reports whether trying again can help, for an error whose problem document
		does not say. The contract decides it for the client's own codes, and a spent quota is never retried.
		For any other code, [StatusRetryable] decides.`).
		Block(byCode.lookup(jen.Id("c")), jen.Return(jen.Id("StatusRetryable").Call(status)))
	e.codeFunc(f, "StatusRetryable", "reports whether a refusal with this HTTP status is retried, if nothing else decides.").
		Block(byStatus.lookup(status), jen.Return(jen.False()))
}
