package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/internal/manual"
)

// A page's commands run in a new module that starts with this one's
// requirements. make only shows that it has the target: .ci/run runs those.
const manualScript = `cp $ROOT/go.mod $ROOT/go.sum .
exec go mod edit -module example.com/reader
rm service
exec sh -ex page.sh
-- page.sh --
make() { command make -n -C "$ROOT" "$@"; }
`

func TestManual(t *testing.T) {
	dir := t.TempDir()
	for name, text := range manual.Pages(t, os.DirFS("../..")) {
		commands := strings.Join(manual.Blocks(text, "sh"), "")
		if commands == "" {
			continue
		}
		script := manualScript + strings.ReplaceAll(commands, "go run ./cmd/dfogen", "dfogen")
		if err := os.WriteFile(filepath.Join(dir, filepath.Base(name)+".txtar"), []byte(script), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	runScripts(t, dir)
}
