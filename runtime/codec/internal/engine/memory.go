package engine

import (
	"encoding/json"
	"reflect"
	"sync"
	"unsafe"
)

// addr is the address of a Go value. It always travels with the value's plan,
// whose op says which of the typed methods below may be called.
type addr struct{ p unsafe.Pointer }

// addrOf returns the address that a pointer, a map or a slice holds.
func addrOf(v reflect.Value) addr { return addr{v.UnsafePointer()} }

func typed[T any](a addr) *T { return (*T)(a.p) }

func (a addr) isNil() bool                         { return a.p == nil }
func (a addr) plus(offset uintptr) addr            { return addr{unsafe.Add(a.p, offset)} }
func (a addr) item(i int, of *plan) addr           { return a.plus(uintptr(i) * of.size) }
func (a addr) value(of *plan) reflect.Value        { return reflect.NewAt(of.typ, a.p).Elem() }
func (a addr) extra(of *plan) *Extra               { return (*Extra)(a.plus(of.extraOffset).p) }
func (a addr) string() *string                     { return (*string)(a.p) }
func (a addr) int64() *int64                       { return (*int64)(a.p) }
func (a addr) float64() *float64                   { return (*float64)(a.p) }
func (a addr) bool() *bool                         { return (*bool)(a.p) }
func (a addr) raw() *[]byte                        { return (*[]byte)(a.p) }
func (a addr) rawMap() *map[string]json.RawMessage { return (*map[string]json.RawMessage)(a.p) }
func (a addr) slice() *slice                       { return (*slice)(a.p) }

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
// Its items are all zero between uses.
type draft struct {
	items, exact slice
	// These are the same two slices, so that reflection can grow and copy them in a way that the collector sees.
	itemsValue, exactValue reflect.Value
	pool                   *sync.Pool
}

func takeDraft(list *plan) *draft {
	if d, ok := list.drafts.Get().(*draft); ok {
		return d
	}
	d := &draft{pool: &list.drafts}
	d.itemsValue, d.exactValue = addr{unsafe.Pointer(&d.items)}.value(list), addr{unsafe.Pointer(&d.exact)}.value(list)
	return d
}

// grow makes room for more items after the first n, which it keeps.
func (d *draft) grow(n, more int) {
	d.items.len = n
	d.itemsValue.Grow(more)
}

// handOver returns the first n items where they are, and ends the draft.
func (d *draft) handOver(n int) slice { return slice{d.items.data, n, n} }

// copyOut returns a copy of the first n items, and gives the draft back to its
// pool. Even with no item, the copy has an address of its own.
func (d *draft) copyOut(n int) slice {
	d.exactValue.Grow(max(n, 1))
	d.items.len, d.exact.len = n, n
	reflect.Copy(d.exactValue, d.itemsValue)
	d.itemsValue.Clear()
	out := slice{d.exact.data, n, n}
	d.exact = slice{}
	d.pool.Put(d)
	return out
}
