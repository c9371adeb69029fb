package gen

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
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
	name := found.Name
	claim, err := output.ClaimFolder(ctx, name)
	if err != nil {
		return err
	}
	defer claim.Release()
	u := &upgrade{req: req, console: console}
	if u.folder, err = output.Existing(name); err != nil {
		return err
	}
	if u.folder.Module == nil {
		return fmt.Errorf("%s is in no Go module, so there is nothing to build: use dfogen generate", name)
	}
	if err := u.prepare(ctx); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if u.Refused == "" {
		if err := u.write(ctx, claim); err != nil {
			return err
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

// prepare works out every change, or why there can be none.
func (u *upgrade) prepare(ctx context.Context) error {
	if err := u.folder.Usable(); err != nil {
		return err
	}
	if err := u.open(ctx); err != nil {
		return err
	}
	c, err := interruptible(ctx, u.compare)
	if err != nil {
		return err
	}
	p, err := interruptible(ctx, func() (*output.Plan, error) { return u.plan(c) })
	_, misfit := errors.AsType[misfitError](err)
	if _, faults := errors.AsType[load.Faults](err); misfit || faults {
		u.Refused, u.Reasons = "this dfogen cannot generate a working SDK from the new contract", lines(err.Error())
		return nil
	} else if err != nil {
		return err
	}
	if err := output.InTheWay(u.folder.Name, p.Changes); err != nil {
		return err
	}
	if err := u.replay(ctx, c); err != nil || u.Refused != "" {
		return err
	}
	if err := u.assess(ctx); err != nil {
		return err
	}
	return u.build(ctx, p.Needs)
}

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

// compare fills in the drift, and returns the new contract.
func (u *upgrade) compare() (c *load.Contract, err error) {
	u.Drift, c, err = loadAndCompare(u.was, u.now, u.folder.Options.NoRuntime)
	return c, err
}

// plan lists the changes to the output. If that is generated from a folder of the
// module that pins a git commit, the folder is pinned anew and stays its source.
func (u *upgrade) plan(c *load.Contract) (*output.Plan, error) {
	f := u.folder
	from, err := f.OriginOf(u.now)
	if err != nil {
		return nil, err
	}
	var repin []output.Change
	if !f.KeepsContract() && u.was.Upstream.Kind == source.Git && u.now.Kind == source.Git {
		from = f.Lock.Source
		if c, repin, err = repinned(u.was.Dir, u.now, c); err != nil {
			return nil, err
		}
		for i := range repin {
			repin[i].Name = from.Path + "/" + repin[i].Name
		}
	}
	p, err := plan(f, c, from, u.console.Err)
	if err != nil {
		return nil, err
	}
	u.changes = slices.Concat(p.Changes, repin)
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
	return p, nil
}

// repinned returns the contract that dir holds once c is pinned there, and the changes that pin it.
func repinned(dir string, src *source.Source, c *load.Contract) (*load.Contract, []output.Change, error) {
	facts, folder := pin.Of(c), fstest.MapFS{}
	changes, err := output.PlanPin(dir, facts, pin.NewRecord(src, facts))
	if err != nil {
		return nil, nil, err
	}
	for name, data := range facts {
		folder[name] = &fstest.MapFile{Data: data}
	}
	c, err = load.Load(folder)
	return c, changes, err
}

func (u *upgrade) replay(ctx context.Context, c *load.Contract) error {
	if u.folder.Options.NoRuntime {
		return nil
	}
	fmt.Fprintln(u.console.Err, "Replaying the new revision...")
	var out bytes.Buffer
	err := replaySource(ctx, Console{Out: &out, Err: new(bytes.Buffer)}, u.now, c)
	// What remains is each failure with its cause, and the closing lines.
	remains := slices.DeleteFunc(lines(out.String()), func(line string) bool {
		return strings.HasPrefix(line, "ok ") || strings.HasPrefix(line, "skip ") || strings.HasSuffix(line, "on its line.")
	})
	if errors.Is(err, ErrFinding) {
		u.Refused, u.Reasons = "the client fails a replay of the new revision", remains
		return nil
	}
	u.Replay = remains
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
	// The report has no columns, so the same edit twice on a line is one row.
	var edits []usage.Edit
	seen := map[[3]string]bool{}
	for _, edit := range found.Edits {
		if row := [3]string{edit.String(), edit.Old, edit.New}; !seen[row] {
			seen[row], edits = true, append(edits, edit)
		}
	}
	u.Left = found.Left
	if !u.req.Fix {
		for _, edit := range edits {
			u.Left = append(u.Left, usage.Task{Use: edit.Use, Why: "change " + drift.Quote(edit.Old) + " to " + drift.Quote(edit.New)})
		}
		u.Fixable = len(edits)
		return nil
	}
	u.Edits = edits
	for _, file := range slices.Sorted(maps.Keys(found.Files)) {
		u.changes = append(u.changes, f.Edit(file, found.Sources[file], found.Files[file]))
	}
	return nil
}

// build tries the changes on the module, and adds those that go.mod and go.sum need.
func (u *upgrade) build(ctx context.Context, needs output.Needs) error {
	fmt.Fprintln(u.console.Err, "Building and vetting the module...")
	trial, err := u.folder.Try(ctx, u.changes, needs)
	if err != nil {
		return err
	}
	u.changes, u.Raised = append(u.changes, trial.Changes...), trial.Raised
	explained := map[string]bool{}
	for _, task := range u.Left {
		explained[task.String()] = true
	}
	for _, p := range trial.Problems {
		if use := (drift.Use{File: p.File, Line: p.Line, Column: p.Column}); !explained[use.String()] {
			u.Left = append(u.Left, usage.Task{Use: use, Why: "go " + p.Command + " says " + drift.Quote(p.Message)})
		}
	}
	order := func(a, b usage.Task) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Why, b.Why))
	}
	slices.SortFunc(u.Left, order)
	u.Left = slices.CompactFunc(u.Left, func(a, b usage.Task) bool { return order(a, b) == 0 })
	if u.req.Fix && len(u.changes) == 0 && slices.ContainsFunc(trial.Problems, func(p output.Problem) bool { return p.Command == "build" }) {
		u.Notes = append(u.Notes, "--fix needs the old SDK: if an upgrade without it broke these lines, revert that and run this again")
	}
	return nil
}

func (u *upgrade) write(ctx context.Context, claim *output.Claim) error {
	if err := claim.Apply(u.changes); err != nil || len(u.changes) == 0 {
		return err
	}
	// The upgrade is made, so an interrupt must not stop what completes it.
	if err := u.folder.Module.RefreshVendor(context.WithoutCancel(ctx)); err != nil {
		u.Left = append(u.Left, usage.Task{Use: drift.Use{File: "vendor/modules.txt", Line: 1}, Why: "run go mod vendor, which failed with " + drift.Quote(err.Error())})
	}
	return nil
}

// Verdict is the sentence that leads the report.
func (u *upgrade) Verdict() string {
	distinct := slices.CompactFunc(slices.Clone(u.Left), func(a, b usage.Task) bool { return a.String() == b.String() })
	left := count(len(distinct), "line is", "lines are") + " left for a person."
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

func (u *upgrade) report() error {
	text, err := u.render("text")
	if err != nil {
		return err
	}
	fmt.Fprint(u.console.Out, text)
	if u.req.Report != "" {
		text, err := u.render("markdown")
		if err == nil {
			err = os.WriteFile(u.req.Report, []byte(fitBody(printable.Text(text))), 0o666)
		}
		if err != nil {
			return err
		}
	}
	if u.Refused != "" || len(u.Left) > 0 {
		return ErrFinding
	}
	return nil
}

func (u *upgrade) render(format string) (string, error) {
	text := render("upgrade", format, u)
	if u.Drift.Verdict() == "unchanged" {
		return string(text), nil
	}
	changes, err := u.Drift.Render(format, false)
	return string(text) + "\n" + string(changes), err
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
