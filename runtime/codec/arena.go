package codec

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"
)

// An arena hands out the memory of one decoded value in chunks, because a
// reply has hundreds of small parts that live and die together. A part that
// outlives the rest keeps only its chunk.
type arena struct {
	bytes []byte
	slabs [slabs]slab
}

const (
	slabs      = 32
	chunkBytes = 2048
)

// slab is the unused end of a chunk of one type.
type slab struct {
	plan       *plan
	next       unsafe.Pointer
	left, used int
}

// keep returns a copy of b with no room to append to.
func (a *arena) keep(b []byte) []byte {
	if len(b) > cap(a.bytes)-len(a.bytes) {
		if len(b) > chunkBytes/4 {
			return slices.Clip(bytes.Clone(b))
		}
		a.bytes = make([]byte, 0, min(chunkBytes, 2*cap(a.bytes)+chunkBytes/4))
	}
	start := len(a.bytes)
	a.bytes = a.bytes[:start+len(b)]
	kept := a.bytes[start:len(a.bytes):len(a.bytes)]
	copy(kept, b)
	return kept
}

// alloc returns n zeroed values of a type. Its chunks grow with its use.
func (a *arena) alloc(p *plan, n int) unsafe.Pointer {
	s := &a.slabs[p.slab]
	if s.plan != p {
		*s = slab{plan: p}
	}
	if s.left < n {
		s.left = max(n, min(s.used, chunkBytes/int(p.size)))
		if s.left == 1 {
			s.next = reflect.New(p.typ).UnsafePointer()
		} else {
			s.next = reflect.MakeSlice(p.sliceType(), s.left, s.left).UnsafePointer()
		}
	}
	at := s.next
	if s.left, s.used = s.left-n, s.used+n; s.left > 0 { // a pointer may not pass the end of its chunk
		s.next = unsafe.Add(at, uintptr(n)*p.size)
	}
	return at
}

// slice is the layout of any Go slice.
type slice struct {
	data     unsafe.Pointer
	len, cap int
}

// draft is a list being decoded. It is all zero between uses.
type draft struct {
	plan          *plan
	items, target slice
	// The same two, for reflection to grow and copy with the collector's knowledge.
	itemsValue, targetValue reflect.Value
}

func takeDraft(list *plan) *draft {
	if d, ok := list.drafts.Get().(*draft); ok {
		return d
	}
	d := &draft{plan: list}
	d.itemsValue, d.targetValue = list.valueAt(unsafe.Pointer(&d.items)), list.valueAt(unsafe.Pointer(&d.target))
	return d
}

// at returns the address of item i, where the items before it are decoded.
func (d *draft) at(i int) unsafe.Pointer {
	if i == d.items.cap {
		d.items.len = i
		d.itemsValue.Grow(max(i, 4))
	}
	return unsafe.Add(d.items.data, uintptr(i)*d.plan.elem.size)
}

// moveTo copies the first n items to data, and gives the draft back.
func (d *draft) moveTo(data unsafe.Pointer, n int) {
	d.items.len, d.target = n, slice{data, n, n}
	reflect.Copy(d.targetValue, d.itemsValue)
	d.itemsValue.Clear()
	d.target = slice{}
	d.plan.drafts.Put(d)
}
