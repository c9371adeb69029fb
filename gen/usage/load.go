// Package usage finds a service's uses of its SDK, says which of them a change
// of contract breaks, and rewrites those where that keeps the meaning.
//
// It reads the SDK that is on disk, so it sees the names that the service really
// compiles against, even if an older dfogen chose them.
package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"
)

// Config says where a service and its SDK are.
type Config struct {
	Dir       string   // The patterns start from this folder.
	Patterns  []string // as the go command takes them, such as ./...
	Import    string   // the import path of the SDK
	Generated []string // the absolute paths of the SDK's files, which are no part of the service

	// RelativeTo is the folder that file names in a report start from. It defaults to Dir.
	RelativeTo string
}

// Service is a service's type-checked code, with its references to the SDK.
type Service struct {
	config     Config
	fset       *token.FileSet
	sources    map[string][]byte    // by absolute path, as they were parsed
	shown      map[string]string    // the name of each file in a report, by absolute path
	own        map[*token.File]bool // the type-checked files that are not the SDK's
	references []reference          // those of one file are in the order of their positions

	// These describe the SDK on disk.
	symbols map[string]Symbol
	ids     map[types.Object]string
	members map[string][]string // the IDs of the fields and methods of each name, sorted
}

// generatedPackages are the packages of an SDK that come from its contract.
var generatedPackages = []string{"wire", "strict", "codes", "rules", "api"}

// Load type-checks the packages of a service, with their tests. It fails if they do not compile.
func Load(ctx context.Context, config Config) (*Service, error) {
	s := &Service{
		config: config, fset: token.NewFileSet(), sources: map[string][]byte{}, shown: map[string]string{},
		own: map[*token.File]bool{}, symbols: map[string]Symbol{}, ids: map[types.Object]string{}, members: map[string][]string{},
	}
	var err error
	if s.config.RelativeTo, err = filepath.Abs(cmp.Or(config.RelativeTo, config.Dir)); err != nil {
		return nil, err
	}
	generated := map[string]bool{}
	for _, file := range config.Generated {
		generated[physical(file)] = true
	}
	isOwn := func(file string) bool { return !generated[physical(file)] }

	loaded, err := s.typeCheck(ctx, isOwn)
	if err != nil {
		return nil, err
	}
	s.indexSDK(loaded)
	owners := map[*ast.File]*packages.Package{} // A package and its test variant share files.
	for _, p := range loaded {
		for _, file := range p.Syntax {
			if f := s.fset.File(file.Pos()); isOwn(f.Name()) {
				s.own[f], owners[file] = true, cmp.Or(owners[file], p)
			}
		}
	}
	for file, p := range owners {
		s.findReferences(p, file)
	}
	for _, file := range s.uncheckedFiles(loaded) {
		if isOwn(file) {
			s.guessReferences(file)
		}
	}
	return s, nil
}

// physical returns a path without symbolic links, so that two names of one file are equal.
func physical(file string) string {
	resolved, _ := filepath.EvalSymlinks(file) // A file that is missing keeps its name.
	return cmp.Or(resolved, file)
}

// typeCheck loads the service's packages and the generated ones. It lists the
// packages first, so that the parts of the SDK that the service does not import,
// such as the one that needs Arrow, are not compiled.
func (s *Service) typeCheck(ctx context.Context, isOwn func(file string) bool) ([]*packages.Package, error) {
	config := &packages.Config{Context: ctx, Dir: s.config.Dir, Mode: packages.NeedName | packages.NeedFiles | packages.NeedForTest, Tests: true}
	listed, err := packages.Load(config, s.config.Patterns...)
	if err != nil {
		return nil, fmt.Errorf("listing the service's packages: %w", cmp.Or(ctx.Err(), err))
	} else if len(listed) == 0 {
		return nil, fmt.Errorf("%s matches no package", strings.Join(s.config.Patterns, " "))
	}
	var paths []string
	for _, p := range listed {
		switch {
		case len(p.GoFiles)+len(p.IgnoredFiles) == 0 && len(p.Errors) > 0:
			return nil, errors.New(p.Errors[0].Msg)
		case p.PkgPath == "command-line-arguments":
			return nil, errors.New("name the service's packages, such as ./..., and not its files")
		case !isTestMain(p) && slices.ContainsFunc(p.GoFiles, isOwn):
			paths = append(paths, cmp.Or(p.ForTest, p.PkgPath))
		}
	}
	for _, name := range generatedPackages {
		paths = append(paths, path.Join(s.config.Import, name))
	}
	slices.Sort(paths)

	var mu sync.Mutex
	config.Mode |= packages.NeedCompiledGoFiles | packages.NeedImports | packages.NeedTypes | packages.NeedSyntax | packages.NeedTypesInfo
	config.Fset = s.fset
	config.ParseFile = func(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
		mu.Lock()
		s.sources[name] = src
		mu.Unlock()
		return parser.ParseFile(fset, name, src, parser.SkipObjectResolution|parser.ParseComments)
	}
	loaded, err := packages.Load(config, slices.Compact(paths)...)
	if err != nil {
		return nil, fmt.Errorf("loading the service's packages: %w", cmp.Or(ctx.Err(), err))
	}
	loaded = slices.DeleteFunc(loaded, isTestMain)
	return loaded, s.firstErrors(loaded)
}

func isTestMain(p *packages.Package) bool {
	return p.Name == "main" && strings.HasSuffix(p.ID, ".test")
}

// firstErrors returns an error that shows why the packages do not compile, or nil if they do.
func (s *Service) firstErrors(loaded []*packages.Package) error {
	const most = 10
	var lines []string
	for p := range packages.Postorder(loaded) {
		// The compiler's own output repeats what the type checker has found.
		hasOwn := slices.ContainsFunc(p.Errors, func(e packages.Error) bool { return e.Kind != packages.ListError })
		for _, e := range p.Errors {
			line := strings.TrimPrefix(strings.TrimPrefix(e.Error(), "-: "), s.config.RelativeTo+string(filepath.Separator))
			if len(lines) < most && !slices.Contains(lines, line) && (!hasOwn || e.Kind != packages.ListError) {
				lines = append(lines, line)
			}
		}
	}
	if lines == nil {
		return nil
	}
	return errors.New("the service must compile against its present SDK, and it does not:\n  " + strings.Join(lines, "\n  "))
}

// inSDK reports whether a package is the client or stands directly below it. Those are the ones with an ID.
func (s *Service) inSDK(importPath string) bool {
	return importPath == s.config.Import || path.Dir(importPath) == s.config.Import
}

// indexSDK lists the symbols of each package of the SDK that the service can reach.
func (s *Service) indexSDK(loaded []*packages.Package) {
	for p := range packages.Postorder(loaded) {
		if s.inSDK(p.PkgPath) {
			for id, symbol := range Symbols([]*types.Package{p.Types}) {
				s.symbols[id], s.ids[symbol.Object] = symbol, id
			}
		}
	}
	delete(s.ids, nil)
	for _, id := range slices.Sorted(maps.Keys(s.symbols)) {
		if isMember(id) {
			s.members[lastName(id)] = append(s.members[lastName(id)], id)
		}
	}
}

// uncheckedFiles returns the service's Go files that build constraints keep
// from being compiled. The go command does not list a folder that has no others.
func (s *Service) uncheckedFiles(loaded []*packages.Package) (files []string) {
	checked := map[string]bool{}
	for _, p := range loaded {
		checked[p.Dir], files = true, append(files, p.IgnoredFiles...)
	}
	for _, pattern := range s.config.Patterns {
		root, isTree := strings.CutSuffix(pattern, "/...")
		if !isTree || !strings.HasPrefix(root, ".") {
			continue
		}
		root, _ = filepath.Abs(filepath.Join(s.config.Dir, root))
		_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error { // The go command has reported what cannot be read.
			switch {
			case err != nil || name == root:
			case entry.IsDir():
				_, err := os.Stat(filepath.Join(name, "go.mod"))
				isOtherModule, base := err == nil, entry.Name()
				if isOtherModule || base == "testdata" || base == "vendor" || base[0] == '.' || base[0] == '_' {
					return filepath.SkipDir
				}
			case !checked[filepath.Dir(name)]:
				files = append(files, name)
			}
			return nil
		})
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(name string) bool { return filepath.Ext(name) != ".go" })
}
