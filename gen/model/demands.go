package model

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
)

// Limit is one thing that a schema asks of a value beyond its Go type, as the
// key and the value of a struct tag. Package codec uses limits only to tell a
// union's variants apart, so the model has them only where they can.
type Limit struct{ Key, Value string }

// demands is what a schema asks beyond a type, by itself and through what it refers to.
type demands struct {
	of                  *load.Schema // the outermost
	readOnly, writeOnly bool
	values              []json.RawMessage // of a const or an enum
	constraints         map[string]json.RawMessage
	items               *load.Schema // of a list or a map
}

// demandsOf follows references, allOf, and a choice between one schema and null.
func (b *builder) demandsOf(s *load.Schema) demands {
	if s == nil {
		return demands{}
	}
	own := demands{s, s.ReadOnly, s.WriteOnly, listed(s), s.Constraints, cmp.Or(s.Items, otherMembers(s))}
	inner := slices.Clip(s.AllOf)
	if s.Ref != "" {
		inner = append(inner, b.schemas[s.Ref])
	}
	if one := besideNull(alternatives(s)); one != nil {
		inner = append(inner, one)
	}
	if inner == nil {
		return own
	}
	if known, ok := b.demands[s]; ok {
		return known
	}
	b.demands[s] = own // for a schema that leads back here
	for _, part := range slices.Backward(inner) {
		own = own.over(b.demandsOf(part))
	}
	b.demands[s] = own
	return own
}

// fieldDemands returns what all the parts of an allOf ask of one member.
func (b *builder) fieldDemands(f *Field) demands {
	asked := b.demandsOf(f.Schema)
	for _, s := range slices.Backward(f.alsoOf) {
		asked = asked.over(b.demandsOf(s))
	}
	return asked
}

// over joins two sets of demands. Where both have a keyword d wins, except that the shorter list of values does.
func (d demands) over(inner demands) demands {
	if d.values == nil || inner.values != nil && len(inner.values) < len(d.values) {
		d.values = inner.values
	}
	d.constraints = overridden(inner.constraints, d.constraints)
	d.readOnly, d.writeOnly, d.items = d.readOnly || inner.readOnly, d.writeOnly || inner.writeOnly, cmp.Or(d.items, inner.items)
	return d
}

// directions marks the members that travel only one way. A discriminator always travels both ways,
// since the other side could not tell the variant without it.
func (b *builder) directions() {
	for _, d := range b.Decls {
		for i := 0; d.Form == Struct && i < len(d.Fields); i++ {
			f, asked := d.Fields[i], b.fieldDemands(d.Fields[i])
			f.ReadOnly, f.WriteOnly = asked.readOnly, asked.writeOnly
		}
	}
	for _, d := range b.Decls {
		for _, v := range d.Variants {
			if tag := d.tagOf(v); tag != nil {
				tag.ReadOnly, tag.WriteOnly = false, false
			}
		}
	}
}

// limitRivals gives limits to the variants that could be taken for one another, and to all that they hold.
func (b *builder) limitRivals() {
	reached := map[*Decl]bool{}
	limitOnce := func(d *Decl) bool {
		if reached[d] {
			return false
		}
		reached[d] = true
		b.limitContents(d)
		return true
	}
	for _, d := range b.Decls {
		byType := map[string][]Variant{}
		for _, v := range d.Variants {
			byType[jsonTypeOf(v.Type)] = append(byType[jsonTypeOf(v.Type)], v)
		}
		maps.DeleteFunc(byType, func(_ string, alike []Variant) bool { return len(alike) == 1 || toldApart(d, alike) })
		for i, v := range d.Variants {
			if byType[jsonTypeOf(v.Type)] != nil {
				d.Variants[i].Limits = b.limits(b.demandsOf(v.Schema), v.Type, "")
				descend(v.Type, limitOnce)
			}
		}
	}
}

// limitContents gives limits to the variants or the fields of a type.
func (b *builder) limitContents(d *Decl) {
	for i, v := range d.Variants {
		d.Variants[i].Limits = b.limits(b.demandsOf(v.Schema), v.Type, "")
	}
	for _, f := range d.Fields {
		if f.Const == nil {
			f.Limits = b.limits(b.fieldDemands(f), f.Type, "")
		}
	}
	if f := d.Additional; f != nil {
		f.Limits = b.limits(b.demandsOf(f.Schema), *f.Type.Elem, itemsPrefix)
	}
	if d.Form == Struct {
		others := b.demandsOf(d.Schema).items
		d.Closed = others != nil && others.Never
	}
}

// jsonTypeOf names the JSON type of a variant, or of a type that has limits.
func jsonTypeOf(t Type) string {
	switch {
	case t.Kind == Pointer:
		return jsonTypeOf(*t.Elem)
	case t.Is(Enum) || t.Is(Defined):
		return jsonTypeOf(t.Decl.Underlying)
	case t.Is(Struct) || t.Kind == Map:
		return "object"
	case t.Is(Tuple) || t.Kind == List || t.Kind == Array:
		return "array"
	case t.Kind == Int || t.Kind == Float:
		return "number"
	case t.Kind == Bool:
		return "boolean"
	}
	return "string"
}

// toldApart reports whether one member, which every valid value has, is enough to tell the variants apart.
func toldApart(union *Decl, variants []Variant) bool {
	differ := func(valuesOf func(v Variant) []string) bool {
		var all []string
		for _, v := range variants {
			values := valuesOf(v)
			if values == nil {
				return false
			}
			all = append(all, values...)
		}
		return len(distinct(all)) == len(all)
	}
	byTag := differ(func(v Variant) []string {
		if f := union.tagOf(v); union.NeedsTag || f != nil && f.Required {
			return v.Tags
		}
		return nil
	})
	return byTag || slices.ContainsFunc(variants[0].Type.Base().Fields, func(first *Field) bool {
		return differ(func(v Variant) []string {
			if f := v.Type.Base().Field(first.JSON); f != nil && f.Const != nil && f.Required {
				return []string{f.Const.Text}
			}
			return nil
		})
	})
}

// itemsPrefix starts the key of a limit on the items of a list or the values of a map.
const itemsPrefix = "items."

// limitKeys gives, for each JSON type, its keywords and the keys that they have in a tag.
var limitKeys = map[string][][2]string{
	"number": {{"minimum", "min"}, {"maximum", "max"}, {"exclusiveMinimum", "above"}, {"exclusiveMaximum", "below"}},
	"string": {{"minLength", "min"}, {"maxLength", "max"}},
	"array":  {{"minItems", "min"}, {"maxItems", "max"}},
	"object": {{"minProperties", "min"}, {"maxProperties", "max"}},
}

// limits spells the demands on a value whose Go type is t. Each key gets the prefix.
func (b *builder) limits(asked demands, t Type, prefix string) (all []Limit) {
	switch {
	case t.Kind == Raw || t.Kind == Nothing || t.Is(Union) || t.Is(Box):
		return nil
	case t.Kind == Opt || t.Kind == Pointer:
		return b.limits(asked, *t.Elem, prefix)
	case t.Is(Defined):
		return b.limits(asked, t.Decl.Underlying, prefix)
	}
	kind := jsonTypeOf(t)
	for _, key := range limitKeys[kind] {
		if bound := asked.constraints[key[0]]; bound != nil {
			all = append(all, Limit{prefix + key[1], string(bound)})
		}
	}
	var pattern string
	if kind == "string" && json.Unmarshal(asked.constraints["pattern"], &pattern) == nil {
		if _, err := regexp.Compile(pattern); err == nil { // Go's regular expressions lack lookaround.
			all = append(all, Limit{prefix + "pattern", pattern})
		}
	}
	if t.Is(Enum) && sameList(asked.values, listed(t.Decl.Schema)) {
		return all // An enum's own values limit nothing, and need not be read again for each of its uses.
	}
	values := slices.DeleteFunc(slices.Clone(asked.values), func(v json.RawMessage) bool { return jsonType(v) == "null" })
	if len(values) > 0 && kind != "object" && kind != "array" && (!t.Is(Enum) || len(values) < len(t.Decl.Values)) {
		b.budget.spend(asked.of, len(values))
		list, _ := json.Marshal(values) // Each is JSON already.
		all = append(all, Limit{prefix + "only", string(list)})
	}
	if asked.items != nil && (t.Kind == List || t.Kind == Map) {
		all = append(all, b.limits(b.demandsOf(asked.items), *t.Elem, prefix+itemsPrefix)...)
	}
	return all
}

// sameList reports whether two lists are one in memory.
func sameList(x, y []json.RawMessage) bool { return len(x) > 0 && len(x) == len(y) && &x[0] == &y[0] }
