// Package table reads a dataset's rows, as an Arrow table or one at a time,
// writes them as CSV or JSON Lines, and saves and loads them as Parquet. It is
// the only package of the SDK that links Arrow.
//
// Tables are in reading order, as those of every DFO client are. The columns
// that identify an observation come first, then the others that vary, then the
// constant ones. Rows are sorted into series, and each series by period.
//
// A column has one chunk. The server's files give the types int64, float64 and
// bool, and for text a dictionary of strings with int32 indexes. Other files
// may also give date32, time64, timestamp, decimal and null columns.
//
// Every error but a cancellation is a [*dfo.Error]. A file that cannot be read
// as a table, and members that cannot be stacked, give the code contract_violation.
package table

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/internal/bounded"
)

// Option changes how a table is made.
type Option func(*options)

type options struct {
	mem   memory.Allocator
	limit int64
}

// WithAllocator takes the memory of a table that the caller releases from mem,
// instead of [memory.DefaultAllocator].
func WithAllocator(mem memory.Allocator) Option {
	return func(o *options) { o.mem = mem }
}

// WithMemoryLimit refuses a table whose reading would hold more than that many
// bytes. The default is 2 GiB, which is about ten million of the server's rows.
func WithMemoryLimit(bytes int64) Option {
	return func(o *options) { o.limit = bytes }
}

func newOptions(opts []Option) options {
	o := options{mem: memory.DefaultAllocator, limit: 2 << 30}
	for _, opt := range opts {
		opt(&o)
	}
	return o
}

// heap is the allocator of whatever the caller does not release.
var heap = memory.NewGoAllocator()

const (
	cannotRead     = "cannot read the dataset"
	cannotReadFile = "cannot read the file"
)

// Read returns the dataset's rows in reading order. The caller releases the table.
//
// Several members are stacked in their order, under a first column "part" that
// holds [dfo.Member.Part]. A column that a member lacks is null in its rows, and
// integers that meet floats become floats. A member without rows adds no columns.
func Read(ctx context.Context, data *dfo.Dataset, opts ...Option) (arrow.Table, error) {
	return tableOf(readSorted(ctx, data, opts, newOptions(opts).mem))
}

// tableOf takes over a batch, unless there is an error.
func tableOf(batch arrow.RecordBatch, err error) (arrow.Table, error) {
	if err != nil {
		return nil, err
	}
	defer batch.Release()
	return array.NewTableFromRecords(batch.Schema(), []arrow.RecordBatch{batch}), nil
}

// readSorted returns the rows of [Read], in memory of mem.
func readSorted(ctx context.Context, data *dfo.Dataset, opts []Option, mem memory.Allocator) (arrow.RecordBatch, error) {
	s, err := readDataset(ctx, data, opts)
	if err != nil {
		return nil, err
	}
	return s.sorted(ctx, mem)
}

// Columns returns the names of the columns that [Read] gives. Use it beside
// [ReadRows] when the dataset may have no row to ask.
func Columns(ctx context.Context, data *dfo.Dataset, opts ...Option) ([]string, error) {
	s, err := readDataset(ctx, data, opts)
	if err != nil {
		return nil, err
	}
	return namesOf(s.columns), nil
}

// ReadFile is [Read] for one Parquet file on disk. A file that a DFO client
// saved is in reading order already, and comes back as it was saved.
func ReadFile(ctx context.Context, path string, opts ...Option) (arrow.Table, error) {
	f, err := openPath(path, opts)
	if err != nil {
		return nil, err
	}
	s, err := readAlone(ctx, f)
	if err != nil {
		return nil, coded(codes.ContractViolation, cannotReadFile, err)
	}
	return tableOf(s.sorted(ctx, newOptions(opts).mem))
}

func openPath(path string, opts []Option) (*source, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, coded(codes.InvalidArgument, cannotReadFile, err)
	}
	f, err := openSource(path, file, newBudget(opts))
	return f, coded(codes.ContractViolation, cannotReadFile, err)
}

func readDataset(ctx context.Context, data *dfo.Dataset, opts []Option) (*stack, error) {
	if data == nil || data.Saved == nil && len(data.Members) == 0 {
		return nil, dfo.NewError(codes.InvalidArgument, "the dataset has no members", nil)
	}
	s, err := readFiles(ctx, data, newBudget(opts))
	return s, coded(codes.ContractViolation, cannotRead, err)
}

// coded gives err its code, unless it is nil or comes from a context that has ended.
func coded(code codes.Code, message string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		code = codes.DeadlineExceeded
	case errors.Is(err, context.Canceled):
		return fmt.Errorf("dfo: %w", context.Canceled)
	}
	return dfo.NewError(code, message, err)
}

// inParallel runs task for each of 0 to n-1 on all processors, until one fails or ctx ends.
func inParallel(ctx context.Context, n int, task func(ctx context.Context, i int) error) error {
	return bounded.Each(ctx, n, runtime.GOMAXPROCS(0), func(ctx context.Context, i int) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return task(ctx, i)
	})
}
