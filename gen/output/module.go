package output

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/dfogen/dfogen"
	self "github.com/dfogen/dfogen/runtime/dfo/version"
)

// Module is a Go module on disk.
type Module struct {
	Dir  string // absolute
	Path string
	file *modfile.File
}

// enclosingModule finds the module that holds dir, which is absolute and need
// not exist. It returns nil outside any module.
func enclosingModule(dir string) (*Module, error) {
	name := filepath.Join(dir, "go.mod")
	data, err := os.ReadFile(name)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && dir == filepath.Dir(dir):
		return nil, nil
	case missing:
		return enclosingModule(filepath.Dir(dir))
	case err != nil:
		return nil, err
	}
	file, err := modfile.ParseLax(name, data, nil)
	if err != nil {
		return nil, err
	}
	if file.Module == nil {
		return nil, fmt.Errorf("%s has no module line", name)
	}
	return &Module{Dir: dir, Path: file.Module.Mod.Path, file: file}, nil
}

// Needs is what an output requires of its module.
type Needs struct {
	Go      string // the lowest go directive, such as "1.26.0"
	Require []module.Version
}

// NeedsOf returns the Go version that this dfogen was tested with, and the
// tested version of each module that provides one of these packages.
func NeedsOf(imports ...string) Needs {
	own, err := modfile.ParseLax("go.mod", dfogen.GoMod, nil)
	if err != nil {
		panic(err) // this program was built from it
	}
	tested := []module.Version{{Path: dfogen.Module, Version: "v" + self.Version}}
	for _, r := range own.Require {
		tested = append(tested, r.Mod)
	}
	module.Sort(tested)
	return Needs{Go: own.Go.Version, Require: slices.DeleteFunc(tested, func(m module.Version) bool {
		return !slices.ContainsFunc(imports, func(pkg string) bool { return strings.HasPrefix(pkg+"/", m.Path+"/") })
	})}
}

// Unmet returns the arguments of the go get command that raises m to these
// needs. There are none if m has each version, or a newer one.
func (n Needs) Unmet(m *Module) []string {
	var args []string
	if m.file.Go == nil || version.Compare(version.Lang("go"+m.file.Go.Version), version.Lang("go"+n.Go)) < 0 {
		args = append(args, "go@"+n.Go)
	}
	for _, need := range n.Require {
		meets := func(r *modfile.Require) bool {
			return r.Mod.Path == need.Path && semver.Compare(r.Mod.Version, need.Version) >= 0
		}
		if need.Path != m.Path && !slices.ContainsFunc(m.file.Require, meets) {
			args = append(args, need.String())
		}
	}
	return args
}

// Go runs the go command in the module's folder, with env added to its environment.
// It returns what the command wrote to standard output and to standard error.
func (m *Module) Go(ctx context.Context, env []string, stdin io.Reader, args ...string) (stdout []byte, stderr string, err error) {
	var said strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = m.Dir, stdin, &said
	cmd.Env = append(cmd.Environ(), env...)
	cmd.WaitDelay = time.Second // what go has started may outlive it
	if stdout, err = cmd.Output(); err != nil {
		err = fmt.Errorf("go %s: %w\n%s", args[0], err, strings.TrimSpace(said.String()))
	}
	return stdout, said.String(), err
}

func (m *Module) vendored() bool { return exists(m.Dir, "vendor/modules.txt") }

// RefreshVendor runs go mod vendor if the module has a vendor folder.
func (m *Module) RefreshVendor(ctx context.Context) (err error) {
	if m.vendored() {
		_, _, err = m.Go(ctx, []string{"GOWORK=off"}, nil, "mod", "vendor")
	}
	return err
}

// Problem is one complaint of go build or go vet.
type Problem struct {
	Command string // "build" or "vet"
	File    string // a slash path from the module's folder
	Line    int
	Message string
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

// Try builds and vets the module as it would be after the changes, and after go
// get with the arguments in raise. It returns the changes that go.mod and go.sum
// need besides. The go command sees all of them through an overlay, so no file
// of the module is touched.
func (f *Folder) Try(ctx context.Context, changes []Change, raise []string) (required []Change, problems []Problem, err error) {
	temp, err := os.MkdirTemp("", "dfogen-upgrade-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(temp)
	// go vet runs in each package's folder, which must therefore be on disk.
	for _, c := range changes {
		if dir := filepath.Join(f.Dir, path.Dir(c.Name)); path.Ext(c.Name) == ".go" && !exists(dir, ".") {
			defer removeEmpty(dir, f.Dir)
			if err := os.MkdirAll(dir, 0o777); err != nil {
				return nil, nil, err
			}
		}
	}
	t := trial{f, temp}
	if len(changes)+len(raise) > 0 {
		if required, err = t.require(ctx, changes, raise); err != nil {
			return nil, nil, err
		}
	}
	problems, err = t.build(ctx, slices.Concat(changes, required))
	return required, problems, err
}

// trial is a folder with the temporary folder that holds its changes for the go command.
type trial struct {
	*Folder
	temp string
}

// overlay writes the changed files into temp, and returns the flag with which the go command reads them.
func (t trial) overlay(changes []Change) (flag string, err error) {
	files, replace := map[string][]byte{}, map[string]string{}
	for _, c := range changes {
		file := filepath.Join(t.Dir, c.Name)
		if replace[file] = ""; c.State != LeftOver {
			name := filepath.Join("module", relative(t.Module.Dir, file))
			files[name], replace[file] = c.New, filepath.Join(t.temp, name)
		}
	}
	files["overlay.json"], _ = json.Marshal(map[string]any{"Replace": replace}) // strings always encode
	return "-overlay=" + filepath.Join(t.temp, "overlay.json"), WriteFiles(t.temp, files)
}

// require has the go command work on a copy of go.mod and go.sum, and returns what it changed.
func (t trial) require(ctx context.Context, changes []Change, raise []string) ([]Change, error) {
	names, before := []string{"go.mod", "go.sum"}, map[string][]byte{}
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(t.Module.Dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		before[name] = data
	}
	overlay, err := t.overlay(changes)
	if err = errors.Join(err, WriteFiles(t.temp, before)); err != nil {
		return nil, err
	}
	run := func(command string, args ...string) (changed []Change, _ error) {
		args = slices.Concat(strings.Fields(command), []string{"-modfile=" + filepath.Join(t.temp, "go.mod"), overlay}, args)
		if _, _, err := t.Module.Go(ctx, []string{"GOWORK=off"}, nil, args...); err != nil {
			return nil, err
		}
		for _, name := range names {
			if after, err := os.ReadFile(filepath.Join(t.temp, name)); err != nil {
				return nil, err
			} else if !bytes.Equal(withLF(before[name]), withLF(after)) {
				changed = append(changed, t.Edit(filepath.Join(t.Module.Dir, name), before[name], after))
			}
		}
		return changed, nil
	}
	if len(raise) > 0 {
		if _, err := run("get", raise...); err != nil {
			return nil, err
		}
	}
	// This adds what the libraries' own packages import.
	if changed, err := run("list -mod=mod -deps -e", t.ModulePath()+"/..."); len(changed) == 0 {
		return nil, err // requirements that suffice are not dfogen's to tidy
	}
	return run("mod tidy -e")
}

var (
	complaint = regexp.MustCompile(`(?m)^(?:vet: )?(\S.*?\.go):(\d+)(?::\d+)?: (.*)$`)
	// The go command may print the path of a file in the overlay, whole or relative.
	inOverlay = regexp.MustCompile(`^.*dfogen-upgrade-\d+/module/`)
)

// build returns the complaints of go build, and then those of go vet.
func (t trial) build(ctx context.Context, changes []Change) (problems []Problem, _ error) {
	overlay, err := t.overlay(changes)
	if err != nil {
		return nil, err
	}
	// Only vet compiles the tests, and only build links.
	for _, args := range [][]string{{"build", "-o", os.DevNull}, {"vet"}} {
		if t.Module.vendored() { // vendor/ is brought up to date later
			args = append(args, "-mod=readonly")
		}
		_, said, err := t.Module.Go(ctx, nil, nil, append(args, overlay, "./...")...)
		matches := complaint.FindAllStringSubmatch(said, -1)
		if err != nil && (len(matches) == 0 || ctx.Err() != nil) {
			return nil, err
		}
		for _, match := range matches {
			p := Problem{Command: args[0], File: match[1], Message: match[3]}
			if filepath.IsAbs(p.File) && inside(t.Module.Dir, p.File) {
				p.File = relative(t.Module.Dir, p.File)
			}
			p.File = inOverlay.ReplaceAllString(filepath.ToSlash(filepath.Clean(p.File)), "")
			p.Line, _ = strconv.Atoi(match[2])
			problems = append(problems, p)
		}
	}
	return problems, nil
}
