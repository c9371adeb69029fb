package table

import (
	"context"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/dfogen/dfogen/out/codes"
)

// table sorts the rows and moves them into Arrow arrays, which empties the stack's columns.
func (s *stack) table(ctx context.Context, mem memory.Allocator) (arrow.Table, error) {
	order, err := s.order(ctx)
	if err != nil {
		return nil, coded(codes.ContractViolation, cannotRead, err)
	}
	g := gatherer{mem: mem, order: order}
	g.zeros = g.buffer(4 * len(order))
	defer g.zeros.Release()
	clear(g.zeros.Bytes())

	fields, arrays := make([]arrow.Field, len(s.columns)), make([][]arrow.Array, len(s.columns))
	defer func() {
		for _, chunks := range arrays {
			for _, chunk := range chunks {
				chunk.Release()
			}
		}
	}()
	err = inParallel(ctx, len(s.columns), func(_ context.Context, i int) error {
		c := s.columns[i]
		fields[i], arrays[i] = arrow.Field{Name: c.name, Type: c.typ, Nullable: true}, []arrow.Array{g.array(c)}
		*c = column{}
		return nil
	})
	if err != nil {
		return nil, coded(codes.ContractViolation, cannotRead, err)
	}
	return array.NewTableFromSlice(arrow.NewSchema(fields, nil), arrays), nil
}

// gatherer copies columns into Arrow arrays, with row order[i] as their row i.
type gatherer struct {
	mem   memory.Allocator
	order []int32
	zeros *memory.Buffer // The indexes of every constant text column, and the validity of every null one.
}

func (g gatherer) array(c *column) arrow.Array {
	var values *memory.Buffer
	switch c.typ.ID() {
	case arrow.NULL:
		return array.NewNull(len(g.order))
	case arrow.DICTIONARY:
		return g.text(c)
	case arrow.BOOL:
		values = g.bitmap(func(row int32) bool { return c.bits[row] != 0 })
	case arrow.DATE32:
		values = gatherBits[int32](g, c)
	case arrow.DECIMAL128:
		values = gatherDecimals(g, c, arrow.Decimal128SizeBytes, decimal128.FromBigInt)
	case arrow.DECIMAL256:
		values = gatherDecimals(g, c, arrow.Decimal256SizeBytes, decimal256.FromBigInt)
	default:
		values = gatherBits[uint64](g, c)
	}
	var valid *memory.Buffer
	if c.nulls != nil || c.words != nil {
		valid = g.bitmap(func(row int32) bool { return !c.isNull(int(row)) })
	}
	return g.assemble(c.typ, valid, values)
}

func gatherBits[T int32 | uint64](g gatherer, c *column) *memory.Buffer {
	buffer := g.buffer(c.typ.(arrow.FixedWidthDataType).Bytes() * len(g.order))
	values := arrow.GetData[T](buffer.Bytes())
	for i, row := range g.order {
		values[i] = T(c.bits[row])
	}
	return buffer
}

func gatherDecimals[T decimal128.Num | decimal256.Num](g gatherer, c *column, size int, from func(*big.Int) T) *memory.Buffer {
	byCode := make([]T, c.words.len()+1)
	for code := 1; code < len(byCode); code++ {
		byCode[code] = from(digitsOfWord(c.words.word(int32(code))))
	}
	buffer := g.buffer(size * len(g.order))
	values, codes := arrow.GetData[T](buffer.Bytes()), c.expand()
	for i, row := range g.order {
		values[i] = byCode[codes[row]]
	}
	return buffer
}

func (g gatherer) text(c *column) arrow.Array {
	var indexes arrow.Array
	if c.codes != nil {
		indexes = g.indexes(c.codes)
	} else {
		// A file's dictionary may hold words that no cell uses, so the constant gets one of its own.
		only := newDictionary()
		var valid *memory.Buffer
		if c.constant == nullCode {
			valid = g.zeros
			valid.Retain()
		} else {
			only.text = c.words.word(c.constant)
			only.offsets = append(only.offsets, int32(len(only.text)))
		}
		g.zeros.Retain()
		c.words, indexes = only, g.assemble(arrow.PrimitiveTypes.Int32, valid, g.zeros)
	}
	defer indexes.Release()

	offsets, text := g.take(arrow.GetBytes(c.words.offsets)), g.take(c.words.text)
	defer offsets.Release()
	defer text.Release()
	data := array.NewData(arrow.BinaryTypes.String, c.words.len(), []*memory.Buffer{nil, offsets, text}, nil, 0, 0)
	defer data.Release()
	words := array.NewStringData(data)
	defer words.Release()

	cells := array.NewDictionaryArray(textType, indexes, words)
	cells.Dictionary() // The first call writes to the array, which goroutines may then share.
	return cells
}

func (g gatherer) indexes(codes []int32) arrow.Array {
	buffer := g.buffer(4 * len(g.order))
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
	return g.assemble(arrow.PrimitiveTypes.Int32, valid, buffer)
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

// take returns bytes as a buffer of the caller's allocator, which needs no copy if that is Go's heap.
func (g gatherer) take(bytes []byte) *memory.Buffer {
	if _, onHeap := g.mem.(*memory.GoAllocator); onHeap {
		return memory.NewBufferBytes(bytes)
	}
	buffer := g.buffer(len(bytes))
	copy(buffer.Bytes(), bytes)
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
