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

var unions sync.Map // reflect.Type to *union

// DeclareUnion records the variants of the interface U, and the one that takes the JSON of any other.
func DeclareUnion[U any](discriminator string, needsTag bool, unknown Variant, variants []Variant) {
	unions.Store(reflect.TypeFor[U](), &union{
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

func planUnion(t reflect.Type) *union {
	declared, _ := unions.Load(t)
	u := declared.(*union)
	for i := range u.variants {
		u.variants[i].planType()
	}
	u.unknown.planType()
	return u
}

func (v *Variant) planType() {
	t := v.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	v.plan, v.limits = planType(t), limitsOf(v.Limits, "")
}

// only returns the variant that passes the test, or nil unless there is exactly one.
func (u *union) only(test func(*Variant) bool) (found *Variant) {
	for i := range u.variants {
		if v := &u.variants[i]; test(v) {
			if found != nil {
				return nil
			}
			found = v
		}
	}
	return found
}

// byTag returns the one variant that a discriminator selects, or nil.
func (u *union) byTag(tag string) *Variant {
	return u.only(func(v *Variant) bool { return slices.Contains(v.Tags, tag) })
}

func (d *decoder) union(u *union, at addr, kind jx.Type, in *owner) bool {
	var v *Variant
	if kind != jx.Object || u.discriminator == "" {
		v = u.only(func(v *Variant) bool { return v.plan.admits(kind) })
	} else if v = d.selected(u); v != nil {
		d.scans++
		defer func() { d.scans-- }()
	}
	if v == nil {
		if !d.outlined {
			d.beginOutline()
			defer d.endOutline()
		}
		v = d.verdict(u, d.at).variant
	}
	return v != nil && d.variant(u, v, at, kind, in) || isContainer(kind) && d.variant(u, &u.unknown, at, kind, in)
}

// variant decodes the next value into the union as v, if it fits.
func (d *decoder) variant(u *union, v *Variant, at addr, kind jx.Type, in *owner) bool {
	held := d.allocate(v.plan)
	if !d.value(v.plan, addrOf(held), kind, in) {
		return false
	}
	if v.Type == v.plan.typ {
		d.spend(int(v.plan.size)) // The interface holds a copy.
		held = held.Elem()
	}
	u.set(at, held.Interface())
	return true
}

// selected returns the one variant that the next object's discriminator selects, or nil when
// the variants must be judged. Outside an outline, it scans only as far as the discriminator.
func (d *decoder) selected(u *union) *Variant {
	if d.outlined {
		if c := d.child(d.at, u.discriminator); c != 0 && d.kindOf(c) == jx.String {
			return u.byTag(d.textOf(c))
		}
	} else if d.scans < maxScans {
		start := d.in
		defer func() { d.in = start }()
		members, err := d.in.ObjIter()
		d.check(err)
		for members.Next() {
			if text(members.Key()) == u.discriminator && d.in.Next() == jx.String {
				d.guessed = true
				return u.byTag(text(d.str()))
			}
			d.raw()
		}
	}
	return nil
}

func isContainer(kind jx.Type) bool { return kind == jx.Object || kind == jx.Array }
