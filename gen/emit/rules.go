package emit

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

func (e *emitter) rules() {
	e.add("rules", "rules", func(f *jen.File) {
		packageDoc(f, "Package rules holds the values that the contract's rule files state, or that their test vectors show.",
			"A list or a map is a function that returns a new one, so that no caller can change it for another.")
		for _, c := range e.Rules {
			of := fmt.Sprintf("the value %q of the rule %q.", c.Key, c.Rule)
			if c.Meaning != "" {
				of = fmt.Sprintf("%s. It belongs to the rule %q.", c.Meaning, c.Rule)
			}
			switch t, value := c.Value.Type, e.value(c.Value); {
			case t.Elem != nil:
				value = e.typ(t).Add(value)
				fallthrough
			case t.Kind == model.Raw:
				declare(f, c.Name+" returns "+of).Func().Id(c.Name).Params().Add(e.typ(t)).Block(jen.Return(value))
			default:
				declare(f, c.Name+" is "+of).Const().Id(c.Name).Op("=").Add(value)
			}
		}
	})
}

// value emits a literal, and leaves out its type where Go infers it.
func (e *emitter) value(v model.Value) *jen.Statement {
	switch {
	case v.Type.Kind == model.Raw:
		return e.typ(v.Type).Call(text(v.Text))
	case v.Type.Elem == nil:
		return literal(model.Literal{Kind: v.Type.Kind, Text: v.Text})
	}
	items := make([]jen.Code, len(v.Items))
	for i, item := range v.Items {
		items[i] = e.value(item)
		if v.Keys != nil {
			items[i] = text(v.Keys[i]).Op(":").Add(items[i])
		}
	}
	if v.Keys == nil && v.Type.Elem.Elem == nil {
		return jen.Values(items...)
	}
	return lines("{", "}", items...)
}
