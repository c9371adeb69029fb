package gen

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dfogen/dfogen/gen/gomod"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/lock"
	"github.com/dfogen/dfogen/gen/pin"
	"github.com/dfogen/dfogen/gen/standalone"
	"github.com/dfogen/dfogen/gen/write"
	"github.com/dfogen/dfogen/runtime/dfo/version"
	"github.com/dfogen/dfogen/templates"
)

// plan is what generate would do to a target.
type plan struct {
	root    string // the output's import path
	lock    lock.Lock
	needs   gomod.Needs
	changes []write.Change
}

// plan works out the output of a contract, and compares the folder with it.
func (t *target) plan(contract fs.FS, from lock.Source, notes io.Writer) (*plan, error) {
	root, err := t.importPath()
	if err != nil {
		return nil, err
	}
	c, err := load.Load(contract)
	if err != nil {
		return nil, err
	}
	p := &plan{root: root, lock: lock.Lock{Generator: version.Version, Source: from, Options: t.options}}

	var (
		group       errgroup.Group
		files, kept map[string][]byte
	)
	group.Go(func() (err error) {
		files, err = sdk(c, root, runtimePackages(t.options), notes)
		return err
	})
	group.Go(func() error {
		p.lock.Digest = pin.Digest(pin.Of(c))
		if from.Path == "" {
			kept = pin.WithProse(c)
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for name, data := range kept {
		files[lock.KeptDir+"/"+name] = data
	}
	if err := t.describe(p, files); err != nil {
		return nil, err
	}

	out := write.Output{Dir: t.dir, Files: files, DataDir: lock.KeptDir}
	if t.earlier != nil {
		out.Earlier = slices.Concat(t.earlier.Files, []string{lock.Name})
	}
	if p.changes, err = out.Compare(); err != nil {
		return nil, fmt.Errorf("reading %s: %w", t.name, err)
	}
	return p, nil
}

// describe adds the files that describe the rest: the README, the lock file,
// and outside a module a go.mod.
func (t *target) describe(p *plan, files map[string][]byte) error {
	imports, err := standalone.Imports(p.root, files)
	if err != nil {
		return err
	}
	if p.needs, err = gomod.NeedsOf(imports); err != nil {
		return err
	}
	if !t.options.NoRuntime {
		files["README.md"], err = templates.Render("README.md.tmpl", struct {
			Mark, Version, Import, Lock string
			Table                       bool
		}{write.Mark, version.Version, p.root, lock.Name, !t.options.NoTable})
		if err != nil {
			return err
		}
	}
	p.lock.Files = slices.Sorted(maps.Keys(files))
	files[lock.Name] = p.lock.Encode()

	// From then on go.mod is the user's, and the go command's: the lock does not list it.
	if t.module == nil {
		files["go.mod"], err = p.needs.File(p.root)
	}
	return err
}
