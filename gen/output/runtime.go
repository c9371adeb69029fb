package output

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen"
)

// Packages of the runtime, by their folder in this module.
const (
	Client = "runtime/dfo"
	Codec  = "runtime/codec"
	Impl   = "runtime/codec/codecimpl"
	Rest   = "runtime/codec/rest"
	Table  = "runtime/dfo/table"
	Recipe = "runtime/dfo/recipe"
	Fakes  = "runtime/dfo/dfotest"
	Replay = "runtime/replay"
)

// PathOf returns the path that a file or folder of this module has in an
// output: the client is at the top, and the rest of runtime/ and out/ below it.
func PathOf(name string) string {
	for _, top := range []string{Client, "runtime", "out"} {
		if rest, ok := strings.CutPrefix(name+"/", top+"/"); ok {
			return path.Clean(rest)
		}
	}
	return name
}

// Copy returns the named packages, and the packages of the runtime that they
// import, as files of an output whose import path is root. It leaves out tests,
// and each file that keep refuses. Keep is given the file's path in this
// module, and may be nil.
func Copy(root string, keep func(name string, src []byte) bool, packages ...string) (map[string][]byte, error) {
	return copyFrom(dfogen.Runtime, root, keep, packages)
}

func copyFrom(runtime fs.FS, root string, keep func(string, []byte) bool, packages []string) (map[string][]byte, error) {
	files := map[string][]byte{}
	queue := slices.Clone(packages)
	for i := 0; i < len(queue); i++ {
		entries, err := fs.ReadDir(runtime, queue[i])
		if err != nil {
			return nil, fmt.Errorf("this build of dfogen lacks a part of the runtime: %w", err)
		}
		for _, entry := range entries {
			name := path.Join(queue[i], entry.Name())
			if entry.IsDir() || strings.HasSuffix(name, "_test.go") {
				continue
			}
			data, err := fs.ReadFile(runtime, name)
			if err != nil {
				return nil, err
			}
			if keep != nil && !keep(name, data) {
				continue
			}
			var linked []string
			if path.Ext(name) == ".go" {
				if data, linked, err = relocate(name, data, root); err != nil {
					return nil, err
				}
			}
			files[PathOf(name)] = data
			for _, dir := range linked {
				if !strings.HasPrefix(dir, "out/") && !slices.Contains(queue, dir) {
					queue = append(queue, dir)
				}
			}
		}
	}
	return files, nil
}

// relocate marks a source file as generated and points its imports at root. It
// also returns the folders of this module that the file imported.
//
// Only the file's head is parsed and formatted, which is enough to put the
// imports back in order and costs a small part of formatting it all.
func relocate(name string, src []byte, root string) (moved []byte, linked []string, err error) {
	const markLine = "// " + Mark + "\n\n"
	file, err := parseHead(name, src)
	if err != nil {
		return nil, nil, err
	}
	var replacements []string
	for _, spec := range file.Imports {
		dir, ok := strings.CutPrefix(importPath(spec), dfogen.Module+"/")
		if !ok {
			continue
		}
		target, alias := path.Join(root, PathOf(dir)), ""
		if spec.Name == nil && path.Base(target) != path.Base(dir) {
			alias = path.Base(dir) + " "
		}
		linked = append(linked, dir)
		replacements = append(replacements, spec.Path.Value, alias+strconv.Quote(target))
	}
	if len(linked) == 0 {
		return append([]byte(markLine), src...), nil, nil
	}
	end := int(file.End() - file.FileStart)
	end += bytes.IndexByte(src[end:], '\n') + 1
	head := markLine + strings.NewReplacer(replacements...).Replace(string(src[:end]))
	moved, err = format.Source([]byte(head))
	return append(moved, src[end:]...), linked, err
}

// importsOf lists the packages outside root that the Go files among files import.
func importsOf(root string, files map[string][]byte) ([]string, error) {
	var imports []string
	for name, src := range files {
		if path.Ext(name) != ".go" {
			continue
		}
		file, err := parseHead(name, src)
		if err != nil {
			return nil, err
		}
		for _, spec := range file.Imports {
			if pkg := importPath(spec); !strings.HasPrefix(pkg+"/", root+"/") {
				imports = append(imports, pkg)
			}
		}
	}
	slices.Sort(imports)
	return slices.Compact(imports), nil
}

func parseHead(name string, src []byte) (*ast.File, error) {
	return parser.ParseFile(token.NewFileSet(), name, src, parser.ImportsOnly|parser.SkipObjectResolution)
}

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, `"`) }
