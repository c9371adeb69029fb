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

func allocated(t *testing.T, fsys fs.FS) uint64 {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	mustLoad(t, fsys)
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestMemoryGrowsLinearly(t *testing.T) {
	if large, small := allocated(t, enlarged(t, 10)), allocated(t, enlarged(t, 1)); large > 12*small {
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

// Each shape is n components that each lead to the next, or n operations, and n uses of the first.
func TestLongChainsCostTheirSize(t *testing.T) {
	chain := func(section, link, end, use string) func(int) files {
		return func(n int) files {
			var components, paths strings.Builder
			for i := range n {
				next := fmt.Sprintf(`{"$ref":"#/components/%s/%d"}`, section, i+1)
				fmt.Fprintf(&components, `"%d":%s,`, i, strings.Replace(link, "NEXT", next, 1))
				fmt.Fprintf(&paths, `"/%d":%s,`, i, strings.Replace(use, "FIRST", `{"$ref":"#/components/`+section+`/0"}`, 1))
			}
			return document(fmt.Sprintf(`"paths":{%s"/":{}},"components":{%q:{%s"%d":%s}}`, &paths, section, &components, n, end))
		}
	}
	const reply = `{"get":{"responses":{"200":{"content":{"application/json":{"schema":FIRST}}}}}}`
	for name, shape := range map[string]func(int) files{
		"allOf":      chain("schemas", `{"allOf":[NEXT]}`, "{}", reply),
		"anyOf":      chain("schemas", `{"anyOf":[NEXT,{"type":"null"}]}`, "{}", reply),
		"arrays":     chain("schemas", `{"items":NEXT}`, "{}", reply),
		"aliases":    chain("schemas", "NEXT", "{}", reply),
		"parameters": chain("parameters", "NEXT", `{"name":"a","in":"query"}`, `{"get":{"parameters":[FIRST]}}`),
		"path items": chain("pathItems", "NEXT", `{"get":{}}`, "FIRST"),
	} {
		if large, small := allocated(t, shape(2000).folder()), allocated(t, shape(200).folder()); large > 13*small {
			t.Errorf("%s: ten times the chain allocates %d bytes, more than thirteen times %d", name, large, small)
		}
	}
}
