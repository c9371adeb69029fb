package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/dfogen/dfogen/internal/printable"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// console is all that a command sees of its surroundings.
type console struct {
	stdin          *bufio.Reader
	stdout, stderr io.Writer
	getenv         func(string) string

	outScreen, errScreen screen
	canAsk               bool   // all three streams are terminals
	status               string // the line of progress that is on the screen
}

// screen is the size of a terminal. It is zero for a pipe or a file.
type screen struct{ width, height int }

func (s screen) isTerminal() bool { return s.width > 0 }

func screenOf(file *os.File) screen {
	if !term.IsTerminal(int(file.Fd())) {
		return screen{}
	}
	if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 && height > 0 {
		return screen{width, height}
	}
	return screen{80, 24} // a serial line or a new pseudo-terminal has no size
}

func systemConsole() *console {
	c := &console{
		stdin: bufio.NewReader(os.Stdin), stdout: os.Stdout, stderr: os.Stderr, getenv: os.Getenv,
		outScreen: screenOf(os.Stdout), errScreen: screenOf(os.Stderr),
	}
	c.canAsk = screenOf(os.Stdin).isTerminal() && c.outScreen.isTerminal() && c.errScreen.isTerminal()
	return c
}

func (c *console) client() (*dfo.Client, error) {
	return dfo.New(dfo.WithEnv(c.getenv), dfo.WithWarningHandler(func(w dfo.Warning) { c.say("warning: %v", w) }))
}

// say writes a line for the user. Like every line that may hold the server's text, it is made printable.
func (c *console) say(format string, args ...any) {
	c.progress("")
	fmt.Fprintln(c.stderr, printable.Text(fmt.Sprintf(format, args...)))
}

// progress replaces the line that says what the command waits for. An empty status
// removes it. It overwrites with spaces, which needs no terminal's own codes.
func (c *console) progress(status string) {
	if !c.errScreen.isTerminal() || c.getenv("DFO_PROGRESS") == "0" {
		return
	}
	if status = cut(printable.Line(status), c.errScreen.width-1); status != c.status {
		fmt.Fprintf(c.stderr, "\r%s\r%s", strings.Repeat(" ", widthOf(c.status)), status)
		c.status = status
	}
}

// ask returns the line that the user types, or io.EOF.
func (c *console) ask(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(c.stderr, prompt)
	line, err := untilInterrupted(ctx, func() (string, error) { return c.stdin.ReadString('\n') })
	if err != nil {
		fmt.Fprintln(c.stderr)
	}
	return strings.TrimSpace(line), err
}

// untilInterrupted waits for a read, which cannot itself be interrupted.
// If ctx ends first, the process ends with the read under way.
func untilInterrupted[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, err
	}
}
