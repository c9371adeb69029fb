// Package settings holds the rules that every DFO client shares for its base
// URL, its key and the headers that a caller adds. No error of this package
// quotes the value that it refuses, since that may be a secret.
package settings

import (
	"fmt"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
)

// Error is a broken rule, with the client code that the contract gives it.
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
