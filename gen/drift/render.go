package drift

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/internal/printable"
	"github.com/dfogen/dfogen/templates"
)

// Formats lists the formats of [Report.Render].
var Formats = []string{"text", "json", "markdown", "github"}

// formatVersion changes when a member of the JSON report goes or changes its meaning.
const formatVersion = 1

// Render writes the report in one of [Formats]. Unless all is set, a format for
// people only counts the changes that need no attention, and cuts long lists short.
func (r Report) Render(format string, all bool) ([]byte, error) {
	switch format {
	case "json":
		return r.json()
	case "markdown":
		return templates.Render("drift.md.tmpl", wording{all, Quote}.page(r)), nil
	case "github":
		return wording{all, printable.Line}.page(r).annotations(), nil
	case "text":
		return templates.Render("drift.txt.tmpl", wording{all, printable.Line}.page(r)), nil
	}
	return nil, fmt.Errorf("unknown format %q", format)
}

func (r Report) json() ([]byte, error) {
	counts := map[Class]int{}
	for _, class := range classes {
		counts[class] = r.Count(class)
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(struct {
		FormatVersion int           `json:"format_version"`
		Verdict       string        `json:"verdict"`
		Old           Revision      `json:"old"`
		New           Revision      `json:"new"`
		Assessed      bool          `json:"assessed"`
		Counts        map[Class]int `json:"counts"`
		Misfits       []Misfit      `json:"misfits"`
		Changes       []Change      `json:"changes"`
	}{formatVersion, r.Verdict(), r.Old, r.New, r.Assessed, counts, r.Misfits, r.Changes})
	return []byte(printable.Text(nilList.ReplaceAllString(out.String(), ": []$1"))), err
}

// nilList matches a null in indented JSON, where a line that ends in a string ends in its quote. Only a nil list gives one.
var nilList = regexp.MustCompile(`(?m): null(,?)$`)

// The escapes of a GitHub workflow command.
var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// annotations puts each entry on the service's lines that it concerns. An entry
// without any has no file, since the contract need not be in the repository.
func (p page) annotations() []byte {
	var out bytes.Buffer
	annotate := func(level, where, title string, lines ...string) {
		fmt.Fprintf(&out, "::%s %stitle=%s::%s\n", level, where, commandProperty.Replace(title), commandData.Replace(strings.Join(lines, "\n")))
	}
	summary := slices.Concat([]string{p.Summary}, p.Sides)
	for _, s := range p.Sections {
		summary = append(summary, s.Counts...)
	}
	annotate("notice", "", "dfogen diff", summary...)
	for _, s := range p.Sections {
		for _, e := range s.Entries {
			title, lines := e.label+": "+e.Title, slices.Concat([]string{e.Title + ": " + e.Details}, e.Lines)
			if len(e.uses) == 0 {
				annotate(s.level, "", title, lines...)
			}
			for _, use := range e.uses {
				annotate(s.level, fmt.Sprintf("file=%s,line=%d,col=%d,", commandProperty.Replace(printable.Line(use.File)), use.Line, use.Column), title, lines...)
			}
		}
	}
	return out.Bytes()
}

// maxQuoted is the most characters of untrusted text that one phrase shows.
const maxQuoted = 200

// Quote sets untrusted text apart within a phrase, and cuts it short if it is
// long. The result is printable, and is a code span in Markdown, so nothing in
// it becomes markup, a link or a mention.
func Quote(text string) string {
	if runes := []rune(text); len(runes) > maxQuoted {
		text = string(runes[:maxQuoted]) + "..."
	}
	if strings.TrimSpace(text) == "" {
		text = `"` + text + `"` // A code span cannot be empty.
	}
	return "`" + strings.ReplaceAll(printable.Line(text), "`", `\u0060`) + "`"
}

// contrast drops most of what two long texts start with, so that [Quote] shows where they differ.
func contrast(was, now string) (string, string) {
	const context = 30
	a, b, same := []rune(was), []rune(now), 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if max(len(a), len(b)) <= maxQuoted || same <= 2*context {
		return was, now
	}
	return "..." + string(a[same-context:]), "..." + string(b[same-context:])
}
