package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/internal/provenance"
)

// maxRows keeps a row's number and a sort key within 64 bits, whatever the memory limit.
const maxRows = 50_000_000

// stack is the rows of one or more files, one file after the other, under the union of their columns.
type stack struct {
	columns  []*column // In the order that they are presented.
	sortedBy []*column // The columns that rows are sorted by, the most significant first.
	members  []span    // The rows of each file. No row is sorted out of its span.
	rows     int

	savedKeys map[string]string // The metadata of a file that a client saved.
}

// readMembers decodes the members' files, with the columns in reading order.
func readMembers(ctx context.Context, members []dfo.Member, mem *budget) (*stack, error) {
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
	s, err := readStack(ctx, files, mem)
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
	part := newColumn(partColumn, textType, s.rows)
	for i, m := range members {
		if err := part.repeatWord([]byte(m.Part()), files[i].rows); err != nil {
			return nil, fmt.Errorf("the part of member %d: %w", i, err)
		}
	}
	s.columns = slices.Insert(s.columns, 0, part)
	return s, nil
}

// readAlone decodes one file, with the columns in reading order. A file that a client saved is left as it is.
func readAlone(ctx context.Context, name string, file []byte, mem *budget) (*stack, error) {
	f, err := openSource(name, file, mem)
	if err != nil {
		return nil, err
	}
	s, err := readStack(ctx, []*source{f}, mem)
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

// readStack decodes files. A column that a file lacks is null in that file's rows.
func readStack(ctx context.Context, files []*source, mem *budget) (*stack, error) {
	s := &stack{}
	for _, f := range files {
		s.members = append(s.members, span{int32(s.rows), int32(s.rows + f.rows)})
		if s.rows += f.rows; s.rows > maxRows {
			return nil, fmt.Errorf("%s: %d rows pass the limit of %d", f.name, s.rows, maxRows)
		}
	}
	// The server guesses the types of a file without rows, so such a file gives columns only if no file has rows.
	if s.rows == 0 {
		files = files[:1]
	} else {
		files = slices.DeleteFunc(slices.Clone(files), func(f *source) bool { return f.rows == 0 })
	}

	var plans []columnPlan
	planned := map[string]bool{}
	if err := mem.take(int64(s.rows) * sortBytes); err != nil {
		return nil, fmt.Errorf("%s: %d rows: %w", files[0].name, s.rows, err)
	}
	for _, f := range files {
		for _, field := range f.fields {
			if planned[field.Name] {
				continue
			}
			plan, err := planColumn(ctx, field.Name, files)
			if err != nil {
				return nil, err
			}
			plans, planned[field.Name] = append(plans, plan), true
			if err := mem.take(int64(s.rows) * cellBytes(plan.typ)); err != nil {
				return nil, fmt.Errorf("%s: %d rows: %w", f.name, s.rows, err)
			}
		}
	}

	s.columns = make([]*column, len(plans))
	return s, inParallel(ctx, len(plans), func(ctx context.Context, i int) error {
		s.columns[i] = newColumn(plans[i].name, plans[i].typ, s.rows)
		for n, f := range files {
			if !plans[i].decoded[n] {
				s.columns[i].appendNulls(f.rows)
			} else if err := f.readInto(ctx, s.columns[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// columnPlan says how a column of a stack is made.
type columnPlan struct {
	name    string
	typ     arrow.DataType
	decoded []bool // It is false for each file whose cells are known to be null.
}

// planColumn finds the type that holds all of a column's cells. The server writes
// a column without a value as text, so where types differ, only values count.
func planColumn(ctx context.Context, name string, files []*source) (columnPlan, error) {
	plan := columnPlan{name, nullType, make([]bool, len(files))}
	first, differ := nullType, false
	for i, f := range files {
		typ := f.typeOf(name)
		if plan.decoded[i] = typ != nullType; first == nullType {
			first = typ
		}
		differ = differ || plan.decoded[i] && !arrow.TypeEqual(typ, first)
	}
	var typedBy *source
	for i, f := range files {
		if plan.decoded[i] && differ {
			c, err := f.readColumn(ctx, name) // A file need not have statistics that count its nulls.
			if err != nil {
				return plan, err
			}
			plan.decoded[i] = c.varies() || !c.isNull(0)
		}
		if !plan.decoded[i] {
			continue
		}
		wide, ok := widen(plan.typ, f.typeOf(name))
		if !ok {
			return plan, fmt.Errorf("the members cannot be stacked: column %q is %s in %s and %s in %s",
				name, typeName(typedBy.typeOf(name)), typedBy.name, typeName(f.typeOf(name)), f.name)
		}
		plan.typ, typedBy = wide, f
	}
	if typedBy == nil {
		plan.typ = first
	}
	return plan, nil
}

// order returns for each row of the table the row of the stack that it comes from.
func (s *stack) order(ctx context.Context) ([]int32, error) {
	var keys []sortKey
	for _, c := range s.sortedBy {
		keys = append(keys, c.keys()...)
	}
	return sortRows(ctx, s.rows, s.members, keys)
}
