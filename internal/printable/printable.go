// Package printable makes untrusted text safe to print to a terminal or a CI log.
//
// It writes each harmful character as a JSON escape such as \u202e. The reader
// still sees what was there, and JSON that passes through keeps its value.
package printable

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Text escapes control characters other than line feeds and tabs, characters
// that are invisible or reorder text, invalid UTF-8, and the commands that CI
// systems read from a log: "::" at the start of a line, and "##[" or "##name["
// anywhere.
func Text(s string) string { return string(new(writer).escape([]byte(s))) }

// Line is [Text] for a value that must stay on one line, such as a table cell
// or a file name. It escapes line feeds and tabs too.
func Line(s string) string { return lineBreaks.Replace(Text(s)) }

var lineBreaks = strings.NewReplacer("\n", `\n`, "\t", `\t`)

// Writer returns a writer that passes everything to w as [Text] would, however
// it is divided between calls. It is safe for concurrent use.
func Writer(w io.Writer) io.Writer { return &writer{to: w} }

// CommandWriter is [Writer] for a program's own GitHub workflow commands: it
// lets a line start with "::". The caller must keep untrusted text from
// starting a line.
func CommandWriter(w io.Writer) io.Writer { return &writer{to: w, commands: true} }

// writer remembers enough of the current line to recognise a command.
type writer struct {
	to       io.Writer
	commands bool // a line may start with "::"

	mu      sync.Mutex
	partial []byte // the start of a character whose end is still to come
	started bool   // the line holds more than white space
	colon   bool   // the line so far is white space and one colon
	hashes  int    // how many '#' came last; once there are two, letters may follow
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := slices.Concat(w.partial, p)
	whole := len(text)
	for i := max(0, whole-utf8.UTFMax+1); i < whole; i++ {
		if !utf8.FullRune(text[i:]) {
			whole = i
		}
	}
	w.partial = slices.Clone(text[whole:])
	if _, err := w.to.Write(w.escape(text[:whole])); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *writer) escape(text []byte) (out []byte) {
	for _, r := range string(text) { // an invalid byte becomes U+FFFD
		if hidden(r) || r == '[' && w.hashes >= 2 || r == ':' && w.colon && !w.commands {
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		} else {
			out = utf8.AppendRune(out, r)
		}
		w.colon = r == ':' && !w.started
		w.started = r != '\n' && (w.started || !unicode.IsSpace(r))
		if r == '#' {
			w.hashes++
		} else if w.hashes < 2 || !unicode.IsLetter(r) {
			w.hashes = 0
		}
	}
	return out
}

func hidden(r rune) bool {
	switch r {
	case '\n', '\t', '\u200c', '\u200d': // several scripts cannot be written without the two joiners
		return false
	}
	return unicode.IsControl(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp)
}
