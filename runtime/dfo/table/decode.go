package table

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

const (
	// batchRows is how many cells are handled at a time: few enough to stay in the processor's cache.
	batchRows = 8192
	// batchBytes bounds the strings of one batch, where a page can repeat a long one at no cost.
	batchBytes = 32 << 20
)

// readColumn decodes one column on its own, for a caller that soon drops it.
func (s *source) readColumn(ctx context.Context, name string) (*column, error) {
	size := int64(s.rows) * cellBytes(s.typeOf(name))
	if err := s.mem.take(size); err != nil {
		return nil, fmt.Errorf("%s: %d rows: %w", s.name, s.rows, err)
	}
	c := newColumn(name, s.typeOf(name), s.rows)
	err := s.readInto(ctx, c)
	s.mem.give(size + c.accounted)
	return c, err
}

// readInto appends to c the cells of the file's column that has c's name.
func (s *source) readInto(ctx context.Context, c *column) error {
	i := s.index[c.name]
	d := decoder{to: c, mem: s.mem, from: s.reader.MetaData().Schema.Column(i), fromType: s.fields[i].Type}
	for g := range s.reader.NumRowGroups() {
		if err := d.readChunk(ctx, s.reader.RowGroup(g), i); err != nil {
			return fmt.Errorf("%s: column %q: %w", s.name, c.name, err)
		}
	}
	return nil
}

// decoder appends one column of one file to a column of a stack.
type decoder struct {
	to       *column
	mem      *budget
	from     *schema.Column
	fromType arrow.DataType
	codes    []int32 // The column's code for each string in the dictionary of the chunk being read.
}

// errRepeatedWord reports a valid dictionary page that holds a string twice. The
// library's dictionary reader drops the second, which shifts every later index.
var errRepeatedWord = errors.New("a dictionary repeats a string")

// readChunk reads a column's pages in one row group.
func (d *decoder) readChunk(ctx context.Context, group *file.RowGroupReader, column int) (err error) {
	defer recoverDamage(&err)
	if group.NumRows() == 0 {
		return nil
	}
	err = d.readPasses(ctx, group, column, d.passes())
	if errors.Is(err, errRepeatedWord) { // It is found before any cell of the chunk is appended.
		err = d.readPasses(ctx, group, column, []pass{{as: d.from}})
	}
	return err
}

// A pass reads consecutive pages of a chunk with one of the library's record readers.
// It ends at the first page that it does not take, where the next pass starts.
type pass struct {
	as        *schema.Column              // The column that the library is told it reads.
	takes     func(parquet.Encoding) bool // It is nil if the pass takes every page.
	asIndexes bool                        // Text is read as indexes into the chunk's dictionary.
}

func holdsIndexes(e parquet.Encoding) bool {
	return e == parquet.Encodings.RLEDict || e == parquet.Encodings.PlainDict
}

// passes says how a chunk is read. Two are enough, because a writer changes its
// encoding at most once in a chunk, when the dictionary grows too large.
func (d *decoder) passes() []pass {
	// standIn has the pages of one encoding decoded as another type, which stores them in the same bytes.
	standIn := func(encoding parquet.Encoding, node *schema.PrimitiveNode) []pass {
		return []pass{
			{as: d.from, takes: func(e parquet.Encoding) bool { return e != encoding }},
			{as: schema.NewColumn(node, d.from.MaxDefinitionLevel(), 0), takes: func(e parquet.Encoding) bool { return e == encoding }},
		}
	}
	name, repetition := d.from.Name(), d.from.SchemaNode().RepetitionType()
	switch physical := d.from.PhysicalType(); {
	case d.fromType == textType:
		return []pass{{as: d.from, takes: holdsIndexes, asIndexes: true}, {as: d.from}}
	case physical == parquet.Types.Int32:
		// DuckDB gives the differences between 32-bit integers 33 bits, which only the 64-bit decoder takes.
		return standIn(parquet.Encodings.DeltaBinaryPacked, schema.NewInt64Node(name, repetition, -1))
	case physical == parquet.Types.FixedLenByteArray:
		// The library has this decoder only for byte arrays of varying length.
		return standIn(parquet.Encodings.DeltaByteArray, schema.NewByteArrayNode(name, repetition, -1))
	}
	return []pass{{as: d.from}}
}

func (d *decoder) readPasses(ctx context.Context, group *file.RowGroupReader, column int, passes []pass) error {
	all, err := group.GetColumnPageReader(column)
	if err != nil {
		return damaged(err)
	}
	defer all.Close()
	d.codes = d.codes[:0]
	p := &pages{PageReader: all, chunkRows: int(group.NumRows())}
	for _, p.pass = range passes {
		if err := d.readPass(ctx, p); err != nil || p.chunkRows == 0 {
			return err
		}
	}
	return fmt.Errorf("the encoding %s after another is not supported", p.encoding)
}

// readPass has the library decode pages until the chunk ends or p holds one back.
func (d *decoder) readPass(ctx context.Context, p *pages) error {
	var strings arrow.DataType = arrow.BinaryTypes.Binary
	if p.asIndexes {
		strings = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: strings}
	}
	records := file.NewRecordReader(p.as, file.LevelInfo{NullSlotUsage: 1, DefLevel: p.as.MaxDefinitionLevel()}, strings, d.mem, nil)
	defer records.Release()
	records.SetPageReader(p)
	for p.chunkRows > 0 {
		// Asking for one cell takes the reader into the next page, which then sets the size of a batch.
		want := max(min(p.pageRows, p.batch), 1)
		rows, err := records.ReadRecords(int64(want))
		switch {
		case p.fault != nil || p.heldBack:
			return p.fault
		case err != nil || rows != int64(want):
			return damaged(cmp.Or(err, io.ErrUnexpectedEOF))
		}
		p.pageRows, p.chunkRows = p.pageRows-want, p.chunkRows-want
		if err := cmp.Or(d.appendBatch(records, want, p.words), d.to.account(d.mem), ctx.Err()); err != nil {
			return err
		}
		records.Reset()
	}
	return nil
}

// pages hands a chunk's pages to the library, and checks each on the way.
type pages struct {
	file.PageReader
	pass
	encoding parquet.Encoding // The encoding of the current page.
	heldBack bool             // The current page is not for this pass, so the next pass starts with it.
	fault    error            // Why the current page was refused.

	chunkRows, pageRows int // How many cells are still to be read, of the chunk and of the current page.
	batch               int // How many cells of the current page may be read at a time.
	words, longestWord  int // The number of strings in the chunk's dictionary, and the size of the longest.
}

// Next reports false, as at the end of the chunk, for a page that is held back or refused.
func (p *pages) Next() bool {
	for p.heldBack || p.PageReader.Next() {
		page := p.Page()
		rows := int(page.NumValues())
		if page.Type() == file.PageTypeDictionaryPage {
			if p.words = rows; p.as.PhysicalType() == parquet.Types.ByteArray {
				p.longestWord = longestWord(page.Data())
			}
			// Indexes save no work if the words seldom repeat.
			p.heldBack = p.asIndexes && p.words > batchRows && 4*p.words > p.chunkRows
			return !p.heldBack
		}
		if rows == 0 { // The library would take it for the end of the chunk.
			continue
		}
		p.encoding = parquet.Encoding(page.Encoding())
		if p.heldBack = p.takes != nil && !p.takes(p.encoding); p.heldBack {
			return false
		}
		longest := 1
		if p.encoding == parquet.Encodings.DeltaByteArray {
			longest += len(page.Data())
		} else if holdsIndexes(p.encoding) && !p.asIndexes {
			longest += p.longestWord
		}
		p.pageRows, p.batch = rows, min(batchRows, batchBytes/longest)
		if p.fault = checkDeltaBlocks(page, p.as.MaxDefinitionLevel() > 0); rows > p.chunkRows {
			p.fault = damaged(errors.New("more cells than rows"))
		}
		return p.fault == nil
	}
	return false
}

// longestWord measures a dictionary page of strings, each of which follows its length.
func longestWord(page []byte) (longest int) {
	for len(page) >= 4 {
		size := int(min(int64(binary.LittleEndian.Uint32(page)), int64(len(page)-4)))
		longest, page = max(longest, size), page[4+size:]
	}
	return longest
}

// Close leaves the chunk open for the next pass.
func (p *pages) Close() error { return nil }

// appendBatch appends the cells that records has just read.
func (d *decoder) appendBatch(records file.RecordReader, rows, words int) error {
	if strings, ok := records.(file.BinaryRecordReader); ok {
		cells := strings.GetBuilderChunks()[0]
		defer cells.Release()
		if decimal, ok := d.fromType.(arrow.DecimalType); ok {
			return d.appendDecimals(cells, decimal.GetScale())
		} else if indexed, ok := cells.(*array.Dictionary); ok {
			return d.appendIndexes(indexed, words)
		}
		return d.to.appendWords(cells.(*array.Binary))
	}
	var levels []int16
	if records.NullCount() > 0 {
		levels = records.DefLevels()
	}
	values, unsigned := records.Values(), d.from.LogicalType().SortOrder() == schema.SortUNSIGNED
	physical := d.from.PhysicalType()
	if records.Type() != physical { // 32-bit integers were decoded as 64-bit ones.
		narrow := arrow.GetData[int32](values)
		for i, n := range arrow.GetData[int64](values)[:rows] {
			narrow[i] = int32(n)
		}
	}
	switch {
	case physical == parquet.Types.Boolean:
		return appendIntegers(d, values[:rows], levels)
	case physical == parquet.Types.Int32 && unsigned:
		return appendIntegers(d, arrow.GetData[uint32](values)[:rows], levels)
	case physical == parquet.Types.Int32:
		return appendIntegers(d, arrow.GetData[int32](values)[:rows], levels)
	case physical == parquet.Types.Int64 && unsigned:
		return appendIntegers(d, arrow.GetData[uint64](values)[:rows], levels)
	case physical == parquet.Types.Int64:
		return appendIntegers(d, arrow.GetData[int64](values)[:rows], levels)
	case physical == parquet.Types.Float:
		return appendEach(d.to, arrow.GetData[float32](values)[:rows], levels, func(x float32) error { return d.to.appendFloat(float64(x)) })
	case physical == parquet.Types.Double:
		return appendEach(d.to, arrow.GetData[float64](values)[:rows], levels, d.to.appendFloat)
	default:
		return appendEach(d.to, parquet.Int96Traits.CastFromBytes(values)[:rows], levels, func(stamp parquet.Int96) error {
			nanoseconds, err := stamp.ToTimestamp()
			return cmp.Or(err, d.to.appendInt(int64(nanoseconds)))
		})
	}
}

// appendEach appends values, which has a slot for each null. A null's level is 0, and levels is nil if there is none.
func appendEach[T any](c *column, values []T, levels []int16, appendOne func(T) error) error {
	for i, value := range values {
		if levels != nil && levels[i] == 0 {
			c.appendNulls(1)
		} else if err := appendOne(value); err != nil {
			return err
		}
	}
	return nil
}

func appendIntegers[T uint8 | int32 | uint32 | int64 | uint64](d *decoder, values []T, levels []int16) error {
	if decimal, ok := d.fromType.(arrow.DecimalType); ok {
		return appendEach(d.to, values, levels, func(n T) error { return d.to.appendDecimal(big.NewInt(int64(n)), decimal.GetScale()) })
	}
	factor := d.unitFactor()
	least, most := math.MinInt64/factor, math.MaxInt64/factor
	return appendEach(d.to, values, levels, func(value T) error {
		if n := int64(value); least <= n && n <= most && (n < 0) == (value < 0) {
			return d.to.appendInt(n * factor)
		}
		return fmt.Errorf("%d does not fit the type %s", value, d.to.typ)
	})
}

// unitFactor turns the file's unit of time into the column's, which is never coarser. It is 1 for other types.
func (d *decoder) unitFactor() int64 {
	from, timed := d.from.LogicalType().(interface{ TimeUnit() schema.TimeUnitType })
	if !timed {
		return 1
	}
	return int64(arrowUnits[from.TimeUnit()].Multiplier() / d.to.typ.(arrow.TemporalWithUnit).TimeUnit().Multiplier())
}

// appendIndexes appends text that was read as indexes. words is the number of strings that the chunk's dictionary page states.
func (d *decoder) appendIndexes(cells *array.Dictionary, words int) error {
	if dictionary := cells.Dictionary().(*array.Binary); dictionary.Len() != words {
		return errRepeatedWord
	} else if len(d.codes) == 0 {
		for i := range words {
			code, err := d.to.code(dictionary.Value(i), hashOf(dictionary.Value(i)))
			if err != nil {
				return err
			}
			d.codes = append(d.codes, code)
		}
	}
	if cells.NullN() == cells.Len() {
		d.to.appendNulls(cells.Len())
		return nil
	}
	// The indexes become codes in place. One beyond the dictionary panics, which is reported as damage.
	indexes, codes := cells.Indices().(*array.Int32).Int32Values(), d.codes
	if cells.NullN() == 0 {
		for i, index := range indexes {
			indexes[i] = codes[index]
		}
	} else {
		for i, index := range indexes {
			if indexes[i] = nullCode; cells.IsValid(i) {
				indexes[i] = codes[index]
			}
		}
	}
	d.to.appendCodes(indexes)
	return nil
}

// appendDecimals appends decimals that are stored in big-endian two's complement.
func (d *decoder) appendDecimals(cells arrow.Array, scale int32) (err error) {
	value := cells.(interface{ Value(int) []byte }).Value
	for i := 0; i < cells.Len() && err == nil; i++ {
		if cells.IsNull(i) {
			d.to.appendNulls(1)
		} else {
			err = d.to.appendDecimal(fromTwosComplement(value(i)), scale)
		}
	}
	return err
}
