// Package surface lists the exported symbols of the packages that a model
// becomes, without emitting or compiling them.
package surface

import (
	"regexp"

	"github.com/dfogen/dfogen/gen/model"
)

// Symbol is one thing that code outside the generated packages can rely on.
//
//	ID                           Type
//	wire.Spec                    struct
//	wire.Part                    interface
//	wire.Status                  type string
//	wire.Spec.Labels             []string
//	wire.Status.Known            func() bool
//	wire.StatusDone              const wire.Status
//	wire.Part.(*wire.NoData)     variant
//	api.GraphGetNodeParams.(==)  comparable
type Symbol struct {
	ID     string
	Type   string
	Value  string  // of a constant: a string's content, or else the literal
	Parent *Symbol // the type that it cannot outlive, or nil

	// Origin is the place in the contract that gives the symbol, if one does.
	// With Role it identifies the symbol, whatever its name.
	Origin string
	Role   Role
	// Parts are further places that shape it.
	Parts []Part
}

// Role tells apart the symbols of one origin.
type Role uint8

// The roles of a [Symbol]. Several of one origin may be Incidental.
const (
	Incidental Role = iota
	Member          // a field
	Call            // an operation's method
	Constant
	Model // a type of package wire
	Box   // one that wraps another
	Values
	Check
	Params
	Result
	Pages
	Getter
)

// Part is a place in the contract, and what it puts into a symbol's type.
type Part struct{ Origin, Text string }

// Surface holds symbols by ID.
type Surface map[string]*Symbol

// Of returns the symbols of wire, strict, codes, rules and api.
func Of(m *model.Model) Surface {
	s := make(Surface, 12*len(m.Decls))
	s.wire(m)
	s.strict(m)
	s.codes(m)
	s.rules(m)
	s.api(m)
	return s
}

func (s Surface) add(symbol Symbol) *Symbol {
	s[symbol.ID] = &symbol
	return &symbol
}

// attach adds a field, a method or a property to a type. It has the type's origin.
func (s Surface) attach(parent *Symbol, name, typ string) *Symbol {
	return s.add(Symbol{ID: parent.ID + "." + name, Type: typ, Parent: parent, Origin: parent.Origin})
}

var generatedName = regexp.MustCompile(`\b(?:wire|codes|api)\.[\pL\pN_]+`)

// Mentions returns the IDs of the generated types in a symbol's ID or type.
func Mentions(text string) []string { return generatedName.FindAllString(text, -1) }

// Respell returns a symbol's ID or type with each generated type under the ID that rename gives it.
func Respell(text string, rename func(id string) string) string {
	return generatedName.ReplaceAllStringFunc(text, rename)
}

// spell returns a type as code outside package wire writes it.
func spell(t model.Type) string {
	if t.Elem != nil {
		elem := model.Type{Kind: model.Named, Decl: &model.Decl{Name: spell(*t.Elem)}}
		t.Elem = &elem
	} else if t.Kind == model.Named {
		return "wire." + t.Decl.Name
	}
	return t.String()
}
