package engine

import "reflect"

// The two bytes {} can ask for a struct of a kilobyte, so a document has a
// budget. The decoder spends from it before each allocation, and a buffer that
// it outgrows is not refunded.
const (
	roomAtLeast = 64 << 20
	roomPerByte = 32
)

const (
	pooledBytes = 64 << 10 // the largest buffer that is kept for the next document
	chunkBytes  = 2 << 10  // the most that one short string keeps alive
)

// spend takes n bytes from the budget, and a quarter more, which is the most that Go rounds an allocation up by.
func (d *decoder) spend(n int) {
	if d.room -= int64(n + n/4); d.room < 0 {
		panic(failure{ErrTooLarge})
	}
}

// allocate returns a pointer to a new value of the plan's type.
func (d *decoder) allocate(p *plan) reflect.Value {
	d.spend(int(p.size))
	return reflect.New(p.typ)
}

// reserve returns s with room for n more items.
func reserve[S ~[]T, T any](d *decoder, s S, n int) S {
	if n <= cap(s)-len(s) {
		return s
	}
	size := max(2*cap(s), len(s)+n)
	d.spend(size * sizeOf[T]())
	return append(make(S, 0, size), s...)
}

// take returns n new bytes with no room to append to. Short runs share a chunk,
// which saves two thirds of the decoder's allocations and a tenth of its time.
func (d *decoder) take(n int) []byte {
	if n > cap(d.chunk)-len(d.chunk) {
		if n > chunkBytes/4 {
			d.spend(n)
			return make([]byte, n)
		}
		d.spend(chunkBytes)
		d.chunk = make([]byte, 0, chunkBytes)
	}
	start := len(d.chunk)
	d.chunk = d.chunk[:start+n]
	return d.chunk[start : start+n : start+n]
}

// keep returns a copy of b.
func (d *decoder) keep(b []byte) []byte {
	kept := d.take(len(b))
	copy(kept, b)
	return kept
}

// A Go map has a header, and slots in groups of eight. A slot holds a control
// byte, a key (at most a string here) and a value.
const (
	mapHeaderBytes = 48
	groupSlots     = 8
	slotBytes      = 1 + 16
)

// mapBytes bounds the size of a map that is made for n entries. Its table may be less than half full.
func mapBytes(n, valueSize int) int {
	slots := 5 * n / 2
	if n > 0 && n <= groupSlots {
		slots = groupSlots
	}
	return mapHeaderBytes + slots*(slotBytes+valueSize)
}

// spendOnEntry pays for one more entry of a map that has n, and for the tables that the map outgrows.
func (d *decoder) spendOnEntry(n, valueSize int) {
	if n == 0 {
		d.spend(mapBytes(1, valueSize))
	} else {
		d.spend(4 * (slotBytes + valueSize))
	}
}

// store pays for an entry and adds it to a map, which it makes if there is none yet.
func store[K comparable, V any](d *decoder, m *map[K]V, key K, value V) {
	d.spendOnEntry(len(*m), sizeOf[K]()+sizeOf[V]()-sizeOf[string]()) // A slot already has room for a string as its key.
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
