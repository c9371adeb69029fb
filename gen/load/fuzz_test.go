package load_test

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/dfogen/dfogen/gen/load"
)

// FuzzLoad checks that any file gives faults or a contract, and that a contract's facts load as the same facts.
func FuzzLoad(f *testing.F) {
	names := append(slices.Sorted(maps.Keys(files{}.folder())), load.SourceFile, "rules/a.json")
	seeds := []files{document(operations)}
	for _, name := range slices.Sorted(maps.Keys(faulty)) {
		seeds = append(seeds, faulty[name].files)
	}
	for _, name := range slices.Sorted(maps.Keys(sound)) {
		seeds = append(seeds, schemas(sound[name].members))
	}
	for _, seed := range seeds {
		for name, text := range seed {
			f.Add(uint8(slices.Index(names, name)), text)
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		c, err := load.Load(files{names[int(index)%len(names)]: text}.folder())
		if err != nil {
			if faults, _ := errors.AsType[load.Faults](err); len(faults) == 0 {
				t.Fatalf("error = %#v, want faults", err)
			}
			return
		}
		facts := files{}
		for name, value := range c.Facts {
			facts[name] = string(value)
		}
		if again := mustLoad(t, facts.folder()); !reflect.DeepEqual(again.Facts, c.Facts) {
			t.Errorf("facts %s load as %s", c.Facts, again.Facts)
		}
	})
}
