package table

import (
	"fmt"
	"math/bits"
	"sync"
	"sync/atomic"
)

// budget counts the bytes that one read holds. A Parquet file of a few bytes
// can describe a table of any size, and a failed allocation ends the process.
//
// It is also the allocator of the Parquet library. An allocator cannot return
// an error, so it panics with one, which recoverDamage returns.
type budget struct {
	limit int64
	held  atomic.Int64
	spare [maxSpareBits + 1]sync.Pool
}

func newBudget(opts []Option) *budget { return &budget{limit: newOptions(opts).limit} }

// overLimit is the error of a read that needs more than that many bytes.
type overLimit int64

func (limit overLimit) Error() string {
	return fmt.Sprintf("reading the table would pass the limit of %d bytes of memory, which table.WithMemoryLimit changes", int64(limit))
}

// take counts more bytes as held.
func (b *budget) take(bytes int64) error {
	if b.held.Add(bytes) > b.limit {
		return overLimit(b.limit)
	}
	return nil
}

// The library asks for buffers of the same few sizes for every batch, so those that
// it frees are used again. Their sizes are rounded up to a power of two.
const maxSpareBits = 22

func (b *budget) Allocate(size int) []byte {
	room, class := size, bits.Len(uint(max(size, 1)-1))
	if class <= maxSpareBits {
		room = 1 << class
	}
	if err := b.take(int64(room)); err != nil {
		panic(err)
	}
	if class <= maxSpareBits {
		if spare, ok := b.spare[class].Get().(*[]byte); ok {
			clear((*spare)[:size])
			return (*spare)[:size]
		}
	}
	return heap.Allocate(room)[:size]
}

func (b *budget) Reallocate(size int, old []byte) []byte {
	if size <= cap(old) {
		clear(old[min(len(old), size):size])
		return old[:size]
	}
	grown := b.Allocate(size)
	copy(grown, old)
	b.Free(old)
	return grown
}

func (b *budget) Free(old []byte) {
	b.held.Add(-int64(cap(old)))
	if class := bits.Len(uint(cap(old) - 1)); class <= maxSpareBits && cap(old) == 1<<class {
		b.spare[class].Put(&old)
	}
}
