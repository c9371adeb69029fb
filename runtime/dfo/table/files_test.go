package table_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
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
	"shared prefixes": {
		parquet.WithDictionaryDefault(false), parquet.WithDataPageSize(4000), parquet.WithBatchSize(700),
		parquet.WithEncodingFor("key0", parquet.Encodings.DeltaByteArray),
	},
	"shared prefixes, page 2": {
		parquet.WithDictionaryDefault(false), parquet.WithDataPageVersion(parquet.DataPageV2),
		parquet.WithEncodingFor("key0", parquet.Encodings.DeltaByteArray),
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
	t.Parallel()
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

// Such text is read as values although it has a dictionary, and room is made for it in advance.
func TestTextThatSeldomRepeats(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(8, 0))
	served := newGrid("value a b")
	for i := range 60_000 {
		served.Rows = append(served.Rows, []any{int64(i), fmt.Sprint("id/", rng.IntN(200_000)), fmt.Sprint(rng.Uint32())})
		if i%1000 == 999 {
			served.Rows[i][1] = nil
		}
	}
	data := served.write(t, 30_000, parquet.Repetitions.Optional, parquet.WithDictionaryPageSizeLimit(200_000))
	wantGrid(t, read(t, datasetOf(data)), sorted(served))
}

// A dictionary page may hold a string twice, though common writers never do that.
func TestDictionaryThatRepeatsAString(t *testing.T) {
	served := newGrid("value x", []any{1, "word-a"}, []any{2, "word-b"}, []any{3, "word-c"}, []any{4, nil}, []any{5, "word-d"})
	data := overwrite(t, served.write(t, 5, parquet.Repetitions.Optional, parquet.WithStats(false)), "word-b", "word-a")
	served.Rows[1][1] = "word-a"
	wantGrid(t, read(t, datasetOf(data)), sorted(served))
}

// DuckDB writes the differences of 32-bit integers without wrapping them to 32 bits.
func TestDifferencesOf33Bits(t *testing.T) {
	served := newGrid("value", []any{math.MaxInt32}, []any{math.MinInt32}, []any{nil}, []any{math.MaxInt32}, []any{-7})
	wide := served.write(t, 5, parquet.Repetitions.Optional, parquet.WithStats(false),
		parquet.WithDictionaryDefault(false), parquet.WithEncoding(parquet.Encodings.DeltaBinaryPacked))
	narrow := editFooter(t, wide, func(m *metadata.FileMetaData) {
		*m.FileMetaData.Schema[1].Type--
		m.RowGroups[0].Columns[0].MetaData.Type--
	})
	wantGrid(t, read(t, datasetOf(narrow)), served)
}

func TestLongTextThatPacksSmall(t *testing.T) {
	t.Parallel()
	served := newGrid("x")
	for i := range 20 {
		served.Rows = append(served.Rows, []any{fmt.Sprintf("%s%02d", strings.Repeat("w", 1<<20), i)})
	}
	for _, encoding := range []parquet.Encoding{parquet.Encodings.Plain, parquet.Encodings.DeltaByteArray} {
		data := served.write(t, 20, parquet.Repetitions.Optional, parquet.WithCompression(compress.Codecs.Zstd), parquet.WithStats(false),
			parquet.WithDictionaryDefault(false), parquet.WithEncoding(encoding), parquet.WithDataPageSize(1<<30))
		if got := read(t, datasetOf(data)); len(data) > 4000 || !reflect.DeepEqual(got, served) {
			t.Errorf("%s: %d bytes gave other rows", encoding, len(data))
		}
		_, err := table.Read(t.Context(), datasetOf(data), table.WithMemoryLimit(8<<20))
		wantError(t, err, codes.ContractViolation, `column "x": reading the table would pass the limit of 8388608 bytes`)
	}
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
		{`column "id": type FIXED_LEN_BYTE_ARRAY (UUID) is not supported`, schemaOnly(schema.MustPrimitive(
			schema.NewPrimitiveNodeLogical("id", optional, schema.UUIDLogicalType{}, parquet.Types.FixedLenByteArray, 16, -1)))},
		{`column "x": text that is not UTF-8`, newGrid("x", []any{"\xff"}).write(t, 1, optional)},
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
