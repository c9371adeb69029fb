package golden

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/internal/jsonvalue"
)

// decode reads a model through encoding/json, and checks that it encodes as the same JSON value.
func decode[T any](t *testing.T, text string) *T {
	t.Helper()
	v := new(T)
	if err := json.Unmarshal([]byte(text), v); err != nil {
		t.Fatalf("decode %s: %v", text, err)
	}
	wantJSON(t, v, text)
	return v
}

func wantJSON(t *testing.T, v any, want string) {
	t.Helper()
	got, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	if diff := jsonvalue.Diff([]byte(want), got); diff != "" {
		t.Errorf("encoded %s\n%s", got, diff)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// distinct checks that go-cmp finds each text equal to itself alone.
func distinct[T any](t *testing.T, decode func(*testing.T, string) *T, texts ...string) {
	t.Helper()
	for _, a := range texts {
		for _, b := range texts {
			if got := cmp.Equal(decode(t, a), decode(t, b)); got != (a == b) {
				t.Errorf("cmp.Equal is %t for %s and %s", got, a, b)
			}
		}
	}
}
