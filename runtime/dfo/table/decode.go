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
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

const (
	// batchRows is how many cells are ranked or written at a time: few enough to stay in the processor's cache.
	batchRows = 8192
	// decodedRows is how many cells the library decodes at a time. For every chunk, it allocates
	// room for the next power of two above that, so the number is just below one.
	decodedRows = 4095
	// batchBytes bounds the strings of one batch, where a page can repeat a long one at no cost.
	batchBytes = 32 << 20
)

// decoder appends a chunk, which is one column of one row group, to a builder. It turns
// the chunk's pages itself and checks each, and then has the library decode that page.
type decoder struct {
	to       builder
	mem      *budget
	from     *schema.Column
	fromType arrow.DataType

	pages   pageReader
	readers map[parquet.Encoding]file.RecordReader

	longestWord int     // The size of the longest string in the chunk's dictionary.
	asIndexes   bool    // Text is read as indexes into that dictionary, where a page holds them, and otherwise as values.
	indexes     []int32 // The builder's index for each of those.
}

// pageReader is what the library sees of a chunk: its dictionary, and the page that the decoder has turned to.
type pageReader struct {
	file.PageReader
	dictionary *file.DictionaryPage
}

func (p *pageReader) Next() bool                                       { return true }
func (p *pageReader) Close() error                                     { return nil }
func (p *pageReader) GetDictionaryPage() (*file.DictionaryPage, error) { return p.dictionary, nil }

func (d *decoder) readChunk(ctx context.Context, group *file.RowGroupReader, column int) (err error) {
	defer recoverDamage(&err)
	if group.NumRows() == 0 {
		return nil
	}
	pages, err := group.GetColumnPageReader(column)
	if err != nil {
		return damaged(err)
	}
	defer pages.Close()
	d.pages.PageReader, d.readers = pages, map[parquet.Encoding]file.RecordReader{}
	for left := int(group.NumRows()); left > 0 && err == nil; {
		if !pages.Next() {
			return damaged(cmp.Or(pages.Err(), io.ErrUnexpectedEOF))
		}
		if page := pages.Page(); page.Type() == file.PageTypeDictionaryPage {
			err = d.readDictionary(page, left)
		} else if left -= int(page.NumValues()); left < 0 {
			err = damaged(errors.New("more cells than rows"))
		} else if page.NumValues() > 0 {
			err = d.readPage(ctx, page)
		}
	}
	for _, records := range d.readers {
		records.Release()
	}
	return err
}

// readDictionary keeps the dictionary page of a chunk of so many rows, and decides how its text is read.
func (d *decoder) readDictionary(page file.Page, rows int) error {
	data, words := page.Data(), int(page.NumValues())
	if d.pages.dictionary != nil {
		return damaged(errors.New("a second dictionary"))
	}
	d.pages.dictionary = file.NewDictionaryPage(memory.NewBufferBytes(data), page.NumValues(), parquet.Encoding(page.Encoding()))
	if d.from.PhysicalType() != parquet.Types.ByteArray {
		return nil
	}
	text, isText := d.to.(*textBuilder)
	d.asIndexes = isText && (words <= batchRows || 4*words <= rows) // Indexes save no work if the words seldom repeat.
	for range words {
		// Each string follows its length.
		if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
			return damaged(errors.New("a dictionary is cut short"))
		}
		word := data[4:][:binary.LittleEndian.Uint32(data)]
		d.longestWord, data = max(d.longestWord, len(word)), data[4+len(word):]
		if d.asIndexes {
			index, err := text.indexOf(word, hashOf(word))
			if err != nil {
				return err
			}
			d.indexes = append(d.indexes, index)
		}
	}
	// A valid page may hold a string twice, which the library's reader of indexes does not allow for.
	if distinct := slices.Compact(slices.Sorted(slices.Values(d.indexes))); len(distinct) < words {
		d.asIndexes = false
	}
	return nil
}

// readPage appends the cells of a data page, a batch at a time.
func (d *decoder) readPage(ctx context.Context, page file.Page) error {
	if err := checkDeltaBlocks(page, d.from.MaxDefinitionLevel() > 0); err != nil {
		return err
	}
	encoding, longest := parquet.Encoding(page.Encoding()), 1
	if encoding == parquet.Encodings.DeltaByteArray {
		longest += len(page.Data())
	} else if holdsIndexes(encoding) && !d.asIndexes {
		longest += d.longestWord
	}
	if d.readers[encoding] == nil {
		d.readers[encoding] = d.newReader(encoding)
	}
	records, batch := d.readers[encoding], max(min(decodedRows, batchBytes/longest), 1)
	for left := int(page.NumValues()); left > 0; left -= batch {
		rows := min(batch, left)
		if read, err := records.ReadRecords(int64(rows)); err != nil || read != int64(rows) {
			return damaged(cmp.Or(err, io.ErrUnexpectedEOF))
		}
		if err := cmp.Or(d.appendBatch(records, rows), ctx.Err()); err != nil {
			return err
		}
		records.Reset()
	}
	return nil
}

func holdsIndexes(e parquet.Encoding) bool {
	return e == parquet.Encodings.RLEDict || e == parquet.Encodings.PlainDict
}

// newReader returns the library's reader for the chunk's pages of one encoding.
// It decodes some as another type, which stores its values in the same bytes.
func (d *decoder) newReader(encoding parquet.Encoding) file.RecordReader {
	node := d.from.SchemaNode().(*schema.PrimitiveNode)
	var strings arrow.DataType = arrow.BinaryTypes.Binary
	switch {
	case holdsIndexes(encoding) && d.asIndexes:
		strings = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: strings}
	case encoding == parquet.Encodings.DeltaBinaryPacked && node.PhysicalType() == parquet.Types.Int32:
		// DuckDB gives the differences between 32-bit integers 33 bits, which only the 64-bit decoder takes.
		node = schema.NewInt64Node(node.Name(), node.RepetitionType(), -1)
	case encoding == parquet.Encodings.DeltaByteArray && node.PhysicalType() == parquet.Types.FixedLenByteArray:
		// The library has this decoder only for byte arrays of varying length.
		node = schema.NewByteArrayNode(node.Name(), node.RepetitionType(), -1)
	}
	level := d.from.MaxDefinitionLevel()
	records := file.NewRecordReader(schema.NewColumn(node, level, 0), file.LevelInfo{NullSlotUsage: 1, DefLevel: level}, strings, d.mem, nil)
	records.SetPageReader(&d.pages)
	return records
}

// appendBatch appends the cells that records has just read.
func (d *decoder) appendBatch(records file.RecordReader, rows int) error {
	var cells arrow.Array
	if strings, ok := records.(file.BinaryRecordReader); ok {
		cells = strings.GetBuilderChunks()[0]
		defer cells.Release()
	}
	if text, ok := d.to.(*textBuilder); ok {
		return cmp.Or(d.appendText(text, cells), text.charge(d.mem))
	}
	// A null has a slot among the values, and the level 0. A required column has no levels.
	appendValue, levels := d.appender(records, cells), records.DefLevels()
	for i := range rows {
		if len(levels) > 0 && levels[i] == 0 {
			d.to.AppendNulls(1)
		} else if err := appendValue(i); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) appendText(to *textBuilder, cells arrow.Array) error {
	indexed, ok := cells.(*array.Dictionary)
	if !ok {
		return to.appendWords(cells.(*array.Binary))
	}
	// The chunk's indexes become the builder's in place. One beyond the dictionary panics, which is reported as damage.
	indexes, ours := indexed.Indices().(*array.Int32).Int32Values(), d.indexes
	switch indexed.NullN() {
	case 0:
		for i, index := range indexes {
			indexes[i] = ours[index]
		}
	case len(indexes):
		for i := range indexes {
			indexes[i] = nullIndex
		}
	default:
		for i, index := range indexes {
			if indexed.IsNull(i) {
				indexes[i] = nullIndex
			} else {
				indexes[i] = ours[index]
			}
		}
	}
	to.appendIndexes(indexes)
	return nil
}

// appender returns a function that appends one value of a batch that is not text. Byte arrays are in cells.
func (d *decoder) appender(records file.RecordReader, cells arrow.Array) func(i int) error {
	values, physical := records.Values(), d.from.PhysicalType()
	unsigned := d.from.LogicalType().SortOrder() == schema.SortUNSIGNED
	if physical == parquet.Types.Int32 && records.Type() == parquet.Types.Int64 {
		narrow := arrow.GetData[int32](values)
		for i, n := range arrow.GetData[int64](values) {
			narrow[i] = int32(n)
		}
	}
	switch {
	case physical == parquet.Types.Boolean:
		return integerAppender(d, values)
	case physical == parquet.Types.Int32 && unsigned:
		return integerAppender(d, arrow.GetData[uint32](values))
	case physical == parquet.Types.Int32:
		return integerAppender(d, arrow.GetData[int32](values))
	case physical == parquet.Types.Int64 && unsigned:
		return integerAppender(d, arrow.GetData[uint64](values))
	case physical == parquet.Types.Int64:
		return integerAppender(d, arrow.GetData[int64](values))
	case physical == parquet.Types.Float:
		return floatAppender(d.to.(*array.Float64Builder), arrow.GetData[float32](values))
	case physical == parquet.Types.Double:
		return floatAppender(d.to.(*array.Float64Builder), arrow.GetData[float64](values))
	case physical == parquet.Types.Int96:
		return func(i int) error {
			nanoseconds, err := parquet.Int96Traits.CastFromBytes(values)[i].ToTimestamp()
			return cmp.Or(err, appendInt(d.to, int64(nanoseconds)))
		}
	}
	bytes, scale := cells.(interface{ Value(int) []byte }), d.fromType.(arrow.DecimalType).GetScale()
	return func(i int) error { return appendDecimal(d.to, fromTwosComplement(bytes.Value(i)), scale) }
}

func floatAppender[T float32 | float64](to *array.Float64Builder, values []T) func(i int) error {
	return func(i int) error {
		to.Append(float64(values[i]))
		return nil
	}
}

func integerAppender[T uint8 | int32 | uint32 | int64 | uint64](d *decoder, values []T) func(i int) error {
	if decimal, ok := d.fromType.(arrow.DecimalType); ok {
		return func(i int) error { return appendDecimal(d.to, big.NewInt(int64(values[i])), decimal.GetScale()) }
	}
	factor := int64(1) // It turns the file's unit of time into the builder's, which is never coarser.
	if from, timed := d.from.LogicalType().(interface{ TimeUnit() schema.TimeUnitType }); timed {
		factor = int64(arrowUnits[from.TimeUnit()].Multiplier() / d.to.Type().(arrow.TemporalWithUnit).TimeUnit().Multiplier())
	}
	least, most := math.MinInt64/factor, math.MaxInt64/factor
	return func(i int) error {
		if n := int64(values[i]); least <= n && n <= most && (n < 0) == (values[i] < 0) {
			return appendInt(d.to, n*factor)
		}
		return fmt.Errorf("%d does not fit the type %s", values[i], d.to.Type())
	}
}
