package engine

import (
	"encoding/json"
	"reflect"
	"unsafe"
)

// addr is the address of a Go value. It always travels with the value's plan,
// whose op says which of the typed methods below may be called.
type addr struct{ p unsafe.Pointer }

// addrOf returns the address that a pointer, a map or a slice holds.
func addrOf(v reflect.Value) addr { return addr{v.UnsafePointer()} }

func typed[T any](a addr) *T { return (*T)(a.p) }

func (a addr) isNil() bool                       { return a.p == nil }
func (a addr) plus(offset uintptr) addr          { return addr{unsafe.Add(a.p, offset)} }
func (a addr) item(i int, of *plan) addr         { return a.plus(uintptr(i) * of.size) }
func (a addr) value(of *plan) reflect.Value      { return reflect.NewAt(of.typ, a.p).Elem() }
func (a addr) extra(of *plan) *Extra             { return (*Extra)(a.plus(of.extraOffset).p) }
func (a addr) string() *string                   { return (*string)(a.p) }
func (a addr) int64() *int64                     { return (*int64)(a.p) }
func (a addr) float64() *float64                 { return (*float64)(a.p) }
func (a addr) bool() *bool                       { return (*bool)(a.p) }
func (a addr) raw() *[]byte                      { return (*[]byte)(a.p) }
func (a addr) open() *map[string]json.RawMessage { return (*map[string]json.RawMessage)(a.p) }
func (a addr) slice() *slice                     { return (*slice)(a.p) }

// state returns the first field of an Opt.
func (a addr) state() *State { return (*State)(a.p) }

// word returns the first word of a pointer, a slice, a map or an interface, which is nil when the value is.
func (a addr) word() *addr { return (*addr)(a.p) }

// slice is the layout of any Go slice.
type slice struct {
	data     addr
	len, cap int
}

// noItems gives an empty list an address, so that it is not nil.
var noItems = addr{unsafe.Pointer(new(uint64))}

// text views bytes as a string without a copy. The bytes must not change while the string is in use.
func text(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// draft is a list that is being decoded, whose length is known only at its end.
// Between uses it is empty, and its capacity is all zero.
type draft struct {
	slice
	exact slice
	// These are the same two slices, so that reflection can grow and copy them in a way that the collector sees.
	value, exactValue reflect.Value
}

func (p *plan) newDraft() any {
	d := new(draft)
	d.value, d.exactValue = addr{unsafe.Pointer(&d.slice)}.value(p), addr{unsafe.Pointer(&d.exact)}.value(p)
	return d
}

// copyOut returns a copy of the items, and empties the draft. Even with no item, the copy has an address of its own.
func (d *draft) copyOut() slice {
	d.exactValue.Grow(max(d.len, 1))
	d.exact.len, d.exact.cap = d.len, d.len
	reflect.Copy(d.exactValue, d.value)
	d.value.Clear()
	out := d.exact
	d.len, d.exact = 0, slice{}
	return out
}
