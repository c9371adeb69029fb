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
	f.declare("The codes of the API's refusals, and its reasons why a part of an answer has no data.").Const().
		Defs(each(f.Contract.Actions, func(row load.CodeRow) *jen.Statement { return f.code(row.Code, "") })...)
	f.declare("The errors that a client raises itself.").Const().
		Defs(each(f.Contract.ClientCodes, func(row load.CodeRow) *jen.Statement { return f.code(row.Code, row.Condition) })...)
	f.declare("The refusals of the proxy in front of the API.").Const().
		Defs(each(f.Contract.ProxyCodes, func(row load.CodeRow) *jen.Statement { return f.code(row.Code, row.Condition) })...)
	f.declare("The warnings that a client issues itself.").Const().
		Defs(each(f.Contract.WarningCodes, func(row load.CodeRow) *jen.Statement { return f.code(row.Code, row.Condition) })...)
	f.names("Class", f.Codes.Classes, "Class is a kind of error or warning. It implements error, so that it can be the target of errors.Is.")
	f.codeFunc("Class.Error", "returns the class's name in the contract.").Values(jen.Return(jen.String().Call(jen.Id("c"))))
	f.names("Action", f.Codes.Actions, "Action is the caller's next step after a refusal.")
	f.names("GapKind", f.Codes.GapKinds, "GapKind says why a part of an answer cannot be fetched as it is.")
}

// code returns the constant of a code, under a comment that says when it occurs.
func (f *file) code(code, condition string) *jen.Statement {
	return commented(condition).Id(f.Codes.Codes[code]).Id("Code").Op("=").Add(text(code))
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

func (f *file) codeFunc(id, doc string) *jen.Statement {
	return f.function(model.CodeFuncs[id], doc)
}

func (f *file) lookups() {
	f.refusalLookups()
	f.classLookups()
	f.retryLookups()
}

func (f *file) refusalLookups() {
	actions, gaps, proxies := table{}, table{}, table{}
	for _, row := range f.Contract.Actions {
		actions.add(f.Codes.Actions[row.Action], f.Codes.Codes[row.Code])
		if row.GapKind != "" && row.GapKind != model.DefaultGapKind {
			gaps.add(f.Codes.GapKinds[row.GapKind], f.Codes.Codes[row.Code])
		}
	}
	for _, row := range f.Contract.ProxyCodes {
		proxies.add(strconv.Itoa(row.Status), f.Codes.Codes[row.Code])
	}
	c := jen.Id("c")
	f.codeFunc("Code.Action", "returns the next step after a refusal with this code, or false if the contract gives none.").
		Block(actions.lookup(c, jen.True()), jen.Return(jen.Lit(""), jen.False()))
	f.codeFunc("Code.GapKind", "returns the kind of gap for a no_data part that gives c as its reason.").
		Block(gaps.lookup(c), jen.Return(jen.Id(f.Codes.GapKinds[model.DefaultGapKind])))
	f.codeFunc("Code.ProxyStatus", "returns the HTTP status that the proxy sends with c, or false if c is not one of the proxy's codes.").
		Block(proxies.lookup(c, jen.True()), jen.Return(jen.Lit(0), jen.False()))
}

func (f *file) classLookups() {
	class := func(name string) string { return f.Codes.Classes[name] }
	byAction, byCode, byStatus := table{}, table{}, table{}
	for _, action := range slices.Sorted(maps.Keys(load.ActionClasses)) {
		byAction.add(class(load.ActionClasses[action]), f.Codes.Actions[action])
	}
	for _, row := range f.Contract.ClientCodes {
		if row.Class != load.ByStatus {
			byCode.add(class(row.Class), f.Codes.Codes[row.Code])
		}
	}
	for _, row := range f.Contract.WarningCodes {
		byCode.add(class(row.Class), f.Codes.Codes[row.Code])
	}
	for _, status := range slices.Sorted(maps.Keys(model.StatusClasses)) {
		if status >= 100 {
			byStatus.add(class(model.StatusClasses[status]), strconv.Itoa(status))
		}
	}
	action, status := jen.Id("action"), jen.Id("status")
	lookAction := jen.List(action, jen.Id("ok")).Op(":=").Id("c").Dot("Action").Call()

	f.codeFunc("Action.Class", "returns the class of the errors that call for this action.").
		Block(byAction.lookup(jen.Id("a")), jen.Return(jen.Lit("")))
	f.codeFunc("Code.Class", "returns the class of a code. It returns false if the code is unknown, or if the HTTP status decides its class.").Block(
		byCode.lookup(jen.Id("c"), jen.True()),
		lookAction,
		jen.Return(jen.Add(action).Dot("Class").Call(), jen.Id("ok")))
	f.codeFunc("RefusalClass", "returns the class of a refusal. The code's action decides it, and the HTTP status does if the code has none.").Block(
		jen.If(lookAction, jen.Id("ok")).Block(jen.Return(jen.Add(action).Dot("Class").Call())),
		jen.Return(jen.Id("StatusClass").Call(status)))
	f.codeFunc("StatusClass", "returns the class of a refusal that has no known code, from its HTTP status.").Block(
		byStatus.lookup(status),
		jen.If(jen.Add(status).Op("/").Lit(100).Op("==").Lit(4)).Block(jen.Return(jen.Id(class(model.StatusClasses[4])))),
		jen.Return(jen.Id(class(model.StatusClasses[5]))))
}

func (f *file) retryLookups() {
	byCode, byStatus := table{}, table{}
	for _, row := range f.Contract.ClientCodes {
		if row.Retryable != nil {
			byCode.add(strconv.FormatBool(*row.Retryable), f.Codes.Codes[row.Code])
		}
	}
	for _, row := range f.Contract.Actions {
		if row.Action == model.NeverRetriedAction {
			byCode.add("false", f.Codes.Codes[row.Code])
		}
	}
	for _, status := range model.RetryableStatuses {
		byStatus.add("true", strconv.Itoa(status))
	}
	status := jen.Id("status")
	f.codeFunc("Code.Retryable", `reports whether trying again can help, for an error whose problem document
		does not say. The contract decides it for the client's own codes, and a spent quota is never retried.
		For any other code, [StatusRetryable] decides.`).
		Block(byCode.lookup(jen.Id("c")), jen.Return(jen.Id("StatusRetryable").Call(status)))
	f.codeFunc("StatusRetryable", "reports whether a refusal with this HTTP status is retried, if nothing else decides.").
		Block(byStatus.lookup(status), jen.Return(jen.False()))
}
