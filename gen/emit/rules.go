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
			value := e.value(c.Value)
			if c.Value.Type.Elem != nil {
				value = e.typ(c.Value.Type).Add(value)
			}
			if fn, isFunc := c.Func(); isFunc {
				e.function(f, fn, "returns "+of).Block(jen.Return(value))
			} else {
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
