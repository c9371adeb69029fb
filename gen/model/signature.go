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

// Signature spells the parameters and the results as package wire declares them.
func (f Func) Signature() string {
	params := make([]string, len(f.Params))
	for i, p := range f.Params {
		params[i] = p.Name + " " + p.Type.String()
	}
	return "(" + strings.Join(params, ", ") + ") " + f.results(Type.String)
}

// Type spells the function's type as code outside the generated packages would, without the receiver.
func (f Func) Type() string {
	params := make([]string, len(f.Params))
	for i, p := range f.Params {
		params[i] = p.Type.Qualified()
	}
	return "func(" + strings.Join(params, ", ") + ") " + f.results(Type.Qualified)
}

func (f Func) results(spell func(Type) string) string {
	if len(f.Results) == 1 {
		return spell(f.Results[0])
	}
	return "(" + spell(f.Results[0]) + ", " + spell(f.Results[1]) + ")"
}

// The types that many signatures have.
var (
	boolType   = Type{Kind: Bool}
	stringType = Type{Kind: String}
	intType    = other("int")
	errorType  = other("error")
	bytesType  = other("byte").in(List)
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

// Func returns the checker's function in package strict.
func (c *Checker) Func() Func {
	checked := named(c.Decl)
	if c.Decl.Form != Union {
		checked = checked.in(Pointer)
	}
	return Func{Name: c.Decl.Name, Params: []Var{{"v", checked}}, Results: []Type{errorType}, Role: RoleCheck}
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
	call := Func{Name: o.Name, Receiver: Var{"s", o.Group.Field().Type}, Results: []Type{errorType}, Role: RoleCall}
	call.Params = append([]Var{{"ctx", other("context.Context")}}, o.paramArguments()...)
	call.Params = append(call.Params, o.bodyArguments()...)
	switch first := o.Outcomes[0]; {
	case o.ResultType != "":
		call.Results = []Type{other("api." + o.ResultType).in(Pointer), errorType}
	case first.Payload != NoPayload:
		call.Results = []Type{first.GoType(), errorType}
	}
	funcs := []Func{call}
	if o.Pager != nil {
		funcs = append(funcs, Func{
			Name: o.Pager.Name, Receiver: call.Receiver, Params: call.Params, Results: []Type{call.Results[0].in(Seq)}, Role: RolePages,
		})
	}
	if o.Pager != nil && o.Pager.Items != nil {
		funcs = append(funcs, Func{
			Name: o.Pager.ItemsName, Receiver: call.Receiver, Params: call.Params, Results: []Type{o.Pager.Items.Type.Elem.in(Seq)}, Role: RoleItems,
		})
	}
	return funcs
}

func (o *Operation) paramArguments() (arguments []Var) {
	for _, p := range o.PathParams {
		arguments = append(arguments, Var{p.Name, p.Type})
	}
	if o.ParamsType != "" {
		arguments = append(arguments, Var{"params", other("api." + o.ParamsType)})
	}
	return arguments
}

func (o *Operation) bodyArguments() []Var {
	switch {
	case o.Body == nil:
		return nil
	case o.Body.Typed:
		return []Var{{"body", o.Body.Type}}
	}
	return []Var{{"body", other("rest.Content").in(Pointer)}}
}

// ReplyField is the embedded field that every Result struct begins with.
var ReplyField = Var{"Reply", other("rest.Reply")}

// GoType returns the type in which a caller gets the outcome's payload.
func (o *Outcome) GoType() Type {
	switch o.Payload {
	case FilePayload:
		return other("rest.File").in(Pointer)
	case RedirectPayload:
		return other("rest.Redirect").in(Pointer)
	}
	return o.Type
}
