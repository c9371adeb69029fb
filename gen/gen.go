// Package gen joins the generator's stages into its commands:
//
//	source → load → model → emit → output
//
// A command prints its own report. Its error is [ErrFinding] when that report
// holds a finding; any other error is bad usage or bad input.
package gen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"text/template"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/internal/printable"
	"github.com/dfogen/dfogen/templates"
)

// ErrFinding says that a command did its work and has reported a finding.
var ErrFinding = errors.New("a finding was reported")

// Console is where a command prints: its report to Out, and notes to Err.
type Console struct {
	Out, Err io.Writer
	commands io.Writer
}

// NewConsole returns a console that makes all text safe for a terminal or a CI
// log, so that no command has to.
func NewConsole(stdout, stderr io.Writer) Console {
	return Console{Out: printable.Writer(stdout), Err: printable.Writer(stderr), commands: printable.CommandWriter(stdout)}
}

// For returns where to print a report in that format. Only the format "github"
// may hold workflow commands.
func (c Console) For(format string) io.Writer {
	if format == "github" && c.commands != nil {
		return c.commands
	}
	return c.Out
}

// render writes a command's report as "text" or "markdown". The template passes
// untrusted text through show, which keeps it text in that format.
func render(command, format string, report any) []byte {
	name, show := command+".txt.tmpl", printable.Line
	if format == "markdown" {
		name, show = command+".md.tmpl", drift.Quote
	}
	short := func(hash string) string { return fmt.Sprintf("%.12s", hash) }
	return templates.Render(name, report, template.FuncMap{
		"show":  show,
		"short": short,
		"line":  func(c drift.Change) string { return c.Line(show) },
		"revision": func(r drift.Revision) string {
			if r.Commit == "" {
				return show(r.Source)
			}
			return show(r.Source + "@" + short(r.Commit))
		},
	})
}

// interruptible runs a computation that takes no context, and returns as soon as
// ctx ends. The computation is then abandoned, so it must write no file.
func interruptible[T any](ctx context.Context, compute func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = compute()
		done <- err
	}()
	select {
	case err := <-done:
		return value, cmp.Or(ctx.Err(), err)
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
