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
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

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
		if _, err := t.Module.goCommand(ctx, []string{"GOWORK=off"}, args...); err != nil {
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
		said, err := t.Module.goCommand(ctx, nil, append(args, overlay, "./...")...)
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
