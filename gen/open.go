package gen

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/lock"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/source"
)

// Open finds the contract that any SRC names: what [source.Open] takes, or a
// folder that generate wrote. The copy that such a folder keeps stands for its
// original: it has that one's kind, URL and commit, and no Dir.
func Open(ctx context.Context, src string) (*source.Source, error) {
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
	return &source.Source{FS: src.FS, Kind: from.Kind, URL: from.URL, Rev: from.Rev, Commit: from.Commit}, nil
}

// Model returns the model of the contract that any SRC names. What to make of
// its Faults and Warnings is for the caller to say.
func Model(ctx context.Context, src string) (*model.Model, error) {
	opened, err := Open(ctx, src)
	if err != nil {
		return nil, err
	}
	c, err := load.Load(opened.FS)
	if err != nil {
		return nil, err
	}
	return model.Build(c), nil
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
