// Package table reads a dataset's rows, as an Arrow table or one at a time, and
// saves them as Parquet. It is the only package of the SDK that links Arrow.
//
// Tables are in reading order, as those of every DFO client are. The columns
// that identify an observation come first, then the others that vary, then the
// constant ones. Rows are sorted into series, and each series by period.
//
// A column has one chunk and one of five types: int64, float64, bool, null, or
// for text a dictionary of strings with int32 indexes.
//
// Every error but a cancellation is a [*dfo.Error]. A file that cannot be read
// as a table, and members that cannot be stacked, give the code contract_violation.
package table

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// Option changes how a table is made.
type Option func(*options)

type options struct{ mem memory.Allocator }

// WithAllocator takes the table's memory from mem instead of [memory.DefaultAllocator].
func WithAllocator(mem memory.Allocator) Option {
	return func(o *options) { o.mem = mem }
}

func allocator(opts []Option) memory.Allocator {
	o := options{mem: memory.DefaultAllocator}
	for _, opt := range opts {
		opt(&o)
	}
	return o.mem
}

// Read returns the dataset's rows in reading order. The caller releases the table.
//
// Several members are stacked in their order, under a first column "part" that
// holds [dfo.Member.Part]. A column that a member lacks is null in its rows, and
// integers that meet floats become floats.
func Read(ctx context.Context, data *dfo.Dataset, opts ...Option) (arrow.Table, error) {
	if data == nil || len(data.Members) == 0 {
		return nil, dfo.NewError(codes.InvalidArgument, "the dataset has no members", nil)
	}
	tbl, err := readMembers(ctx, data.Members, allocator(opts))
	return tbl, coded(codes.ContractViolation, "cannot read the dataset", err)
}

func readMembers(ctx context.Context, members []dfo.Member, mem memory.Allocator) (arrow.Table, error) {
	files, parts := make([]*source, len(members)), make([]string, len(members))
	for i, m := range members {
		f, err := openSource(fmt.Sprintf("member %d %q", i, m.Part()), m.Parquet)
		if err != nil {
			return nil, err
		}
		if _, clash := f.index[partColumn]; clash && len(members) > 1 {
			return nil, fmt.Errorf("the members cannot be stacked: %s already has a column %q", f.name, partColumn)
		}
		files[i], parts[i] = f, m.Part()
	}
	s, err := readStack(ctx, files)
	if err != nil {
		return nil, err
	}
	columns, order, err := s.arrange(ctx)
	if err != nil {
		return nil, err
	}
	if len(members) > 1 {
		part, err := s.partsOf(parts)
		if err != nil {
			return nil, err
		}
		columns = append([]*column{part}, columns...)
	}
	return newTable(ctx, mem, columns, order)
}

// ReadFile is [Read] for one Parquet file on disk. A file that a DFO client
// saved is in reading order already, and comes back as it was saved.
func ReadFile(ctx context.Context, path string, opts ...Option) (arrow.Table, error) {
	f, err := openFile(path)
	if err != nil {
		return nil, err
	}
	tbl, err := readFile(ctx, f, allocator(opts))
	return tbl, coded(codes.ContractViolation, "cannot read the file", err)
}

func openFile(path string) (*source, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, coded(codes.InvalidArgument, "cannot read the file", err)
	}
	f, err := openSource(path, data)
	return f, coded(codes.ContractViolation, "cannot read the file", err)
}

func readFile(ctx context.Context, f *source, mem memory.Allocator) (arrow.Table, error) {
	s, err := readStack(ctx, []*source{f})
	if err != nil {
		return nil, err
	}
	if _, saved := f.metadata(formatVersionKey); saved {
		return newTable(ctx, mem, s.columns, servedOrder(s.rows))
	}
	columns, order, err := s.arrange(ctx)
	if err != nil {
		return nil, err
	}
	return newTable(ctx, mem, columns, order)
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
