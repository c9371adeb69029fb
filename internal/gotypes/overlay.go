package gotypes

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Overlay returns the value of the flag -overlay with which the go command sees
// generated files, given by slash path, in a folder that does not hold them.
func Overlay(t testing.TB, folder string, files map[string][]byte) string {
	t.Helper()
	folder, err := filepath.Abs(folder)
	if err != nil {
		t.Fatal(err)
	}
	temp, replace := t.TempDir(), map[string]string{}
	write := func(name string, data []byte) string {
		name = filepath.Join(temp, strings.ReplaceAll(name, "/", "-"))
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	for name, src := range files {
		replace[filepath.Join(folder, name)] = write(name, src)
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace}) // Strings always encode.
	return write("overlay.json", overlay)
}
