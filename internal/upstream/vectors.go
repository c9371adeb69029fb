package upstream

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// Vectors returns the vectors of one of the contract's rules. There is at least one.
func Vectors[V any](t testing.TB, rule string) []V {
	t.Helper()
	var file struct{ Vectors []V }
	text, err := os.ReadFile(filepath.Join(NextDir(t), "rules", rule+".json"))
	if err = errors.Join(err, json.Unmarshal(text, &file)); err != nil || len(file.Vectors) == 0 {
		t.Fatalf("%s has no vectors: %v", rule, err)
	}
	return file.Vectors
}
