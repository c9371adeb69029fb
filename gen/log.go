package gen

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/gen/source"
)

// LogFormats lists the formats of [Log].
var LogFormats = []string{"text", "json", "markdown"}

// LogRequest holds the arguments and flags of log.
type LogRequest struct {
	Old, New, Out string
	Format        string // one of [LogFormats]
}

// logReport is what log prints. It is also the JSON format.
type logReport struct {
	FormatVersion int            `json:"format_version"`
	Old           drift.Revision `json:"old"`
	New           drift.Revision `json:"new"`
	Commits       []logEntry     `json:"commits"`
	// NewestSafe is the newest commit that breaks nothing of OLD. It is empty if there is none after OLD.
	NewestSafe string `json:"newest_safe"`
	// Upgrade is the command that takes a commit, up to the "@" before its hash.
	Upgrade string `json:"-"`
}

type logEntry struct {
	Commit   string         `json:"commit"`
	Date     time.Time      `json:"date,omitzero"`
	Subject  string         `json:"subject"`
	Verdict  string         `json:"verdict"` // as for diff, or "invalid" if the contract does not load
	Summary  string         `json:"summary"`
	Breaking []drift.Change `json:"breaking"`
	Misfits  []drift.Misfit `json:"misfits,omitempty"`
}

// Log lists the commits between two revisions that changed the contract's facts.
// A breaking commit is no finding, since log only informs.
func Log(ctx context.Context, console Console, req LogRequest) error {
	was, now, err := openSides(ctx, req.Out, req.Old, req.New)
	if err != nil {
		return err
	}
	report := logReport{FormatVersion: 1, Old: revisionOf(was, &load.Contract{}), New: revisionOf(now, &load.Contract{}), Commits: []logEntry{}}
	walk := &logWalk{report: &report}
	// The command that takes a commit is shown only if OLD is an output.
	named := cmp.Or(req.Old, req.Out)
	if f, err := output.Existing(named); err == nil {
		walk.noRuntime = f.Options.NoRuntime
		report.Upgrade = "dfogen upgrade"
		if named != "" {
			report.Upgrade += " --out " + shellWord(f.Name)
		}
		if report.Upgrade += " --to "; now.URL != was.Upstream.URL {
			report.Upgrade += shellWord(now.URL)
		}
	}
	if was.Kind == source.Embedded && now.Kind == source.Embedded {
		err = walk.embedded(ctx, was, now)
	} else {
		err = source.WithHistory(ctx, was, now, func(h *source.History) error {
			// An abandoned walk only reads the scratch repository, so that may go.
			_, err := interruptible(ctx, func() (any, error) { return nil, walk.history(ctx, h) })
			return err
		})
	}
	if err != nil {
		return err
	}
	if req.Format == "json" {
		encoder := json.NewEncoder(console.Out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	}
	_, err = console.Out.Write(render("log", req.Format, report))
	return err
}

var plainWord = regexp.MustCompile(`^[\w./:@-]+$`)

// shellWord quotes text so that a POSIX shell takes it for one word.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// logWalk fills a report, commit by commit.
type logWalk struct {
	report    *logReport
	noRuntime bool
	loader    load.Loader
}

// revision is the contract as one commit has it.
type revision struct {
	contract *load.Contract
	model    *model.Model
	err      error // why it does not load
}

func (w *logWalk) load(fsys fs.FS, err error) *revision {
	r := &revision{err: err}
	if r.err == nil {
		r.contract, r.err = w.loader.Load(fsys)
	}
	if r.err == nil {
		r.model = model.Build(r.contract)
		r.err = r.model.Refusal
	}
	return r
}

// embedded takes the contract in this program for the one commit that follows an earlier dfogen's.
func (w *logWalk) embedded(ctx context.Context, was, now *source.Source) error {
	_, err := interruptible(ctx, func() (any, error) {
		before, after := w.load(was.FS, nil), w.load(now.FS, nil)
		if err := cmp.Or(before.err, after.err); err != nil || sameFacts(before.contract, after.contract) {
			return nil, err
		}
		entry := w.entry(source.Commit{Hash: now.Name, Subject: "The contract built into this dfogen"}, before, after)
		if w.report.Commits = []logEntry{*entry}; !entry.breaks() {
			w.report.NewestSafe = entry.Commit
		}
		return nil, nil
	})
	return err
}

// logStep is a commit that touches the contract's files, with the commits after it that do not.
type logStep struct {
	source.Commit
	last string // the hash of the last of them
	load func() *revision

	entry *logEntry
	safe  string // if the step breaks something, the commit before it, provided that breaks nothing of OLD
}

// logState is what a step hands to the next.
type logState struct {
	latest  *revision // the last that loaded
	at      string    // the newest commit that has it; empty for OLD itself
	invalid bool      // the step's own contract does not load
}

func (w *logWalk) history(ctx context.Context, h *source.History) error {
	if len(h.Commits) == 0 {
		return nil
	}
	steps := w.steps(ctx, h)
	start := steps[0].load()
	if start.err != nil {
		return fmt.Errorf("OLD: %w", start.err)
	}
	// A commit may take back an earlier break, so only a comparison with the start
	// tells whether it is safe. But if it is, so is each commit up to the next
	// break. That leaves two kinds to try: the last, and those before a break.
	safe := func(s logState) string {
		if s.latest == start || len(s.latest.model.Faults) == 0 && !compare(start.model, s.latest.model, w.noRuntime).Breaking() {
			return s.at
		}
		return ""
	}
	states := make([]chan logState, len(steps))
	for i := range states {
		states[i] = make(chan logState, 1)
	}
	states[0] <- logState{latest: start, at: steps[0].last}
	// A step waits only for the one before it to load, so few models are in memory at once.
	inParallel(1, len(steps), func(i int) {
		s := steps[i]
		now := s.load()
		s.load = nil
		before := <-states[i-1]
		if now.err != nil {
			states[i] <- logState{before.latest, before.at, true}
			fault, _, _ := strings.Cut(now.err.Error(), "\n")
			s.entry = newLogEntry(s.Commit, "invalid", fault)
			return
		}
		if sameFacts(before.latest.contract, now.contract) {
			states[i] <- logState{latest: before.latest, at: s.last}
			if before.invalid {
				s.entry = newLogEntry(s.Commit, drift.Report{}.Verdict(), "The contract loads again, with the facts that it had.")
			}
			return
		}
		states[i] <- logState{latest: now, at: s.last}
		if s.entry = w.entry(s.Commit, before.latest, now); s.entry.breaks() {
			s.safe = safe(before)
		}
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, s := range steps {
		if s.entry != nil {
			w.report.Commits = append(w.report.Commits, *s.entry)
		}
		w.report.NewestSafe = cmp.Or(s.safe, w.report.NewestSafe)
	}
	w.report.NewestSafe = cmp.Or(safe(<-states[len(steps)-1]), w.report.NewestSafe)
	return nil
}

// steps divides a history into steps, the first of which is OLD. Steps with the
// same files share one load.
func (w *logWalk) steps(ctx context.Context, h *source.History) []*logStep {
	steps := []*logStep{{Commit: source.Commit{Hash: w.report.Old.Commit}}}
	for _, c := range h.Commits {
		if c.Touches {
			steps = append(steps, &logStep{Commit: c})
		}
		steps[len(steps)-1].last = c.Hash
	}
	var loads sync.Map
	inParallel(0, len(steps), func(i int) {
		tree, err := h.Tree(ctx, steps[i].Hash)
		if err != nil {
			steps[i].load = func() *revision { return &revision{err: err} }
			return
		}
		shared, _ := loads.LoadOrStore(tree.ID, sync.OnceValue(func() *revision { return w.load(h.Read(ctx, tree)) }))
		steps[i].load = shared.(func() *revision)
	})
	return steps
}

// inParallel starts do for each number from first up to end, in order.
// It runs more at once than there are cores, since each waits for git at times.
func inParallel(first, end int, do func(int)) {
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i := first; i < end; i++ {
		group.Go(func() error { do(i); return nil })
	}
	_ = group.Wait()
}

// entry describes what a commit did to the contract.
func (w *logWalk) entry(c source.Commit, before, now *revision) *logEntry {
	r := compare(before.model, now.model, w.noRuntime)
	entry := newLogEntry(c, r.Verdict(), r.Summary())
	entry.Misfits = r.Misfits
	for _, change := range r.Changes {
		if change.Breaking() {
			entry.Breaking = append(entry.Breaking, change)
		}
	}
	return entry
}

func newLogEntry(c source.Commit, verdict, summary string) *logEntry {
	return &logEntry{Commit: c.Hash, Date: c.Date, Subject: c.Subject, Verdict: verdict, Summary: summary, Breaking: []drift.Change{}}
}

func (e *logEntry) breaks() bool { return len(e.Breaking)+len(e.Misfits) > 0 }

// sameFacts reports whether two contracts would have the same digest.
func sameFacts(a, b *load.Contract) bool {
	for _, c := range []*load.Contract{a, b} {
		for name := range c.Facts {
			if name != load.SourceFile && !bytes.Equal(a.Facts[name], b.Facts[name]) {
				return false
			}
		}
	}
	return true
}
