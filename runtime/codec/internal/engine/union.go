package engine

import (
	"reflect"
	"slices"
	"sync"

	"github.com/go-faster/jx"
)

// Variant is one type that a union can hold.
type Variant struct {
	Type   reflect.Type
	Tags   []string          // the values of the discriminator that select it
	Limits reflect.StructTag // the tags of [limits]

	plan   *plan // of what a pointer points to, or else of Type
	limits *limits
}

type union struct {
	discriminator string
	needsTag      bool // without the discriminator, the variant is unknown
	variants      []Variant
	unknown       Variant
	get           func(at addr) any
	set           func(at addr, variant any)
}

var unions sync.Map // reflect.Type to union

// DeclareUnion records the variants of the interface U, and the one that takes the JSON of any other.
func DeclareUnion[U any](discriminator string, needsTag bool, unknown Variant, variants []Variant) {
	unions.Store(reflect.TypeFor[U](), union{
		discriminator: discriminator,
		needsTag:      needsTag,
		variants:      variants,
		unknown:       unknown,
		get:           func(at addr) any { return *typed[U](at) },
		set:           func(at addr, variant any) { *typed[U](at) = variant.(U) },
	})
}

func isUnion(t reflect.Type) bool {
	_, declared := unions.Load(t)
	return declared
}

func (pl planner) union(t reflect.Type) *union {
	declared, _ := unions.Load(t)
	u := declared.(union)
	u.variants = slices.Clone(u.variants)
	for i := range u.variants {
		pl.variant(&u.variants[i])
	}
	pl.variant(&u.unknown)
	return &u
}

func (pl planner) variant(v *Variant) {
	t := v.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	v.plan, v.limits = pl.plan(t), limitsOf(v.Limits, "")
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
	v, _ := u.only(func(v *Variant) bool { return slices.Contains(v.Tags, tag) })
	return v
}

func (d *decoder) union(u *union, at addr, kind jx.Type, owner *Extra) bool {
	var v *Variant
	if kind == jx.Object && u.discriminator != "" {
		if v = d.selected(u); v != nil {
			d.scans++
			defer func() { d.scans-- }()
		}
	} else if sole, n := u.only(func(v *Variant) bool { return v.plan.admits(kind) }); n == 0 {
		return false
	} else {
		v = sole
	}
	if v == nil {
		if !d.outlined() {
			d.beginOutline()
			defer d.endOutline()
		}
		v = d.verdict(u, d.at).variant
	}
	held := d.variant(v, kind, owner)
	if held == nil && isContainer(kind) {
		held = d.variant(&u.unknown, kind, owner)
	}
	if held != nil {
		u.set(at, held)
	}
	return held != nil
}

func isContainer(kind jx.Type) bool { return kind == jx.Object || kind == jx.Array }

// variant decodes the next value as v. It returns nil if the value does not fit, or if v is nil.
func (d *decoder) variant(v *Variant, kind jx.Type, owner *Extra) any {
	if v == nil {
		return nil
	}
	held := d.allocate(v.plan)
	if !d.value(v.plan, addrOf(held), kind, owner) {
		return nil
	}
	if v.Type != v.plan.typ {
		return held.Interface()
	}
	d.spend(int(v.plan.size)) // The interface holds a copy.
	return held.Elem().Interface()
}
