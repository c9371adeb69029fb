package table

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// batchRows is how many cells are handled at a time: few enough to stay in the processor's cache.
const batchRows = 4096

// readInto appends the file's cells of c's name to c.
func (s *source) readInto(ctx context.Context, c *column) (err error) {
	i, ok := s.index[c.name]
	if !ok || s.fields[i].kind == kindNull {
		c.appendNulls(s.rows)
		return nil
	}
	defer recoverDamage(&err)
	d := newDecoder(s.reader.MetaData().Schema.Column(i), c)
	for g := range s.reader.NumRowGroups() {
		group := s.reader.RowGroup(g)
		if group.NumRows() == 0 {
			continue
		}
		pages, err := group.GetColumnPageReader(i)
		if err != nil {
			return damaged(err)
		}
		if err := d.readChunk(ctx, pages, int(group.NumRows())); err != nil {
			return err
		}
	}
	return nil
}

// decoder appends one column of one file to a column.
//
// It never expands dictionary-encoded text. It swaps the dictionary page for
// one that lists the column's code of each string, and has the library read the
// pages that refer to it as those of an int32 column.
type decoder struct {
	to     *column
	from   *schema.Column
	values *pageReader
	codes  *pageReader // for text only
}

func newDecoder(from *schema.Column, to *column) *decoder {
	d := &decoder{to: to, from: from, values: newPageReader(from)}
	if to.kind == kindText {
		node := schema.NewInt32Node(from.Name(), from.SchemaNode().RepetitionType(), -1)
		d.codes = newPageReader(schema.NewColumn(node, from.MaxDefinitionLevel(), 0))
	}
	return d
}

func (d *decoder) readChunk(ctx context.Context, pages file.PageReader, rows int) error {
	defer pages.Close()
	d.values.startChunk()
	if d.codes != nil {
		d.codes.startChunk()
	}
	for rows > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !pages.Next() {
			return damaged(cmp.Or(pages.Err(), io.ErrUnexpectedEOF))
		}
		page := pages.Page()
		if page.Type() != file.PageTypeDictionaryPage {
			if rows -= int(page.NumValues()); rows < 0 {
				return damaged(errors.New("more cells than rows"))
			}
		}
		if err := d.readPage(page); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) readPage(page file.Page) error {
	if err := checkEncoding(page, d.from.MaxDefinitionLevel() > 0); err != nil {
		return err
	}
	switch encoding := parquet.Encoding(page.Encoding()); {
	case d.to.kind != kindText:
		return d.values.read(page, d.appendNumbers)
	case page.Type() == file.PageTypeDictionaryPage:
		codes, err := d.recode(page)
		if err != nil {
			return err
		}
		return d.codes.read(codes, nil)
	case encoding == parquet.Encodings.RLEDict || encoding == parquet.Encodings.PlainDict:
		return d.codes.read(page, d.appendCodes)
	default:
		return d.values.read(page, d.appendText)
	}
}

// recode turns a dictionary page of strings, each after its length, into one of their codes.
func (d *decoder) recode(page file.Page) (file.Page, error) {
	var codes []byte
	data := page.Data()
	for range page.NumValues() {
		if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
			return nil, damaged(errors.New("a dictionary is cut short"))
		}
		end := 4 + binary.LittleEndian.Uint32(data)
		code, err := d.to.codeOf(data[4:end])
		if err != nil {
			return nil, err
		}
		codes, data = binary.LittleEndian.AppendUint32(codes, uint32(code)), data[end:]
	}
	return file.NewDictionaryPage(memory.NewBufferBytes(codes), page.NumValues(), parquet.Encodings.Plain), nil
}

func (d *decoder) appendCodes(b batch) error {
	codes := arrow.GetData[int32](b.Values())[:b.rows]
	for i, level := range b.levels {
		if level == 0 {
			codes[i] = nullCode
		}
	}
	d.to.appendCodes(codes)
	return nil
}

func (d *decoder) appendText(b batch) error {
	texts := b.RecordReader.(file.BinaryRecordReader).GetBuilderChunks()[0].(*array.Binary)
	defer texts.Release()
	for i := range b.rows {
		if b.isNull(i) {
			d.to.appendNulls(1)
			continue
		}
		code, err := d.to.codeOf(texts.Value(i))
		if err != nil {
			return err
		}
		d.to.repeatCode(code, 1)
	}
	return nil
}

func (d *decoder) appendNumbers(b batch) error {
	switch d.from.PhysicalType() {
	case parquet.Types.Boolean:
		return appendIntegers[uint8](d.to, b)
	case parquet.Types.Int32:
		if logical, ok := d.from.LogicalType().(schema.IntLogicalType); ok && !logical.IsSigned() {
			return appendIntegers[uint32](d.to, b)
		}
		return appendIntegers[int32](d.to, b)
	case parquet.Types.Int64:
		return appendIntegers[int64](d.to, b)
	case parquet.Types.Float:
		appendFloats[float32](d.to, b)
	default:
		appendFloats[float64](d.to, b)
	}
	return nil
}

func appendIntegers[T uint8 | int32 | uint32 | int64](c *column, b batch) error {
	for i, value := range arrow.GetData[T](b.Values())[:b.rows] {
		if b.isNull(i) {
			c.appendNulls(1)
		} else if err := c.appendInt(int64(value)); err != nil {
			return err
		}
	}
	return nil
}

func appendFloats[T float32 | float64](c *column, b batch) {
	for i, value := range arrow.GetData[T](b.Values())[:b.rows] {
		if b.isNull(i) {
			c.appendNulls(1)
		} else {
			c.appendBits(math.Float64bits(float64(value)))
		}
	}
}
