package jsontree

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestEachObjectVisitsTheOuterObjectFirst(t *testing.T) {
	var names []any
	EachObject(Of(json.RawMessage(`{"name": "a", "list": [1, {"name": "b", "inner": {"name": "c"}}], "dropped": {}}`)), func(object map[string]any) {
		names = append(names, object["name"])
		delete(object, "dropped")
	})
	if want := []any{"a", "b", "c"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

// A mock walks any body that it is sent, so the cost must not be a long name times the values under it.
func TestEachObjectAllocatesNothing(t *testing.T) {
	tree := map[string]any{strings.Repeat("name", 1000): make([]any, 1000)}
	if n := testing.AllocsPerRun(1, func() { EachObject(tree, func(map[string]any) {}) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestCompare(t *testing.T) {
	want := json.RawMessage(`{"n": 1.0, "text": null}`)
	if err := Compare("it", want, map[string]any{"n": 1, "text": OrNull("")}); err != nil {
		t.Error(err)
	}
	for difference, got := range map[string]any{
		"it differs\n/text: want null, got nothing": map[string]int{"n": 1},
		"unsupported type":                          func() {},
	} {
		if err := Compare("it", want, got); err == nil || !strings.Contains(err.Error(), difference) {
			t.Errorf("got %v, want %q", err, difference)
		}
	}
}

func TestDiffIsBounded(t *testing.T) {
	long := make([]any, 100)
	long[0] = strings.Repeat("é", 1000)
	lines := strings.Split(Diff(long, []any{}), "\n")
	if len(lines) != 21 || lines[20] != "and 80 more" || !strings.HasSuffix(lines[0], "é…, got nothing") {
		t.Errorf("got %q", lines)
	}
}
