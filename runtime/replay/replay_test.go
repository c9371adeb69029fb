package replay

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/dfogen/dfogen/internal/upstream"
	"github.com/dfogen/dfogen/runtime/scenario"
)

const ownDir = "../../contract/scenarios"

func TestOwn(t *testing.T) { replayAll(t, os.DirFS(ownDir)) }

func TestUpstream(t *testing.T) {
	replayAll(t, os.DirFS(filepath.Join(upstream.Dir(t), "scenarios")))
}

func replayAll(t *testing.T, fsys fs.FS) {
	folder, names := open(t, fsys)
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := Run(t.Context(), folder, name); err != nil {
				t.Error(err)
			}
		})
	}
}

func open(t *testing.T, fsys fs.FS) (*scenario.Folder, []string) {
	t.Helper()
	folder, err := scenario.Open(fsys)
	if err != nil {
		t.Fatal(err)
	}
	names, err := folder.Select()
	if err != nil {
		t.Fatal(err)
	}
	return folder, names
}
