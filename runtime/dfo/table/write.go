package table

import (
	"context"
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

// writeTable writes a table that a stack made.
func writeTable(ctx context.Context, w io.Writer, tbl arrow.Table, keys map[string]string) error {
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
	columns, nodes := make([]arrow.Array, tbl.NumCols()), make(schema.FieldList, tbl.NumCols())
	for i, f := range tbl.Schema().Fields() {
		columns[i] = tbl.Column(i).Data().Chunk(0)
		logical, physical, length := parquetType(f.Type)
		var err error
		if nodes[i], err = schema.NewPrimitiveNodeLogical(f.Name, parquet.Repetitions.Optional, logical, physical, length, -1); err != nil {
			return err
		}
		props = append(props, parquet.WithDictionaryFor(f.Name, keepsDictionary(columns[i])))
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
	for start := int64(0); start < tbl.NumRows(); start += groupRows {
		if err := writeGroup(ctx, out, columns, start, min(start+groupRows, tbl.NumRows())); err != nil {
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

func writeGroup(ctx context.Context, out *file.Writer, columns []arrow.Array, start, end int64) error {
	group, err := out.AppendBufferedRowGroupChecked()
	if err != nil {
		return err
	}
	writers := make([]file.ColumnChunkWriter, len(columns))
	for i := range writers {
		if writers[i], err = group.Column(i); err != nil {
			return err
		}
	}
	err = inParallel(ctx, len(columns), func(_ context.Context, i int) error {
		return writeChunk(writers[i], columns[i], start, end)
	})
	if err != nil {
		return err
	}
	return group.Close()
}

// writeChunk writes the rows of a column from start up to end.
func writeChunk(w file.ColumnChunkWriter, column arrow.Array, start, end int64) error {
	cells := array.NewSlice(column, start, end)
	defer cells.Release()
	levels := definitionLevels(cells)
	var err error
	switch cells := cells.(type) {
	case *array.Dictionary:
		if encoder, ok := w.CurrentEncoder().(interface{ PutDictionary(arrow.Array) error }); ok {
			if err := encoder.PutDictionary(cells.Dictionary()); err != nil {
				return err
			}
			return w.WriteDictIndices(cells.Indices(), levels, nil)
		}
		words := cells.Dictionary().(*array.String)
		text, offsets := words.ValueBytes(), words.ValueOffsets()
		word := func(row int) parquet.ByteArray {
			i := cells.GetValueIndex(row)
			return text[offsets[i]:offsets[i+1]]
		}
		_, err = w.(*file.ByteArrayColumnChunkWriter).WriteBatch(present(levels, word), levels, nil)
	case *array.Int64, *array.Time64, *array.Timestamp:
		values := arrow.GetValues[int64](cells.Data(), 1)
		_, err = w.(*file.Int64ColumnChunkWriter).WriteBatch(present(levels, func(row int) int64 { return values[row] }), levels, nil)
	case *array.Date32:
		_, err = w.(*file.Int32ColumnChunkWriter).WriteBatch(present(levels, func(row int) int32 { return int32(cells.Value(row)) }), levels, nil)
	case *array.Decimal128, *array.Decimal256:
		bytes := func(row int) parquet.FixedLenByteArray {
			digits, _ := Cell{cells, row}.decimal()
			return toTwosComplement(digits, w.Descr().TypeLength())
		}
		_, err = w.(*file.FixedLenByteArrayColumnChunkWriter).WriteBatch(present(levels, bytes), levels, nil)
	case *array.Float64:
		_, err = w.(*file.Float64ColumnChunkWriter).WriteBatch(present(levels, cells.Value), levels, nil)
	case *array.Boolean:
		_, err = w.(*file.BooleanColumnChunkWriter).WriteBatch(present(levels, cells.Value), levels, nil)
	default:
		_, err = w.(*file.Int32ColumnChunkWriter).WriteBatch(nil, levels, nil)
	}
	return err
}

// definitionLevels is Parquet's validity: 1 for a value and 0 for a null.
func definitionLevels(cells arrow.Array) []int16 {
	levels := make([]int16, cells.Len())
	switch {
	case cells.DataType().ID() == arrow.NULL || cells.NullN() == len(levels):
	case cells.NullN() == 0:
		fill(levels, 1)
	default:
		for i := range levels {
			if cells.IsValid(i) {
				levels[i] = 1
			}
		}
	}
	return levels
}

// present lists the values of the rows that are not null.
func present[T any](levels []int16, value func(row int) T) []T {
	var values []T
	for row, level := range levels {
		if level != 0 {
			if values == nil {
				values = make([]T, 0, len(levels)-row)
			}
			values = append(values, value(row))
		}
	}
	return values
}
