package table_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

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
pq.write_table(arrow.slice(0, 0), f"{out}/empty.pq")
`

func TestPyarrowAndPolars(t *testing.T) {
	python := os.Getenv("DFOGEN_PYTHON")
	if python == "" {
		t.Skip("set DFOGEN_PYTHON to an interpreter that has pyarrow and polars")
	}
	served := randomGrid(11, 12_000, 8)
	served.Columns = append(served.Columns, "none")
	for i, row := range served.Rows {
		served.Rows[i] = append(row, nil)
	}
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), python, "-c", rewrite, save(t, datasetOf(served.encode(t))), dir)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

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
