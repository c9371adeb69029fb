package emit

import (
	doc "go/doc/comment"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"
)

const commentWidth = 100

// commentText is the one way for text to become a comment. It drops what Go
// source cannot hold, wraps each paragraph, and writes every line after its
// own "// ", so that no text ends the comment or becomes a directive.
func commentText(paragraphs ...string) string {
	var out strings.Builder
	const newLine, newParagraph = "\n//", "\n//\n//"
	for _, p := range paragraphs {
		out.Grow(len(p) + len(p)/16)
		before, width := newParagraph, 0 // what goes before the next word, and the length of the line so far
		for source := range strings.Lines(p) {
			first := true
			for word := range strings.FieldsSeq(strings.Map(printable, source)) {
				if before == "" && (first && (word == "-" || word == "*") || width+len(word) >= commentWidth) {
					before = newLine
				}
				if out.Len() == 0 {
					before = "//"
				}
				if before != "" {
					// Alone among directives, +build is read after a space.
					if width = 0; strings.HasPrefix(word, "+build") {
						word = `\` + word
					}
				}
				out.WriteString(before)
				out.WriteByte(' ')
				out.WriteString(word)
				before, width, first = "", width+1+utf8.RuneCountInString(word), false
			}
			if first {
				before = newParagraph
			}
		}
	}
	return out.String()
}

// docComment returns the doc comment of a declaration as gofmt would leave it, with its last newline.
func docComment(paragraphs ...string) string {
	var plain, out strings.Builder
	for line := range strings.Lines(commentText(paragraphs...)) {
		plain.WriteString(strings.TrimPrefix(line[len("//"):], " "))
	}
	for line := range strings.Lines(string(new(doc.Printer).Comment(new(doc.Parser).Parse(plain.String())))) {
		if out.WriteString("//"); line != "\n" && line[0] != '\t' {
			out.WriteByte(' ')
		}
		out.WriteString(line)
	}
	return out.String()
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
