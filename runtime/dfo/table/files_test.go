package table_test

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// writers are the ways in which a randomGrid of four keys may have been written.
var writers = map[string][]parquet.WriterProperty{
	"uncompressed": nil,
	"snappy":       {parquet.WithCompression(compress.Codecs.Snappy)},
	"zstd":         {parquet.WithCompression(compress.Codecs.Zstd)},
	"gzip":         {parquet.WithCompression(compress.Codecs.Gzip)},
	"plain":        {parquet.WithDictionaryDefault(false)},
	"plain page 2": {parquet.WithDictionaryDefault(false), parquet.WithDataPageVersion(parquet.DataPageV2)},
	"format 1":     {parquet.WithVersion(parquet.V1_0), parquet.WithCompression(compress.Codecs.Snappy)},
	"page 2":       {parquet.WithDataPageVersion(parquet.DataPageV2), parquet.WithCompression(compress.Codecs.Zstd)},
	"dictionary falls back": {
		parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryPageSizeLimit(500),
		parquet.WithBatchSize(16), parquet.WithDataPageSize(16),
	},
	"other encodings": {
		parquet.WithDictionaryDefault(false),
		parquet.WithEncodingFor("key0", parquet.Encodings.DeltaLengthByteArray),
		parquet.WithEncodingFor("key1", parquet.Encodings.DeltaBinaryPacked),
		parquet.WithEncodingFor("key2", parquet.Encodings.ByteStreamSplit),
		parquet.WithEncodingFor("key3", parquet.Encodings.RLE),
	},
}

func TestWriters(t *testing.T) {
	served := randomGrid(7, 10_000, 4)
	want := sorted(served)
	for name, props := range writers {
		t.Run(name, func(t *testing.T) {
			wantGrid(t, read(t, datasetOf(served.write(t, 9000, parquet.Repetitions.Optional, props...))), want)
		})
	}
}

func TestFixtureFallsBackInMidChunk(t *testing.T) {
	data := randomGrid(7, 10_000, 4).write(t, 9000, parquet.Repetitions.Optional, writers["dictionary falls back"]...)
	reader, err := file.OpenParquetFile(tempFile(t, data), false)
	must(t, err)
	defer reader.Close()
	pages, err := reader.RowGroup(0).GetColumnPageReader(1)
	must(t, err)
	seen := map[parquet.Encoding]bool{}
	for pages.Next() {
		if page := pages.Page(); page.Type() != file.PageTypeDictionaryPage {
			seen[parquet.Encoding(page.Encoding())] = true
		}
	}
	if !seen[parquet.Encodings.RLEDict] || !seen[parquet.Encodings.Plain] {
		t.Errorf("the text column's pages are %v, want both dictionary and plain", slices.Collect(maps.Keys(seen)))
	}
}

func TestRowGroupsWithOneValueEach(t *testing.T) {
	served := newGrid("none x", []any{nil, "b"}, []any{nil, "b"}, []any{nil, nil}, []any{nil, nil}, []any{nil, "a"})
	want := newGrid("x none", []any{"a", nil}, []any{"b", nil}, []any{"b", nil}, []any{nil, nil}, []any{nil, nil})
	for _, name := range []string{"snappy", "page 2", "plain", "plain page 2"} {
		wantGrid(t, read(t, datasetOf(served.write(t, 2, parquet.Repetitions.Optional, writers[name]...))), want)
	}
}

func TestRequiredAndNarrowColumns(t *testing.T) {
	served := newGrid("time_period value unit", []any{int32(2021), float32(0.5), "u"}, []any{int32(-1), float32(2), "u"})
	want := newGrid("time_period value unit", []any{-1, 2.0, "u"}, []any{2021, 0.5, "u"})
	for _, props := range writers {
		wantGrid(t, read(t, datasetOf(served.write(t, 2, parquet.Repetitions.Required, props...))), want)
	}
}

func TestUnsignedAndUnannotatedColumns(t *testing.T) {
	optional := parquet.Repetitions.Optional
	nodes := schema.FieldList{
		schema.MustPrimitive(schema.NewPrimitiveNodeLogical("count", optional, schema.NewIntLogicalType(32, false), parquet.Types.Int32, -1, -1)),
		schema.NewByteArrayNode("bytes", optional, -1),
	}
	data := writeRows(t, nodes, [][]any{{int32(-1), "é"}}, 1)
	wantGrid(t, read(t, datasetOf(data)), newGrid("count bytes", []any{int64(1<<32 - 1), "é"}))
}

func TestRefusedFiles(t *testing.T) {
	optional := parquet.Repetitions.Optional
	schemaOnly := func(nodes ...schema.Node) []byte { return writeRows(t, nodes, nil, 1) }
	x := schema.NewInt32Node("x", optional, -1)
	whole := newGrid("x", []any{1}).encode(t)
	for _, c := range []struct {
		text string
		data []byte
	}{
		{"not a Parquet file", nil},
		{"not a Parquet file", []byte("<html>Bad gateway</html>")},
		{"cut short", []byte("PAR1")},
		{"cut short", whole[:len(whole)-1]},
		{"lists and structs", schemaOnly(schema.MustGroup(schema.NewGroupNode("s", optional, schema.FieldList{x}, -1)))},
		{"lists and structs", schemaOnly(schema.NewInt32Node("x", parquet.Repetitions.Repeated, -1))},
		{`two columns are named "x"`, schemaOnly(x, schema.NewInt64Node("x", optional, -1))},
		{`column "day": type INT32 (Date)`, schemaOnly(schema.MustPrimitive(
			schema.NewPrimitiveNodeLogical("day", optional, schema.DateLogicalType{}, parquet.Types.Int32, -1, -1)))},
		{`column "x": text that is not UTF-8`, newGrid("x", []any{"\xff"}).write(t, 1, optional)},
		{"DELTA_BYTE_ARRAY is not supported", newGrid("x", []any{"a"}).write(t, 1, optional,
			parquet.WithDictionaryDefault(false), parquet.WithEncoding(parquet.Encodings.DeltaByteArray))},
	} {
		_, err := table.Read(t.Context(), datasetOf(c.data), checked(t))
		wantError(t, err, codes.ContractViolation, c.text)
		_, err = table.ReadFile(t.Context(), tempFile(t, c.data), checked(t))
		wantError(t, err, codes.ContractViolation, c.text)
	}
}

func TestMissingFile(t *testing.T) {
	_, err := table.ReadFile(t.Context(), filepath.Join(t.TempDir(), "absent.parquet"))
	wantError(t, err, codes.InvalidArgument, "absent.parquet")
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v does not match fs.ErrNotExist", err)
	}
}
