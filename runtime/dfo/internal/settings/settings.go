// Package settings holds the rules by which every DFO client finds its base URL,
// key, limits and folders, and checks the headers that a caller adds. No error of
// this package quotes the value that it refuses, since that may be a secret.
package settings

import (
	"fmt"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
)

// Error reports a setting that breaks a rule. Code is the contract's code for that failure.
type Error struct {
	Code    codes.Code
	Message string
}

func (e *Error) Error() string { return e.Message }

func errorf(code codes.Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Host is what the rules need to know of the machine.
type Host struct {
	OS     string // as runtime.GOOS spells it
	Home   string // empty when unknown
	Getenv func(name string) string
}

func visibleASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}
