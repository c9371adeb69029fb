package main

import (
	"bufio"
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

// column is one column of an aligned table.
type column struct {
	lines   []string // Its name and then its cells, all printable.
	width   int      // In character cells of a terminal.
	numeric bool     // It is aligned to the right, and never cut.
}

const gutter = "  "

func (c *column) add(text string) {
	text = printable.Line(text)
	c.lines, c.width = append(c.lines, text), max(c.width, widthOf(text))
}

func newColumns(names []string, rows ...[]string) []*column {
	columns := make([]*column, len(names))
	for i, name := range names {
		columns[i] = &column{}
		columns[i].add(name)
		for _, row := range rows {
			columns[i].add(row[i])
		}
	}
	return columns
}

// readColumns reads up to limit rows of a dataset, and counts all that it has.
func readColumns(ctx context.Context, data *dfo.Dataset, limit int) (columns []*column, rows int, err error) {
	tbl, err := table.Read(ctx, data)
	if err != nil {
		return nil, 0, err
	}
	defer tbl.Release()
	var names []string
	for _, field := range tbl.Schema().Fields() {
		names = append(names, field.Name)
	}
	columns = newColumns(names)
	for row := range table.Rows(tbl) {
		if limit--; limit < 0 || ctx.Err() != nil {
			break
		}
		for i, c := range columns {
			cell := row.Cell(names[i])
			_, isNumber := cell.Float()
			c.numeric = c.numeric || isNumber
			c.add(cell.String())
		}
	}
	return columns, int(tbl.NumRows()), ctx.Err()
}

// importance orders columns for a screen that cannot hold them all. A lower number stays longer.
func (c *column) importance() int {
	switch name, cells := c.lines[0], c.lines[1:]; {
	case name == "value":
		return 0
	case name == "time_period":
		return 1
	case slices.ContainsFunc(cells, func(cell string) bool { return cell != cells[0] }):
		return 2 // It tells the rows apart.
	case name == "unit_label":
		return 3
	}
	return 4
}

// fit returns the most important columns that a line can hold, in their order, and narrows those with long text.
func fit(columns []*column, lineWidth int) []*column {
	const narrowest = 10 // Less text than this is seldom recognised.
	ranked := slices.SortedStableFunc(slices.Values(columns), func(a, b *column) int { return a.importance() - b.importance() })
	granted, free := map[*column]int{}, lineWidth+len(gutter)
	for n, c := range ranked {
		wanted := c.width
		if !c.numeric {
			wanted = min(wanted, max(narrowest, min(lineWidth/4, free-len(gutter))))
		}
		if wanted+len(gutter) > free && n > 0 {
			break
		}
		granted[c], free = wanted, free-wanted-len(gutter)
	}
	// What is left of the line goes to the columns that were cut.
	for _, c := range ranked[:len(granted)] {
		extra := max(0, min(free, c.width-granted[c]))
		c.width, free = granted[c]+extra, free-extra
	}
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return granted[c] == 0 })
}

func writeAligned(w io.Writer, columns []*column) error {
	out := bufio.NewWriter(w)
	for row := 0; len(columns) > 0 && row < len(columns[0].lines); row++ {
		var line strings.Builder
		for _, c := range columns {
			text := cut(c.lines[row], c.width)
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
