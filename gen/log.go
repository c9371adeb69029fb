package gen

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/output"
	"github.com/dfogen/dfogen/gen/source"
	"github.com/dfogen/dfogen/templates"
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
	if f, err := output.Existing(cmp.Or(req.Old, req.Out)); err == nil {
		walk.noRuntime = f.Options.NoRuntime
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
	text, err := report.render(req.Format)
	if err == nil {
		_, err = console.Out.Write(text)
	}
	return err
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
	model    func() *model.Model // builds it once, and only if it is needed
	err      error // why it does not load
}

func (w *logWalk) load(fsys fs.FS, err error) *revision {
	r := &revision{err: err}
	if r.err == nil {
		r.contract, r.err = w.loader.Load(fsys)
	}
	if r.err == nil {
		r.model = sync.OnceValue(func() *model.Model { return model.Build(r.contract) })
	}
	return r
}

// embedded takes the contract in this program for the one commit that follows an earlier dfogen's.
func (w *logWalk) embedded(ctx context.Context, was, now *source.Source) error {
	_, err := interruptible(ctx, func() (any, error) {
		before := w.load(was.FS, nil)
		if before.err != nil {
			return nil, fmt.Errorf("OLD: %w", before.err)
		}
		commit := source.Commit{Hash: now.Name, Subject: "The contract built into this dfogen"}
		if entry := w.entry(commit, before, w.load(now.FS, nil)); entry != nil {
			w.report.Commits = append(w.report.Commits, *entry)
			if !entry.breaks() {
				w.report.NewestSafe = commit.Hash
			}
		}
		return nil, nil
	})
	return err
}

// logStep is a commit that touches the contract's files, with the commits after it that do not.
type logStep struct {
	source.Commit
	last        string // the hash of the last of them
	load        func() *revision
	before, now *revision // before is that of the nearest earlier step that loads
	beforeAt    string    // the newest commit that has before
	entry       *logEntry
	safeBefore  bool // the step breaks something, and beforeAt breaks nothing of OLD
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
	safe := func(r *revision) bool {
		return r == start || len(r.model().Faults) == 0 && !compare(start.model(), r.model(), w.noRuntime).Breaking()
	}
	latest, latestAt, wasInvalid := start, steps[0].last, false
	// A batch keeps every core busy, and bounds the number of models in memory.
	for batch := range slices.Chunk(steps[1:], 8*runtime.GOMAXPROCS(0)) {
		inParallel(batch, func(s *logStep) { s.now = s.load() })
		for _, s := range batch {
			s.before, s.beforeAt = latest, latestAt
			if s.now.err == nil {
				if sameFacts(latest.contract, s.now.contract) {
					s.now = latest
				}
				latest, latestAt = s.now, s.last
			}
		}
		inParallel(batch, func(s *logStep) {
			s.entry = w.entry(s.Commit, s.before, s.now)
			s.safeBefore = s.entry != nil && s.entry.breaks() && safe(s.before)
		})
		for _, s := range batch {
			if s.entry == nil && wasInvalid {
				s.entry = newLogEntry(s.Commit, drift.Report{}.Verdict(), "The contract loads again, with the facts that it had.")
			}
			if s.entry != nil {
				w.report.Commits = append(w.report.Commits, *s.entry)
			}
			if s.safeBefore {
				w.report.NewestSafe = s.beforeAt
			}
			wasInvalid, *s = s.now.err != nil, logStep{}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if safe(latest) {
		w.report.NewestSafe = latestAt
	}
	return nil
}

// steps divides a history into steps, the first of which is OLD. Steps with the
// same files share one load.
func (w *logWalk) steps(ctx context.Context, h *source.History) []*logStep {
	steps := []*logStep{{Commit: source.Commit{Hash: w.report.Old.Commit}}} // its last stays empty: OLD is no upgrade
	for _, c := range h.Commits {
		if c.Touches {
			steps = append(steps, &logStep{Commit: c})
		}
		steps[len(steps)-1].last = c.Hash
	}
	var loads sync.Map
	inParallel(steps, func(s *logStep) {
		tree, err := h.Tree(ctx, s.Hash)
		if err != nil {
			s.load = func() *revision { return &revision{err: err} }
			return
		}
		shared, _ := loads.LoadOrStore(tree.ID, sync.OnceValue(func() *revision { return w.load(h.Read(ctx, tree)) }))
		s.load = shared.(func() *revision)
	})
	return steps
}

func inParallel[T any](items []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, item := range items {
		group.Go(func() error { do(item); return nil })
	}
	_ = group.Wait()
}

// entry describes what a commit did to the contract. It is nil if no fact changed.
func (w *logWalk) entry(c source.Commit, before, now *revision) *logEntry {
	if now.err != nil {
		fault, _, _ := strings.Cut(now.err.Error(), "\n")
		return newLogEntry(c, invalid, fault)
	}
	if sameFacts(before.contract, now.contract) {
		return nil
	}
	changed := now.model() // first, since another goroutine is building the one before
	r := compare(before.model(), changed, w.noRuntime)
	entry := newLogEntry(c, r.Verdict(), r.Summary())
	entry.Misfits = r.Misfits
	for _, change := range r.Changes {
		if change.Breaking() {
			entry.Breaking = append(entry.Breaking, change)
		}
	}
	return entry
}

const invalid = "invalid"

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

func (r logReport) render(format string) ([]byte, error) {
	switch format {
	case "json":
		data, err := json.MarshalIndent(r, "", "  ")
		return append(data, '\n'), err
	case "markdown":
		return templates.Render("log.md.tmpl", page[logReport]{r, drift.Quote})
	}
	return templates.Render("log.txt.tmpl", page[logReport]{r, drift.Printable})
}

// page gives a template a report, and the function that makes untrusted text fit its format.
type page[Report any] struct {
	R     Report
	Quote func(string) string
}

// Show is Quote as a method, which a template can call more simply.
func (p page[Report]) Show(text string) string { return p.Quote(text) }

// Short abbreviates a commit's hash.
func (page[Report]) Short(hash string) string { return fmt.Sprintf("%.12s", hash) }

// Revision names one side of a comparison.
func (p page[Report]) Revision(r drift.Revision) string {
	if r.Commit == "" {
		return p.Quote(r.Source)
	}
	return p.Quote(r.Source + "@" + p.Short(r.Commit))
}
