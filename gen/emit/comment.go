package emit

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"
)

const commentWidth = 100

// commentLines is the one way for text to become a comment. It drops what Go
// source cannot hold, wraps each paragraph, and writes every line after its
// own "// ", so that no text ends the comment or becomes a directive.
func commentLines(paragraphs ...string) []string {
	var out []string
	for _, p := range paragraphs {
		gap := len(out) > 0
		line := ""
		flush := func() {
			if line == "" {
				return
			}
			if gap {
				out, gap = append(out, "//"), false
			}
			// Alone among directives, +build is read after a space.
			if strings.HasPrefix(line, " +build") {
				line = " \\" + line[1:]
			}
			out, line = append(out, "//"+line), ""
		}
		for source := range strings.Lines(p) {
			words := strings.Fields(strings.Map(printable, source))
			switch {
			case len(words) == 0:
				flush()
				gap = len(out) > 0
			case words[0] == "-" || words[0] == "*":
				flush()
			}
			for _, word := range words {
				if line != "" && utf8.RuneCountInString(line)+len(word) >= commentWidth {
					flush()
				}
				line += " " + word
			}
		}
		flush()
	}
	return out
}

func printable(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case !unicode.IsPrint(r):
		return -1
	}
	return r
}

// comment adds a comment to a file or a block.
func comment(g *jen.Group, paragraphs ...string) {
	for _, line := range commentLines(paragraphs...) {
		g.Comment(line)
	}
}

// declare starts a top-level declaration, apart from the one before, with its doc comment.
func declare(f *jen.File, paragraphs ...string) *jen.Statement {
	f.Line()
	comment(f.Group, paragraphs...)
	return f.Add()
}

func packageDoc(f *jen.File, paragraphs ...string) {
	for _, line := range commentLines(paragraphs...) {
		f.PackageComment(line)
	}
}
