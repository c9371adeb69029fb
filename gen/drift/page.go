package drift

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

// page is a report in words. The formats for people only lay it out.
type page struct {
	Summary  string
	Sides    []string
	Sections []section
}

type section struct {
	Label, Heading string
	Entries        []entry
	Counts         []string // of the changes that have no entry
	level          string   // of its annotations
}

type entry struct {
	Title, Details string
	Lines, Uses    []string
	label          string
	uses           []Use
}

// wording words a report for one format.
type wording struct {
	all  bool
	show func(string) string // makes untrusted text safe to show
}

// Summary returns the verdict in one sentence, which holds no untrusted text.
func (r Report) Summary() string {
	breaking, compatible := len(where(r.Changes, Change.Breaking)), r.Count(Compatible)
	var flows []string
	for _, m := range r.Misfits {
		flows = append(flows, m.Flow)
	}
	misfit := phrase(flows != nil, "the client no longer fits, in "+strings.Join(distinct(flows), ", ")+"; ")
	switch used := len(where(r.Changes, Change.breaksService)); {
	case r.Verdict() == "unchanged":
		return "No change."
	case !r.Breaking():
		return fmt.Sprintf("Compatible: %s, none breaking.", count(compatible, "change"))
	case r.Assessed && !r.Fails(FailOnUsed):
		return fmt.Sprintf("Nothing that this service uses breaks: %s%s elsewhere; %d compatible.", misfit, count(breaking, "breaking change"), compatible)
	case r.Assessed:
		return fmt.Sprintf("Breaking: %s%d for this service, %d elsewhere; %d compatible.", misfit, used, breaking-used, compatible)
	}
	clients, build := r.Count(BreaksClients), r.Count(BreaksBuild)
	return fmt.Sprintf("Breaking: %s%d for deployed clients, %d for the build%s; %d compatible.",
		misfit, clients, build, phrase(clients+build > breaking, fmt.Sprintf(" (%d for both)", clients+build-breaking)), compatible)
}

// Line returns the change in one line. Show is [Quote] for Markdown, or [printable.Line].
func (c Change) Line(show func(string) string) string {
	return fmt.Sprintf("%s %s: %s", c.Subject, show(c.Name), strings.Join(c.Details, "; "))
}

func (w wording) page(r Report) page {
	p := page{Summary: r.Summary()}
	if r.Old.Commit+r.Old.Server+r.New.Commit+r.New.Server != "" {
		p.Sides = []string{"OLD: " + w.revision(r.Old), "NEW: " + w.revision(r.New)}
	}
	unfit := section{Label: "misfit", Heading: "these flows of the client do not work with NEW", level: "error"}
	for _, m := range r.Misfits {
		outcome := "generate refuses NEW"
		if m.LeftOut {
			outcome = "generate leaves the flow out"
		}
		unfit.Entries = append(unfit.Entries, entry{
			Title: "flow " + m.Flow, Details: w.show(m.Reason), Lines: []string{outcome},
			Uses: w.uses(m.Uses), uses: m.Uses, label: unfit.Label,
		})
	}
	p.Sections = []section{unfit}

	// Each section takes its changes from those that the sections before it have left.
	// A section of mere notices only counts its changes, unless all are asked for.
	rest := slices.Clone(r.Changes)
	add := func(label Class, heading, level string, takes func(Change) bool) {
		s := section{Label: string(label), Heading: heading, level: level}
		if level == "notice" && !w.all {
			s.Heading, s.Counts = heading+"; --all lists them", w.counts(where(rest, takes))
		} else {
			for _, c := range where(rest, takes) {
				s.Entries = append(s.Entries, w.entry(c, label))
			}
		}
		p.Sections, rest = append(p.Sections, s), slices.DeleteFunc(rest, takes)
	}
	add("used", "these break this service", "error", Change.breaksService)
	add("deprecated", "this service uses these", "warning", func(c Change) bool { return c.Used })
	add("unused", "these break nothing that this service uses", "notice", func(c Change) bool { return r.Assessed && c.Breaking() })
	add(BreaksClients, "an SDK deployed from OLD misbehaves against the NEW server", "error", func(c Change) bool { return c.Is(BreaksClients) })
	add(BreaksBuild, "regenerating breaks code that uses these", "warning", Change.Breaking)
	add(Compatible, "nothing breaks", "notice", func(Change) bool { return true })
	p.Sections = slices.DeleteFunc(p.Sections, func(s section) bool { return s.Entries == nil && s.Counts == nil })
	return p
}

func (w wording) revision(r Revision) string {
	return w.show(r.Source) + phrase(r.Commit != "", " at commit "+w.show(r.Commit)) +
		phrase(r.Commit == "" && r.Server != "", ", from the server's commit "+w.show(r.Server))
}

func count(n int, noun string) string { return fmt.Sprintf("%d %s%s", n, noun, phrase(n != 1, "s")) }

// counts returns a line for each kind of change, such as "added: 2 operations, 1 schema".
// It names the rules that changed, since only replay can tell whether the client still follows them.
func (w wording) counts(changes []Change) (lines []string) {
	tally, rules := map[string]int{}, map[string]bool{}
	for _, c := range changes {
		if c.Kind == Changed && path.Dir(c.File) == load.RulesDir {
			rules[w.show(strings.TrimSuffix(path.Base(c.File), ".json"))] = true
		}
		tally[string(c.Kind)+string(c.Subject)]++
	}
	for _, kind := range []Kind{Added, Changed, Deprecated, Renamed, Removed} {
		var amounts []string
		for _, subject := range subjects {
			if n := tally[string(kind)+string(subject)]; n > 0 {
				amounts = append(amounts, count(n, string(subject)))
			}
		}
		if amounts != nil {
			lines = append(lines, fmt.Sprintf("%s: %s", kind, strings.Join(amounts, ", ")))
		}
	}
	if len(rules) > 0 {
		lines = append(lines, "rules that changed, which replay checks: "+strings.Join(keysOf(rules), ", "))
	}
	return lines
}

func (w wording) entry(c Change, section Class) entry {
	e := entry{Title: string(c.Subject) + " " + w.show(c.Name), Details: strings.Join(c.Details, "; "), label: string(c.Classes[0])}
	if c.Breaking() && section != c.Classes[0] {
		e.Details += " (" + e.label + ")"
	}
	label := "Go: "
	if len(c.Classes) > 1 {
		label = "also breaks-build: "
	}
	for i, b := range c.Breaks {
		if w.all || i == 0 {
			e.Lines = append(e.Lines, label+w.broken(b)+phrase(!w.all && len(c.Breaks) > 1, " (and "+count(len(c.Breaks)-1, "more symbol")+")"))
		}
	}
	if len(c.Breaks) == 0 && c.Go != "" {
		e.Lines = append(e.Lines, "Go: "+w.show(c.Go))
	}
	for _, op := range c.Replacements {
		e.Lines = append(e.Lines, "likely replacement: "+w.show(op.Method+" "+op.Path))
	}
	var routes []string
	for _, op := range c.Operations {
		if route := op.Method + " " + op.Path; !strings.HasPrefix(c.Name+" ", route+" ") {
			routes = append(routes, w.show(route))
		}
	}
	if !w.all && len(routes) > 2 {
		routes = []string{routes[0], fmt.Sprintf("%s and %d more", routes[1], len(routes)-2)}
	}
	if routes != nil {
		e.Lines = append(e.Lines, "in the "+strings.Join(c.Directions, " and ")+" of "+strings.Join(routes, ", "))
	}
	e.Uses, e.uses = w.uses(c.Uses), c.Uses
	return e
}

func (w wording) uses(uses []Use) (lines []string) {
	for _, use := range uses {
		lines = append(lines, w.show(use.String())+": "+w.show(use.What))
	}
	return slices.Compact(lines)
}

func (w wording) broken(b Break) string {
	if typ, isEquality := strings.CutSuffix(b.Symbol, ".(==)"); isEquality {
		return w.show(typ) + " can no longer be compared with =="
	}
	symbol := w.show(b.Symbol)
	wasParams, wasResults, _ := strings.Cut(b.Old, ") ")
	nowParams, nowResults, _ := strings.Cut(b.New, ") ")
	switch {
	case b.New == "":
		return symbol + " is gone"
	case b.RenamedTo != "":
		return symbol + " is now " + w.show(b.RenamedTo)
	case strings.HasPrefix(b.Old, "func(") && wasParams == nowParams:
		result := func(results string) string {
			return w.show(strings.TrimSuffix(strings.TrimPrefix(results, "("), ", error)"))
		}
		return symbol + " returns " + result(nowResults) + ", was " + result(wasResults)
	}
	was, now := contrast(b.Old, b.New)
	return symbol + " is " + w.show(now) + ", was " + w.show(was)
}
