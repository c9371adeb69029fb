package table

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// replaceFile gives path what write writes, once all of it is on disk.
func replaceFile(path string, write func(io.Writer) error) error {
	mode := os.FileMode(0o666)
	old, err := os.Stat(path)
	if err == nil {
		if !old.Mode().IsRegular() { // a rename would put a file in the place of a pipe or a device
			return errors.New("not a regular file")
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		mode = old.Mode().Perm()
	}
	temp, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".dfo-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if old != nil {
		_ = temp.Chmod(mode) // undoes the umask, on a disk that has permissions
	}
	if err := write(temp); err != nil {
		return err
	}
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
