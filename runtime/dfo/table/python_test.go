package table_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dfogen/dfogen/internal/upstream"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// pythonOrSkip returns a function that runs a script.
func pythonOrSkip(t *testing.T) func(script string, args ...string) {
	python := os.Getenv("DFOGEN_PYTHON")
	if python == "" {
		t.Skip("set DFOGEN_PYTHON to an interpreter that has pyarrow and polars")
	}
	return func(script string, args ...string) {
		t.Helper()
		if out, err := exec.CommandContext(t.Context(), python, append([]string{"-c", script}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
}

// rewrite checks that both libraries read a saved file alike, with plain strings,
// and has each write its rows again, unsorted, in several ways.
const rewrite = `
import json, sys
import polars as pl, pyarrow as pa, pyarrow.parquet as pq

saved, out = sys.argv[1:]
arrow, frame = pq.read_table(saved), pl.read_parquet(saved)
assert arrow.to_pylist() == frame.to_dicts()
assert (arrow.schema.field("key0").type, frame.schema["key0"]) == (pa.string(), pl.String)
assert json.loads(arrow.schema.metadata[b"dfo.citation"])["sources"] == []
assert pl.scan_parquet(saved).filter(pl.col("key0").is_null()).collect().height == arrow["key0"].null_count > 0

frame = frame.sort("value")
arrow = arrow.sort_by("value").replace_schema_metadata()
frame.write_parquet(f"{out}/polars.parquet")
frame.cast({"key0": pl.Categorical, "key1": pl.Int32}).write_parquet(f"{out}/polars-narrow.parquet", compression="lz4", row_group_size=999)
pq.write_table(arrow, f"{out}/pyarrow.parquet", row_group_size=5000)
pq.write_table(arrow, f"{out}/pyarrow-fallback.parquet", dictionary_pagesize_limit=600, data_page_size=64, write_batch_size=32)
for codec in "zstd", "snappy", "brotli":
    pq.write_table(arrow, f"{out}/pyarrow-{codec}-2.parquet", compression=codec, data_page_version="2.0", write_page_index=True)
pq.write_table(arrow, f"{out}/pyarrow-delta.parquet", use_dictionary=False, data_page_size=2000, column_encoding={
    "key0": "DELTA_BYTE_ARRAY", "key4": "DELTA_LENGTH_BYTE_ARRAY", "key1": "DELTA_BINARY_PACKED", "key2": "BYTE_STREAM_SPLIT", "none": "DELTA_BYTE_ARRAY"})
pq.write_table(arrow.slice(0, 0), f"{out}/empty.pq")
`

func TestPyarrowAndPolars(t *testing.T) {
	t.Parallel()
	python := pythonOrSkip(t)
	served := randomGrid(11, 12_000, 8)
	served.Columns = append(served.Columns, "none")
	for i, row := range served.Rows {
		served.Rows[i] = append(row, nil)
	}
	dir := t.TempDir()
	python(rewrite, save(t, datasetOf(served.encode(t))), dir)

	paths, err := filepath.Glob(filepath.Join(dir, "*.parquet"))
	if err != nil || len(paths) == 0 {
		t.Fatal("no files", err)
	}
	want := sorted(served)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { wantGrid(t, readFile(t, path), want) })
	}
	wantGrid(t, readFile(t, filepath.Join(dir, "empty.pq")), grid{Columns: served.Columns})
}

// writeTyped writes every type in several ways. The rows are in falling order, with a null first.
const writeTyped = `
import sys, datetime as dt, decimal, polars as pl, pyarrow as pa, pyarrow.parquet as pq

D, when = decimal.Decimal, [dt.datetime(2024, 2, 29, 23, 59, 58, 125000), dt.datetime(1969, 12, 31, 0, 0, 1)]
decimals = [D("1234567.89"), D("0.05"), D("-0.01"), D("-1234567.89")]
cells = {pa.date32(): [w.date() for w in when], pa.uint64(): [2**63 - 1, 0], pa.uint32(): [2**32 - 1, 1], pa.int8(): [3, -3]}
cells |= {t: [w.time() for w in when] for t in (pa.time32("ms"), pa.time64("us"), pa.time64("ns"))}
cells |= {pa.timestamp(unit, zone): when for unit in ("ms", "us", "ns") for zone in (None, "UTC")}
cells |= {t: decimals for t in (pa.decimal128(9, 2), pa.decimal128(18, 4), pa.decimal128(38, 10), pa.decimal256(60, 3))}
for n, (typ, values) in enumerate(cells.items()):
    rows = pa.table({"x": pa.array([None, *values], typ)})
    pq.write_table(rows, f"{sys.argv[1]}/{n}.parquet")
    pq.write_table(rows, f"{sys.argv[1]}/{n}-old.parquet", use_dictionary=False, store_decimal_as_integer=True,
        use_deprecated_int96_timestamps=getattr(typ, "tz", 1) is None)
    if pa.types.is_decimal(typ):
        for encoding in "DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT":
            pq.write_table(rows, f"{sys.argv[1]}/{n}-{encoding}.parquet", use_dictionary=False, column_encoding=encoding)
    if not pa.types.is_decimal256(typ):
        pl.from_arrow(rows).write_parquet(f"{sys.argv[1]}/{n}-polars.parquet")
`

// checkSaved checks that NAME.saved holds the values of NAME, in rising order if it has one column.
const checkSaved = `
import sys, pyarrow.parquet as pq, polars as pl

for name in sys.argv[1:]:
    saved = pq.read_table(name + ".saved")
    if saved.num_columns == 1:
        want = pq.read_table(name).sort_by(saved.column_names[0])
        assert saved.to_pylist() == want.cast(saved.schema).to_pylist() and len(saved) > 2, name
    else:
        got, want = (sorted(map(repr, pl.read_parquet(n).select(saved.column_names).rows())) for n in (name + ".saved", name))
        assert got == want, name
`

func wantSameValuesSaved(t *testing.T, python func(string, ...string), paths []string) {
	if len(paths) == 0 {
		t.Fatal("no files")
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		must(t, err)
		if err := table.WriteFile(t.Context(), path+".saved", datasetOf(file)); err != nil {
			t.Fatal(path, err)
		}
	}
	python(checkSaved, paths...)
}

func TestTypesAsPyarrowReadsThem(t *testing.T) {
	t.Parallel()
	python, dir := pythonOrSkip(t), t.TempDir()
	python(writeTyped, dir)
	paths, _ := filepath.Glob(filepath.Join(dir, "*.parquet"))
	wantSameValuesSaved(t, python, paths)
}

func TestSharedCases(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(upstream.Dir(t), "..", "cases", "parquet"))))
	file := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(dir, name))
		must(t, err)
		return data
	}
	prices := read(t, datasetOf(file("current-prices.parquet"), file("constant-prices.parquet")))
	if i := slices.Index(prices.Columns, "base_year"); prices.Rows[0][i] != nil || prices.Rows[1][i] == nil {
		t.Errorf("got %v", prices)
	}
	wantSameValuesSaved(t, pythonOrSkip(t), []string{filepath.Join(dir, "duckdb-v2.parquet"), filepath.Join(dir, "long-text.parquet")})
}
