package surface

import "github.com/dfogen/dfogen/gen/model"

func (s Surface) wire(m *model.Model) {
	for _, d := range m.Decls {
		t := s.add(Symbol{ID: "wire." + d.Name, Type: "type " + spell(d.Underlying), Origin: ofDecl(d), Role: Model})
		if d.Form == model.Box {
			t.Role = Box
		}
		switch d.Form {
		case model.Defined:
		case model.Enum:
			s.enum(t, d)
		case model.Union:
			t.Type = "interface"
			s.attach(t, "(*wire."+m.Unknown.Name+")", "variant")
			for _, v := range d.Variants {
				s.attach(t, "("+spell(v.Type)+")", "variant")
			}
		default:
			s.structure(t, d)
		}
		for _, g := range d.Getters {
			if getter := s.attach(t, g.Name, "func() "+spell(g.Type)); g.Field.Schema != nil && (d.Form != model.Box || g.Shared) {
				getter.Origin, getter.Role = g.Field.Schema.Pointer, Getter
			}
		}
	}
}

func (s Surface) structure(t *Symbol, d *model.Decl) {
	t.Type = "struct"
	for _, f := range d.Fields {
		if field := s.attach(t, f.Name, spell(f.Type)); d.Form != model.Box {
			field.Origin, field.Role = f.Schema.Pointer, Member
		}
	}
	if d.Additional != nil {
		s.attach(t, d.Additional.Name, spell(d.Additional.Type))
	}
	s.attach(t, "Extra", "codec.Extra")
	s.jsonMethods(t)
}

func (s Surface) enum(t *Symbol, d *model.Decl) {
	for _, v := range d.Values {
		s.add(Symbol{ID: "wire." + v.Name, Type: "const " + t.ID, Value: v.Text, Parent: t, Origin: OfValue(d.Schema, v.Text), Role: Constant})
	}
	s.add(Symbol{ID: "wire." + d.ValuesFunc, Type: "func() []" + t.ID, Parent: t, Origin: t.Origin, Role: Values})
	s.attach(t, "Known", "func() bool")
	if d.Component != "" {
		s.jsonMethods(t)
	}
}

func (s Surface) jsonMethods(t *Symbol) {
	s.attach(t, "MarshalJSON", "func() ([]byte, error)")
	s.attach(t, "UnmarshalJSON", "func([]byte) error")
}

func (s Surface) strict(m *model.Model) {
	for _, c := range m.Checkers {
		checked := "wire." + c.Decl.Name
		check := s.add(Symbol{ID: "strict." + c.Decl.Name, Parent: s[checked], Origin: c.Decl.Schema.Pointer, Role: Check, Parts: strictParts(c.Decl)})
		if c.Decl.Form != model.Union {
			checked = "*" + checked
		}
		check.Type = "func(" + checked + ") error"
	}
}

// strictParts returns the members for whose sake a type has a check.
func strictParts(d *model.Decl) (parts []Part) {
	if d.Checker == nil {
		return nil
	}
	for _, m := range d.Checker.Members {
		parts = append(parts, Part{Origin: m.Schema.Pointer})
	}
	for _, v := range d.Variants {
		if held := v.Type.Base(); held.Form == model.Struct {
			parts = append(parts, strictParts(held)...)
			if tag := held.Field(d.Discriminator); tag != nil {
				parts = append(parts, Part{Origin: tag.Schema.Pointer})
			}
		}
	}
	if d.Form == model.Box {
		return strictParts(d.Fields[0].Type.Base())
	}
	return parts
}
