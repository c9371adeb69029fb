// Package gen joins the generator's stages into its commands:
//
//	source → load → model → emit, standalone → write
//
// A command prints its own report. Its error is [ErrFinding] when that report
// holds a finding; any other error is bad usage or bad input.
package gen

import (
	"errors"
	"io"
)

// ErrFinding says that a command did its work and has reported a finding.
var ErrFinding = errors.New("a finding was reported")

// Console is where a command prints: its report to Out, and notes to Err.
type Console struct{ Out, Err io.Writer }
