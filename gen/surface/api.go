package surface

import (
	"slices"

	"github.com/dfogen/dfogen/gen/model"
)

func (s Surface) api(m *model.Model) {
	s.add(Symbol{ID: "api.Sender", Type: "type = rest.Sender"})
	s.add(Symbol{ID: "api.New", Type: "func(api.Sender) *api.Client"})
	s.add(Symbol{ID: "api.Once", Type: "func(string, string) bool"})
	client := s.add(Symbol{ID: "api.Client", Type: "struct"})
	s.attach(client, "(==)", "comparable")
	for _, g := range m.Groups {
		service := s.add(Symbol{ID: "api." + g.TypeName, Type: "struct", Origin: g.Operations[0].Source.Pointer})
		s.attach(service, "(==)", "comparable")
		s.attach(client, g.Name, "*"+service.ID).Origin = service.Origin
		for _, op := range g.Operations {
			s.params(op)
			s.result(op)
			s.methods(service, op)
		}
	}
}

func (s Surface) params(op *model.Operation) {
	if op.ParamsType == "" {
		return
	}
	t := s.add(Symbol{ID: "api." + op.ParamsType, Type: "struct", Origin: OfParameters(op.Source), Role: Params})
	for _, p := range op.Params {
		field := s.attach(t, p.Name, spell(p.Type))
		field.Origin, field.Role = OfParameter(op.Source, &p.Source), Member
	}
	if !slices.ContainsFunc(op.Params, func(p *model.Param) bool { return !Comparable(p.Type) }) {
		s.attach(t, "(==)", "comparable")
	}
}

// Comparable reports whether == is defined on a type. It is on no struct of package wire.
func Comparable(t model.Type) bool {
	switch t.Kind {
	case model.Raw, model.List, model.Map:
		return false
	case model.Opt, model.Array:
		return Comparable(*t.Elem)
	}
	return !t.IsStruct()
}

func (s Surface) result(op *model.Operation) {
	if op.ResultType == "" {
		return
	}
	t := s.add(Symbol{ID: "api." + op.ResultType, Type: "struct", Origin: OfResponses(op.Source), Role: Result})
	s.attach(t, "Reply", "rest.Reply")
	for _, o := range op.Outcomes {
		if o.Field != "" {
			s.attach(t, o.Field, payload(o))
		}
	}
}

func payload(o *model.Outcome) string {
	switch o.Payload {
	case model.FilePayload:
		return "*rest.File"
	case model.RedirectPayload:
		return "*rest.Redirect"
	}
	return spell(o.Type)
}

func (s Surface) methods(service *Symbol, op *model.Operation) {
	params, body, results := "", "", "error"
	for _, p := range op.PathParams {
		params += ", " + spell(p.Type)
	}
	if op.ParamsType != "" {
		params += ", api." + op.ParamsType
	}
	switch {
	case op.Body == nil:
	case op.Body.Typed:
		body = ", " + spell(op.Body.Type)
	default:
		body = ", *rest.Content"
	}
	method := func(name string, role Role, results string, more ...Part) {
		s.add(Symbol{
			ID: service.ID + "." + name, Type: "func(context.Context" + params + body + ") " + results, Origin: op.Source.Pointer, Role: role,
			Parts: append(more, Part{OfParameters(op.Source), params}, Part{OfBody(op.Source), body}, Part{OfResponses(op.Source), results}),
		})
	}
	first := op.Outcomes[0]
	switch {
	case op.ResultType != "":
		results = "(*api." + op.ResultType + ", error)"
	case first.Payload != model.NoPayload:
		results = "(" + payload(first) + ", error)"
	}
	method(op.Name, Call, results)
	if p := op.Pager; p != nil {
		method(p.Name, Pages, "iter.Seq2["+payload(first)+", error]",
			Part{Origin: OfParameter(op.Source, &p.Cursor.Source)}, Part{Origin: p.Next.Schema.Pointer})
	}
}
