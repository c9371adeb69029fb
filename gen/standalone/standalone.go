// Package standalone copies the runtime beside the generated packages, so that
// an output imports nothing from this module.
package standalone

import (
	"fmt"
	"io/fs"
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

// Place returns where a folder of this module stands in an output: the client
// at the top, and the rest of runtime/ and out/ below it.
func Place(dir string) string {
	for _, top := range []string{Client, "runtime", "out"} {
		if rest, ok := strings.CutPrefix(dir+"/", top+"/"); ok {
			return path.Clean(rest)
		}
	}
	return dir
}

// Copy returns the named packages, and the packages of the runtime that they
// import, as files of an output whose import path is root.
func Copy(root string, packages ...string) (map[string][]byte, error) {
	files := map[string][]byte{}
	queue := slices.Clone(packages)
	for i := 0; i < len(queue); i++ {
		names, _ := fs.Glob(dfogen.Runtime, queue[i]+"/*.go") // the pattern is well formed
		if len(names) == 0 {
			return nil, fmt.Errorf("this build of dfogen does not carry %s", queue[i])
		}
		for _, name := range names {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			src, err := dfogen.Runtime.ReadFile(name)
			if err != nil {
				return nil, err
			}
			moved, linked, err := relocate(name, src, root)
			if err != nil {
				return nil, err
			}
			files[path.Join(Place(queue[i]), path.Base(name))] = moved
			for _, dir := range linked {
				if !strings.HasPrefix(dir, "out/") && !slices.Contains(queue, dir) {
					queue = append(queue, dir)
				}
			}
		}
	}
	return files, nil
}
