// Package gen joins the generator's stages into its commands:
//
//	source → load → model → emit → output
//
// A command prints its own report. Its error is [ErrFinding] when that report
// holds a finding; any other error is bad usage or bad input.
package gen

import (
	"context"
	"errors"
	"io"

	"github.com/dfogen/dfogen/internal/printable"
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

// interruptible runs a computation that takes no context, and returns as soon as
// ctx ends. The computation is then abandoned, so it must write no file.
func interruptible[T any](ctx context.Context, compute func() (T, error)) (none T, _ error) {
	var (
		value T
		err   error
		done  = make(chan struct{})
	)
	go func() {
		defer close(done)
		value, err = compute()
	}()
	select {
	case <-done:
		if ctx.Err() == nil {
			return value, err
		}
	case <-ctx.Done():
	}
	return none, ctx.Err()
}
