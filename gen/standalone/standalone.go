// Package standalone copies the runtime beside the generated packages, so that
// an output imports nothing from this module.
package standalone

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dfogen/dfogen"
)

// Packages of the runtime, by their folder in this module.
const (
	Client = "runtime/dfo"
	Codec  = "runtime/codec"
	Rest   = "runtime/codec/rest"
	Table  = "runtime/dfo/table"
	Fakes  = "runtime/dfo/dfotest"
	Replay = "runtime/replay"
)

// Place returns where a file or folder of this module stands in an output: the client
// at the top, and the rest of runtime/ and out/ below it.
func Place(name string) string {
	for _, top := range []string{Client, "runtime", "out"} {
		if rest, ok := strings.CutPrefix(name+"/", top+"/"); ok {
			return path.Clean(rest)
		}
	}
	return name
}

// Copy returns the named packages, and the packages of the runtime that they
// import, as files of an output whose import path is root.
func Copy(root string, packages ...string) (map[string][]byte, error) {
	files := map[string][]byte{}
	queue := slices.Clone(packages)
	for i := 0; i < len(queue); i++ {
		entries, err := dfogen.Runtime.ReadDir(queue[i])
		if err != nil {
			return nil, fmt.Errorf("this build of dfogen lacks a part of the runtime: %w", err)
		}
		for _, entry := range entries {
			name := path.Join(queue[i], entry.Name())
			if entry.IsDir() {
				continue
			}
			data, err := dfogen.Runtime.ReadFile(name)
			var linked []string
			if err == nil && path.Ext(name) == ".go" {
				data, linked, err = relocate(name, data, root)
			}
			if err != nil {
				return nil, err
			}
			files[Place(name)] = data
			for _, dir := range linked {
				if !strings.HasPrefix(dir, "out/") && !slices.Contains(queue, dir) {
					queue = append(queue, dir)
				}
			}
		}
	}
	return files, nil
}
