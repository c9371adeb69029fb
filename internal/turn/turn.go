// Package turn lets processes take turns at a task, through the operating
// system's lock on a file. A process that dies loses its turn.
package turn

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Turn is a held lock.
type Turn struct{ file *lockedfile.File }

// Take waits for the lock on the file of that name, or for ctx to end. It creates
// the file and its folders. The caller must end the turn.
func Take(ctx context.Context, name string) (*Turn, error) {
	var (
		t    *Turn
		done = make(chan error, 1)
	)
	// Nothing can interrupt the wait for a file lock, so it has a goroutine.
	go func() {
		var err error
		t, err = take(name)
		done <- err
	}()
	select {
	case err := <-done:
		return t, err
	case <-ctx.Done():
		go func() {
			if <-done == nil {
				t.End()
			}
		}()
		return nil, ctx.Err()
	}
}

func take(name string) (*Turn, error) {
	// A process removes the file, and perhaps its folder, as its turn ends.
	// Whoever was waiting for that file must start again.
	for {
		if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file: remove it", name)
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return nil, err
		}
		file, err := lockedfile.Edit(name)
		if errors.Is(err, fs.ErrNotExist) {
			if _, gone := os.Stat(filepath.Dir(name)); gone != nil {
				continue
			}
			file, err = lockedfile.Edit(name) // a third process has made the folder again
		}
		if err != nil {
			return nil, err
		}
		held, _ := file.Stat()
		if current, err := os.Lstat(name); err == nil && os.SameFile(held, current) {
			return &Turn{file}, nil
		}
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
}

// End gives up the lock, and removes its file.
func (t *Turn) End() {
	// Unix must remove the file while it is locked. Windows can do so only once
	// it is closed, and refuses if another process has opened it.
	err := os.Remove(t.file.Name())
	if _ = t.file.Close(); err != nil {
		_ = os.Remove(t.file.Name())
	}
}
