package model

import (
	"slices"
	"strings"
)

// Func is the signature of an exported function or method. An emitter writes
// its body, and [Model.Symbols] lists it.
type Func struct {
	Name     string
	Receiver Var // zero for a function
	Params   []Var
	Results  []Type // one or two

	Role   Role
	Getter *Getter // set when the role is RoleGetter
}

// Var is a receiver, a parameter, or a field of a struct in package api.
type Var struct {
	Name string
	Type Type
}

// String spells the variable's name and type, as code outside the generated packages would.
func (v Var) String() string { return v.Name + " " + v.Type.Qualified() }

// Signature spells the function's name, parameters and results, as an interface outside the generated packages would list them.
func (f Func) Signature() string {
	return f.Name + "(" + list(f.Params, Var.String) + ") " + f.results()
}

// Type spells the function's type in the same way, without the receiver.
func (f Func) Type() string { return "func(" + list(f.Params, Var.typeName) + ") " + f.results() }

func (v Var) typeName() string { return v.Type.Qualified() }

func (f Func) results() string {
	if len(f.Results) == 1 {
		return f.Results[0].Qualified()
	}
	return "(" + list(f.Results, Type.Qualified) + ")"
}

// list spells each item, with commas between them.
func list[T any](items []T, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, ", ")
}

// The types that many signatures have.
var (
	boolType   = Type{Kind: Bool}
	stringType = Type{Kind: String}
	intType    = other("int")
	errorType  = other("error")
	bytesType  = other("byte").in(List)

	contentType  = other("rest.Content").in(Pointer)
	fileType     = other("rest.File").in(Pointer)
	redirectType = other("rest.Redirect").in(Pointer)
)

// Funcs returns the exported functions and methods that a type of package wire brings with it.
func (d *Decl) Funcs() []Func {
	value, pointer := Var{"v", named(d)}, Var{"v", named(d).in(Pointer)}
	funcs := make([]Func, 0, len(d.Getters)+3)
	for _, g := range d.Getters {
		funcs = append(funcs, Func{Name: g.Name, Receiver: pointer, Results: []Type{g.Type}, Role: RoleGetter, Getter: g})
	}
	if d.Form == Enum {
		funcs = append(funcs,
			Func{Name: d.ValuesFunc, Results: []Type{named(d).in(List)}, Role: RoleValues},
			Func{Name: "Known", Receiver: value, Results: []Type{boolType}})
	}
	if named(d).IsStruct() || d.Form == Enum && d.Component != "" {
		funcs = append(funcs,
			Func{Name: "MarshalJSON", Receiver: value, Results: []Type{bytesType, errorType}},
			Func{Name: "UnmarshalJSON", Receiver: pointer, Params: []Var{{"data", bytesType}}, Results: []Type{errorType}})
	}
	if d.printsAsJSON() {
		funcs = append(funcs, Func{Name: "String", Receiver: value, Results: []Type{stringType}})
	}
	return funcs
}

// printsAsJSON reports whether the type has a String method. Without one, fmt
// shows raw JSON as byte values. A field named String keeps that name.
func (d *Decl) printsAsJSON() bool {
	if d.Form == Defined {
		return d.Underlying.Elem != nil
	}
	return named(d).IsStruct() && !slices.ContainsFunc(d.Fields, func(f *Field) bool { return f.Name == "String" })
}

// ExtraField is the last field of every struct in package wire.
var ExtraField = Var{"Extra", other("codec.Extra")}

// Check returns the function that package strict has for a type that is Checked.
func (d *Decl) Check() Func {
	checked := named(d)
	if d.Form != Union {
		checked = checked.in(Pointer)
	}
	return Func{Name: d.Name, Params: []Var{{"v", checked}}, Results: []Type{errorType}, Role: RoleCheck}
}

// Func returns the function that gives a rule's list, map or raw JSON. For a
// scalar, which is a Go constant, it returns false.
func (c Constant) Func() (Func, bool) {
	t := c.Value.Type
	return Func{Name: c.Name, Results: []Type{t}, Role: RoleConstant}, t.Elem != nil || t.Kind == Raw
}

// CodeFuncs holds the functions and methods of package codes, by their IDs within it, such as "Code.Action".
var CodeFuncs = func() map[string]Func {
	action, class, code := other("codes.Action"), other("codes.Class"), Var{"c", other("codes.Code")}
	status := []Var{{"status", intType}}
	return byID(
		Func{Name: "Error", Receiver: Var{"c", class}, Results: []Type{stringType}},
		Func{Name: "Class", Receiver: Var{"a", action}, Results: []Type{class}},
		Func{Name: "Action", Receiver: code, Results: []Type{action, boolType}},
		Func{Name: "Class", Receiver: code, Results: []Type{class, boolType}},
		Func{Name: "GapKind", Receiver: code, Results: []Type{other("codes.GapKind")}},
		Func{Name: "ProxyStatus", Receiver: code, Results: []Type{intType, boolType}},
		Func{Name: "Retryable", Receiver: code, Params: status, Results: []Type{boolType}},
		Func{Name: "RefusalClass", Params: []Var{code, status[0]}, Results: []Type{class}},
		Func{Name: "StatusClass", Params: status, Results: []Type{class}},
		Func{Name: "StatusRetryable", Params: status, Results: []Type{boolType}},
	)
}()

// APIFuncs holds the functions that package api has under every contract, by name.
var APIFuncs = byID(
	Func{Name: "New", Params: []Var{{"sender", other("api.Sender")}}, Results: []Type{other("api.Client").in(Pointer)}},
	Func{Name: "Once", Params: []Var{{"method", stringType}, {"path", stringType}}, Results: []Type{boolType}},
)

func byID(funcs ...Func) map[string]Func {
	all := map[string]Func{}
	for _, f := range funcs {
		all[f.id()] = f
	}
	return all
}

// id names a function within its package, and a method after its receiver.
func (f Func) id() string {
	if f.Receiver.Name == "" {
		return f.Name
	}
	_, receiver, _ := strings.Cut(f.Receiver.Type.Qualified(), ".")
	return receiver + "." + f.Name
}

// Field returns the group's field of api.Client.
func (g *Group) Field() Var { return Var{g.Name, other("api." + g.TypeName).in(Pointer)} }

// Funcs returns the methods of an operation: the one that calls it, and then its iterators.
func (o *Operation) Funcs() []Func {
	params := []Var{{"ctx", other("context.Context")}}
	for _, p := range o.PathParams {
		params = append(params, Var{p.Name, p.Type})
	}
	if o.ParamsType != "" {
		params = append(params, Var{"params", other("api." + o.ParamsType)})
	}
	if o.Body != nil {
		params = append(params, Var{"body", o.Body.Type})
	}
	method := func(name string, role Role, results ...Type) Func {
		return Func{Name: name, Receiver: Var{"s", o.Group.Field().Type}, Params: params, Results: results, Role: role}
	}
	switch {
	case o.ResultType != "":
		return []Func{method(o.Name, RoleCall, other("api."+o.ResultType).in(Pointer), errorType)}
	case o.Outcomes[0].Payload == NoPayload:
		return []Func{method(o.Name, RoleCall, errorType)}
	}
	reply := o.Outcomes[0].Type
	funcs := []Func{method(o.Name, RoleCall, reply, errorType)}
	if o.Pager != nil {
		funcs = append(funcs, method(o.Pager.Name, RolePages, reply.in(Seq)))
	}
	if o.Pager != nil && o.Pager.Items != nil {
		funcs = append(funcs, method(o.Pager.ItemsName, RoleItems, o.Pager.Items.Type.Elem.in(Seq)))
	}
	return funcs
}

// ReplyField is the embedded field that every Result struct begins with.
var ReplyField = Var{"Reply", other("rest.Reply")}
