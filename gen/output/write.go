package output

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/dfogen/dfogen/internal/turn"
)

// These exist in a folder only while a run is at work there, or after it was killed.
const (
	busyFile    = ".dfogen-busy"  // the run holds the operating system's lock on it
	stageDir    = ".dfogen-stage" // the new files, and copies of the old ones
	journalFile = "journal"       // in stageDir, while the folder is part old and part new
)

// Claim is the sole right to write a folder. The operating system takes it from
// a process that dies, and the next claim undoes what that process left half done.
type Claim struct {
	dir     string
	existed string // dir, or else the nearest folder above it that the claim did not create
	turn    *turn.Turn
}

// ClaimFolder waits until no other run is at work in a folder, which need not
// exist. The caller must release the claim.
func ClaimFolder(ctx context.Context, name string) (*Claim, error) {
	dir, err := physical(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	c := &Claim{dir: dir, existed: dir}
	for !exists(c.existed, ".") {
		c.existed = filepath.Dir(c.existed)
	}
	c.turn, err = turn.Take(ctx, filepath.Join(dir, busyFile))
	if err == nil {
		err = c.undo()
	}
	if err != nil {
		c.Release()
		return nil, fmt.Errorf("cannot write %s: %w", name, err)
	}
	return c, nil
}

// Release ends the claim. A folder that it created is removed if still empty.
func (c *Claim) Release() {
	if c.turn != nil {
		c.turn.End()
	}
	removeEmpty(c.dir, c.existed)
}

// Unfinished returns an error if a run is writing the folder, or was killed as
// it did. The files may then be part old and part new.
func (f *Folder) Unfinished() error { return unfinished(f.Name, f.Dir) }

var errUnfinished = errors.New("a run of dfogen has not finished")

func unfinished(name, dir string) error {
	if !exists(dir, stageDir) {
		return nil
	}
	return fmt.Errorf("%w in %s: if it was killed, run it again", errUnfinished, name)
}

// step is the journal's record of one change.
type step struct {
	Name  string `json:"name"`
	Sum   string `json:"sum"`   // of the new content; empty for a file that is removed
	Added bool   `json:"added"` // there was no such file before
}

// Apply makes all of the changes, or none. Other files keep their modification
// time, and a folder that loses its last file is removed.
//
// It first writes every new file, and a copy of every old one, into stageDir,
// where a full disk harms nothing. Then it only renames and removes, so each
// file is always whole.
func (c *Claim) Apply(changes []Change) error {
	if err := InTheWay(c.dir, changes); err != nil || len(changes) == 0 {
		return err
	}
	err := c.apply(changes)
	// After success there is no journal, and undo only clears the stage.
	if err = errors.Join(err, c.undo()); err != nil {
		return fmt.Errorf("writing %s: %w", c.dir, err)
	}
	return nil
}

// InTheWay returns an error that names each file of the user's that the changes would replace.
func InTheWay(dir string, changes []Change) error {
	var errs []error
	for _, c := range changes {
		if c.State == Foreign {
			errs = append(errs, fmt.Errorf("%s was not written by dfogen: move it, or choose another folder", filepath.Join(dir, c.Name)))
		}
	}
	return errors.Join(errs...)
}

func (c *Claim) apply(changes []Change) error {
	if err := os.Mkdir(c.staged(""), 0o777); err != nil {
		return err
	}
	journal, targets := make([]step, len(changes)), make([]string, len(changes))
	for i, change := range changes {
		var err error
		if targets[i], err = c.target(change.Name); err != nil {
			return err
		}
		journal[i] = step{Name: change.Name, Added: change.State == Missing}
		if change.State != LeftOver {
			journal[i].Sum = sum(change.New)
		}
		if err := c.stage(i, change, targets[i]); err != nil {
			return err
		}
	}
	data, _ := json.Marshal(journal) // strings always encode
	if err := os.WriteFile(c.staged(journalFile), data, 0o666); err != nil {
		return err
	}
	for i, change := range changes {
		from := c.staged(strconv.Itoa(i))
		if change.State == LeftOver {
			from = ""
		}
		if err := c.replace(targets[i], from); err != nil {
			return err
		}
	}
	return os.Remove(c.staged(journalFile))
}

// stage writes the new file of a change and a copy of its old one, both with the old one's mode.
// It fails if someone has saved the file since the change was planned.
func (c *Claim) stage(i int, change Change, target string) error {
	name := c.staged(strconv.Itoa(i))
	info, err := os.Stat(target)
	if change.State == Missing && errors.Is(err, fs.ErrNotExist) {
		return os.WriteFile(name, change.New, 0o666)
	} else if err != nil {
		return err
	}
	old, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	if change.State == Missing || !bytes.Equal(withLF(old), withLF(change.Old)) {
		return fmt.Errorf("%s changed while dfogen was at work: run it again", target)
	}
	mode := info.Mode().Perm()
	return errors.Join(os.WriteFile(name+".old", old, mode), os.WriteFile(name, change.New, mode))
}

// undo puts back the files of a run that did not finish, and clears the stage.
// A file that someone has changed since that run stays as it is.
func (c *Claim) undo() error {
	var journal []step
	if info, err := os.Lstat(c.staged("")); err != nil {
		return nil
	} else if info.IsDir() {
		// A journal that is missing or cut short means that no file has moved, or all have.
		data, _ := os.ReadFile(c.staged(journalFile))
		_ = json.Unmarshal(data, &journal)
	}
	for i, s := range slices.Backward(journal) {
		target, err := c.target(s.Name)
		if err != nil {
			continue // apply could not have written there either
		}
		current := ""
		if data, err := os.ReadFile(target); err == nil {
			current = sum(data)
		}
		old := c.staged(strconv.Itoa(i) + ".old")
		switch info, err := os.Lstat(old); {
		case current != s.Sum:
			continue
		case s.Added:
			old = ""
		case err != nil || !info.Mode().IsRegular():
			continue // an earlier undo has put it back
		}
		if err := c.replace(target, old); err != nil {
			return fmt.Errorf("cannot put back an old file from %s: %w", c.staged(""), err)
		}
	}
	return os.RemoveAll(c.staged(""))
}

// replace moves the file from to target. If from is empty, it removes target.
func (c *Claim) replace(target, from string) error {
	if from == "" {
		err := os.Remove(target)
		removeEmpty(filepath.Dir(target), c.dir)
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	return os.Rename(from, target)
}

// target returns the real path of a file to change. It must be in the folder,
// or be one of the files of the same module that an upgrade changes.
func (c *Claim) target(name string) (string, error) {
	file, err := physical(filepath.Join(c.dir, name))
	if err != nil || inside(c.dir, file) {
		return file, err
	}
	m, _ := enclosingModule(c.dir)
	if m == nil || !inside(m.Dir, file) || !slices.Contains([]string{".go", ".mod", ".sum", ".json"}, filepath.Ext(file)) {
		return "", fmt.Errorf("%s leads outside the module", name)
	}
	return file, nil
}

func (c *Claim) staged(name string) string { return filepath.Join(c.dir, stageDir, name) }

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// removeEmpty removes dir and then its parents, up to but not including top, for as long as they are empty.
func removeEmpty(dir, top string) {
	for dir != top && inside(top, dir) && os.Remove(dir) == nil {
		dir = filepath.Dir(dir)
	}
}

// WriteFiles writes files, by slash path, into a scratch folder that no other process uses.
func WriteFiles(dir string, files map[string][]byte) error {
	for name, data := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(file, data, 0o666); err != nil {
			return err
		}
	}
	return nil
}
