package table

import (
	"bytes"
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
// It makes no array of strings. In a dictionary page or a plain one it swaps
// each string for the column's code of it, and has the library read the pages
// as those of an int32 column.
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
	encoding := parquet.Encoding(page.Encoding())
	levels, values, err := splitPage(page, d.from.MaxDefinitionLevel() > 0)
	if err == nil {
		err = checkEncoding(encoding, values)
	}
	switch {
	case err != nil:
		return err
	case d.to.kind != kindText:
		return d.values.read(page, d.appendNumbers)
	case encoding == parquet.Encodings.Plain || page.Type() == file.PageTypeDictionaryPage:
		if page, err = d.recode(page, levels, values); err != nil {
			return err
		}
		return d.codes.read(page, d.appendCodes)
	case encoding == parquet.Encodings.RLEDict || encoding == parquet.Encodings.PlainDict:
		return d.codes.read(page, d.appendCodes)
	default:
		return d.values.read(page, d.appendText)
	}
}

// recode turns a plain page of strings, each after its length, into a plain page of their codes.
func (d *decoder) recode(page file.Page, levels, values []byte) (file.Page, error) {
	out := make([]byte, 0, 4+len(levels)+min(4*int(page.NumValues()), len(values)))
	if levels != nil {
		out = append(binary.LittleEndian.AppendUint32(out, uint32(len(levels))), levels...)
	}
	var last []byte
	var code int32
	for n := page.NumValues(); n > 0 && len(values) > 0; n-- {
		text, rest, err := cutSized(values)
		if err == nil && (code == nullCode || !bytes.Equal(text, last)) {
			code, err = d.to.words.code(text)
		}
		if err != nil {
			return nil, err
		}
		out, last, values = binary.LittleEndian.AppendUint32(out, uint32(code)), text, rest
	}
	buffer, plain, rle := memory.NewBufferBytes(out), parquet.Encodings.Plain, parquet.Encodings.RLE
	if page.Type() == file.PageTypeDictionaryPage {
		return file.NewDictionaryPage(buffer, page.NumValues(), plain), nil
	}
	return file.NewDataPageV1(buffer, page.NumValues(), plain, rle, rle, int32(len(out))), nil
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

// appendText is for the encodings that recode does not read.
func (d *decoder) appendText(b batch) error {
	texts := b.RecordReader.(file.BinaryRecordReader).GetBuilderChunks()[0].(*array.Binary)
	defer texts.Release()
	for i := range b.rows {
		if b.isNull(i) {
			d.to.appendNulls(1)
			continue
		}
		if err := d.to.repeatText(texts.Value(i), 1); err != nil {
			return err
		}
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
