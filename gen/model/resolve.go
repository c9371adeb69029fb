package model

import "github.com/dfogen/dfogen/gen/load"

// shape is the Go type of a schema's values other than null, and whether it admits null too.
type shape struct {
	Type
	nullable bool
}

// item returns the type that the shape has as an item of a list or a value of a map.
func (s shape) item() Type {
	if s.nullable && s.Kind != Raw {
		return s.in(Opt)
	}
	return s.Type
}

// field returns the type that the shape has as a field of a struct.
func (s shape) field(required bool) Type {
	switch {
	case s.Kind == Nothing:
		return s.in(Opt)
	case s.nilable(), required && !s.nullable:
		return s.Type
	case s.IsStruct():
		return s.in(Pointer)
	}
	return s.in(Opt)
}

func (b *builder) warn(s *load.Schema, what string) shape {
	b.Warnings.Addf(load.OpenAPIFile, s.Pointer, "%s has no Go form, so it is raw JSON", what)
	return shape{}
}

// resolve returns the shape of a schema. A type that it must declare is named
// after hint, or after the component that the schema is.
func (b *builder) resolve(s *load.Schema, hint string) shape {
	if s == nil {
		return shape{}
	}
	if sh, ok := b.shapes[s]; ok {
		return sh
	}
	name, isComponent := b.componentNames[s]
	if nesting, ok := b.open[s]; ok {
		if !isComponent || nesting == b.nesting {
			return b.warn(s, "a schema that is defined as itself")
		}
		return shape{Type: named(b.box(s, name))}
	}
	at := site{hint: hint}
	if isComponent {
		at = site{hint: name, owned: true}
		defer func(was bool) { b.inVariant = was }(b.inVariant)
		b.inVariant = false // a component is the same wherever it is first met
	}
	b.open[s] = b.nesting
	sh := b.shapeOf(s, at)
	delete(b.open, s)
	b.shapes[s] = sh
	return sh
}

// site is the name that a schema's type should get.
type site struct {
	hint  string
	owned bool // hint is a component's name, which is already claimed for it
}

// inner returns the hint for a type that goes inside a component's Box, since the Box has the component's name.
func (at site) inner() string {
	if at.owned {
		return at.hint + "Value"
	}
	return at.hint
}

func (b *builder) shapeOf(written *load.Schema, at site) shape {
	s := b.Merge(written)
	switch {
	case s == nil:
		return b.warn(written, "a schema that adds members to a union")
	case s.Never:
		return shape{Type: Type{Kind: Nothing}}
	case s.Ref != "":
		return b.reference(b.schemas[s.Ref])
	case b.Branches(s) != nil:
		return b.choice(s, at)
	}
	switch typeOf(s) {
	case "null":
		return shape{Type: Type{Kind: Nothing}, nullable: true}
	case "object":
		return shape{Type: b.object(s, at)}
	case "array":
		return shape{Type: b.array(s, at)}
	case "":
		if len(s.Unsupported) > 0 {
			return b.warn(s, "a schema of only "+s.Unsupported[0])
		}
		return shape{}
	}
	return shape{Type: b.scalar(s, at)}
}

// reference returns the shape that stands for a component where it is used.
// Were that always the component's own, a chain of lists would be spelled out
// again at each of its links.
func (b *builder) reference(component *load.Schema) shape {
	sh := b.resolve(component, "")
	if sh.nesting() > maxTypeNesting {
		return shape{Type: named(b.box(component, b.componentNames[component]))}
	}
	return sh
}

// declare adds a type to package wire. If its name is taken, it gets a suffix that tells its form.
func (b *builder) declare(s *load.Schema, form Form, at site) *Decl {
	d := &Decl{Name: at.hint, Form: form, Schema: s}
	if !at.owned {
		suffix := [...]string{Struct: "Object", Tuple: "Tuple", Box: "Value", Enum: "Enum", Union: "Union", Defined: "Value"}[form]
		d.Name = b.scope.claim(at.hint, at.hint+suffix)
	}
	b.Decls = append(b.Decls, d)
	return d
}

// box declares a struct, under a name already claimed, that holds the schema's value.
func (b *builder) box(s *load.Schema, name string) *Decl {
	if d := b.boxes[s]; d != nil {
		return d
	}
	d := b.declare(s, Box, site{hint: name, owned: true})
	b.boxes[s] = d
	b.pending = append(b.pending, func() {
		sh := b.resolve(s, name)
		d.Fields = []*Field{{Name: "Value", Type: sh.field(true), Required: true, Nullable: sh.nullable, Schema: s}}
	})
	return d
}

// itemOf returns the type of a list's items or a map's values. One that it must declare is named after the list.
func (b *builder) itemOf(s *load.Schema, list string) Type {
	b.nesting++
	defer func() { b.nesting-- }()
	return b.resolve(s, itemName(list)).item()
}
