package model

import (
	"fmt"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
)

// Kind is the outermost part of a Go type.
type Kind uint8

// The kinds of [Type].
const (
	Raw Kind = iota // json.RawMessage
	String
	Int
	Float
	Bool
	Date
	DateTime
	Nothing // admits no value
	Opt
	Pointer
	List
	Array
	Map
	Named    // a type of package wire
	Content  // *rest.Content: a request body that the caller encodes
	File     // *rest.File
	Redirect // *rest.Redirect
)

// Type is a Go type where it is used.
type Type struct {
	Kind Kind
	Elem *Type // of Opt, Pointer, List, Array and Map
	Len  int   // of Array
	Decl *Decl // of Named
}

func named(d *Decl) Type { return Type{Kind: Named, Decl: d} }

func (t Type) in(kind Kind) Type { return Type{Kind: kind, Elem: &t} }

// Is reports whether t is a declared type of the given form.
func (t Type) Is(form Form) bool { return t.Kind == Named && t.Decl.Form == form }

// IsStruct reports whether t is a Go struct of package wire.
func (t Type) IsStruct() bool { return t.Is(Struct) || t.Is(Tuple) || t.Is(Box) }

func (t Type) nilable() bool { return t.Kind == Raw || t.Kind == List || t.Kind == Map || t.Is(Union) }

// Base returns the declared type under any pointers, lists, maps and Opts, or nil.
func (t Type) Base() *Decl {
	for t.Elem != nil {
		t = *t.Elem
	}
	return t.Decl
}

// nesting counts the lists and maps around the type's base.
func (t Type) nesting() (n int) {
	for ; t.Elem != nil; t = *t.Elem {
		if t.Kind != Opt {
			n++
		}
	}
	return n
}

// Comparable reports whether == is defined on t. It is on no struct of package wire.
func (t Type) Comparable() bool {
	switch t.Kind {
	case Raw, List, Map:
		return false
	case Opt, Array:
		return t.Elem.Comparable()
	}
	return !t.IsStruct()
}

// String spells the type as package wire does.
func (t Type) String() string { return t.spell("") }

// Qualified spells the type as code outside the generated packages does.
func (t Type) Qualified() string { return t.spell("wire.") }

// spellings gives the Go type of each kind that is made of no other.
var spellings = [...]string{
	Raw: "json.RawMessage", String: "string", Int: "int64", Float: "float64", Bool: "bool",
	Date: "codec.Date", DateTime: "codec.DateTime", Nothing: "codec.Nothing",
	Content: "*rest.Content", File: "*rest.File", Redirect: "*rest.Redirect",
}

func (t Type) spell(wire string) string {
	switch t.Kind {
	case Opt:
		return "codec.Opt[" + t.Elem.spell(wire) + "]"
	case Pointer:
		return "*" + t.Elem.spell(wire)
	case List:
		return "[]" + t.Elem.spell(wire)
	case Array:
		return fmt.Sprintf("[%d]%s", t.Len, t.Elem.spell(wire))
	case Map:
		return "map[string]" + t.Elem.spell(wire)
	case Named:
		return wire + t.Decl.Name
	}
	return spellings[t.Kind]
}

// Form says which sort of Go declaration a schema gets.
type Form uint8

// The forms of [Decl].
const (
	Struct  Form = iota // a field for each member
	Tuple               // a field for each position
	Box                 // one field, Value: a component or a reply that is no struct or enum by itself
	Enum                // Underlying, with Values
	Union               // an interface, with Variants
	Defined             // Underlying under a name, so that it can be a variant
)

// Decl is one type of package wire.
type Decl struct {
	Name      string
	Form      Form
	Component string       // the schema's name in the contract; empty for an inline schema
	Schema    *load.Schema // nil for Defined and for the unknown variant
	File      string       // in package wire, without ".go"

	Fields     []*Field
	Additional *Field    // the map of typed members that have no field
	Closed     bool      // The schema admits no other member. Like a [Limit], it is set only where it can tell variants apart.
	Getters    []*Getter // of a struct, or of a union: those that all its variants share

	Underlying Type
	Values     []EnumValue
	ValuesFunc string

	Variants      []Variant
	Discriminator string

	Uses               []Use        // the first few
	SentBy, ReturnedBy []*Operation // the first few that reach the type, at any depth

	Checked      bool     // Package strict has a function for the type.
	StrictFields []*Field // of a struct, in the order of strict-fields.json
	NeedsTag     bool     // of a union: its discriminator is strict, so a value without it is of no known variant

	groups    []*Group // the first two whose operations reach the type
	byMember  map[string]*Field
	ofStructs bool // every variant of the union has an Extra of its own
	shared    bool // a union of plain scalars that stands for several schemas
}

// Field is a field of a struct. It holds a JSON member, an item of a tuple, a parameter or the value of a Box.
type Field struct {
	Name               string
	JSON               string
	Type               Type
	Required, Nullable bool
	Const              *Literal // filled in on a value built in Go
	Strict             bool     // A client cannot act without it.
	NotEmpty           bool     // It is a strict list whose schema asks for one item. A client can act on fewer than a longer minimum.
	ReadOnly           bool     // only responses have it
	WriteOnly          bool     // only requests have it
	Limits             []Limit
	Getter             *Getter // nil for a parameter
	Schema             *load.Schema

	alsoOf []*load.Schema // what other parts of an allOf say of the member, beside the Schema that gives its type
}

// Literal is a JSON scalar.
type Literal struct {
	Kind Kind   // String, Int, Float or Bool
	Text string // a string's content, or else the value as Go and JSON both spell it
}

// EnumValue is one constant of an enum.
type EnumValue struct {
	Name string
	Literal
}

// Variant is one type that a union can hold.
type Variant struct {
	Type   Type         // Named, or a Pointer to it
	Tags   []string     // the values of the discriminator that select it
	Schema *load.Schema // nil when several schemas have this one Go type
	Limits []Limit
}

// Implementers returns every type that a union can hold: its variants, and last the unknown one.
func (m *Model) Implementers(union *Decl) (types []Type) {
	for _, v := range union.Variants {
		types = append(types, v.Type)
	}
	return append(types, named(m.Unknown).in(Pointer))
}

// Field returns the field for a member, or nil.
func (d *Decl) Field(member string) *Field { return d.byMember[member] }

// tagOf returns the field in which a variant holds the union's discriminator, or nil.
func (d *Decl) tagOf(v Variant) *Field {
	if d.Discriminator == "" {
		return nil
	}
	return v.Type.Base().Field(d.Discriminator)
}

// AllFields returns the fields, with Additional if there is one.
func (d *Decl) AllFields() []*Field {
	if d.Additional == nil {
		return d.Fields
	}
	return append(slices.Clip(d.Fields), d.Additional)
}

// Holds returns the types directly inside the declaration.
func (d *Decl) Holds() []Type {
	types := []Type{d.Underlying}
	for _, f := range d.AllFields() {
		types = append(types, f.Type)
	}
	for _, v := range d.Variants {
		types = append(types, v.Type)
	}
	return types
}
