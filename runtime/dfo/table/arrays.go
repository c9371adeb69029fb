package table

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

var textType = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}

// gatherer copies columns into Arrow arrays, with row order[i] as their row i.
type gatherer struct {
	mem   memory.Allocator
	order []int32
	zeros *memory.Buffer // the indexes of every constant text column, and the validity of every null one
}

func newTable(ctx context.Context, mem memory.Allocator, columns []*column, order []int32) (arrow.Table, error) {
	g := gatherer{mem: mem, order: order}
	g.zeros = g.buffer(arrow.Int32Traits.BytesRequired(len(order)))
	defer g.zeros.Release()
	clear(g.zeros.Bytes())

	fields, arrays := make([]arrow.Field, len(columns)), make([][]arrow.Array, len(columns))
	defer func() {
		for _, chunks := range arrays {
			for _, chunk := range chunks {
				chunk.Release()
			}
		}
	}()
	err := inParallel(ctx, len(columns), func(_ context.Context, i int) error {
		cells := g.array(columns[i])
		fields[i] = arrow.Field{Name: columns[i].name, Type: cells.DataType(), Nullable: true}
		arrays[i] = []arrow.Array{cells}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return array.NewTableFromSlice(arrow.NewSchema(fields, nil), arrays), nil
}

func (g gatherer) array(c *column) arrow.Array {
	switch c.kind {
	case kindText:
		return g.text(c)
	case kindInt:
		return g.primitive(arrow.PrimitiveTypes.Int64, g.numbers(c), c)
	case kindFloat:
		return g.primitive(arrow.PrimitiveTypes.Float64, g.numbers(c), c)
	case kindBool:
		return g.primitive(arrow.FixedWidthTypes.Boolean, g.bitmap(func(row int32) bool { return c.bits[row] != 0 }), c)
	default:
		return array.NewNull(len(g.order))
	}
}

func (g gatherer) numbers(c *column) *memory.Buffer {
	buffer := g.buffer(arrow.Uint64Traits.BytesRequired(len(g.order)))
	bits := arrow.GetData[uint64](buffer.Bytes())
	for i, row := range g.order {
		bits[i] = c.bits[row]
	}
	return buffer
}

func (g gatherer) primitive(typ arrow.DataType, values *memory.Buffer, c *column) arrow.Array {
	var valid *memory.Buffer
	if c.nulls != nil {
		valid = g.bitmap(func(row int32) bool { return !c.nulls[row] })
	}
	return g.assemble(typ, valid, values)
}

func (g gatherer) text(c *column) arrow.Array {
	words := array.NewBinaryBuilder(g.mem, arrow.BinaryTypes.String)
	defer words.Release()
	var indexes arrow.Array
	switch {
	case c.codes != nil:
		words.Reserve(c.words.len())
		words.ReserveData(len(c.words.text))
		for i := range int32(c.words.len()) {
			words.Append(c.words.word(i + 1))
		}
		indexes = g.indexes(c.codes)
	case c.only == nullCode:
		g.zeros.Retain()
		g.zeros.Retain()
		indexes = g.assemble(textType.IndexType, g.zeros, g.zeros)
	default:
		words.Append(c.words.word(c.only))
		g.zeros.Retain()
		indexes = g.assemble(textType.IndexType, nil, g.zeros)
	}
	defer indexes.Release()
	dictionary := words.NewArray()
	defer dictionary.Release()
	text := array.NewDictionaryArray(textType, indexes, dictionary)
	text.Dictionary() // the first call writes to the array, which goroutines may then share
	return text
}

func (g gatherer) indexes(codes []int32) arrow.Array {
	buffer := g.buffer(arrow.Int32Traits.BytesRequired(len(g.order)))
	indexes := arrow.GetData[int32](buffer.Bytes())
	hasNull := false
	for i, row := range g.order {
		if code := codes[row]; code == nullCode {
			indexes[i], hasNull = 0, true
		} else {
			indexes[i] = code - 1
		}
	}
	var valid *memory.Buffer
	if hasNull {
		valid = g.bitmap(func(row int32) bool { return codes[row] != nullCode })
	}
	return g.assemble(textType.IndexType, valid, buffer)
}

func (g gatherer) bitmap(isSet func(row int32) bool) *memory.Buffer {
	buffer := g.buffer(int(bitutil.BytesForBits(int64(len(g.order)))))
	bitmap := buffer.Bytes()
	clear(bitmap)
	for i, row := range g.order {
		if isSet(row) {
			bitutil.SetBit(bitmap, i)
		}
	}
	return buffer
}

func (g gatherer) buffer(size int) *memory.Buffer {
	buffer := memory.NewResizableBuffer(g.mem)
	buffer.Resize(size)
	return buffer
}

// assemble takes over the buffers. valid is nil when no cell is null.
func (g gatherer) assemble(typ arrow.DataType, valid, values *memory.Buffer) arrow.Array {
	defer values.Release()
	rows, nulls := len(g.order), 0
	if valid != nil {
		defer valid.Release()
		nulls = rows - bitutil.CountSetBits(valid.Bytes(), 0, rows)
	}
	data := array.NewData(typ, rows, []*memory.Buffer{valid, values}, nil, nulls, 0)
	defer data.Release()
	return array.MakeFromData(data)
}
