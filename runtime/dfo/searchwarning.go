package dfo

import (
	"cmp"
	"strings"

	"github.com/go-faster/jx"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
)

// searchWarning says how the answer's readings differ from its question, if they do.
func (a *Answer) searchWarning() (Warning, bool) {
	var ways differences
	for _, p := range a.parts {
		definite, ok := p.wire.(*wire.DefinitePart)
		if !ok {
			continue
		}
		for _, operation := range p.operations {
			var phrase jx.Writer
			phrase.Str(operation.Phrase)
			ways.add(string(operation.Verb), "Not done: "+string(operation.Verb)+" ("+phrase.String()+")")
		}
		for _, departure := range definite.Departures {
			ways.add(string(departure.Code), cmp.Or(departure.Text, string(departure.Code)))
		}
		ways.addNotes(definite.Warnings)
	}
	if resolution, ok := a.Response.(*wire.Resolution); ok {
		ways.addNotes(resolution.Diagnostics.Warnings)
	}
	w := Warning{Class: ErrSearchWarning, Message: strings.Join(ways.lines, "\n")}
	if len(ways.lines) == 1 {
		w.Code = ways.code[ways.lines[0]]
	}
	return w, len(ways.lines) > 0
}

// differences are distinct lines, each under the code that it first came with.
type differences struct {
	lines []string
	code  map[string]codes.Code
}

func (d *differences) add(code, line string) {
	if _, seen := d.code[line]; seen || line == "" {
		return
	}
	if d.code == nil {
		d.code = map[string]codes.Code{}
	}
	d.lines, d.code[line] = append(d.lines, line), codes.Code(code)
}

func (d *differences) addNotes(warnings []wire.Warning) {
	for _, w := range warnings {
		if w.Message != "" && (w.Severity == "warn" || w.Severity == "degraded") {
			d.add(w.Code, "Note: "+w.Message)
		}
	}
}
