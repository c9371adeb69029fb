package main

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/dfogen/dfogen/internal/printable"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// column is one column of an aligned table. Its text is printable.
type column struct {
	name    string
	cells   []string
	width   int  // in character cells of a terminal
	numeric bool // it is aligned to the right, and never cut
}

const gutter = "  "

func newColumn(name string) column {
	name = printable.Line(name)
	return column{name: name, width: widthOf(name)}
}

func (c *column) add(cell string) {
	cell = printable.Line(cell)
	c.cells, c.width = append(c.cells, cell), max(c.width, widthOf(cell))
}

func textColumns(names []string, rows [][]string) []column {
	columns := make([]column, len(names))
	for i, name := range names {
		columns[i] = newColumn(name)
		for _, row := range rows {
			columns[i].add(row[i])
		}
	}
	return columns
}

// readColumns reads the first rows of a dataset, or all if limit is negative, and counts the rest.
func readColumns(ctx context.Context, data *dfo.Dataset, limit int) (columns []column, more int64, err error) {
	tbl, err := table.Read(ctx, data)
	if err != nil {
		return nil, 0, err
	}
	defer tbl.Release()
	fields := tbl.Schema().Fields()
	for _, field := range fields {
		columns = append(columns, newColumn(field.Name))
	}
	read := 0
	for row := range table.Rows(tbl) {
		if read == limit || ctx.Err() != nil {
			break
		}
		read++
		for i, field := range fields {
			cell := row.Cell(field.Name)
			_, isNumber := cell.Float()
			columns[i].numeric = columns[i].numeric || isNumber
			columns[i].add(cell.String())
		}
	}
	return columns, tbl.NumRows() - int64(read), ctx.Err()
}

// importance orders columns for a screen that cannot hold them all. A lower number stays longer.
func (c column) importance() int {
	switch {
	case c.name == "value":
		return 0
	case c.name == "time_period":
		return 1
	case len(c.cells) > 0 && slices.ContainsFunc(c.cells, func(cell string) bool { return cell != c.cells[0] }):
		return 2 // It tells the rows apart.
	case c.name == "unit_label":
		return 3
	}
	return 4
}

// fit returns the most important columns that a line can hold, in their order, with long text cut.
func fit(columns []column, lineWidth int) (shown []column) {
	order := make([]int, len(columns))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(columns[a].importance(), columns[b].importance()) })

	const narrowest = 10 // Less text than this is seldom recognised.
	widths, free := make([]int, len(columns)), lineWidth+len(gutter)
	for n, i := range order {
		wanted := columns[i].width
		if !columns[i].numeric {
			wanted = min(wanted, max(narrowest, min(lineWidth/4, free-len(gutter))))
		}
		if wanted+len(gutter) > free && n > 0 {
			break
		}
		widths[i], free = wanted, free-wanted-len(gutter)
	}
	for _, i := range order {
		if widths[i] > 0 {
			extra := max(0, min(free, columns[i].width-widths[i]))
			widths[i], free = widths[i]+extra, free-extra
		}
	}
	for i, c := range columns {
		if c.width = widths[i]; c.width > 0 {
			shown = append(shown, c)
		}
	}
	return shown
}

func writeAligned(w io.Writer, columns []column) error {
	out := bufio.NewWriter(w)
	for row := -1; len(columns) > 0 && row < len(columns[0].cells); row++ {
		var line strings.Builder
		for _, c := range columns {
			text := c.name
			if row >= 0 {
				text = c.cells[row]
			}
			text = cut(text, c.width)
			if padding := strings.Repeat(" ", c.width-widthOf(text)); c.numeric {
				line.WriteString(padding + text + gutter)
			} else {
				line.WriteString(text + padding + gutter)
			}
		}
		if _, err := out.WriteString(strings.TrimRight(line.String(), " ") + "\n"); err != nil {
			return err
		}
	}
	return out.Flush()
}

// writeTabbed writes rows for another program: no header, and a tab between cells.
func writeTabbed(w io.Writer, rows [][]string) error {
	var text strings.Builder
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable.Line(cell)
		}
		text.WriteString(strings.Join(cells, "\t") + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func runeWidth(r rune) int {
	if r < unicode.MaxASCII {
		return 1
	}
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

func widthOf(text string) (cells int) {
	for _, r := range text {
		cells += runeWidth(r)
	}
	return cells
}

// cut shortens text to a width, and marks the cut.
func cut(text string, limit int) string {
	if widthOf(text) <= limit {
		return text
	}
	for i, r := range text {
		if limit -= runeWidth(r); limit < 1 {
			return text[:i] + "…"
		}
	}
	return text
}
