package drift

import (
	"fmt"
	"slices"
	"strings"
)

// page is a report in words, which the formats for people only lay out.
type page struct {
	Verdict  string
	Sections []section
}

// section holds the changes whose gravest class is one.
type section struct {
	Class   Class
	Heading string
	Entries []entry
	Counts  []string // in place of entries
}

type entry struct {
	Title, Details string
	Lines          []string
}

// wording words changes for one format.
type wording struct {
	all  bool
	name func(string) string // makes a name from the contract, or a Go one, safe to show
}

func newPage(r Report, all bool, name func(string) string) page {
	p, w := page{Verdict: verdict(r)}, wording{all, name}
	for _, s := range []section{
		{Class: BreaksClients, Heading: "an SDK deployed from OLD misbehaves against the NEW server"},
		{Class: BreaksBuild, Heading: "regenerating breaks code that uses these"},
		{Class: Compatible, Heading: "nothing breaks" + phrase(!all, "; --all lists them")},
	} {
		changes := slices.DeleteFunc(slices.Clone(r.Changes), func(c Change) bool { return c.Classes[0] != s.Class })
		if len(changes) == 0 {
			continue
		}
		if s.Class == Compatible && !all {
			s.Counts, changes = counts(changes), nil
		}
		for _, c := range changes {
			s.Entries = append(s.Entries, w.entry(c))
		}
		p.Sections = append(p.Sections, s)
	}
	return p
}

func verdict(r Report) string {
	clients, build, compatible := r.Count(BreaksClients), r.Count(BreaksBuild), r.Count(Compatible)
	switch {
	case len(r.Changes) == 0:
		return "No change."
	case !r.Breaking():
		return fmt.Sprintf("Compatible: %s, none breaking.", count(compatible, "change"))
	}
	both := clients + build + compatible - len(r.Changes)
	return fmt.Sprintf("Breaking: %d for deployed clients, %d for the build%s; %d compatible.",
		clients, build, phrase(both > 0, fmt.Sprintf(" (%d for both)", both)), compatible)
}

func count(n int, noun string) string { return fmt.Sprintf("%d %s%s", n, noun, phrase(n != 1, "s")) }

// counts returns a line for each kind of change, such as "added: 2 operations, 1 schema".
func counts(changes []Change) (lines []string) {
	tally := map[Kind]map[Subject]int{Added: {}, Changed: {}, Deprecated: {}, Renamed: {}, Removed: {}}
	for _, c := range changes {
		tally[c.Kind][c.Subject]++
	}
	for _, kind := range []Kind{Added, Changed, Deprecated, Renamed, Removed} {
		var amounts []string
		for _, subject := range subjects {
			if n := tally[kind][subject]; n > 0 {
				amounts = append(amounts, count(n, string(subject)))
			}
		}
		if amounts != nil {
			lines = append(lines, fmt.Sprintf("%s: %s", kind, strings.Join(amounts, ", ")))
		}
	}
	return lines
}

func (w wording) entry(c Change) entry {
	e := entry{Title: string(c.Subject) + " " + w.name(c.Name), Details: strings.Join(c.Details, "; ")}
	label := "Go: "
	if len(c.Classes) > 1 {
		label = "also breaks-build: "
	}
	var needed []string
	for i, b := range c.Breaks {
		if b.Runtime {
			needed = append(needed, w.name(b.Symbol))
		}
		if w.all {
			e.Lines = append(e.Lines, label+w.broken(b))
		} else if i == 0 {
			e.Lines = append(e.Lines, label+w.broken(b)+phrase(len(c.Breaks) > 1, " (and "+count(len(c.Breaks)-1, "more symbol")+")"))
		}
	}
	if len(c.Breaks) == 0 && c.Go != "" {
		e.Lines = append(e.Lines, "Go: "+w.name(c.Go))
	}
	if needed != nil {
		e.Lines = append(e.Lines, "generate refuses NEW: the runtime uses "+w.list(needed))
	}
	var routes []string
	for _, op := range c.Operations {
		if route := op.Method + " " + op.Path; !strings.HasPrefix(c.Name+" ", route+" ") {
			routes = append(routes, w.name(route))
		}
	}
	if routes != nil {
		e.Lines = append(e.Lines, "in the "+strings.Join(c.Directions, " and ")+" of "+w.list(routes))
	}
	return e
}

func (w wording) list(items []string) string {
	const shown = 2
	if w.all || len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

func (w wording) broken(b Break) string {
	if typ, isEquality := strings.CutSuffix(b.Symbol, ".(==)"); isEquality {
		return w.name(typ) + " can no longer be compared with =="
	}
	symbol := w.name(b.Symbol)
	wasParams, wasResults, isFunc := strings.Cut(b.Old, ") ")
	nowParams, nowResults, _ := strings.Cut(b.New, ") ")
	switch {
	case b.New == "":
		return symbol + " is gone"
	case b.RenamedTo != "":
		return symbol + " is now " + w.name(b.RenamedTo)
	case isFunc && wasParams == nowParams:
		result := func(results string) string {
			return w.name(strings.TrimSuffix(strings.TrimPrefix(results, "("), ", error)"))
		}
		return symbol + " returns " + result(nowResults) + ", was " + result(wasResults)
	}
	return symbol + " is " + w.name(b.New) + ", was " + w.name(b.Old)
}
