package table

import (
	"fmt"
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
}

func newBudget(limit int64) *budget { return &budget{limit: limit} }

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

// give counts bytes as no longer held.
func (b *budget) give(bytes int64) { b.held.Add(-bytes) }

func (b *budget) Allocate(size int) []byte { return b.Reallocate(size, nil) }

func (b *budget) Reallocate(size int, old []byte) []byte {
	if err := b.take(int64(max(size-cap(old), 0))); err != nil {
		panic(err)
	}
	return heap.Reallocate(size, old)
}

func (b *budget) Free(old []byte) { b.give(int64(cap(old))) }
