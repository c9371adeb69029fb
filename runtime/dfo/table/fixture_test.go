package table_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// grid is a table as Go values. A cell is a string, an int64, a float64, a bool or nil.
type grid struct {
	Columns []string
	Rows    [][]any
}

// newGrid takes the column names as one string, and ints for int64s.
func newGrid(columns string, rows ...[]any) grid {
	for _, row := range rows {
		for i, cell := range row {
			if n, ok := cell.(int); ok {
				row[i] = int64(n)
			}
		}
	}
	return grid{strings.Fields(columns), rows}
}

func gridOf(tbl arrow.Table) grid {
	var g grid
	for _, f := range tbl.Schema().Fields() {
		g.Columns = append(g.Columns, f.Name)
	}
	for row := range table.Rows(tbl) {
		cells := make([]any, len(g.Columns))
		for i, name := range g.Columns {
			cell := row.Cell(name)
			if text, ok := cell.Text(); ok {
				cells[i] = strings.Clone(text)
			} else if n, ok := cell.Int(); ok {
				cells[i] = n
			} else if x, ok := cell.Float(); ok {
				cells[i] = x
			} else if b, ok := cell.Bool(); ok {
				cells[i] = b
			}
		}
		g.Rows = append(g.Rows, cells)
	}
	return g
}

func (g grid) encode(t testing.TB) []byte {
	t.Helper()
	data, err := table.Encode(g.Columns, g.Rows...)
	must(t, err)
	return data
}

// write writes g through the Parquet library alone, in row groups of groupRows.
// A column's first value gives its type, which may also be int32 or float32.
func (g grid) write(t testing.TB, groupRows int, repetition parquet.Repetition, props ...parquet.WriterProperty) []byte {
	t.Helper()
	var nodes schema.FieldList
	for i, name := range g.Columns {
		var logical schema.LogicalType = schema.NoLogicalType{}
		var sample any = ""
		if r := slices.IndexFunc(g.Rows, func(row []any) bool { return row[i] != nil }); r >= 0 {
			sample = g.Rows[r][i]
		}
		var physical parquet.Type
		switch sample.(type) {
		case string:
			logical, physical = schema.StringLogicalType{}, parquet.Types.ByteArray
		case int32:
			physical = parquet.Types.Int32
		case int64:
			physical = parquet.Types.Int64
		case float32:
			physical = parquet.Types.Float
		case float64:
			physical = parquet.Types.Double
		case bool:
			physical = parquet.Types.Boolean
		}
		nodes = append(nodes, schema.MustPrimitive(schema.NewPrimitiveNodeLogical(name, repetition, logical, physical, -1, -1)))
	}
	return writeRows(t, nodes, g.Rows, groupRows, props...)
}

func writeRows(t testing.TB, nodes schema.FieldList, all [][]any, groupRows int, props ...parquet.WriterProperty) []byte {
	t.Helper()
	var out bytes.Buffer
	root := schema.MustGroup(schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1))
	w, err := file.NewParquetWriterWithError(&out, root, file.WithWriterProps(parquet.NewWriterProperties(props...)))
	must(t, err)
	for rows := range slices.Chunk(all, groupRows) {
		group, err := w.AppendRowGroupChecked()
		must(t, err)
		for i := range nodes {
			column, err := group.NextColumn()
			must(t, err)
			must(t, writeColumn(column, rows, i))
		}
	}
	must(t, w.Close())
	return out.Bytes()
}

func writeColumn(w file.ColumnChunkWriter, rows [][]any, i int) error {
	switch w := w.(type) {
	case *file.Int32ColumnChunkWriter:
		return writeCells(w.WriteBatch, rows, i)
	case *file.Int64ColumnChunkWriter:
		return writeCells(w.WriteBatch, rows, i)
	case *file.Float32ColumnChunkWriter:
		return writeCells(w.WriteBatch, rows, i)
	case *file.Float64ColumnChunkWriter:
		return writeCells(w.WriteBatch, rows, i)
	case *file.BooleanColumnChunkWriter:
		return writeCells(w.WriteBatch, rows, i)
	default:
		return writeCells(w.(*file.ByteArrayColumnChunkWriter).WriteBatch, rows, i)
	}
}

func writeCells[T any](write func([]T, []int16, []int16) (int64, error), rows [][]any, i int) error {
	var values []T
	levels := make([]int16, len(rows))
	for r, row := range rows {
		cell := row[i]
		if text, ok := cell.(string); ok {
			cell = parquet.ByteArray(text)
		}
		if cell != nil {
			values, levels[r] = append(values, cell.(T)), 1
		}
	}
	_, err := write(values, levels, nil)
	return err
}

// datasetOf makes a member of each file, with the parts "a", "b" and so on.
func datasetOf(files ...[]byte) *dfo.Dataset {
	data := &dfo.Dataset{}
	for i, f := range files {
		data.Members = append(data.Members, dfo.Member{Parts: []string{string(rune('a' + i))}, Parquet: f})
	}
	return data
}

// checked is an allocator that fails the test unless all its memory is released.
func checked(t testing.TB) table.Option {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	return table.WithAllocator(mem)
}

func read(t testing.TB, data *dfo.Dataset) grid {
	t.Helper()
	tbl, err := table.Read(t.Context(), data, checked(t))
	must(t, err)
	defer tbl.Release()
	return gridOf(tbl)
}

func readFile(t testing.TB, path string) grid {
	t.Helper()
	tbl, err := table.ReadFile(t.Context(), path, checked(t))
	must(t, err)
	defer tbl.Release()
	return gridOf(tbl)
}

func tempFile(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table.parquet")
	must(t, os.WriteFile(path, data, 0o666))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantGrid(t testing.TB, got, want grid) {
	t.Helper()
	sameRow := func(a, b []any) bool { return slices.Equal(a, b) || cmp.Equal(a, b, cmpopts.EquateNaNs()) }
	if !slices.Equal(got.Columns, want.Columns) || !slices.EqualFunc(got.Rows, want.Rows, sameRow) {
		t.Fatalf("table (-want +got):\n%s", cmp.Diff(want, got, cmpopts.EquateNaNs()))
	}
}

func wantError(t testing.TB, err error, code codes.Code, text string) {
	t.Helper()
	if e, ok := errors.AsType[*dfo.Error](err); !ok || e.Code != code || !strings.Contains(e.Error(), text) {
		t.Fatalf("got error %v, want %s with %q", err, code, text)
	}
}
