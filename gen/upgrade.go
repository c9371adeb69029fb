package gen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/gen/pin"
	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/gen/usage"
	"github.com/dfogen/dfogen/internal/printable"
)

// UpgradeRequest holds the flags of upgrade.
type UpgradeRequest struct {
	Out, To, Report string
	Fix             bool
}

// Upgrade takes a new revision of the contract into an output, and checks the
// module against it. It writes nothing until all is known, and then writes
// everything or nothing. It has a finding when a person is needed: the revision
// was refused, or lines of the service are left to change.
func Upgrade(ctx context.Context, console Console, req UpgradeRequest) error {
	if info, err := os.Stat(filepath.Dir(req.Report)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write the report %s: its folder does not exist", req.Report)
	}
	if info, err := os.Stat(req.Report); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write the report %s: it is a folder", req.Report)
	}
	// The folder is opened again under the claim, since another run may change it until then.
	found, err := output.Existing(req.Out)
	if err != nil {
		return err
	}
	claim, err := output.ClaimFolder(ctx, found.Name)
	if err != nil {
		return err
	}
	defer claim.Release()
	f, err := output.Existing(found.Name)
	if err != nil {
		return err
	}
	if f.Module == nil {
		return fmt.Errorf("%s is in no Go module, so there is nothing to build: use dfogen generate", f.Name)
	}
	if err := f.Usable(); err != nil {
		return err
	}
	u := &upgrade{req: req, console: console, folder: f}
	for _, step := range []func(context.Context) error{u.open, u.compare, u.plan, u.replay, u.assess, u.build} {
		if err := cmp.Or(step(ctx), ctx.Err()); err != nil {
			return err
		}
		if u.Refused != "" {
			return u.report()
		}
	}
	if err := claim.Apply(u.changes); err != nil {
		return err
	}
	if len(u.changes) > 0 {
		// The upgrade is made, so an interrupt must not stop what completes it.
		if err := f.Module.RefreshVendor(context.WithoutCancel(ctx)); err != nil {
			u.leave(drift.Use{File: "vendor/modules.txt", Line: 1}, "run go mod vendor, which failed with "+drift.Quote(err.Error()))
		}
	}
	return u.report()
}

// upgrade is one run of the command. The templates read its exported fields.
type upgrade struct {
	req      UpgradeRequest
	console  Console
	folder   *output.Folder
	was, now *source.Source
	changes  []output.Change // to the output and to the rest of the module
	needs    output.Needs

	Drift   drift.Report
	Notes   []string
	Refused string   // why nothing changes, or ""
	Reasons []string // the lines that go with Refused
	Replay  []string // its closing lines
	SDK     string   // how many of the output's files change
	Raised  []string // the versions that go.mod gains
	Edits   []usage.Edit
	Left    []usage.Task
	Fixable int // how many of Left --fix would have done
}

// leave adds a line that a person has to look at.
func (u *upgrade) leave(line drift.Use, why string) {
	u.Left = append(u.Left, usage.Task{Use: line, Why: why})
}

// open finds the output's contract and the new one.
func (u *upgrade) open(ctx context.Context) (err error) {
	if u.req.To == "" && !u.folder.KeepsContract() {
		// A folder of the module is its own head, unless it is a pin of a git commit.
		if u.was, err = u.folder.Contract(ctx); err != nil || u.was.Upstream.Kind != source.Git {
			u.now = u.was
			return err
		}
	}
	u.was, u.now, err = openSides(ctx, u.folder.Name, "", u.req.To)
	if err == nil && u.now.URL == u.was.Upstream.URL && u.now.AtCommit() {
		// Taking one commit of a branch does not end the following of that branch.
		u.now.Rev = u.was.Upstream.Rev
	}
	return err
}

func (u *upgrade) compare(ctx context.Context) (err error) {
	u.Drift, err = compareSources(ctx, u.was, u.now, u.folder.Options.NoRuntime)
	return err
}

// plan lists the changes to the output. If that is generated from a folder of the
// module that pins a git commit, the folder is pinned anew and stays its source.
func (u *upgrade) plan(ctx context.Context) error {
	f := u.folder
	var repin []output.Change
	p, err := interruptible(ctx, func() (_ *output.Plan, err error) {
		c, from := u.Drift.Now().Contract, u.now
		if !f.KeepsContract() && u.was.Upstream.Kind == source.Git && u.now.Kind == source.Git {
			from = nil
			if c, repin, err = u.repinned(c); err != nil {
				return nil, err
			}
		}
		return plan(f, c, from, u.console.Err)
	})
	_, misfit := errors.AsType[misfitError](err)
	if _, faults := errors.AsType[load.Faults](err); misfit || faults {
		u.Refused, u.Reasons = "this dfogen cannot generate a working SDK from the new contract", lines(err.Error())
		return nil
	} else if err != nil {
		return err
	}
	u.changes, u.needs = slices.Concat(p.Changes, repin), p.Needs
	if line := f.OtherVersion(); line != "" {
		u.Notes = append(u.Notes, line)
	} else if u.now == u.was && p.Lock.Digest != f.Lock.Digest {
		u.Notes = append(u.Notes, "the folder of the contract was edited, so there is no earlier one to compare it with")
	}
	// A commit that leaves the contract alone is not worth a pull request, unless it was asked for.
	if len(u.changes) == 1 && u.req.To == "" && p.Lock.Digest == f.Lock.Digest && f.OtherVersion() == "" &&
		slices.Contains([]string{output.LockFile, pin.RecordFile}, filepath.Base(u.changes[0].Name)) {
		u.changes = nil
	} else if len(p.Changes) > 0 {
		u.SDK = output.Tally(p.Changes)
	}
	return output.InTheWay(f.Name, p.Changes)
}

// repinned returns the contract that the output's pinned folder holds once c is
// pinned there, and the changes that pin it.
func (u *upgrade) repinned(c *load.Contract) (*load.Contract, []output.Change, error) {
	facts, folder := pin.Of(c), fstest.MapFS{}
	changes, err := output.PlanPin(u.was.Dir, facts, pin.NewRecord(u.now, facts))
	if err != nil {
		return nil, nil, err
	}
	for i := range changes {
		changes[i].Name = u.folder.Lock.Source.Path + "/" + changes[i].Name
	}
	for name, data := range facts {
		folder[name] = &fstest.MapFile{Data: data}
	}
	c, err = load.Load(folder)
	return c, changes, err
}

// replay refuses a revision whose records the new client fails.
func (u *upgrade) replay(ctx context.Context) error {
	if u.folder.Options.NoRuntime {
		return nil
	}
	fmt.Fprintln(u.console.Err, "Replaying the new revision...")
	var out strings.Builder
	err := ReplayRequest{brief: true}.run(ctx, Console{Out: &out, Err: io.Discard}, u.now, u.Drift.Now())
	if errors.Is(err, ErrFinding) {
		u.Refused, u.Reasons = "the client fails a replay of the new revision", lines(out.String())
		return nil
	}
	u.Replay = lines(out.String())
	return err
}

// assess finds the lines of the service that the changes concern, and with --fix rewrites those that it can.
func (u *upgrade) assess(ctx context.Context) error {
	if len(u.changes) == 0 {
		return nil
	}
	f := u.folder
	service, err := usage.Load(ctx, usage.Config{Dir: f.Module.Dir, Patterns: []string{"./..."}, Import: f.ImportPath(), Generated: f.Files()})
	if err != nil {
		return err
	}
	found := service.Assess(&u.Drift)
	u.Left = found.Left
	// The report has no columns, so the same edit twice on a line is one row.
	seen := map[[3]string]bool{}
	for _, edit := range found.Edits {
		row := [3]string{edit.String(), edit.Old, edit.New}
		switch {
		case seen[row]:
		case u.req.Fix:
			u.Edits = append(u.Edits, edit)
		default:
			u.leave(edit.Use, "change "+drift.Quote(edit.Old)+" to "+drift.Quote(edit.New))
			u.Fixable++
		}
		seen[row] = true
	}
	if u.req.Fix {
		for _, file := range slices.Sorted(maps.Keys(found.Files)) {
			u.changes = append(u.changes, f.Edit(file, found.Sources[file], found.Files[file]))
		}
	}
	return nil
}

// build tries the changes on the module, and adds those that go.mod and go.sum need.
func (u *upgrade) build(ctx context.Context) error {
	fmt.Fprintln(u.console.Err, "Building and vetting the module...")
	u.Raised = u.needs.Unmet(u.folder.Module)
	required, problems, err := u.folder.Try(ctx, u.changes, u.Raised)
	if err != nil {
		return err
	}
	u.changes = append(u.changes, required...)
	// A complaint about a line that is listed already would tell nothing new.
	listed := u.linesLeft()
	for _, p := range problems {
		if use := (drift.Use{File: p.File, Line: p.Line}); !listed[use.String()] {
			u.leave(use, "go "+p.Command+" says "+drift.Quote(p.Message))
			listed[use.String()] = true
		}
	}
	order := func(a, b usage.Task) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Why, b.Why))
	}
	slices.SortFunc(u.Left, order)
	u.Left = slices.CompactFunc(u.Left, func(a, b usage.Task) bool { return order(a, b) == 0 })
	if u.req.Fix && len(u.changes) == 0 && len(problems) > 0 && problems[0].Command == "build" {
		u.Notes = append(u.Notes, "--fix needs the old SDK: if an upgrade without it broke these lines, revert that and run this again")
	}
	return nil
}

// linesLeft returns the set of lines, each as file:line, that are left for a person.
func (u *upgrade) linesLeft() map[string]bool {
	set := map[string]bool{}
	for _, task := range u.Left {
		set[task.String()] = true
	}
	return set
}

// Verdict is the sentence that leads the report.
func (u *upgrade) Verdict() string {
	left := count(len(u.linesLeft()), "line is", "lines are") + " left for a person."
	switch {
	case u.Refused != "":
		return "Not upgraded: " + u.Refused + ". Nothing was changed."
	case len(u.changes) == 0 && len(u.Left) == 0:
		return "Up to date. Nothing was changed."
	case len(u.changes) == 0:
		return "Up to date, but " + left
	case len(u.Left) > 0:
		return "Upgraded, but " + left
	}
	return "Upgraded. The module builds and passes go vet."
}

// report prints the outcome, and writes it as Markdown too if that was asked for.
func (u *upgrade) report() error {
	fmt.Fprintf(u.console.Out, "%s", render("upgrade", "text", u))
	if u.req.Report != "" {
		body := fitBody(printable.Text(string(render("upgrade", "markdown", u))))
		if err := os.WriteFile(u.req.Report, []byte(body), 0o666); err != nil {
			return err
		}
	}
	if u.Refused != "" || len(u.Left) > 0 {
		return ErrFinding
	}
	return nil
}

// fitBody cuts Markdown at a line's end to fit a pull request's body, which
// GitHub limits to 65,536 characters. The report has its most urgent parts first.
func fitBody(text string) string {
	const limit = 60_000 // bytes, with room for what a workflow adds
	if len(text) <= limit {
		return text
	}
	end := strings.LastIndexByte(text[:limit], '\n') + 1
	return fmt.Sprintf("%s\n%d more lines do not fit here. The command's own output has them.\n", text[:end], strings.Count(text[end:], "\n"))
}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }
