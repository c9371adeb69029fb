package gen

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/runtime/scenario"
)

// scenariosDir is where a contract folder has its scenarios.
const scenariosDir = "scenarios"

// Scenarios returns the given names, or without any all of them, from the
// scenarios in dir, or from the embedded ones if dir is empty. An unknown name
// and a folder without scenarios are errors.
func Scenarios(dir string, names ...string) ([]string, error) {
	if dir != "" {
		if _, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("no folder of scenarios: %w", err)
		}
		// Its tables would be taken for records.
		if _, err := os.Stat(filepath.Join(dir, load.OpenAPIFile)); err == nil {
			return nil, fmt.Errorf("%s is a contract: --scenarios takes a folder such as %s", dir, filepath.Join(dir, scenariosDir))
		}
	}
	folder, err := scenario.Open(scenarioFS(dir))
	if err == nil {
		names, err = folder.Select(names...)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(dir, string(source.Embedded)), err)
	}
	return names, nil
}

func scenarioFS(dir string) fs.FS {
	if dir != "" {
		return os.DirFS(dir)
	}
	embedded, _ := fs.Sub(contract.FS, scenariosDir) // fails for an invalid name only
	return embedded
}
