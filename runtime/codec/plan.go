package codec

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/go-faster/jx"
)

// op is the JSON form of a Go type.
type op uint8

const (
	opString op = iota
	opInt
	opFloat
	opBool
	opRaw
	opNothing
	opOpt
	opPointer
	opList
	opArray // a tuple of one scalar type
	opMap
	opUnion
	opObject // a struct with a field for each member
	opTuple  // a struct with a field for each position
	opBox    // a struct whose one field is the whole value
)

var opKinds = map[op]jx.Type{
	opString: jx.String, opInt: jx.Number, opFloat: jx.Number, opBool: jx.Bool,
	opList: jx.Array, opArray: jx.Array, opTuple: jx.Array, opMap: jx.Object, opObject: jx.Object,
}

// plan is what reflection finds out about a type, once. Decoding and encoding
// then reach fields by offset.
type plan struct {
	op   op
	kind jx.Type // the one that it admits; Invalid when that is not exactly one
	typ  reflect.Type
	size uintptr
	enum bool // of strings

	elem        *plan   // of an Opt, a pointer, a list, an array or a map
	valueOffset uintptr // of an Opt's value; its state comes first

	members     []member
	byName      memberIndex
	required    int     // how many members are
	additional  *member // the map of typed members that have no field of their own
	extraOffset uintptr

	union *union

	slab      int                 // which of an arena's slabs its values come from
	sliceType func() reflect.Type // []typ
	drafts    sync.Pool           // of a list
}

// enum is a generated enum type.
type enum interface{ Known() bool }

func (p *plan) withoutOpt() *plan {
	if p.op == opOpt {
		return p.elem
	}
	return p
}

func (p *plan) valueAt(at unsafe.Pointer) reflect.Value { return reflect.NewAt(p.typ, at).Elem() }

func (p *plan) extraAt(at unsafe.Pointer) *Extra { return (*Extra)(unsafe.Add(at, p.extraOffset)) }

// addressOf returns the address of a copy of v.
func addressOf(v reflect.Value) unsafe.Pointer {
	held := reflect.New(v.Type())
	held.Elem().Set(v)
	return held.UnsafePointer()
}

// admits reports whether a JSON value of this kind can be of the plan's type.
func (p *plan) admits(kind jx.Type) bool {
	switch p.op {
	case opRaw:
		return true
	case opOpt:
		return kind == jx.Null || p.elem.admits(kind)
	case opPointer:
		return p.elem.admits(kind)
	case opBox:
		return p.members[0].admits(kind)
	case opUnion:
		for i := range p.union.variants {
			if p.union.variants[i].plan.admits(kind) {
				return true
			}
		}
	}
	return p.kind == kind && kind != jx.Invalid
}

var (
	plans   sync.Map // reflect.Type to *plan
	planned atomic.Uint32
)

func planOf(t reflect.Type) (p *plan, err error) {
	if known, ok := plans.Load(t); ok {
		return known.(*plan), nil
	}
	defer catch(&err)
	// Plans hold each other, so none is shared until all are whole. Two
	// goroutines may plan one type, and either result serves.
	fresh := planner{}
	p = fresh.plan(t)
	for t, p := range fresh {
		plans.LoadOrStore(t, p)
	}
	return p, nil
}

type planner map[reflect.Type]*plan

var (
	rawType     = reflect.TypeFor[json.RawMessage]()
	extraType   = reflect.TypeFor[Extra]()
	nothingType = reflect.TypeFor[Nothing]()
)

func (pl planner) plan(t reflect.Type) *plan {
	if known, ok := plans.Load(t); ok {
		return known.(*plan)
	}
	if p := pl[t]; p != nil {
		return p
	}
	p := &plan{typ: t, size: t.Size(), slab: int(planned.Add(1) % slabs)}
	p.sliceType = sync.OnceValue(func() reflect.Type { return reflect.SliceOf(t) })
	pl[t] = p
	switch kind := t.Kind(); {
	case t == rawType:
		p.op = opRaw
	case t == nothingType:
		p.op = opNothing
	case kind == reflect.String:
		p.op, p.enum = opString, t.Implements(reflect.TypeFor[enum]())
	case kind == reflect.Int64:
		p.op = opInt
	case kind == reflect.Float64:
		p.op = opFloat
	case kind == reflect.Bool:
		p.op = opBool
	case kind == reflect.Pointer:
		p.op, p.elem = opPointer, pl.plan(t.Elem())
	case kind == reflect.Slice:
		p.op, p.elem = opList, pl.plan(t.Elem())
	case kind == reflect.Array:
		p.op, p.elem = opArray, pl.plan(t.Elem())
	case kind == reflect.Map && t.Key() == reflect.TypeFor[string]():
		p.op, p.elem = opMap, pl.plan(t.Elem())
	case kind == reflect.Interface:
		p.op, p.union = opUnion, pl.union(t)
	case kind == reflect.Struct && t.PkgPath() == extraType.PkgPath() && strings.HasPrefix(t.Name(), "Opt["):
		p.op, p.valueOffset = opOpt, t.Field(1).Offset
		p.elem = pl.plan(t.Field(1).Type)
	case kind == reflect.Struct:
		pl.fields(p)
	default:
		unsupported(t, "it has no JSON form here")
	}
	p.kind = opKinds[p.op]
	return p
}

func unsupported(t reflect.Type, why string) {
	panic(failure{fmt.Errorf("codec: %s is not a wire model: %s", t, why)})
}
