package table

import (
	"context"
	"fmt"
)

// The limits of a table. A Parquet file of a few bytes can describe any number of rows.
const (
	maxRows  = 50_000_000
	maxCells = 1_000_000_000
)

// stack is the rows of one or more files, one file after the other, under the union of their columns.
type stack struct {
	columns []*column
	members []span
	rows    int
}

// readStack decodes files. A column that a file lacks is null in that file's rows.
func readStack(ctx context.Context, files []*source) (*stack, error) {
	fields, err := unionFields(files)
	if err != nil {
		return nil, err
	}
	s := &stack{columns: make([]*column, len(fields))}
	for _, f := range files {
		s.members = append(s.members, span{int32(s.rows), int32(s.rows + f.rows)})
		s.rows += f.rows
		if s.rows > maxRows || int64(s.rows)*int64(len(fields)) > maxCells {
			return nil, fmt.Errorf("%s: %d rows of %d columns pass the limit of %d rows and %d cells",
				f.name, s.rows, len(fields), maxRows, maxCells)
		}
	}
	err = inParallel(ctx, len(fields), func(ctx context.Context, i int) error {
		c := newColumn(fields[i].name, fields[i].kind, s.rows)
		s.columns[i] = c
		for _, f := range files {
			if err := f.readInto(ctx, c); err != nil {
				return fmt.Errorf("%s: column %q: %w", f.name, c.name, err)
			}
		}
		return nil
	})
	return s, err
}

// unionFields lists each column once, in member order, with the kind that holds
// all of its cells. A file without rows has no cells, and the server guesses its
// types, so they count only for a column that no file with rows has.
func unionFields(files []*source) ([]field, error) {
	var fields []field
	var typedBy []*source
	index := map[string]int{}
	for _, f := range files {
		for _, next := range f.fields {
			i, seen := index[next.name]
			switch {
			case !seen:
				index[next.name] = len(fields)
				fields, typedBy = append(fields, next), append(typedBy, f)
			case f.rows == 0:
			case typedBy[i].rows == 0 || fields[i].kind == kindNull:
				fields[i], typedBy[i] = next, f
			default:
				wide, ok := widen(fields[i].kind, next.kind)
				if !ok {
					return nil, fmt.Errorf("the members cannot be stacked: column %q is %s in %s and %s in %s",
						next.name, fields[i].kind, typedBy[i].name, next.kind, f.name)
				}
				fields[i].kind = wide
			}
		}
	}
	return fields, nil
}

// widen is pyarrow's permissive promotion.
func widen(a, b kind) (kind, bool) {
	a, b = min(a, b), max(a, b)
	return b, a == b || a == kindNull || a == kindInt && b == kindFloat
}

// partsOf returns the column that gives each member's rows its entry of parts.
func (s *stack) partsOf(parts []string) (*column, error) {
	c := newColumn(partColumn, kindText, s.rows)
	for i, m := range s.members {
		if err := c.repeatText([]byte(parts[i]), int(m.end-m.start)); err != nil {
			return nil, fmt.Errorf("the part of member %d: %w", i, err)
		}
	}
	return c, nil
}
