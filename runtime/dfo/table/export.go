package table

import (
	"context"
	"io"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// WriteCSV writes the rows of [Read] to w as UTF-8 CSV, under a header that is
// there even when no row is. Lines end in "\n". A cell is spelled as by
// [Cell.String], so a null is empty, while empty text is "".
//
// Text that a spreadsheet would run as a formula, because it begins with =, +,
// - or @, gains a leading apostrophe. A number never does. [WriteJSONLines]
// changes no text.
//
// The text is written as it is made, in pieces that need no further buffering.
func WriteCSV(ctx context.Context, w io.Writer, data *dfo.Dataset, opts ...Option) error {
	rows, err := readSorted(ctx, data, opts, heap)
	if err != nil {
		return err
	}
	var header []byte
	var line lineFormat
	appendCell := appendCSV
	if rows.NumCols() == 1 {
		appendCell = appendOnlyCSV
	}
	for i, field := range rows.Schema().Fields() {
		if i > 0 {
			header, line.end = append(header, ','), append(line.end, ',')
		}
		header = appendCSVText(header, field.Name)
		line.add(rows.Column(i), appendCell)
	}
	line.end = append(line.end, '\n')
	if _, err = w.Write(append(header, '\n')); err == nil {
		err = line.write(ctx, w, int(rows.NumRows()))
	}
	return coded(codes.InvalidArgument, cannotWrite, err)
}

// WriteJSONLines writes each row of [Read] to w as one line of JSON, which is
// what [Row.MarshalJSON] gives. A dataset without rows writes nothing.
//
// The text is written as it is made, in pieces that need no further buffering.
func WriteJSONLines(ctx context.Context, w io.Writer, data *dfo.Dataset, opts ...Option) error {
	rows, err := readSorted(ctx, data, opts, heap)
	if err != nil {
		return err
	}
	line := lineFormat{end: []byte("{")}
	for i, field := range rows.Schema().Fields() {
		if i > 0 {
			line.end = append(line.end, ',')
		}
		line.end = append(appendJSONString(line.end, field.Name), ':')
		line.add(rows.Column(i), Cell.appendJSON)
	}
	line.end = append(line.end, "}\n"...)
	return coded(codes.InvalidArgument, cannotWrite, line.write(ctx, w, int(rows.NumRows())))
}

const cannotWrite = "cannot write the rows"

func appendCSV(c Cell, out []byte) []byte {
	if text, ok := c.Text(); ok {
		return appendCSVText(out, text)
	}
	return c.appendString(out)
}

// appendOnlyCSV is appendCSV for a table of one column, where a null would be an empty line, which readers skip.
func appendOnlyCSV(c Cell, out []byte) []byte {
	if c.IsNull() {
		return appendCSVText(out, "")
	}
	return appendCSV(c, out)
}

func appendCSVText(out []byte, text string) []byte {
	// A spreadsheet may trim spaces before it looks for a formula, and may read the full-width signs as these.
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, unicode.IsSpace))
	formula := strings.ContainsRune("=+-@＝＋－＠", first)
	// Quotes mark digits as text. They also keep a cell whole where a spreadsheet splits at semicolons or tabs.
	if !formula && text != "" && !unicode.IsDigit(first) && !strings.ContainsAny(text, "\",;\t\r\n") {
		return append(out, text...)
	}
	if out = append(out, '"'); formula {
		out = append(out, '\'')
	}
	return append(append(out, strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// lineFormat spells a row as a line. Most cells are text from a small dictionary,
// so each word is spelled once, together with the fixed text that comes before it.
type lineFormat struct {
	pieces  []piece
	end     []byte // The fixed text after the last piece.
	longest int    // About how long a line can be.

	spelledBytes int64
}

// piece is one cell that varies, and the fixed text before it.
type piece struct {
	cells      arrow.Array
	before     []byte
	appendCell func(Cell, []byte) []byte

	// For text from a small dictionary, spelled[indexes[row]] is the whole piece, unless the cell is null.
	spelled  [][]byte
	indexes  []int32
	hasNulls bool
}

const (
	maxSpelledBytes = 8 << 20   // The memory for the spelled words of all columns.
	blockBytes      = 512 << 10 // About how much is written at a time.
)

// add appends a column of [Read] to the line.
func (f *lineFormat) add(cells arrow.Array, appendCell func(Cell, []byte) []byte) {
	p := piece{cells: cells, before: f.end, appendCell: appendCell, hasNulls: cells.NullN() > 0}
	longest := 20
	if text, ok := cells.(*array.Dictionary); ok && cells.Len() > 0 {
		if !varies(text) {
			f.end = appendCell(cellAt(cells, 0), f.end)
			return
		}
		words := text.Dictionary().(*array.String)
		for i := range words.Len() {
			longest = max(longest, words.ValueLen(i))
		}
		if size := int64(len(words.ValueBytes())) + int64(words.Len())*int64(len(p.before)+32); size <= maxSpelledBytes-f.spelledBytes {
			f.spelledBytes += size
			p.indexes = text.Indices().(*array.Int32).Int32Values()
			for i := range words.Len() {
				p.spelled = append(p.spelled, appendCell(Cell{words, i}, append([]byte(nil), p.before...)))
			}
		}
	}
	f.pieces, f.end, f.longest = append(f.pieces, p), nil, f.longest+len(p.before)+longest
}

func (f *lineFormat) appendLines(out []byte, start, end int) []byte {
	for row := start; row < end; row++ {
		for i := range f.pieces {
			if p := &f.pieces[i]; p.spelled != nil && (!p.hasNulls || p.cells.IsValid(row)) {
				out = append(out, p.spelled[p.indexes[row]]...)
			} else {
				out = p.appendCell(cellAt(p.cells, row), append(out, p.before...))
			}
		}
		out = append(out, f.end...)
	}
	return out
}

// write spells blocks of rows on all processors, and writes them to w in order from the caller's goroutine.
func (f *lineFormat) write(ctx context.Context, w io.Writer, rows int) error {
	blockRows := max(blockBytes/(f.longest+len(f.end)), 1)
	// Each channel holds the text of one block that is being spelled. Its buffer is used again for a later block.
	blocks := make([]chan []byte, runtime.GOMAXPROCS(0)+1)
	spell := func(n int, buffer []byte) {
		if start := n * blockRows; start < rows {
			go func() { blocks[n%len(blocks)] <- f.appendLines(buffer, start, min(start+blockRows, rows)) }()
		}
	}
	for n := range blocks {
		blocks[n] = make(chan []byte, 1)
		spell(n, nil)
	}
	for n := 0; n*blockRows < rows; n++ {
		text := <-blocks[n%len(blocks)]
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
		spell(n+len(blocks), text[:0])
	}
	return nil
}
