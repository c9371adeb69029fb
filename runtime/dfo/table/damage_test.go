package table_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

func smallFile(t testing.TB, writer string) []byte {
	return randomGrid(3, 60, 4).write(t, 40, parquet.Repetitions.Optional, writers[writer]...)
}

// readsOrRefuses fails unless data is a table whose every cell can be read, or a coded error.
func readsOrRefuses(t *testing.T, data []byte) {
	t.Helper()
	tbl, err := table.Read(t.Context(), datasetOf(data), checked(t))
	if err != nil {
		wantError(t, err, codes.ContractViolation, "member 0")
		return
	}
	defer tbl.Release()
	gridOf(tbl)
}

func FuzzRead(f *testing.F) {
	for writer := range writers {
		f.Add(smallFile(f, writer))
	}
	f.Add(untyped(f))
	f.Add(newGrid("x").encode(f))
	f.Fuzz(readsOrRefuses)
}

func TestRandomDamage(t *testing.T) {
	t.Parallel()
	for writer := range writers {
		whole, rng := smallFile(t, writer), rand.New(rand.NewPCG(1, 2))
		for range 100 {
			data := bytes.Clone(whole)
			data[rng.IntN(len(data))] = byte(rng.Uint32())
			readsOrRefuses(t, data)
		}
	}
}

// editFooter returns the file with its footer changed.
func editFooter(t *testing.T, data []byte, edit func(*metadata.FileMetaData)) []byte {
	end := len(data) - 8
	start := end - int(binary.LittleEndian.Uint32(data[end:]))
	meta, err := metadata.NewFileMetaData(data[start:end], nil)
	must(t, err)
	edit(meta)
	footer, err := meta.Serialize(t.Context())
	must(t, err)
	return slices.Concat(data[:start], footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1"))
}

// overwrite returns the file with other bytes written over it, from where old first occurs.
func overwrite(t *testing.T, data []byte, old, with string) []byte {
	i := bytes.Index(data, []byte(old))
	if i < 0 {
		t.Fatalf("the file lacks %q", old)
	}
	return slices.Concat(data[:i], []byte(with), data[i+len(with):])
}

// The budget must get back what each row group took, or a long file would seem to pass the limit.
func TestMemoryOfRowGroupsIsCountedOnce(t *testing.T) {
	t.Parallel()
	served := randomGrid(2, 3000, 4)
	for writer, props := range writers {
		tbl, err := table.Read(t.Context(), datasetOf(served.write(t, 15, parquet.Repetitions.Optional, props...)), table.WithMemoryLimit(700_000))
		if err != nil {
			t.Fatal(writer, err)
		}
		tbl.Release()
	}
}

func TestStatedSizesAreNotAllocated(t *testing.T) {
	whole := smallFile(t, "snappy")
	stateRows := func(rows int64) func(*metadata.FileMetaData) {
		return func(m *metadata.FileMetaData) {
			m.NumRows, m.RowGroups = rows, m.RowGroups[:1]
			m.RowGroups[0].NumRows = rows
			for _, chunk := range m.RowGroups[0].Columns {
				chunk.MetaData.NumValues = rows
			}
		}
	}
	word := newGrid("x", []any{strings.Repeat("w", 16)}).write(t, 1, parquet.Repetitions.Required, writers["snappy"]...)
	prefixed := newGrid("x", []any{strings.Repeat("w", 16)}).write(t, 1, parquet.Repetitions.Required,
		parquet.WithDictionaryDefault(false), parquet.WithEncoding(parquet.Encodings.DeltaByteArray))
	for name, c := range map[string]struct {
		data []byte
		text string
	}{
		"footer":     {slices.Concat(whole[:len(whole)-8], []byte("\xff\xff\xff\xffPAR1")), "footer is longer"},
		"list":       {[]byte("PAR1\x15\x02\x19\xfc\xff\xff\xff\x20\x08\x00\x00\x00PAR1"), "damaged"},
		"columns":    {editFooter(t, whole, func(m *metadata.FileMetaData) { *m.FileMetaData.Schema[0].NumChildren = 1<<31 - 1 }), "lacks columns"},
		"one count":  {editFooter(t, whole, func(m *metadata.FileMetaData) { m.NumRows = 40_000_000 }), "counts disagree"},
		"rows":       {editFooter(t, whole, stateRows(1<<40)), "pass the limit"},
		"cells":      {editFooter(t, randomGrid(1, 30, 30).encode(t), stateRows(40_000_000)), "pass the limit"},
		"bytes":      {editFooter(t, randomGrid(1, 30, 19).encode(t), stateRows(50_000_000)), "bytes of memory"},
		"pages":      {editFooter(t, whole, stateRows(1000)), "damaged"},
		"fewer rows": {editFooter(t, whole, stateRows(39)), "more cells than rows"},
		"chunk": {editFooter(t, whole, func(m *metadata.FileMetaData) {
			m.RowGroups[1].Columns[2].MetaData.TotalCompressedSize = 1 << 40
		}), "longer than the file"},
		"snappy":   {overwrite(t, word, "\x14\x4c\x10", "\xff\xff\xff\xff\x07"), "corrupt"},
		"zstd":     {overwrite(t, smallFile(t, "zstd"), "\x28\xb5\x2f\xfd", "\x28\xb5\x2f\xfd\xc0\x00\x00\x00\x00\x00\x0f\x00\x00\x00"), "size"},
		"suffixes": {overwrite(t, prefixed, "\x80\x01\x04\x01\x20", "\x80\xff\xff\xff\x0f\x01\x01\x20"), "a block of"},
		"word":     {overwrite(t, word, "\x14\x4c\x10", "\x14\x4c\x10\xff\xff\x7f"), "a dictionary is cut short"},
		"page":     {overwrite(t, word, "\x15\x28\x15\x2c", "\x15\xfe\xff\xff\x7f\x15\x2c"), "page size"},
		"delta":    {overwrite(t, smallFile(t, "other encodings"), "\x80\x01\x04", "\x80\xff\xff\xff\x0f\x01\x05"), "a block of"},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := table.Read(t.Context(), datasetOf(c.data), checked(t))
			runtime.ReadMemStats(&after)
			wantError(t, err, codes.ContractViolation, c.text)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 32<<20 {
				t.Errorf("allocated %d bytes for a file of %d", allocated, len(c.data))
			}
		})
	}
}

// The second would change what the indexes of later pages mean.
func TestSecondDictionaryIsRefused(t *testing.T) {
	whole := newGrid("x", slices.Repeat([][]any{{"one word"}, {"another"}}, 50)...).write(t, 100, parquet.Repetitions.Optional)
	var start, end int64
	edited := editFooter(t, whole, func(m *metadata.FileMetaData) {
		chunk := m.RowGroups[0].Columns[0].MetaData
		start, end = *chunk.DictionaryPageOffset, chunk.DataPageOffset
		chunk.TotalCompressedSize += end - start
	})
	_, err := table.Read(t.Context(), datasetOf(slices.Concat(edited[:end], edited[start:])), checked(t))
	wantError(t, err, codes.ContractViolation, "a second dictionary")
}
