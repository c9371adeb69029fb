package gen

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dfogen/dfogen/gen/lock"
	"github.com/dfogen/dfogen/gen/source"
)

// openSource finds the contract that any SRC names: what [source.Open] takes, or a
// folder that generate wrote. The copy that such a folder keeps stands for its
// original: it has that one's kind, URL and commit, and no Dir.
func openSource(ctx context.Context, src string) (*source.Source, error) {
	if info, err := os.Stat(src); err != nil || !info.IsDir() || src == string(source.Embedded) {
		return source.Open(ctx, src)
	}
	dir, err := physical(src)
	if err != nil {
		return nil, err
	}
	if filepath.Base(dir) == lock.KeptDir {
		dir = filepath.Dir(dir)
	}
	l, err := lock.Read(dir)
	if err != nil {
		return nil, err
	} else if l == nil {
		return source.Open(ctx, src)
	}
	return openLocked(ctx, dir, l.Source)
}

// openLocked opens the contract of the output in dir, which is absolute.
func openLocked(ctx context.Context, dir string, from lock.Source) (*source.Source, error) {
	within := lock.KeptDir
	if from.Path != "" {
		within = from.Path
	}
	src, err := source.Open(ctx, filepath.Join(dir, within))
	if err != nil {
		return nil, fmt.Errorf("the contract of %s is not at %s: restore it, or generate with --contract", dir, within)
	}
	if from.Path != "" {
		return src, nil
	}
	return &source.Source{Origin: from.Origin, FS: src.FS}, nil
}

// physical returns the absolute path, free of symbolic links, of a folder that need not exist.
func physical(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if os.IsNotExist(err) && dir != filepath.Dir(dir) {
		parent, err := physical(filepath.Dir(dir))
		return filepath.Join(parent, filepath.Base(dir)), err
	}
	return resolved, err
}
