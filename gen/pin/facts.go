// Package pin reduces a contract to its facts, in a canonical form, so that a
// change of wording, key order or formatting is no change at all.
package pin

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/dfogen/dfogen/gen/load"
)

// Facts loads a contract and returns its facts-only files by slash path.
func Facts(fsys fs.FS) (map[string][]byte, error) {
	c, err := load.Load(fsys)
	if err != nil {
		return nil, err
	}
	return Of(c), nil
}

// Of returns the facts-only files of a loaded contract by slash path.
func Of(c *load.Contract) map[string][]byte { return indentEach(c.Facts) }

// WithProse returns the files of a loaded contract in the same canonical form
// as [Of], but with the prose, from which doc comments come.
func WithProse(c *load.Contract) map[string][]byte { return indentEach(c.Written) }

func indentEach(compact map[string]json.RawMessage) map[string][]byte {
	files := make(map[string][]byte, len(compact))
	for name, value := range compact {
		files[name] = indent(value)
	}
	return files
}

// Digest identifies a contract by its facts. The files that only say where it
// came from are left out.
func Digest(facts map[string][]byte) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(facts)) {
		if name != load.SourceFile && name != RecordFile {
			fmt.Fprintf(hash, "%s\x00%d\x00%s", name, len(facts[name]), facts[name])
		}
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// indent writes compact JSON with one value a line, for reviewable diffs.
func indent(compact json.RawMessage) []byte {
	var out bytes.Buffer
	if err := json.Indent(&out, compact, "", "  "); err != nil {
		panic(err) // the loader wrote it
	}
	return append(out.Bytes(), '\n')
}
