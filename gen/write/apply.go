package write

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
)

// Apply makes all of the changes in dir, or none. Other files keep their
// modification time, and a folder that loses its last file is removed.
func Apply(dir string, changes []Change) error {
	var inTheWay []error
	for _, c := range changes {
		if c.State == Foreign {
			inTheWay = append(inTheWay, fmt.Errorf("%s was not written by dfogen: move it, or choose another folder", filepath.Join(dir, c.Name)))
		}
	}
	if len(inTheWay) > 0 || len(changes) == 0 {
		return errors.Join(inTheWay...)
	}

	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	t := transaction{root: root, stage: ".dfogen-" + rand.Text()}
	defer t.prune(changes)
	if err := t.run(changes); err != nil {
		if stuck := t.undo(); stuck != nil {
			return fmt.Errorf("writing %s: %w; the old files that could not be put back are in %s: %w", dir, err, t.stage, stuck)
		}
		return errors.Join(fmt.Errorf("writing %s: %w", dir, err), root.RemoveAll(t.stage))
	}
	return root.RemoveAll(t.stage)
}

// transaction writes every new file aside first, where a full disk harms
// nothing, and then only renames, which it can undo.
type transaction struct {
	root  *os.Root
	stage string
	moves []move
}

type move struct{ from, to string }

func (t *transaction) run(changes []Change) error {
	if err := t.root.Mkdir(t.stage, 0o777); err != nil {
		return err
	}
	var moves []move
	for i, c := range changes {
		staged := path.Join(t.stage, strconv.Itoa(i))
		if c.State != Missing {
			moves = append(moves, move{c.Name, staged + "-" + path.Base(c.Name)})
		}
		if c.State != LeftOver {
			if err := t.root.WriteFile(staged, c.New, 0o666); err != nil {
				return err
			}
			moves = append(moves, move{staged, c.Name})
		}
	}
	for _, m := range moves {
		if err := t.root.MkdirAll(path.Dir(m.to), 0o777); err != nil {
			return err
		}
		if err := t.root.Rename(m.from, m.to); err != nil {
			return err
		}
		t.moves = append(t.moves, m)
	}
	return nil
}

func (t *transaction) undo() error {
	for _, m := range slices.Backward(t.moves) {
		if err := t.root.Rename(m.to, m.from); err != nil {
			return err
		}
	}
	return nil
}

// prune removes the folders that the changes, or their undoing, left empty.
func (t *transaction) prune(changes []Change) {
	for _, c := range changes {
		if _, err := t.root.Lstat(c.Name); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		for dir := path.Dir(c.Name); dir != "."; dir = path.Dir(dir) {
			if info, err := t.root.Lstat(dir); err != nil || !info.IsDir() || t.root.Remove(dir) != nil {
				break
			}
		}
	}
}
