package model

import (
	"math"
	"slices"
	"strconv"

	"github.com/dfogen/dfogen/gen/load"
)

// reservedFields holds the names that every struct uses, and so no member can have.
var reservedFields = []string{"Extra", "MarshalJSON", "UnmarshalJSON"}

// object returns a map for an object that names no members, and else a struct.
func (b *builder) object(s *load.Schema, at site) Type {
	others := otherMembers(s)
	if len(s.Properties) == 0 && (others == nil || !others.Never) {
		if others == nil && slices.Contains(s.Unsupported, "unevaluatedProperties") {
			b.warn(s, "a member that only unevaluatedProperties describes")
		}
		return b.itemOf(others, at.hint).in(Map)
	}
	d := b.declare(s, Struct, at)
	b.pending = append(b.pending, func() { b.fillStruct(d, s, others) })
	return named(d)
}

// otherMembers returns the schema of the members that properties does not name, or nil.
func otherMembers(s *load.Schema) *load.Schema {
	if len(s.PatternProperties) == 0 {
		return s.Additional
	}
	either := &load.Schema{Pointer: s.Pointer}
	for _, pattern := range sortedKeys(s.PatternProperties) {
		either.AnyOf = append(either.AnyOf, s.PatternProperties[pattern])
	}
	if s.Additional != nil {
		either.AnyOf = append(either.AnyOf, s.Additional)
	}
	return either
}

func fieldWishes(name string) []string {
	id := exportedName(name)
	if slices.Contains(reservedFields, id) {
		return []string{id + "Member"}
	}
	return []string{id}
}

func (b *builder) fillStruct(d *Decl, s, others *load.Schema) {
	members := sortedKeys(s.Properties)
	scope := newScope(reservedFields...)
	ids := scope.claimAll(members, fieldWishes)
	required := distinct(s.Required)
	var constants, rest []*Field
	d.byMember = make(map[string]*Field, len(members))
	for _, name := range members {
		_, isRequired := slices.BinarySearch(required, name)
		f := &Field{Name: ids[name], JSON: name, Required: isRequired, Schema: s.Properties[name]}
		if d.byMember[name] = f; b.constant(f) {
			constants = append(constants, f)
			continue
		}
		b.typeField(f, d.Name)
		rest = append(rest, f)
	}
	for _, part := range b.parts[s] {
		for name, p := range part.Properties {
			if f := d.byMember[name]; p != f.Schema {
				f.alsoOf = append(f.alsoOf, p)
			}
		}
	}
	d.Fields = slices.Concat(constants, rest) // a discriminator that comes first is quick to find
	if others == nil || others.Never {
		return
	}
	if item := b.itemOf(others, d.Name+"Additional"); item.Kind != Raw {
		d.Additional = &Field{Name: scope.claim("Additional"), Type: item.in(Map), Schema: others}
	}
}

// typeField resolves a field of the named struct.
func (b *builder) typeField(f *Field, owner string) {
	sh := b.resolve(f.Schema, owner+f.Name)
	f.Type, f.Nullable = sh.field(f.Required), sh.nullable && sh.Kind != Raw
}

// constant reports whether a member has only one value, which encoding can fill in,
// and if so gives the field its type. An optional const without a default does
// not count: its presence carries meaning, so the caller must choose.
func (b *builder) constant(f *Field) bool {
	if b.narrowedConstant(f) {
		return true
	}
	s := b.target(f.Schema)
	if s == nil || b.Branches(s) != nil || len(listed(s)) != 1 || !f.Required && f.Schema.Default == nil {
		return false
	}
	value, ok := literal(listed(s)[0], scalarKinds[typeOf(s)])
	if !ok {
		return false
	}
	f.Const, f.Type = &value, Type{Kind: value.Kind}
	if f.Schema.Ref != "" {
		f.Type = b.resolve(f.Schema, "").Type
	}
	return true
}

// narrowedConstant types a required member that refers to a scalar or an enum, and allows only one of its values.
func (b *builder) narrowedConstant(f *Field) bool {
	if s := b.Merge(f.Schema); !f.Required || len(listed(f.Schema)) != 1 || s == nil || s.Ref == "" {
		return false
	}
	sh := b.resolve(f.Schema, "")
	kind := sh.Kind
	if sh.Is(Enum) {
		kind = sh.Decl.Underlying.Kind
	}
	value, ok := literal(listed(f.Schema)[0], kind)
	if !ok || sh.nullable {
		return false
	}
	f.Const, f.Type = &value, sh.Type
	return true
}

// array returns a list, or for a tuple a Go array or a struct.
func (b *builder) array(s *load.Schema, at site) Type {
	n := len(s.PrefixItems)
	if n == 0 {
		return b.itemOf(s.Items, at.hint).in(List)
	}
	closed := s.Items != nil && s.Items.Never || count(s, "maxItems", n+1) <= n
	if !closed && s.Items != nil && (shapes(s.Items) || s.Items.Ref != "") {
		b.warn(s, "a tuple that goes on as a list")
		return Type{Kind: Raw}.in(List)
	}
	if kind, ok := b.oneScalar(s.PrefixItems); ok && closed && count(s, "minItems", 0) >= n {
		return Type{Kind: Array, Len: n, Elem: &Type{Kind: kind}}
	}
	d := b.declare(s, Tuple, at)
	b.pending = append(b.pending, func() {
		for i, item := range s.PrefixItems {
			f := &Field{Name: "Item" + strconv.Itoa(i), Required: i < count(s, "minItems", 0), Schema: item}
			b.typeField(f, d.Name)
			d.Fields = append(d.Fields, f)
		}
	})
	return named(d)
}

// oneScalar returns the kind of a tuple's items, if the tuple can be a Go array.
// A tuple of floats cannot, because an array has no Extra to keep their digits in.
func (b *builder) oneScalar(items []*load.Schema) (Kind, bool) {
	kind, ok := scalarKinds[typeOf(items[0])]
	return kind, ok && kind != Float && !slices.ContainsFunc(items, func(s *load.Schema) bool {
		return b.Merge(s) != s || s.Ref != "" || b.Branches(s) != nil || len(listed(s)) > 0 || typeOf(s) != typeOf(items[0])
	})
}

// count returns the whole number that a constraint such as minItems has, or else the fallback.
func count(s *load.Schema, keyword string, fallback int) int {
	n, err := strconv.Atoi(string(s.Constraints[keyword]))
	if err != nil {
		return fallback
	}
	return n
}

// breakCycles puts a pointer on every field through which a struct would hold
// itself by value. Those are the fields that stay within one strongly connected
// component: in Tarjan's algorithm, those whose type is still on the stack after its visit.
func (b *builder) breakCycles() {
	const done = math.MaxInt
	lowest := map[*Decl]int{} // the lowest position on the stack that a type is known to reach
	var stack []*Decl
	var visit func(d *Decl) int
	visit = func(d *Decl) int {
		if position, seen := lowest[d]; seen {
			return position
		}
		own := len(stack)
		stack, lowest[d] = append(stack, d), own
		for _, f := range d.Fields {
			if held := f.Type.Decl; f.Type.IsStruct() && visit(held) != done {
				f.Type, lowest[d] = f.Type.in(Pointer), min(lowest[d], lowest[held])
			}
		}
		if lowest[d] == own {
			for _, member := range stack[own:] {
				lowest[member] = done
			}
			stack = stack[:own]
		}
		return lowest[d]
	}
	for _, d := range b.Decls {
		visit(d)
	}
}
