package emit

import (
	doc "go/doc/comment"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"
)

const commentWidth = 100

// wrap is the one way for text to get into a comment. It drops what Go source cannot hold,
// and fills each paragraph into lines. A line that starts with a bullet still starts a line.
func wrap(paragraphs []string) string {
	var out strings.Builder
	for _, p := range paragraphs {
		out.Grow(len(p) + len("\n\n"))
		gap, width := "\n\n", 0 // what goes before the next word, and the length of the line so far
		for line := range strings.Lines(p) {
			words := strings.Fields(strings.Map(printable, line))
			if len(words) == 0 {
				gap = "\n\n"
			}
			for i, word := range words {
				if gap == " " && (i == 0 && (word == "-" || word == "*") || width+len(word) >= commentWidth) {
					gap = "\n"
				}
				if gap != " " {
					// Alone among directives, +build is read after a space.
					if width = 0; strings.HasPrefix(word, "+build") {
						word = `\` + word
					}
				}
				out.WriteString(gap)
				out.WriteString(word)
				gap, width = " ", width+1+utf8.RuneCountInString(word)
			}
		}
	}
	return strings.TrimLeft(out.String(), "\n")
}

// slashed writes each line after its own "// ", so that no text ends the comment or becomes a directive.
func slashed(plain string) string {
	var out strings.Builder
	out.Grow(len(plain) + len(plain)/8)
	for line := range strings.Lines(plain) {
		if out.WriteString("//"); line != "\n" && line[0] != '\t' {
			out.WriteByte(' ')
		}
		out.WriteString(line)
	}
	return out.String()
}

// commentText returns paragraphs as a comment, without its last newline.
func commentText(paragraphs ...string) string { return slashed(wrap(paragraphs)) }

// docComment returns the doc comment of a declaration as gofmt would leave it, with its last newline.
func docComment(paragraphs ...string) string {
	parsed := new(doc.Parser).Parse(wrap(paragraphs))
	return slashed(string(new(doc.Printer).Comment(parsed)))
}

func printable(r rune) rune {
	switch {
	case ' ' <= r && r <= '~':
	case unicode.IsSpace(r):
		return ' '
	case !unicode.IsPrint(r):
		return -1
	}
	return r
}

// commented starts a field or a constant with its comment, if the paragraphs have any text.
func commented(paragraphs ...string) *jen.Statement {
	if text := commentText(paragraphs...); text != "" {
		return jen.Comment(text).Line()
	}
	return jen.Null()
}
