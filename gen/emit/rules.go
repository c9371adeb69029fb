package emit

import (
	"fmt"

	"github.com/dave/jennifer/jen"

	"github.com/dfogen/dfogen/gen/model"
)

func (f *file) rules() {
	f.packageDoc("Package rules holds the values that the contract's rule files state, or that their test vectors show.",
		"A list or a map is a function that returns a new one, so that no caller can change it for another.")
	for _, c := range f.Rules {
		of := fmt.Sprintf("the value %q of the rule %q.", c.Key, c.Rule)
		if c.Meaning != "" {
			of = fmt.Sprintf("%s. It belongs to the rule %q.", c.Meaning, c.Rule)
		}
		value := f.value(c.Value)
		if c.Value.Type.Elem != nil {
			value = f.typ(c.Value.Type).Add(value)
		}
		if fn, isFunc := c.Func(); isFunc {
			f.function(fn, "returns "+of).Block(jen.Return(value))
		} else {
			f.declare(c.Name + " is " + of).Const().Id(c.Name).Op("=").Add(value)
		}
	}
}

// value emits a literal, and leaves out its type where Go infers it.
func (f *file) value(v model.Value) *jen.Statement {
	switch {
	case v.Type.Kind == model.Raw:
		return f.typ(v.Type).Call(text(v.Text))
	case v.Type.Elem == nil:
		return literal(model.Literal{Kind: v.Type.Kind, Text: v.Text})
	}
	items := each(v.Items, f.value)
	for i, key := range v.Keys {
		items[i] = text(key).Op(":").Add(items[i])
	}
	if v.Keys == nil && v.Type.Elem.Elem == nil {
		return jen.Values(items...)
	}
	return lines("{", "}", items...)
}
