package output

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Trial is what the go command makes of a module with some changes.
type Trial struct {
	Raised   []string // the arguments of the go get command that go.mod needed
	Changes  []Change // to go.mod and go.sum
	Problems []Problem
}

// Problem is one complaint of go build or go vet.
type Problem struct {
	Command      string // "build" or "vet"
	File         string // a slash path from the module's folder
	Line, Column int
	Message      string
}

// Edit returns the change that replaces the content of a file of the module.
// Old is the content from which the new one was made, so that [Claim.Apply]
// notices a later edit. It is nil for a file that does not exist.
func (f *Folder) Edit(file string, old, content []byte) Change {
	c := Change{Name: filepath.ToSlash(relative(f.Dir, file)), State: Stale, Old: old, New: content}
	if old == nil {
		c.State = Missing
	}
	return c
}

// Try raises the module's requirements to needs, and builds and vets it as it
// would be after the changes. The go command sees them through an overlay, so
// no file of the module is touched.
func (f *Folder) Try(ctx context.Context, changes []Change, needs Needs) (*Trial, error) {
	temp, err := os.MkdirTemp("", "dfogen-upgrade-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	o := &overlay{f: f, temp: temp, Replace: map[string]string{}}
	defer o.removeFolders()
	if err := o.add(changes); err != nil {
		return nil, err
	}
	t := &Trial{Raised: needs.Unmet(f.Module)}
	if len(changes)+len(t.Raised) > 0 {
		if t.Changes, err = o.require(ctx, t.Raised); err == nil {
			err = o.add(t.Changes)
		}
		if err != nil {
			return nil, err
		}
	}
	// Only vet compiles the tests, and only build links.
	for _, args := range [][]string{{"build", "-o", os.DevNull}, {"vet"}} {
		if f.Module.vendored() { // vendor/ is brought up to date later
			args = append(args, "-mod=readonly")
		}
		said, err := f.Module.goCommand(ctx, nil, append(args, o.flag(), "./...")...)
		found := o.problems(args[0], said)
		if err != nil && (len(found) == 0 || ctx.Err() != nil) {
			return nil, err
		}
		for _, p := range found {
			if !slices.ContainsFunc(t.Problems, func(q Problem) bool { return q.File == p.File && q.Line == p.Line }) {
				t.Problems = append(t.Problems, p)
			}
		}
	}
	return t, nil
}

// overlay is the go command's -overlay file. The files that it names lie in temp
// as they would in the module.
type overlay struct {
	Replace map[string]string
	f       *Folder
	temp    string
	created []string
}

func (o *overlay) flag() string { return "-overlay=" + filepath.Join(o.temp, "overlay.json") }

func (o *overlay) add(changes []Change) error {
	files := map[string][]byte{}
	for _, c := range changes {
		file := filepath.Join(o.f.Dir, c.Name)
		if o.Replace[file] = ""; c.State == LeftOver {
			continue
		}
		name := filepath.Join("module", relative(o.f.Module.Dir, file))
		files[name], o.Replace[file] = c.New, filepath.Join(o.temp, name)
		// go vet runs in each package's folder, which must therefore be on disk.
		if dir := filepath.Dir(file); filepath.Ext(file) == ".go" && !exists(dir, ".") {
			if err := os.MkdirAll(dir, 0o777); err != nil {
				return err
			}
			o.created = append(o.created, dir)
		}
	}
	files["overlay.json"], _ = json.Marshal(o) // strings always encode
	return WriteFiles(o.temp, files)
}

func (o *overlay) removeFolders() {
	for _, dir := range slices.Backward(o.created) {
		removeEmpty(dir, o.f.Dir)
	}
}

// require has the go command work on a copy of go.mod and go.sum, and returns what it changed.
func (o *overlay) require(ctx context.Context, raise []string) ([]Change, error) {
	m, copies := o.f.Module, map[string][]byte{}
	for _, name := range []string{"go.mod", "go.sum"} {
		data, err := os.ReadFile(filepath.Join(m.Dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		copies[name] = data
	}
	if err := WriteFiles(o.temp, copies); err != nil {
		return nil, err
	}
	run := func(command string, args ...string) (changes []Change, err error) {
		args = slices.Concat(strings.Fields(command), []string{"-modfile=" + filepath.Join(o.temp, "go.mod"), o.flag()}, args)
		if _, err := m.goCommand(ctx, []string{"GOWORK=off"}, args...); err != nil {
			return nil, err
		}
		for _, name := range []string{"go.mod", "go.sum"} {
			data, err := os.ReadFile(filepath.Join(o.temp, name))
			if err != nil {
				return nil, err
			}
			if !bytes.Equal(withLF(copies[name]), withLF(data)) {
				changes = append(changes, o.f.Edit(filepath.Join(m.Dir, name), copies[name], data))
			}
		}
		return changes, nil
	}
	if len(raise) > 0 {
		if _, err := run("get", raise...); err != nil {
			return nil, err
		}
	}
	// This adds what the libraries' own packages import.
	changes, err := run("list -mod=mod -deps -e", o.f.ModulePath()+"/...")
	if err != nil || len(changes) == 0 {
		return nil, err // requirements that suffice are not dfogen's to tidy
	}
	return run("mod tidy -e")
}

var (
	complaint = regexp.MustCompile(`(?m)^(?:vet: )?(\S.*?\.go):(\d+)(?::(\d+))?: (.*)$`)
	// The go command may print the path of a file in the overlay, whole or relative.
	inOverlay = regexp.MustCompile(`^.*dfogen-upgrade-\d+/module/`)
)

func (o *overlay) problems(command, said string) (found []Problem) {
	for _, match := range complaint.FindAllStringSubmatch(said, -1) {
		p := Problem{Command: command, File: match[1], Message: match[4]}
		if filepath.IsAbs(p.File) && inside(o.f.Module.Dir, p.File) {
			p.File = relative(o.f.Module.Dir, p.File)
		}
		p.File = inOverlay.ReplaceAllString(filepath.ToSlash(filepath.Clean(p.File)), "")
		p.Line, _ = strconv.Atoi(match[2])
		p.Column, _ = strconv.Atoi(match[3])
		found = append(found, p)
	}
	return found
}

// goCommand runs the go command in the module, and returns what it said on standard error.
func (m *Module) goCommand(ctx context.Context, env []string, args ...string) (string, error) {
	var said strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = m.Dir, &said
	cmd.Env = append(cmd.Environ(), env...)
	cmd.WaitDelay = 300 * time.Millisecond // what go has started may outlive it
	if err := cmd.Run(); err != nil {
		return said.String(), fmt.Errorf("go %s: %w\n%s", args[0], err, strings.TrimSpace(said.String()))
	}
	return said.String(), nil
}

func (m *Module) vendored() bool { return exists(m.Dir, "vendor/modules.txt") }

// RefreshVendor runs go mod vendor if the module has a vendor folder.
func (m *Module) RefreshVendor(ctx context.Context) (err error) {
	if m.vendored() {
		_, err = m.goCommand(ctx, []string{"GOWORK=off"}, "mod", "vendor")
	}
	return err
}
