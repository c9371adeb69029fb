package model

import (
	"net/url"
	"regexp"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
)

// Symbol is one thing that code outside the generated packages can rely on.
//
//	ID                           Type
//	wire.Spec                    struct
//	wire.Part                    interface
//	wire.Status                  type string
//	wire.Spec.Labels             []string
//	wire.Spec.GetLabels          func() []string
//	wire.StatusDone              const wire.Status
//	wire.Part.(*wire.NoData)     variant
//	api.GraphGetNodeParams.(==)  comparable
type Symbol struct {
	ID     string
	Type   string
	Value  string  // of a constant: a string's content, or else the literal
	Parent *Symbol // the type that it belongs to, or nil
	Reads  *Symbol // of a getter: its field, which for a union's getter is that of the first variant
	Getter *Symbol // of a field in package wire: the getter that reads it

	// Origin is the part of the contract that gives the symbol, if one does.
	// With Role it identifies the symbol, whatever its name. An origin is a
	// path, and is a prefix of the origins of all that lies inside that part.
	// A schema's or an operation's is its JSON pointer, and the functions
	// named Of... give the others.
	Origin string
	Role   Role
	// Parts are further parts of the contract that shape the symbol.
	Parts []Part
}

// Role tells apart the symbols of one origin.
type Role uint8

// The roles of a [Symbol].
const (
	RoleIncidental Role = iota // one origin may have several of these
	RoleMember                 // a field
	RoleGetter                 // it has the origin of its field, and a union's getter shares that with a variant's
	RoleConstant
	RoleModel  // a type of package wire
	RoleBox    // a type of package wire that only wraps another
	RoleValues // the function that lists an enum's values
	RoleCheck  // a function of package strict
	RoleCall   // an operation's method
	RoleParams
	RoleResult
	RolePages
	RoleItems
)

// Part is a part of the contract, and the text that it puts into a symbol's type.
type Part struct{ Origin, Text string }

// Symbols holds symbols by ID.
type Symbols map[string]*Symbol

// Symbols lists what the packages wire, strict, codes, rules and api export, without emitting them.
// Every caller gets the same list, and must not alter it.
func (m *Model) Symbols() Symbols { return m.symbols() }

// SymbolsAt returns the symbols of an origin in any order, without the incidental ones. The caller must not alter the list.
func (m *Model) SymbolsAt(origin string) []*Symbol { return m.byOrigin()[origin] }

func (m *Model) groupSymbols() map[string][]*Symbol {
	at := make(map[string][]*Symbol, len(m.Symbols())/3)
	for _, symbol := range m.Symbols() {
		if symbol.Role != RoleIncidental {
			at[symbol.Origin] = append(at[symbol.Origin], symbol)
		}
	}
	return at
}

func (m *Model) listSymbols() Symbols {
	s := make(Symbols, 20*len(m.Decls))
	s.wire(m)
	s.codes(m)
	s.rules(m)
	s.api(m)
	return s
}

var generatedName = regexp.MustCompile(`\b(?:wire|codes|api)\.[\pL\pN_]+`)

// Mentions returns the IDs of the generated types in a symbol's ID or type.
func Mentions(text string) []string { return generatedName.FindAllString(text, -1) }

// Respell returns a symbol's ID or type with each generated type under the ID that rename gives it.
func Respell(text string, rename func(id string) string) string {
	return generatedName.ReplaceAllStringFunc(text, rename)
}

// OfValue returns the origin of an enum's value, given as in [Symbol.Value].
func OfValue(enum *load.Schema, value string) string {
	return enum.Pointer + "/enum/" + url.PathEscape(value)
}

// OfParameters returns the origin of an operation's parameters as a whole.
func OfParameters(op *load.Operation) string { return op.Pointer + "/parameters" }

// OfParameter returns the origin of one parameter.
func OfParameter(op *load.Operation, p *load.Parameter) string {
	return OfParameters(op) + "/" + p.In + "/" + url.PathEscape(p.Name)
}

// OfBody returns the origin of an operation's request body.
func OfBody(op *load.Operation) string { return op.Pointer + "/requestBody" }

// OfResponses returns the origin of an operation's responses as a whole.
func OfResponses(op *load.Operation) string { return op.Pointer + "/responses" }

// OfCode returns the origin of a code, in whichever tables it has a row.
func OfCode(code string) string { return "/codes/" + url.PathEscape(code) }

// OfConstant returns the origin of a rule's constant.
func OfConstant(rule, key string) string {
	return "/rules/" + url.PathEscape(rule) + "/" + url.PathEscape(key)
}

func (s Symbols) add(symbol Symbol) *Symbol {
	s[symbol.ID] = &symbol
	return &symbol
}

// attach adds a field or a property to a type, with the type's origin.
func (s Symbols) attach(parent *Symbol, v Var) *Symbol {
	return s.add(Symbol{ID: parent.ID + "." + v.Name, Type: v.Type, Parent: parent, Origin: parent.Origin})
}

// member adds a field that has an origin of its own.
func (s Symbols) member(parent *Symbol, f *Field, origin string) *Symbol {
	return s.add(Symbol{ID: parent.ID + "." + f.Name, Type: f.Type.Qualified(), Parent: parent, Origin: origin, Role: RoleMember})
}

// function adds a function or a method of a package. The parent may be nil.
func (s Symbols) function(pkg string, f Func, parent *Symbol, origin string) *Symbol {
	return s.add(Symbol{ID: pkg + "." + f.id(), Type: f.Type(), Parent: parent, Origin: origin, Role: f.Role})
}

// isComparable is the property of a struct on which == is defined.
var isComparable = Var{"(==)", "comparable"}

func (s Symbols) wire(m *Model) {
	fields := map[*Field]*Symbol{}
	for _, d := range m.Decls {
		t := s.add(Symbol{ID: "wire." + d.Name, Type: "struct", Origin: originOf(d), Role: RoleModel})
		switch d.Form {
		case Enum, Defined:
			t.Type = "type " + d.Underlying.Qualified()
		case Union:
			t.Type = "interface"
			for _, variant := range m.Implementers(d) {
				s.attach(t, Var{"(" + variant.Qualified() + ")", "variant"})
			}
		default:
			s.attach(t, ExtraField)
		}
		if d.Form == Box {
			t.Role = RoleBox
		}
		for _, f := range d.AllFields() {
			if d.Form == Box || f == d.Additional {
				fields[f] = s.attach(t, Var{f.Name, f.Type.Qualified()})
			} else {
				fields[f] = s.member(t, f, f.Schema.Pointer)
			}
		}
		for _, v := range d.Values {
			s.add(Symbol{ID: "wire." + v.Name, Type: "const " + t.ID, Value: v.Text, Parent: t, Origin: OfValue(d.Schema, v.Text), Role: RoleConstant})
		}
	}
	for _, d := range m.Decls { // a getter may read a field of another type
		t := s["wire."+d.Name]
		for _, f := range d.Funcs() {
			if symbol := s.function("wire", f, t, t.Origin); f.Getter != nil {
				symbol.Reads = fields[f.Getter.Field]
				symbol.Origin = symbol.Reads.Origin
				if !f.Getter.Shared {
					symbol.Reads.Getter = symbol
				}
			}
		}
		if d.Checked {
			s.function("strict", d.Check(), t, t.Origin).Parts = strictParts(d)
		}
	}
}

// originOf returns a type's origin. One that no single schema gives is known by what it holds.
func originOf(d *Decl) string {
	switch {
	case d.shared:
		return "/variants/" + d.Name
	case d.Schema == nil:
		return "/variants/" + d.Underlying.Qualified()
	}
	return d.Schema.Pointer
}

// strictParts returns the members for whose sake a type has a check.
func strictParts(d *Decl) (parts []Part) {
	if d.Form == Box {
		return strictParts(d.Fields[0].Type.Base())
	}
	for _, f := range d.StrictFields {
		parts = append(parts, Part{Origin: f.Schema.Pointer})
	}
	for _, v := range d.Variants {
		if held := v.Type.Base(); held.Form == Struct {
			parts = append(parts, strictParts(held)...)
		}
		if tag := d.tagOf(v); tag != nil {
			parts = append(parts, Part{Origin: tag.Schema.Pointer})
		}
	}
	return parts
}

func (s Symbols) codes(m *Model) {
	for name, ids := range map[string]map[string]string{"Action": m.Codes.Actions, "Class": m.Codes.Classes, "Code": m.Codes.Codes, "GapKind": m.Codes.GapKinds} {
		t := s.add(Symbol{ID: "codes." + name, Type: "type string"})
		for value, id := range ids {
			if constant := s.add(Symbol{ID: "codes." + id, Type: "const " + t.ID, Value: value, Parent: t}); name == "Code" {
				constant.Origin, constant.Role = OfCode(value), RoleConstant
			}
		}
	}
	for _, f := range CodeFuncs {
		s.function("codes", f, s[f.Receiver.Type], "")
	}
	for _, row := range m.Codes.Rows {
		if class := s["codes."+m.Codes.Classes[row.Class]]; class != nil {
			class.Parts = append(class.Parts, Part{Origin: OfCode(row.Code)})
		}
	}
}

// untyped gives go/types' name for the type of a constant without one.
var untyped = map[Kind]string{String: "string", Int: "int", Float: "float", Bool: "bool"}

func (s Symbols) rules(m *Model) {
	for _, c := range m.Rules {
		f, isFunc := c.Func()
		if constant := s.function("rules", f, nil, OfConstant(c.Rule, c.Key)); !isFunc {
			constant.Type, constant.Value = "const untyped "+untyped[c.Value.Type.Kind], c.Value.Text
		}
	}
}

func (s Symbols) api(m *Model) {
	s.add(Symbol{ID: "api.Sender", Type: "type = rest.Sender"})
	for _, f := range APIFuncs {
		s.function("api", f, nil, "")
	}
	client := s.add(Symbol{ID: "api.Client", Type: "struct"})
	s.attach(client, isComparable)
	for _, g := range m.Groups {
		service := s.add(Symbol{ID: "api." + g.TypeName, Type: "struct", Origin: g.Operations[0].Source.Pointer})
		s.attach(service, isComparable)
		s.attach(client, g.Field()).Origin = service.Origin
		for _, op := range g.Operations {
			if op.ParamsType != "" {
				s.params(op)
			}
			if op.ResultType != "" {
				s.result(op)
			}
			s.methods(op)
		}
	}
}

func (s Symbols) params(op *Operation) {
	t := s.add(Symbol{ID: "api." + op.ParamsType, Type: "struct", Origin: OfParameters(op.Source), Role: RoleParams})
	for _, p := range op.Params {
		s.member(t, &p.Field, OfParameter(op.Source, &p.Source))
	}
	if !slices.ContainsFunc(op.Params, func(p *Param) bool { return !p.Type.Comparable() }) {
		s.attach(t, isComparable)
	}
}

func (s Symbols) result(op *Operation) {
	t := s.add(Symbol{ID: "api." + op.ResultType, Type: "struct", Origin: OfResponses(op.Source), Role: RoleResult})
	s.attach(t, ReplyField)
	for _, field := range op.ResultFields {
		s.attach(t, field)
	}
}

func (s Symbols) methods(op *Operation) {
	for _, f := range op.Funcs() {
		params, body := f.Params[1:], ""
		if op.Body != nil {
			params, body = params[:len(params)-1], op.Body.Type.Qualified()
		}
		method := s.function("api", f, nil, op.Source.Pointer)
		if f.Role != RoleCall {
			method.Parts = []Part{{Origin: OfParameter(op.Source, &op.Pager.Cursor.Source)}, {Origin: op.Pager.Next.Schema.Pointer}}
		}
		if f.Role == RoleItems {
			method.Parts = append(method.Parts, Part{op.Pager.Items.Schema.Pointer, f.Results})
		}
		method.Parts = append(method.Parts,
			Part{OfParameters(op.Source), typeList(params)},
			Part{OfBody(op.Source), body},
			Part{OfResponses(op.Source), f.Results})
	}
}
