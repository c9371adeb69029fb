package table

import (
	"context"
	"encoding/binary"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// groupRows is the most rows of a row group, whose pages the library holds until it is whole.
const groupRows = 1 << 20

// writeParquet writes rows that a stack made.
func writeParquet(ctx context.Context, w io.Writer, rows arrow.RecordBatch, keys map[string]string) error {
	meta := metadata.NewKeyValueMetadata()
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if err := meta.Append(key, keys[key]); err != nil {
			return err
		}
	}
	props := []parquet.WriterProperty{
		parquet.WithAllocator(heap),
		parquet.WithCompression(compress.Codecs.Snappy),
		parquet.WithBatchSize(batchRows),
		parquet.WithDictionaryPageSizeLimit(math.MaxInt32), // keepsDictionary decides instead.
		// The library's statistics miss cells written as indexes, and readers would skip rows by them.
		parquet.WithStats(false),
	}
	nodes := make(schema.FieldList, rows.NumCols())
	for i, f := range rows.Schema().Fields() {
		logical, physical, length := parquetType(f.Type)
		var err error
		if nodes[i], err = schema.NewPrimitiveNodeLogical(f.Name, parquet.Repetitions.Optional, logical, physical, length, -1); err != nil {
			return err
		}
		props = append(props, parquet.WithDictionaryFor(f.Name, keepsDictionary(rows.Column(i))))
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1)
	if err != nil {
		return err
	}
	// The library closes a writer that has a Close method.
	out, err := file.NewParquetWriterWithError(struct{ io.Writer }{w}, root,
		file.WithWriterProps(parquet.NewWriterProperties(props...)), file.WithWriteMetadata(meta))
	if err != nil {
		return err
	}
	for start := int64(0); start < rows.NumRows(); start += groupRows {
		if err := writeGroup(ctx, out, rows.NewSlice(start, min(start+groupRows, rows.NumRows())).Columns()); err != nil {
			return err
		}
	}
	return out.Close()
}

// keepsDictionary reports whether a column is written as indexes into its dictionary.
// Each row group repeats the dictionary, so a large one is dropped if its words seldom
// repeat. Otherwise it must stay: the cells written in full could be larger than all memory.
func keepsDictionary(cells arrow.Array) bool {
	const large = 8 << 20
	text, ok := cells.(*array.Dictionary)
	if !ok {
		return false
	}
	words := text.Dictionary().(*array.String)
	size := int64(len(words.ValueBytes()))
	if size <= large {
		return words.Len() > 0
	}
	var inFull int64
	for row := range text.Len() {
		if text.IsValid(row) {
			inFull += int64(words.ValueLen(text.GetValueIndex(row)))
		}
	}
	return inFull > 2*size
}

func writeGroup(ctx context.Context, out *file.Writer, columns []arrow.Array) error {
	group, err := out.AppendBufferedRowGroupChecked()
	if err != nil {
		return err
	}
	err = inParallel(ctx, len(columns), func(_ context.Context, i int) error {
		w, err := group.Column(i)
		if err != nil {
			return err
		}
		return writeChunk(w, columns[i])
	})
	if err != nil {
		return err
	}
	return group.Close()
}

func writeChunk(w file.ColumnChunkWriter, cells arrow.Array) error {
	switch cells := cells.(type) {
	case *array.Dictionary:
		words := cells.Dictionary().(*array.String)
		if encoder, ok := w.CurrentEncoder().(interface{ PutDictionary(arrow.Array) error }); ok {
			if err := encoder.PutDictionary(words); err != nil {
				return err
			}
			return w.WriteDictIndices(cells.Indices(), definitionLevels(cells), nil)
		}
		text, offsets := words.ValueBytes(), words.ValueOffsets()
		return writeValues(w, cells, func(row int) parquet.ByteArray {
			i := cells.GetValueIndex(row)
			return text[offsets[i]:offsets[i+1]]
		})
	case *array.Int64, *array.Time64, *array.Timestamp:
		values := arrow.GetValues[int64](cells.Data(), 1)
		return writeValues(w, cells, func(row int) int64 { return values[row] })
	case *array.Date32:
		return writeValues(w, cells, func(row int) int32 { return int32(cells.Value(row)) })
	case *array.Decimal128, *array.Decimal256:
		return writeValues(w, cells, func(row int) (bigEndian parquet.FixedLenByteArray) {
			digits, _, _ := Cell{cells, row}.decimal()
			for limb := w.Descr().TypeLength()/8 - 1; limb >= 0; limb-- {
				bigEndian = binary.BigEndian.AppendUint64(bigEndian, digits.Array()[limb])
			}
			return bigEndian
		})
	case *array.Float64:
		return writeValues(w, cells, cells.Value)
	case *array.Boolean:
		return writeValues(w, cells, cells.Value)
	}
	return writeValues[int32](w, cells, nil) // The null type has no value.
}

// writeValues writes cells through the library's writer for values of type T.
func writeValues[T any](w file.ColumnChunkWriter, cells arrow.Array, value func(row int) T) error {
	type batchWriter interface {
		WriteBatch(values []T, definitionLevels, repetitionLevels []int16) (int64, error)
	}
	values, levels := make([]T, 0, cells.Len()-cells.NullN()), definitionLevels(cells)
	for row, level := range levels {
		if level != 0 {
			values = append(values, value(row))
		}
	}
	_, err := w.(batchWriter).WriteBatch(values, levels, nil)
	return err
}

// definitionLevels is Parquet's validity: 1 for a value and 0 for a null.
func definitionLevels(cells arrow.Array) []int16 {
	if cells.NullN() == 0 {
		return slices.Repeat([]int16{1}, cells.Len())
	}
	levels := make([]int16, cells.Len())
	if cells.NullN() == len(levels) { // This covers the null type, whose IsValid is always true.
		return levels
	}
	for row := range levels {
		levels[row] = int16(bit(cells.IsValid(row)))
	}
	return levels
}
