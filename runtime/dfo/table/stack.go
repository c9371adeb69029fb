package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/internal/provenance"
)

// maxRows keeps a row's number within 26 bits, which leaves the sorter 38 for a key, whatever the memory limit.
const maxRows = 50_000_000

// stack is the rows of one or more files, one file after the other, under the union of their columns.
type stack struct {
	columns  []*column // In the order that they are presented.
	sortedBy []*column // The columns that rows are sorted by, the most significant first.
	members  []span    // The rows of each file. No row is sorted out of its span.
	rows     int

	savedKeys map[string]string // The metadata of a file that a client saved.
}

func (s *stack) addMember(rows int) error {
	s.members = append(s.members, span{int32(s.rows), int32(s.rows + rows)})
	if s.rows += rows; s.rows > maxRows {
		return fmt.Errorf("%d rows pass the limit of %d", s.rows, maxRows)
	}
	return nil
}

// sorted returns the rows in reading order, in memory of mem. It empties the stack's columns.
func (s *stack) sorted(ctx context.Context, mem memory.Allocator) (arrow.RecordBatch, error) {
	rows, err := s.sortRows(ctx)
	if err != nil {
		return nil, coded(codes.ContractViolation, cannotRead, err)
	}
	batch, err := s.take(ctx, rows, mem)
	return batch, coded(codes.ContractViolation, cannotRead, err)
}

// sortRows returns for each row in reading order the row of the stack that it comes from.
func (s *stack) sortRows(ctx context.Context) ([]uint64, error) {
	keys := sortKeys(ctx, s.sortedBy)
	return sortIDs(ctx, s.rows, s.members, func(level int) sortKey {
		if level == len(keys) {
			return nil
		}
		return keys[level]()
	})
}

// take copies the given rows into memory of mem. It empties each column once that is copied.
func (s *stack) take(ctx context.Context, rows []uint64, mem memory.Allocator) (arrow.RecordBatch, error) {
	order := array.NewUint64Data(array.NewData(arrow.PrimitiveTypes.Uint64, len(rows), []*memory.Buffer{nil, bufferOf(rows)}, nil, 0, 0))
	fields, arrays := make([]arrow.Field, len(s.columns)), make([]arrow.Array, len(s.columns))
	err := inParallel(ctx, len(s.columns), func(_ context.Context, i int) (err error) {
		c := s.columns[i]
		if arrays[i], err = take(c.cells, order, mem); err != nil {
			return fmt.Errorf("column %q: %w", c.Name, err)
		}
		fields[i], c.cells = c.Field, nil
		return nil
	})
	for _, cells := range arrays {
		if cells != nil {
			defer cells.Release()
		}
	}
	if err != nil {
		return nil, err
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, -1), nil
}

// take copies the cells of some rows into memory of mem. If that is Go's heap, a dictionary and constant text need no copy.
func take(cells, rows arrow.Array, mem memory.Allocator) (arrow.Array, error) {
	// The rows are those of a sort, so they need no check of their bounds. A column is too quick to be worth cancelling.
	ctx, unchecked := compute.WithAllocator(context.Background(), mem), compute.TakeOptions{BoundsCheck: false}
	text, isText := cells.(*array.Dictionary)
	if !isText {
		return compute.TakeArrayOpts(ctx, cells, rows, unchecked)
	}
	words := text.Dictionary()
	if _, onHeap := mem.(*memory.GoAllocator); !onHeap {
		var err error
		if words, err = array.Concatenate([]arrow.Array{words}, mem); err != nil {
			return nil, err
		}
		defer words.Release()
	} else if !varies(text) {
		text.Retain()
		return text, nil
	}
	indexes, err := compute.TakeArrayOpts(ctx, text.Indices(), rows, unchecked)
	if err != nil {
		return nil, err
	}
	defer indexes.Release()
	return newDictionaryArray(text.DataType(), indexes, words), nil
}

// readFiles decodes a dataset's saved file, or else those of its members, with the columns in reading order.
func readFiles(ctx context.Context, data *dfo.Dataset, mem *budget) (*stack, error) {
	if data.Saved != nil {
		f, err := openSource(savedName, data.Saved, mem)
		if err != nil {
			return nil, err
		}
		return readAlone(ctx, f)
	}
	members := data.Members
	files := make([]*source, len(members))
	for i, m := range members {
		f, err := openSource(fmt.Sprintf("member %d %q", i, m.Part()), m.Parquet, mem)
		if err != nil {
			return nil, err
		}
		if _, clash := f.index[partColumn]; clash && len(members) > 1 {
			return nil, fmt.Errorf("the members cannot be stacked: %s already has a column %q", f.name, partColumn)
		}
		files[i] = f
	}
	s, err := readStack(ctx, files)
	if err != nil {
		return nil, err
	}
	if index := members[0].PivotIndex; index != "" {
		s.columns, s.sortedBy = pivotOrder(s.columns, index)
	} else {
		s.columns, s.sortedBy = readingOrder(s.columns)
	}
	if len(members) == 1 {
		return s, nil
	}
	part := make(blank, s.rows).newTextBuilder()
	for i, m := range members {
		if err := part.repeat(m.Part(), files[i].rows); err != nil {
			return nil, fmt.Errorf("the part of member %d: %w", i, err)
		}
	}
	s.columns = slices.Insert(s.columns, 0, newColumn(partColumn, part.NewArray()))
	return s, nil
}

// readAlone decodes one file, with the columns in reading order. A file that a client saved is left as it is.
func readAlone(ctx context.Context, f *source) (*stack, error) {
	s, err := readStack(ctx, []*source{f})
	if err != nil {
		return nil, err
	}
	if keys := f.metadata(); keys[provenance.VersionKey] != "" {
		s.savedKeys = keys
	} else {
		s.columns, s.sortedBy = readingOrder(s.columns)
	}
	return s, nil
}

// readStack decodes files, once it knows that the budget has room for their cells.
// A column that a file lacks is null in that file's rows.
func readStack(ctx context.Context, files []*source) (*stack, error) {
	s := &stack{}
	for _, f := range files {
		if err := s.addMember(f.rows); err != nil {
			return nil, fmt.Errorf("%s: %w", f.name, err)
		}
	}
	// The server guesses the types of a file without rows, so such a file gives columns only if no file has rows.
	if s.rows == 0 {
		files = files[:1]
	} else {
		files = slices.DeleteFunc(slices.Clone(files), func(f *source) bool { return f.rows == 0 })
	}
	if err := files[0].reserve(s.rows, sortBytes); err != nil {
		return nil, err
	}
	var names []string
	types := map[string]arrow.DataType{}
	for _, f := range files {
		for _, field := range f.fields {
			if types[field.Name] != nil {
				continue
			}
			typ, err := stackedType(ctx, field.Name, files)
			if err != nil {
				return nil, err
			}
			if err := f.reserve(s.rows, cellBytes(typ)); err != nil {
				return nil, err
			}
			names, types[field.Name] = append(names, field.Name), typ
		}
	}

	s.columns = make([]*column, len(names))
	rows := make(blank, s.rows)
	return s, inParallel(ctx, len(names), func(ctx context.Context, i int) error {
		cells := rows.newBuilder(types[names[i]])
		for _, f := range files {
			if err := f.readInto(ctx, names[i], cells); err != nil {
				return err
			}
		}
		s.columns[i] = newColumn(names[i], cells.NewArray())
		return nil
	})
}

// stackedType finds the type that holds all of a column's cells. The server writes a column without
// a value as text. So where types differ, a file whose column has no value gives it the null type instead.
func stackedType(ctx context.Context, name string, files []*source) (arrow.DataType, error) {
	files = slices.DeleteFunc(slices.Clone(files), func(f *source) bool { return f.typeOf(name) == nullType })
	if len(files) == 0 {
		return nullType, nil
	}
	typ := files[0].typeOf(name)
	if !slices.ContainsFunc(files, func(f *source) bool { return !arrow.TypeEqual(f.typeOf(name), typ) }) {
		return typ, nil
	}
	var typedBy *source // The last file so far that has a value.
	for _, f := range files {
		cells, err := f.readColumn(ctx, name) // A file need not have statistics that count its nulls.
		if err != nil {
			return nil, err
		}
		if cells.NullN() == cells.Len() {
			f.fields[f.index[name]].Type = nullType
		} else if typedBy == nil {
			typ, typedBy = f.typeOf(name), f
		} else if wide, ok := widen(typ, f.typeOf(name)); ok {
			typ, typedBy = wide, f
		} else {
			return nil, fmt.Errorf("the members cannot be stacked: column %q is %s in %s and %s in %s",
				name, typeName(typedBy.typeOf(name)), typedBy.name, typeName(f.typeOf(name)), f.name)
		}
	}
	return typ, nil
}
