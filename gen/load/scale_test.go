package load_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"runtime"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/load"
)

// enlarged returns the embedded document with its schemas and paths repeated under new names.
func enlarged(t testing.TB, times int) fs.FS {
	t.Helper()
	data, err := fs.ReadFile(contract.FS, load.OpenAPIFile)
	if err != nil {
		t.Fatal(err)
	}
	paths, components := map[string]raw{}, map[string]raw{}
	for i := range times {
		var one struct {
			Paths      map[string]raw
			Components struct{ Schemas map[string]raw }
		}
		renamed := strings.NewReplacer("#/components/schemas/", fmt.Sprintf("#/components/schemas/V%d", i), `"/`, fmt.Sprintf(`"/v%d/`, i))
		if err := json.Unmarshal([]byte(renamed.Replace(string(data))), &one); err != nil {
			t.Fatal(err)
		}
		maps.Copy(paths, one.Paths)
		for name, value := range one.Components.Schemas {
			components[fmt.Sprintf("V%d%s", i, name)] = value
		}
	}
	data, err = json.Marshal(map[string]any{"openapi": "3.1.0", "paths": paths, "components": map[string]any{"schemas": components}})
	if err != nil {
		t.Fatal(err)
	}
	return files{load.OpenAPIFile: string(data)}.folder()
}

func TestMemoryGrowsLinearly(t *testing.T) {
	allocated := func(fsys fs.FS) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		mustLoad(t, fsys)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if large, small := allocated(enlarged(t, 10)), allocated(enlarged(t, 1)); large > 12*small {
		t.Errorf("ten times the contract allocates %d bytes, more than twelve times %d", large, small)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dx", times), func(b *testing.B) {
			fsys := enlarged(b, times)
			b.ReportAllocs()
			for b.Loop() {
				mustLoad(b, fsys)
			}
		})
	}
}
