package emit

import (
	"maps"
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

func (f *file) codes() {
	f.packageDoc("Package codes names every code of the contract, and maps it to what a caller does next.",
		"A refusal is a response with an error status. Its body, the problem document, usually has a [Code].")
	f.declare("Code names a refusal, an error or a warning. A server may send one that is not listed.").Type().Id("Code").String()
	c := f.Contract
	code := func(row load.CodeRow) *jen.Statement {
		return jen.Id(f.Codes.Codes[row.Code]).Id("Code").Op("=").Add(text(row.Code))
	}
	explained := func(row load.CodeRow) *jen.Statement { return commented(row.Condition).Add(code(row)) }
	f.declare("The codes of the API's refusals, and its reasons why a part of an answer has no data.").Const().Defs(each(c.Actions, code)...)
	f.declare("The errors that a client raises itself.").Const().Defs(each(c.ClientCodes, explained)...)
	f.declare("The refusals of the proxy in front of the API.").Const().Defs(each(c.ProxyCodes, explained)...)
	f.declare("The warnings that a client issues itself.").Const().Defs(each(c.WarningCodes, explained)...)
	f.names("Class", f.Codes.Classes, "Class is a kind of error or warning. It implements error, so that it can be the target of errors.Is.")
	f.codeFunc("Class.Error", "returns the class's name in the contract.").Values(jen.Return(jen.String().Call(jen.Id("c"))))
	f.names("Action", f.Codes.Actions, "Action is the caller's next step after a refusal.")
	f.names("GapKind", f.Codes.GapKinds, "GapKind says why a part of an answer cannot be fetched as it is.")
}

// names writes a type of string, and its constants.
func (f *file) names(typ string, names map[string]string, doc string) {
	f.declare(doc).Type().Id(typ).String()
	f.declare("The values of " + typ + ".").Const().DefsFunc(func(g *jen.Group) {
		for _, value := range slices.Sorted(maps.Keys(names)) {
			g.Id(names[value]).Id(typ).Op("=").Add(text(value))
		}
	})
}

// table holds the cases of a switch by the result that they return, both as Go source.
type table map[string][]jen.Code

// add adds a case, unless it has no result.
func (t table) add(result, key string) {
	if result != "" {
		t[result] = append(t[result], jen.Id(key))
	}
}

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
			g.Case(cases...).Block(jen.Return(jen.Id(result), jen.List(more...)))
		}
	})
}

func (f *file) codeFunc(id, doc string) *jen.Statement {
	return f.function(model.CodeFuncs[id], doc)
}

// lookups writes the functions that say what a code, an action or a status means.
func (f *file) lookups() {
	names := f.Codes
	actions, gaps, proxies, classes, retried := table{}, table{}, table{}, table{}, table{}
	for _, row := range f.Codes.Rows {
		code := names.Codes[row.Code]
		actions.add(names.Actions[row.Action], code)
		classes.add(names.Classes[row.Class], code)
		if row.GapKind != model.DefaultGapKind {
			gaps.add(names.GapKinds[row.GapKind], code)
		}
		if row.Status != 0 {
			proxies.add(strconv.Itoa(row.Status), code)
		}
		if row.Retryable != nil {
			retried.add(strconv.FormatBool(*row.Retryable), code)
		} else if row.Action == model.NeverRetriedAction {
			retried.add("false", code)
		}
	}
	actionClasses, statusClasses := table{}, table{}
	for _, action := range slices.Sorted(maps.Keys(load.ActionClasses)) {
		actionClasses.add(names.Classes[load.ActionClasses[action]], names.Actions[action])
	}
	for _, status := range slices.Sorted(maps.Keys(model.StatusClasses)) {
		statusClasses.add(names.Classes[model.StatusClasses[status]], strconv.Itoa(status))
	}
	retriedStatuses := table{"true": each(model.RetryableStatuses, func(status int) *jen.Statement { return jen.Lit(status) })}

	c, status, actionClass := jen.Id("c"), jen.Id("status"), jen.Id("action.Class").Call()
	lookAction := jen.List(jen.Id("action"), jen.Id("ok")).Op(":=").Id("c.Action").Call()
	f.codeFunc("Code.Action", "returns the next step after a refusal with this code, or false if the contract gives none.").
		Block(actions.lookup(c, jen.True()), jen.Return(jen.Lit(""), jen.False()))
	f.codeFunc("Code.GapKind", "returns the kind of gap for a no_data part that gives c as its reason.").
		Block(gaps.lookup(c), jen.Return(jen.Id(names.GapKinds[model.DefaultGapKind])))
	f.codeFunc("Code.ProxyStatus", "returns the HTTP status that the proxy sends with c, or false if c is not one of the proxy's codes.").
		Block(proxies.lookup(c, jen.True()), jen.Return(jen.Lit(0), jen.False()))
	f.codeFunc("Action.Class", "returns the class of the errors that call for this action.").
		Block(actionClasses.lookup(jen.Id("a")), jen.Return(jen.Lit("")))
	f.codeFunc("Code.Class", "returns the class of a code. It returns false if the code is unknown, or if the HTTP status decides its class.").
		Block(classes.lookup(c, jen.True()), lookAction, jen.Return(actionClass, jen.Id("ok")))
	f.codeFunc("RefusalClass", "returns the class of a refusal. The code's action decides it, and the HTTP status does if the code has none.").Block(
		jen.If(lookAction, jen.Id("ok")).Block(jen.Return(actionClass)),
		jen.Return(jen.Id("StatusClass").Call(status)))
	f.codeFunc("StatusClass", "returns the class of a refusal that has no known code, from its HTTP status.").Block(
		statusClasses.lookup(status),
		jen.If(jen.Add(status).Op("/").Lit(100).Op("==").Lit(4)).Block(jen.Return(jen.Id(names.Classes[model.Other4xxClass]))),
		jen.Return(jen.Id(names.Classes[model.OtherStatusClass])))
	f.codeFunc("Code.Retryable", `reports whether trying again can help, for an error whose problem document
		does not say. The contract decides it for the client's own codes, and a spent quota is never retried.
		For any other code, [StatusRetryable] decides.`).
		Block(retried.lookup(c), jen.Return(jen.Id("StatusRetryable").Call(status)))
	f.codeFunc("StatusRetryable", "reports whether a refusal with this HTTP status is retried, if nothing else decides.").
		Block(retriedStatuses.lookup(status), jen.Return(jen.False()))
}
