package usage

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/packages"

	"github.com/dfogen/dfogen/gen/drift"
)

// reference is one spot in the service that depends on a symbol of the SDK.
type reference struct {
	use  drift.Use // What is the symbol's ID in the SDK on disk.
	kind kind
	node ast.Node // an identifier, unless the kind is implied

	// These are unset when the kind is guessed.
	cursor inspector.Cursor
	pkg    *packages.Package
}

// kind says how a reference depends on its symbol.
type kind uint8

const (
	named    kind = iota // It names the symbol.
	embedded             // It names a field of the service's own that embeds the type, and so has the type's name.
	mirrored             // It names a method of the service's own interface, which the SDK's method implements.
	implied              // It compares two values of a type with ==.
	guessed              // It has the symbol's name, in a file that was not type-checked.
)

// findReferences walks each file of the service once, though a package and its test variant share files.
func (s *Service) findReferences(loaded []*packages.Package, isOwn func(file string) bool) {
	owners := map[*ast.File]*packages.Package{}
	var files []*ast.File
	for _, p := range loaded {
		for _, file := range p.Syntax {
			if owners[file] == nil && isOwn(s.fset.File(file.Pos()).Name()) {
				owners[file], files = p, append(files, file)
			}
		}
	}
	root := inspector.New(files).Root()
	mirrors := s.mirrors(root, owners)
	for file := range root.Children() {
		p := owners[file.Node().(*ast.File)]
		for cursor := range file.Preorder((*ast.Ident)(nil), (*ast.BinaryExpr)(nil)) {
			add := func(id string, k kind) {
				if id != "" {
					s.references = append(s.references, reference{s.useAt(cursor.Node().Pos(), id), k, cursor.Node(), cursor, p})
				}
			}
			switch n := cursor.Node().(type) {
			case *ast.BinaryExpr:
				if id := s.typeID(p.TypesInfo.TypeOf(n.X)); (n.Op == token.EQL || n.Op == token.NEQ) && s.symbols[id+".(==)"].Type != "" {
					add(id+".(==)", implied)
				}
			case *ast.Ident:
				add(s.ids[p.TypesInfo.Uses[n]], named)
				if field, ok := p.TypesInfo.Uses[n].(*types.Var); ok && field.Embedded() && s.ids[field] == "" {
					if id := s.typeID(deref(field.Type())); lastName(id) == field.Name() {
						add(id, embedded)
					}
				}
				if method, ok := p.TypesInfo.ObjectOf(n).(*types.Func); ok {
					for _, id := range mirrors[method.Pos()] {
						add(id, mirrored)
					}
				}
			}
		}
	}
}

// mirrors finds the service's own interfaces that a client of the SDK implements.
// It returns the SDK's methods by the position of the interface's method.
func (s *Service) mirrors(root inspector.Cursor, owners map[*ast.File]*packages.Package) map[token.Pos][]string {
	byName := map[string][]string{}
	for object, id := range s.ids {
		// A model has the methods of every JSON value, so an interface says nothing of which model it stands for.
		if method, ok := object.(*types.Func); ok && method.Signature().Recv() != nil && (!isGenerated(id) || strings.HasPrefix(id, "api.")) {
			byName[method.Name()] = append(byName[method.Name()], id)
		}
	}
	found := map[token.Pos][]string{}
	for file := range root.Children() {
		for cursor := range file.Preorder((*ast.InterfaceType)(nil)) {
			iface, ok := owners[file.Node().(*ast.File)].TypesInfo.TypeOf(cursor.Node().(ast.Expr)).(*types.Interface)
			if !ok {
				continue
			}
			for method := range iface.ExplicitMethods() {
				for _, id := range byName[method.Name()] {
					if types.Implements(types.NewPointer(s.symbols[ownerOf(id)].Object.Type()), iface) {
						found[method.Pos()] = append(found[method.Pos()], id)
					}
				}
				slices.Sort(found[method.Pos()])
			}
		}
	}
	return found
}

// guessReferences finds by their names alone the references in a file that imports the SDK and was not type-checked.
func (s *Service) guessReferences(name string) {
	file, _ := parser.ParseFile(s.fset, name, nil, parser.SkipObjectResolution) // What parses is enough.
	if file == nil {
		return
	}
	imports := map[string]string{}
	for _, spec := range file.Imports {
		if imported := strings.Trim(spec.Path.Value, "\"`"); s.inSDK(imported) {
			imports[cmp.Or(spec.Name, ast.NewIdent(path.Base(imported))).Name] = path.Base(imported)
		}
	}
	if len(imports) == 0 {
		return
	}
	members := map[string][]string{}
	for id := range s.symbols {
		if isMember(id) && !strings.HasSuffix(id, "JSON") && lastName(id) != "Extra" { // Every model has those.
			members[lastName(id)] = append(members[lastName(id)], id)
		}
	}
	add := func(ident *ast.Ident, ids ...string) {
		for _, id := range slices.Sorted(slices.Values(ids)) {
			if s.symbols[id].Type != "" {
				s.references = append(s.references, reference{use: s.useAt(ident.Pos(), id), kind: guessed, node: ident})
			}
		}
	}
	for node := range ast.Preorder(file) {
		switch n := node.(type) {
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok && imports[x.Name] != "" {
				add(n.Sel, imports[x.Name]+"."+n.Sel.Name)
			} else {
				add(n.Sel, members[n.Sel.Name]...)
			}
		case *ast.KeyValueExpr:
			if key, ok := n.Key.(*ast.Ident); ok {
				add(key, members[key.Name]...)
			}
		case *ast.Ident:
			add(n, imports["."]+"."+n.Name)
		}
	}
}

func (s *Service) useAt(pos token.Pos, id string) drift.Use {
	at := s.fset.PositionFor(pos, s.isDerived(pos))
	if s.shown[at.Filename] == "" {
		dir := physical(filepath.Dir(at.Filename))
		relative, _ := filepath.Rel(physical(s.config.RelativeTo), dir) // A folder on another drive stays absolute.
		s.shown[at.Filename] = filepath.ToSlash(filepath.Join(cmp.Or(relative, dir), filepath.Base(at.Filename)))
	}
	return drift.Use{File: s.shown[at.Filename], Line: at.Line, Column: at.Column, What: id}
}

// isDerived reports whether a position is in a file that cgo made from one of the service's.
func (s *Service) isDerived(pos token.Pos) bool {
	return bytes.HasPrefix(s.sources[s.fset.File(pos).Name()], []byte("// Code generated by cmd/cgo"))
}

// typeID returns the ID of a type that the SDK declares, or "".
func (s *Service) typeID(t types.Type) string {
	if declared, ok := types.Unalias(t).(*types.Named); ok {
		return s.ids[declared.Obj()]
	}
	return ""
}

func deref(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// An ID is a package and a name, such as wire.Spec, and perhaps a field or a method after them.

func isGenerated(id string) bool {
	pkg, _, _ := strings.Cut(id, ".")
	return slices.Contains(generatedPackages, pkg)
}

func isMember(id string) bool { return strings.Count(id, ".") > 1 }

// ownerOf returns the type of a field or a method, and any other ID as it is.
func ownerOf(id string) string {
	parts := strings.SplitN(id, ".", 3)
	return strings.Join(parts[:min(2, len(parts))], ".")
}

func lastName(id string) string { return id[strings.LastIndexByte(id, '.')+1:] }
