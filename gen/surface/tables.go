package surface

import "github.com/dfogen/dfogen/gen/model"

func (s Surface) codes(m *model.Model) {
	constants := func(name string, ids map[string]string) *Symbol {
		t := s.add(Symbol{ID: "codes." + name, Type: "type string"})
		for value, id := range ids {
			s.add(Symbol{ID: "codes." + id, Type: "const " + t.ID, Value: value, Parent: t})
		}
		return t
	}
	constants("GapKind", m.Codes.GapKinds)
	s.attach(constants("Class", m.Codes.Classes), "Error", "func() string")
	s.attach(constants("Action", m.Codes.Actions), "Class", "func() codes.Class")
	code := constants("Code", m.Codes.Codes)
	s.attach(code, "Action", "func() (codes.Action, bool)")
	s.attach(code, "Class", "func() (codes.Class, bool)")
	s.attach(code, "GapKind", "func() codes.GapKind")
	s.attach(code, "ProxyStatus", "func() (int, bool)")
	s.attach(code, "Retryable", "func(int) bool")
	s.add(Symbol{ID: "codes.RefusalClass", Type: "func(codes.Code, int) codes.Class"})
	s.add(Symbol{ID: "codes.StatusClass", Type: "func(int) codes.Class"})
	s.add(Symbol{ID: "codes.StatusRetryable", Type: "func(int) bool"})

	for value, id := range m.Codes.Codes {
		constant := s["codes."+id]
		constant.Origin, constant.Role = OfCode(value), Constant
	}
	names := func(code, class string) {
		if constant := s["codes."+m.Codes.Classes[class]]; constant != nil {
			constant.Parts = append(constant.Parts, Part{Origin: OfCode(code)})
		}
	}
	for _, row := range m.Contract.ClientCodes {
		names(row.Code, row.Class)
	}
	for _, row := range m.Contract.WarningCodes {
		names(row.Code, row.Class)
	}
}

// untyped gives go/types' name for the type of a constant without one.
var untyped = map[model.Kind]string{model.String: "string", model.Int: "int", model.Float: "float", model.Bool: "bool"}

func (s Surface) rules(m *model.Model) {
	for _, c := range m.Rules {
		constant := s.add(Symbol{ID: "rules." + c.Name, Type: "func() " + spell(c.Value.Type), Origin: OfConstant(c.Rule, c.Key), Role: Constant})
		if kind, isScalar := untyped[c.Value.Type.Kind]; isScalar {
			constant.Type, constant.Value = "const untyped "+kind, c.Value.Text
		}
	}
}
