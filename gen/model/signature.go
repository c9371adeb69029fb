package model

import (
	"slices"
	"strings"
)

// Func is the signature of an exported function or method. An emitter writes its body, and
// [Model.Symbols] lists it. Its types are spelled as code outside the generated packages would.
type Func struct {
	Name     string
	Receiver Var // zero for a function
	Params   []Var
	Results  string // in brackets if there are several

	Role   Role
	Getter *Getter // set when the role is RoleGetter
}

// Var is a receiver, a parameter, or a field that no schema gives. Its type names its package, as in "*rest.File".
type Var struct{ Name, Type string }

// String spells the variable as it is declared.
func (v Var) String() string { return v.Name + " " + v.Type }

// Signature spells the function as an interface lists it.
func (f Func) Signature() string { return f.Name + "(" + list(f.Params, Var.String) + ") " + f.Results }

// Type spells the function's type, without the receiver.
func (f Func) Type() string { return "func(" + typeList(f.Params) + ") " + f.Results }

func typeList(vars []Var) string { return list(vars, func(v Var) string { return v.Type }) }

func list(vars []Var, spell func(Var) string) string {
	texts := make([]string, len(vars))
	for i, v := range vars {
		texts[i] = spell(v)
	}
	return strings.Join(texts, ", ")
}

// id names a function within its package, and a method after its receiver, as in "Code.Action".
func (f Func) id() string {
	if _, receiver, isMethod := strings.Cut(f.Receiver.Type, "."); isMethod {
		return receiver + "." + f.Name
	}
	return f.Name
}

// The fields that do not depend on the contract.
var (
	ExtraField = Var{"Extra", "codec.Extra"} // the last of every struct in package wire
	ReplyField = Var{"Reply", "rest.Reply"}  // embedded first in every Result struct
)

// CodeFuncs holds the functions and methods of package codes, by their IDs within it.
var CodeFuncs = func() map[string]Func {
	code, status := Var{"c", "codes.Code"}, Var{"status", "int"}
	return byID(
		Func{Name: "Error", Receiver: Var{"c", "codes.Class"}, Results: "string"},
		Func{Name: "Class", Receiver: Var{"a", "codes.Action"}, Results: "codes.Class"},
		Func{Name: "Action", Receiver: code, Results: "(codes.Action, bool)"},
		Func{Name: "Class", Receiver: code, Results: "(codes.Class, bool)"},
		Func{Name: "GapKind", Receiver: code, Results: "codes.GapKind"},
		Func{Name: "ProxyStatus", Receiver: code, Results: "(int, bool)"},
		Func{Name: "Retryable", Receiver: code, Params: []Var{status}, Results: "bool"},
		Func{Name: "RefusalClass", Params: []Var{code, status}, Results: "codes.Class"},
		Func{Name: "StatusClass", Params: []Var{status}, Results: "codes.Class"},
		Func{Name: "StatusRetryable", Params: []Var{status}, Results: "bool"},
	)
}()

// APIFuncs holds the functions that package api has under every contract, by name.
var APIFuncs = byID(
	Func{Name: "New", Params: []Var{{"sender", "api.Sender"}}, Results: "*api.Client"},
	Func{Name: "Once", Params: []Var{{"method", "string"}, {"path", "string"}}, Results: "bool"},
)

func byID(funcs ...Func) map[string]Func {
	all := map[string]Func{}
	for _, f := range funcs {
		all[f.id()] = f
	}
	return all
}

// Funcs returns the exported functions and methods that a type of package wire brings with it.
func (d *Decl) Funcs() []Func {
	value, pointer := Var{"v", "wire." + d.Name}, Var{"v", "*wire." + d.Name}
	funcs := make([]Func, 0, len(d.Getters)+3)
	for _, g := range d.Getters {
		funcs = append(funcs, Func{Name: g.Name, Receiver: pointer, Results: g.Type.Qualified(), Role: RoleGetter, Getter: g})
	}
	if d.Form == Enum {
		funcs = append(funcs,
			Func{Name: d.ValuesFunc, Results: "[]" + value.Type, Role: RoleValues},
			Func{Name: "Known", Receiver: value, Results: "bool"})
	}
	if named(d).IsStruct() || d.Form == Enum && d.Component != "" {
		funcs = append(funcs,
			Func{Name: "MarshalJSON", Receiver: value, Results: "([]byte, error)"},
			Func{Name: "UnmarshalJSON", Receiver: pointer, Params: []Var{{"data", "[]byte"}}, Results: "error"})
	}
	// Without a String method, fmt shows raw JSON as byte values. A field named String keeps that name.
	hasRoom := !slices.ContainsFunc(d.Fields, func(f *Field) bool { return f.Name == "String" })
	if hasRoom && (named(d).IsStruct() || d.Underlying.Elem != nil) {
		funcs = append(funcs, Func{Name: "String", Receiver: value, Results: "string"})
	}
	return funcs
}

// Check returns the function that package strict has for a type that is Checked.
func (d *Decl) Check() Func {
	checked := "*wire." + d.Name
	if d.Form == Union {
		checked = "wire." + d.Name
	}
	return Func{Name: d.Name, Params: []Var{{"v", checked}}, Results: "error", Role: RoleCheck}
}

// Func returns the function that gives a rule's list, map or raw JSON. For a
// scalar, which is a Go constant, it returns false.
func (c Constant) Func() (Func, bool) {
	t := c.Value.Type
	return Func{Name: c.Name, Results: t.Qualified(), Role: RoleConstant}, t.Elem != nil || t.Kind == Raw
}

// Field returns the group's field of api.Client.
func (g *Group) Field() Var { return Var{g.Name, "*api." + g.TypeName} }

// Funcs returns the methods of an operation: the one that calls it, and then its iterators.
func (o *Operation) Funcs() []Func {
	params := []Var{{"ctx", "context.Context"}}
	for _, p := range o.PathParams {
		params = append(params, Var{p.Name, p.Type.Qualified()})
	}
	if o.ParamsType != "" {
		params = append(params, Var{"params", "api." + o.ParamsType})
	}
	if o.Body != nil {
		params = append(params, Var{"body", o.Body.Type.Qualified()})
	}
	method := func(name string, role Role, results string) Func {
		return Func{Name: name, Receiver: Var{"s", o.Group.Field().Type}, Params: params, Results: results, Role: role}
	}
	switch {
	case o.ResultType != "":
		return []Func{method(o.Name, RoleCall, "(*api."+o.ResultType+", error)")}
	case o.Outcomes[0].Payload == NoPayload:
		return []Func{method(o.Name, RoleCall, "error")}
	}
	reply := o.Outcomes[0].Type.Qualified()
	funcs := []Func{method(o.Name, RoleCall, "("+reply+", error)")}
	if o.Pager != nil {
		funcs = append(funcs, method(o.Pager.Name, RolePages, "iter.Seq2["+reply+", error]"))
	}
	if o.Pager != nil && o.Pager.Items != nil {
		funcs = append(funcs, method(o.Pager.ItemsName, RoleItems, "iter.Seq2["+o.Pager.Items.Type.Elem.Qualified()+", error]"))
	}
	return funcs
}
