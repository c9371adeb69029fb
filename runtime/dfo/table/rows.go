package table

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// ReadRows returns the rows of [Read] with no table to release. They can be
// ranged over any number of times, kept, and shared between goroutines.
// [Columns] names the columns even when there is no row.
func ReadRows(ctx context.Context, data *dfo.Dataset, opts ...Option) (iter.Seq[Row], error) {
	tbl, err := tableOf(readSorted(ctx, data, opts, heap))
	if err != nil {
		return nil, err
	}
	return Rows(tbl), nil
}

// Rows ranges over a table of [Read] or [ReadFile] without allocating for a row or
// a cell. The rows, and the strings that they give, are valid until it is released.
func Rows(tbl arrow.Table) iter.Seq[Row] {
	v := newView(tbl)
	return func(yield func(Row) bool) {
		for i := range int(tbl.NumRows()) {
			if !yield(Row{v, i}) {
				return
			}
		}
	}
}

// Row is one observation. Its methods that return a string give "" for a null
// cell or a missing column; [Row.Cell] tells those from empty text.
type Row struct {
	view  *view
	index int
}

// Part returns the part of the question that the row answers, if members were stacked.
func (r Row) Part() string { return r.view.part.at(r.index).String() }

// Period returns the time period as text, such as "2022" or "2018/2023", whatever its type in the file.
func (r Row) Period() string { return r.view.period.at(r.index).String() }

// Year returns the time period, if it is a single year.
func (r Row) Year() (int, bool) {
	period := r.Period()
	if len(period) != 4 || strings.ContainsFunc(period, func(r rune) bool { return r < '0' || r > '9' }) {
		return 0, false
	}
	year, err := strconv.Atoi(period)
	return year, err == nil
}

// Value returns the observed number, if there is one.
func (r Row) Value() (float64, bool) { return r.view.value.at(r.index).Float() }

// Unit returns the unit's label, or else its code.
func (r Row) Unit() string { return r.first(r.view.unit) }

// Provider returns the label of who gave the financing, or else its code.
func (r Row) Provider() string { return r.first(r.view.provider) }

// Recipient returns the label of who received the financing, or else its code.
func (r Row) Recipient() string { return r.first(r.view.recipient) }

// Subject returns the label of the country or region that an indicator is about, or else its code.
func (r Row) Subject() string { return r.first(r.view.subject) }

// Cell returns the row's cell of a column. It is null if there is no such column.
func (r Row) Cell(column string) Cell { return r.view.byName[column].at(r.index) }

// Columns returns the table's column names, in order.
func (r Row) Columns() []string { return slices.Clone(r.view.names) }

// MarshalJSON writes the row as an object, with a property for each column in order.
func (r Row) MarshalJSON() ([]byte, error) {
	out := []byte("{")
	for i, name := range r.view.names {
		if i > 0 {
			out = append(out, ',')
		}
		out = r.Cell(name).appendJSON(append(appendJSONString(out, name), ':'))
	}
	return append(out, '}'), nil
}

func (r Row) first(slot []chunks) string {
	for _, column := range slot {
		if cell := column.at(r.index); !cell.IsNull() {
			return cell.String()
		}
	}
	return ""
}

// view is a table's columns, looked up once for all its rows.
type view struct {
	names                              []string
	byName                             map[string]chunks
	part, period, value                chunks
	unit, provider, recipient, subject []chunks
}

func newView(tbl arrow.Table) *view {
	v := &view{byName: map[string]chunks{}}
	for i := range int(tbl.NumCols()) {
		column := tbl.Column(i)
		v.names = append(v.names, column.Name())
		v.byName[column.Name()] = chunksOf(column)
	}
	v.part, v.period, v.value = v.byName[partColumn], v.byName[periodColumn], v.byName[valueColumn]
	v.unit, v.subject = v.slot("unit"), v.slot("observationAbout")
	v.provider, v.recipient = v.slot("financingProvider"), v.slot("financingRecipient")
	return v
}

// slot returns the columns of the reading slot that has name, the preferred one first.
func (v *view) slot(name string) []chunks {
	var columns []chunks
	for _, slot := range rules.ReadingOrderColumns() {
		if slices.Contains(slot, name) {
			for _, candidate := range slot {
				columns = append(columns, v.byName[candidate])
			}
		}
	}
	return columns
}

// chunks is a column that can be read by row. The zero one is all null.
type chunks struct {
	arrays []arrow.Array
	ends   []int // The number of rows up to the end of each array.
}

func chunksOf(column *arrow.Column) chunks {
	c, rows := chunks{arrays: column.Data().Chunks()}, 0
	for _, cells := range c.arrays {
		rows += cells.Len()
		c.ends = append(c.ends, rows)
	}
	return c
}

func (c chunks) at(row int) Cell {
	if len(c.arrays) == 1 { // It is so in every table of this package.
		return cellAt(c.arrays[0], row)
	}
	i, _ := slices.BinarySearch(c.ends, row+1)
	if i == len(c.arrays) {
		return Cell{}
	}
	return cellAt(c.arrays[i], row-c.ends[i]+c.arrays[i].Len())
}
