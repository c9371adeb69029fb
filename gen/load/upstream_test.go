package load_test

import (
	"os"
	"testing"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/internal/upstream"
)

func TestRealContracts(t *testing.T) {
	for dir, want := range map[string][2]int{upstream.Dir(t): {347, 50}, upstream.NextDir(t): {463, 78}} {
		c, err := load.Load(os.DirFS(dir))
		if err != nil {
			t.Fatal(err)
		}
		if got := [2]int{len(c.Schemas), len(c.Operations)}; got != want {
			t.Errorf("%s: schemas and operations = %v, want %v", dir, got, want)
		}
	}
}

func BenchmarkLoadUpstream(b *testing.B) {
	fsys := os.DirFS(upstream.Dir(b))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := load.Load(fsys); err != nil {
			b.Fatal(err)
		}
	}
}
