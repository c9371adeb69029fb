package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Getter is a method that reads a field, and is safe on a nil pointer. Its
// type stays the same when the field's member becomes optional or nullable.
type Getter struct {
	Name string
	Type Type
	// Field is the field that it reads. For a getter of a union, and for the
	// unknown variant's answer to one, it is the field of the first variant.
	Field *Field
	// Shared marks a getter that the type has for a union's sake, and not as the getter of its own field.
	Shared bool
}

// getters gives every struct and union its getters.
func (b *builder) getters() {
	for _, d := range b.Decls {
		if named(d).IsStruct() && d != b.Unknown {
			b.structGetters(d)
		}
	}
	if b.Unknown != nil {
		b.unionGetters()
	}
}

// structGetters gives each field its getter. The fields have their names
// already, so beside a member "get_x" it is the getter of "x" that gives way.
func (b *builder) structGetters(d *Decl) {
	fields := d.AllFields()
	scope := newScope()
	for _, f := range fields {
		if strings.HasPrefix(f.Name, "Get") {
			scope.take(f.Name)
		}
	}
	var displaced []*Getter
	for _, f := range fields {
		f.Getter = &Getter{Name: "Get" + f.Name, Type: b.getterType(f), Field: f}
		if d.Getters = append(d.Getters, f.Getter); !scope.take(f.Getter.Name) {
			displaced = append(displaced, f.Getter)
		}
	}
	for _, g := range displaced {
		g.Name = scope.claim(g.Name + "Field")
	}
}

// getterType returns a field's type without what only says that it may be absent or null.
func (b *builder) getterType(f *Field) Type {
	t := f.Type
	if t.Kind == Opt {
		t = *t.Elem
	}
	switch {
	case t.IsStruct():
		return t.in(Pointer)
	case f.Const != nil && b.deref(f.Schema) != f.Schema:
		return b.shapes[b.deref(f.Schema)].Type
	case t.Is(Enum) && len(t.Decl.Values) == 1 && t.Decl.Component == "":
		return t.Decl.Underlying // as the same const has when it is required
	}
	return t
}

// unionGetters gives each union the getters that all its variants share.
//
// One type, the unknown variant, implements every union, so a method's name
// can have only one meaning among them. It goes to a scalar before any other
// type, and then to the meaning that most unions have. The others
// carry their type in their name, as GetStatusAsPartStatus does.
func (b *builder) unionGetters() {
	type meaning struct {
		*Getter
		key    string
		unions []*Decl
	}
	byKey := map[string]*meaning{}
	for _, d := range b.Decls {
		for _, g := range b.commonGetters(d) {
			key := g.key()
			if byKey[key] == nil {
				byKey[key] = &meaning{Getter: &Getter{Name: g.Name, Type: g.Type, Field: g.Field, Shared: true}, key: key}
			}
			byKey[key].unions = append(byKey[key].unions, d)
		}
	}
	rank := func(m *meaning) int {
		if m.Type.Kind >= Opt {
			return 1
		}
		return 0
	}
	all := slices.SortedFunc(maps.Values(byKey), func(x, y *meaning) int {
		return cmp.Or(cmp.Compare(x.Name, y.Name), rank(x)-rank(y), len(y.unions)-len(x.unions), cmp.Compare(x.key, y.key))
	})

	scope := newScope()
	for _, d := range b.Decls {
		for _, g := range d.Getters {
			scope.take(g.Name)
			scope.take(g.Field.Name)
		}
	}
	last := ""
	for _, m := range all {
		if m.Name == last {
			m.Name = scope.claim(m.Name + "As" + describe(m.Type))
		} else {
			last = m.Name
		}
		b.Unknown.Getters = append(b.Unknown.Getters, m.Getter)
		aliased := map[*Decl]bool{}
		for _, union := range m.unions {
			union.Getters = append(union.Getters, m.share(union.Variants[0].Type.Base()))
			for _, v := range union.Variants {
				if held := v.Type.Base(); m.Name != last && !aliased[held] {
					aliased[held] = true
					held.Getters = append(held.Getters, m.share(held))
				}
			}
		}
	}
	if value := b.Unknown.Fields[0]; !slices.ContainsFunc(all, func(m *meaning) bool { return m.Name == "GetValue" }) {
		value.Getter = &Getter{Name: "GetValue", Field: value}
		b.Unknown.Getters = append(b.Unknown.Getters, value.Getter)
	}
}

// key is the same for two getters that one method of an interface can stand for.
func (g *Getter) key() string { return g.Name + " " + g.Type.String() + " " + g.Field.JSON }

// share returns a union's getter as it reads one of the variants.
func (g *Getter) share(variant *Decl) *Getter {
	return &Getter{Name: g.Name, Type: g.Type, Field: variant.Field(g.Field.JSON), Shared: true}
}

// commonGetters returns the getters of members that every variant of a union has with one type.
func (b *builder) commonGetters(union *Decl) (common []*Getter) {
	if len(union.Variants) == 0 {
		return nil
	}
	members := func(v Variant) int { return len(v.Type.Base().byMember) }
	smallest := slices.MinFunc(union.Variants, func(x, y Variant) int { return members(x) - members(y) })
	if members(smallest) == 0 {
		return nil
	}
	for _, f := range smallest.Type.Base().Fields {
		key := f.Getter.key()
		if !slices.ContainsFunc(union.Variants, func(v Variant) bool {
			b.budget.spend(union.Schema, 1)
			same := v.Type.Base().Field(f.JSON)
			return same == nil || same.Getter.key() != key
		}) {
			common = append(common, f.Getter)
		}
	}
	return common
}
