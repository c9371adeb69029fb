package codec

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/go-faster/jx"
)

// Variant is one type that a union can hold. [Case] makes one.
type Variant struct {
	typ  reflect.Type
	tags []string
	plan *plan // of what a pointer points to, or else of typ
}

// Case declares the variant V, which these values of the discriminator select.
func Case[V any](tags ...string) Variant { return Variant{typ: reflect.TypeFor[V](), tags: tags} }

type union struct {
	discriminator string
	variants      []Variant
	unknown       Variant
	set           func(at unsafe.Pointer, variant any)
}

var unions sync.Map // reflect.Type to union

// Union declares the variants of the interface U, and the variant Unknown that
// takes the JSON of any other. The discriminator is empty when there is none.
// Generated code calls it from init.
func Union[U, Unknown any](discriminator string, variants ...Variant) {
	unions.Store(reflect.TypeFor[U](), union{
		discriminator: discriminator,
		variants:      variants,
		unknown:       Case[*Unknown](),
		set:           func(at unsafe.Pointer, variant any) { *(*U)(at) = variant.(U) },
	})
}

func (pl planner) union(t reflect.Type) *union {
	declared, ok := unions.Load(t)
	if !ok {
		unsupported(t, "it is not a declared union")
	}
	u := declared.(union)
	u.variants = slices.Clone(u.variants)
	for i := range u.variants {
		pl.variant(&u.variants[i])
	}
	pl.variant(&u.unknown)
	return &u
}

func (pl planner) variant(v *Variant) {
	t := v.typ
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	v.plan = pl.plan(t)
}

// only returns the one variant that passes the test, or nil, and how many pass.
func (u *union) only(test func(*Variant) bool) (found *Variant, n int) {
	for i := range u.variants {
		if v := &u.variants[i]; test(v) {
			found, n = v, n+1
		}
	}
	if n != 1 {
		return nil, n
	}
	return found, n
}

// byTag returns the variant that a discriminator selects, or nil unless there is exactly one.
func (u *union) byTag(tag string) *Variant {
	v, _ := u.only(func(v *Variant) bool { return slices.Contains(v.tags, tag) })
	return v
}

func (d *decoder) union(u *union, at unsafe.Pointer, kind jx.Type, owner *Extra) bool {
	v, n := u.only(func(v *Variant) bool { return v.plan.admits(kind) })
	switch {
	case n == 0:
		return false
	case kind != jx.Object && kind != jx.Array:
		return d.scalarVariant(u, at, kind, owner)
	case kind == jx.Object && u.discriminator != "":
		if v = d.scanForTag(u); v != nil {
			d.scans++
			defer func() { d.scans-- }()
		}
	}
	if v == nil {
		if !d.outlined() {
			d.beginOutline()
			defer d.endOutline()
		}
		v = d.outline.choose(u, d.at)
	}
	held := d.variant(v, kind, owner)
	if held == nil {
		held = d.variant(&u.unknown, kind, owner)
	}
	u.set(at, held)
	return true
}

// variant decodes the next value as v, or returns nil.
func (d *decoder) variant(v *Variant, kind jx.Type, owner *Extra) any {
	held := reflect.New(v.plan.typ)
	if !d.value(v.plan, held.UnsafePointer(), kind, owner) {
		return nil
	}
	if v.typ != v.plan.typ {
		return held.Interface()
	}
	return held.Elem().Interface()
}

// scalarVariant takes the narrowest variant that holds the value: an enum that
// lists it, then an integer, then any plain type, then an enum that does not.
func (d *decoder) scalarVariant(u *union, at unsafe.Pointer, kind jx.Type, owner *Extra) bool {
	var (
		best    any
		rank    int
		rounded []byte
	)
	start := d.in
	for i := range u.variants {
		v := &u.variants[i]
		if !v.plan.admits(kind) {
			continue
		}
		held := d.variant(v, kind, owner)
		if r := narrowness(v, held); r > rank {
			best, rank, rounded = held, r, d.rounded
		}
		d.in, d.rounded = start, nil
	}
	if best == nil {
		return false
	}
	d.raw()
	d.rounded = rounded
	u.set(at, best)
	return true
}

func narrowness(v *Variant, held any) int {
	value, isEnum := held.(enum)
	switch {
	case held == nil:
		return 0
	case isEnum && value.Known():
		return 4
	case isEnum:
		return 1
	case v.plan.op == opInt:
		return 3
	}
	return 2
}
