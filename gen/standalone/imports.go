package standalone

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen"
	"github.com/dfogen/dfogen/gen/write"
)

// relocate marks a source file as generated and points its imports at root. It
// also returns the folders of this module that the file imported.
//
// Only the file's head is parsed and formatted, which is enough to put the
// imports back in order and costs a small part of formatting it all.
func relocate(name string, src []byte, root string) (moved []byte, linked []string, err error) {
	fset := token.NewFileSet()
	file, err := parseHead(fset, name, src)
	if err != nil {
		return nil, nil, err
	}
	head := bytes.NewBufferString("// " + write.Mark + "\n\n")
	copied := 0
	for _, spec := range file.Imports {
		dir, ok := strings.CutPrefix(importPath(spec), dfogen.Module+"/")
		if !ok {
			continue
		}
		linked = append(linked, dir)
		head.Write(src[copied:fset.Position(spec.Path.Pos()).Offset])
		target := path.Join(root, Place(dir))
		if spec.Name == nil && path.Base(target) != path.Base(dir) {
			head.WriteString(path.Base(dir) + " ")
		}
		head.WriteString(strconv.Quote(target))
		copied = fset.Position(spec.Path.End()).Offset
	}
	if len(linked) == 0 {
		return append(head.Bytes(), src...), nil, nil
	}
	end := fset.Position(file.Decls[len(file.Decls)-1].End()).Offset
	end += bytes.IndexByte(src[end:], '\n') + 1
	head.Write(src[copied:end])
	moved, err = format.Source(head.Bytes())
	return append(moved, src[end:]...), linked, err
}

// Imports lists the packages outside root that the Go files among files import.
func Imports(root string, files map[string][]byte) ([]string, error) {
	var imports []string
	for name, src := range files {
		if path.Ext(name) != ".go" {
			continue
		}
		file, err := parseHead(token.NewFileSet(), name, src)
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

func parseHead(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
	return parser.ParseFile(fset, name, src, parser.ImportsOnly|parser.SkipObjectResolution)
}

func importPath(spec *ast.ImportSpec) string { return strings.Trim(spec.Path.Value, `"`) }
