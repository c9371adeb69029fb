package jsontree

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestEachObjectVisitsTheOuterObjectFirst(t *testing.T) {
	var pointers []string
	EachObject(Of(json.RawMessage(`{"a/b": [1, {"c": {}}], "dropped": {}}`)), func(pointer string, object map[string]any) {
		pointers = append(pointers, pointer)
		delete(object, "dropped")
	})
	if want := []string{"", "/a~1b/1", "/a~1b/1/c"}; !slices.Equal(pointers, want) {
		t.Errorf("got %q, want %q", pointers, want)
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
