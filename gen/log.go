package gen

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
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
	Commits       []*logEntry    `json:"commits"`
	// NewestSafe is the newest commit that breaks nothing of OLD. It is empty if there is none after OLD.
	NewestSafe string `json:"newest_safe"`
	// Upgrade is the command that takes a commit, up to the "@" before its hash.
	Upgrade string `json:"-"`

	noRuntime bool // the output has no runtime, so the client need not fit
}

// logEntry says what one commit did to the contract.
type logEntry struct {
	Commit   string         `json:"commit"`
	Date     time.Time      `json:"date,omitzero"`
	Subject  string         `json:"subject"`
	Verdict  string         `json:"verdict"` // as for diff, or "invalid" if the contract does not load
	Summary  string         `json:"summary"`
	Breaking []drift.Change `json:"breaking"`
	Misfits  []drift.Misfit `json:"misfits,omitempty"`

	safeBefore string // if the commit breaks something, the one before it, provided that breaks nothing of OLD
}

// Log lists the commits between two revisions that changed the contract's facts.
// A breaking commit is no finding, since log only informs.
func Log(ctx context.Context, console Console, req LogRequest) error {
	was, now, err := openSides(ctx, req.Out, req.Old, req.New)
	if err != nil {
		return err
	}
	report := logReport{FormatVersion: 1, Old: revisionOf(was, &load.Contract{}), New: revisionOf(now, &load.Contract{}), Commits: []*logEntry{}}
	named := req.Old
	if follows(named) {
		named = req.Out
	}
	f, err := output.Existing(named)
	report.noRuntime = err == nil && f.Options.NoRuntime
	// The command that takes a commit is shown only if OLD is the output's own contract.
	if err == nil && !strings.HasPrefix(req.Old, "@") {
		report.Upgrade = "dfogen upgrade"
		if named != "" {
			report.Upgrade += " --out " + shellWord(f.Name)
		}
		if report.Upgrade += " --to "; now.URL != was.Upstream.URL {
			report.Upgrade += shellWord(now.URL)
		}
	}
	if was.Kind == source.Embedded && now.Kind == source.Embedded {
		_, err = interruptible(ctx, func() (any, error) { return nil, report.walkEmbedded(was, now) })
	} else {
		err = source.WithHistory(ctx, was, now, func(h *source.History) error {
			if len(h.Commits) == 0 {
				return nil
			}
			// An abandoned walk only reads the scratch repository, so that may go.
			_, err := interruptible(ctx, func() (any, error) { return nil, report.walk(stepsOf(ctx, h, report.Old.Commit)) })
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

// logStep is a commit that touches the contract's files, with the commits after it that do not.
type logStep struct {
	source.Commit
	last string                       // the hash of the last of those commits
	load func() (*model.Model, error) // does its work once, and is safe for concurrent use
}

// stepsOf divides a history into steps, the first of which is the commit that
// it starts from. Steps with the same files share one load.
func stepsOf(ctx context.Context, h *source.History, start string) []logStep {
	steps := []logStep{{Commit: source.Commit{Hash: start}}}
	for _, c := range h.Commits {
		if c.Touches {
			steps = append(steps, logStep{Commit: c})
		}
		steps[len(steps)-1].last = c.Hash
	}
	var (
		loader = load.Loader{SkipWritten: true}
		loads  sync.Map
		group  errgroup.Group
	)
	group.SetLimit(2 * runtime.GOMAXPROCS(0)) // each mostly waits for git
	for i := range steps {
		group.Go(func() error {
			tree, err := h.Tree(ctx, steps[i].Hash)
			if err != nil {
				steps[i].load = func() (*model.Model, error) { return nil, err }
				return nil
			}
			shared, _ := loads.LoadOrStore(tree.ID, sync.OnceValues(func() (*model.Model, error) {
				fsys, err := h.Read(ctx, tree)
				if err != nil {
					return nil, err
				}
				return modelOf(loader.Load(fsys))
			}))
			steps[i].load = shared.(func() (*model.Model, error))
			return nil
		})
	}
	_ = group.Wait() // A commit that cannot be read is a line of the report.
	return steps
}

// walkEmbedded takes the contract in this program for the one commit that follows an earlier dfogen's.
func (r *logReport) walkEmbedded(was, now *source.Source) error {
	loadOf := func(src *source.Source) func() (*model.Model, error) {
		return sync.OnceValues(func() (*model.Model, error) { return modelOf(load.Load(src.FS)) })
	}
	builtIn := source.Commit{Hash: now.Name, Subject: "The contract built into this dfogen"}
	err := r.walk([]logStep{{load: loadOf(was)}, {builtIn, builtIn.Hash, loadOf(now)}})
	if len(r.Commits) == 0 { // With the same facts, there is no commit after OLD.
		r.NewestSafe = ""
	}
	return err
}

// walk fills in the report from a history whose first step is OLD.
func (r *logReport) walk(steps []logStep) error {
	start, err := steps[0].load()
	if err != nil {
		return onSide("OLD", err)
	}
	// A commit may take back an earlier break, so only a comparison with the start
	// tells whether it is safe. But if it is, so is each commit up to the next
	// break. That leaves two kinds to try: the last, and those before a break.
	ifSafe := func(m *model.Model, commit string) string {
		if m == start || len(m.Faults) == 0 && !compare(start, m, r.noRuntime).Breaking() {
			return commit
		}
		return ""
	}
	var (
		latest      = start         // the last contract that loaded
		latestAt    = steps[0].last // the newest commit that has it; empty for OLD itself
		invalid     bool            // the step before this one did not load
		comparisons errgroup.Group
	)
	// Loads run only a few steps ahead, and comparisons a few behind, so that few models are in memory at once.
	cores := runtime.GOMAXPROCS(0)
	comparisons.SetLimit(cores)
	for i := 1; i < len(steps); i++ {
		for _, next := range steps[i+1 : min(i+1+cores, len(steps))] {
			go next.load() //nolint:errcheck // The step's own call returns the error.
		}
		now, err := steps[i].load()
		steps[i].load = nil
		c := steps[i].Commit
		entry := &logEntry{Commit: c.Hash, Date: c.Date, Subject: c.Subject, Breaking: []drift.Change{}}
		switch before, beforeAt := latest, latestAt; {
		case err != nil:
			entry.Verdict = "invalid"
			entry.Summary, _, _ = strings.Cut(err.Error(), "\n")
		case !sameFacts(before.Contract, now.Contract):
			latest, latestAt = now, steps[i].last
			comparisons.Go(func() error {
				changes := compare(before, now, r.noRuntime)
				entry.describe(changes)
				if changes.Breaking() {
					entry.safeBefore = ifSafe(before, beforeAt)
				}
				return nil
			})
		default:
			if latestAt = steps[i].last; !invalid {
				continue
			}
			entry.Verdict, entry.Summary = "unchanged", "The contract loads again, with the facts that it had."
		}
		r.Commits, invalid = append(r.Commits, entry), err != nil
	}
	r.NewestSafe = ifSafe(latest, latestAt)
	_ = comparisons.Wait() // They cannot fail.
	for _, entry := range slices.Backward(r.Commits) {
		r.NewestSafe = cmp.Or(r.NewestSafe, entry.safeBefore)
	}
	return nil
}

// describe fills in the entry from a comparison with the contract before it.
func (e *logEntry) describe(r drift.Report) {
	e.Verdict, e.Summary, e.Misfits = r.Verdict(), r.Summary(), r.Misfits
	for _, change := range r.Changes {
		if change.Breaking() {
			e.Breaking = append(e.Breaking, change)
		}
	}
}

// sameFacts reports whether two contracts would have the same digest.
func sameFacts(a, b *load.Contract) bool {
	was, now := maps.Clone(a.Facts), maps.Clone(b.Facts)
	delete(was, load.SourceFile)
	delete(now, load.SourceFile)
	return maps.EqualFunc(was, now, slices.Equal)
}
