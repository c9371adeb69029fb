package drift

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// maxQuoted is the most characters of the contract's text that one phrase shows.
const maxQuoted = 200

// quote sets the contract's text apart within a phrase. The result is a code
// span in Markdown, so nothing in it becomes markup, a link or a mention.
func quote(text string) string {
	if runes := []rune(text); len(runes) > maxQuoted {
		text = string(runes[:maxQuoted]) + "..."
	}
	if strings.TrimSpace(text) == "" {
		text = `"` + text + `"` // a span cannot be empty
	}
	return "`" + strings.ReplaceAll(printable(text), "`", `\u0060`) + "`"
}

// printable writes as a JSON escape each character that a terminal would act on
// or not show. It breaks up ##[ too, which a GitHub runner obeys anywhere in a line.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return strings.ReplaceAll(out.String(), "##[", `##\u005b`)
}

// The escapes of a GitHub workflow command.
var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)
