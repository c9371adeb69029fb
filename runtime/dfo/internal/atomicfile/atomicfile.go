// Package atomicfile replaces a file in one step, so that a reader finds the
// whole of the old content or the whole of the new.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// TempPrefix begins the name of a file that is still being written, or whose writer was killed.
const TempPrefix = ".dfo-go-"

// Save gives path what write writes, once all of it is on disk. A file that
// was there keeps its permissions, and a link to it stays a link.
func Save(path string, write func(io.Writer) error) error {
	mode := os.FileMode(0o666)
	old, err := os.Stat(path)
	if err == nil {
		if !old.Mode().IsRegular() { // A rename would put a file where a pipe or a device was.
			return errors.New("not a regular file")
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		mode = old.Mode().Perm()
	}
	return replace(path, mode, func(temp *os.File) error {
		if old != nil {
			_ = temp.Chmod(mode) // This undoes the umask. It fails on a disk that has no permissions.
		}
		if err := write(temp); err != nil {
			return err
		}
		return temp.Sync()
	})
}

// Put gives path the data without waiting for the disk, so a power cut can
// leave the file short. It is for files that are checked whenever they are read.
func Put(path string, data []byte) error {
	return replace(path, 0o666, func(temp *os.File) error {
		_, err := temp.Write(data)
		return err
	})
}

func replace(path string, mode os.FileMode, fill func(*os.File) error) error {
	temp, err := os.OpenFile(filepath.Join(filepath.Dir(path), TempPrefix+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if err := fill(temp); err != nil {
		return err
	}
	if err := temp.Close(); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
