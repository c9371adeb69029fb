package drift

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/templates"
)

// Formats lists the formats of [Report.Render].
var Formats = []string{"text", "json", "markdown", "github"}

// formatVersion changes when a member of the JSON report goes or changes its meaning.
const formatVersion = 1

// Render writes the report in one of [Formats]. Unless all is set, a format
// for people folds the compatible changes into counts and cuts long lists short.
func (r Report) Render(format string, all bool) ([]byte, error) {
	switch format {
	case "json":
		return r.json()
	case "markdown":
		return templates.Render("drift.md.tmpl", newPage(r, all, quote))
	case "github":
		return newPage(r, all, printable).annotations(), nil
	case "text":
		return templates.Render("drift.txt.tmpl", newPage(r, all, printable))
	}
	return nil, fmt.Errorf("unknown format %q", format)
}

func (r Report) json() ([]byte, error) {
	verdict := "unchanged"
	if r.Breaking() {
		verdict = "breaking"
	} else if len(r.Changes) > 0 {
		verdict = "compatible"
	}
	var encoded, out bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(struct {
		FormatVersion int           `json:"format_version"`
		Verdict       string        `json:"verdict"`
		Counts        map[Class]int `json:"counts"`
		Changes       []Change      `json:"changes"`
	}{
		formatVersion, verdict,
		map[Class]int{BreaksClients: r.Count(BreaksClients), BreaksBuild: r.Count(BreaksBuild), Compatible: r.Count(Compatible)},
		r.Changes,
	})
	for line := range strings.Lines(encoded.String()) {
		fmt.Fprintln(&out, printable(strings.TrimSuffix(line, "\n")))
	}
	return out.Bytes(), err
}

// annotations has no file to point at: the contract need not be in the repository.
func (p page) annotations() []byte {
	var out bytes.Buffer
	annotate := func(level, title string, lines ...string) {
		fmt.Fprintf(&out, "::%s title=%s::%s\n", level, commandProperty.Replace(title), commandData.Replace(strings.Join(lines, "\n")))
	}
	summary := []string{p.Verdict}
	for _, s := range p.Sections {
		summary = append(summary, s.Counts...)
	}
	annotate("notice", "dfogen diff", summary...)
	levels := map[Class]string{BreaksClients: "error", BreaksBuild: "warning", Compatible: "notice"}
	for _, s := range p.Sections {
		for _, e := range s.Entries {
			annotate(levels[s.Class], fmt.Sprintf("%s: %s", s.Class, e.Title), slices.Concat([]string{e.Title + ": " + e.Details}, e.Lines)...)
		}
	}
	return out.Bytes()
}
