package drift_test

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/internal/edit"
)

var update = flag.Bool("update", false, "rewrite the reports in testdata/")

func render(t *testing.T, r drift.Report, format string, all bool) string {
	t.Helper()
	text, err := r.Render(format, all)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func compare(t *testing.T, base edit.Contract, edits ...edit.Edit) drift.Report {
	return drift.Compare(base.Model(t), base.With(edits...).Model(t))
}

// The JSON report is a stored format: report.json may gain members, and otherwise changes only with its version.
func TestFormats(t *testing.T) {
	report := compare(t, wells(t),
		set(paths+"survey/get"+reply, ref("Page")), rename("Layer", "Stratum"), set(schemas+"Order/properties/depth/maximum", `500`),
		set(schemas+"Well/properties/yield/type", `"number"`), set(schemas+"Well/properties/state/enum/-", `"foul"`),
		set(schemas+"Place/properties/district/deprecated", `true`), set("actions.json#/codes/-", `{"code": "wet", "action": "wait"}`))
	for file, got := range map[string]string{
		"report.txt": render(t, report, "text", false), "report-all.txt": render(t, report, "text", true),
		"report.json": render(t, report, "json", false), "report.md": render(t, report, "markdown", false),
		"report-github.txt": render(t, report, "github", false),
	} {
		if *update {
			if err := os.WriteFile("testdata/"+file, []byte(got), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		want, _ := os.ReadFile("testdata/" + file)
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s differs, and -update rewrites it (-want +got):\n%s", file, diff)
		}
	}
}

func TestContractTextStaysText(t *testing.T) {
	const odd = "x\x1b[2J\u009b\u202e\U000e0041\r\n::error::y%0A ##[error] `` <b>[z](u) @team | #1"
	encoded, _ := json.Marshal(odd)
	text := string(encoded)
	report := compare(t, wells(t).With(replace(`"depth"`, text), replace(`"steel"`, text), replace(`"order"]`, text+`]`), replace(`"/api/survey"`, `"/api/<b>`+"`"+`@team"`)),
		remove(schemas+"Order/properties/"+odd), remove(schemas+"Order/properties/lining/enum/1"), remove("rules/paging.json#/keys/1"),
		set(schemas+"Order/properties/note/anyOf/0/pattern", text), remove(schemas+"Layer/properties/rock"), set(paths+"wells/get/tags", `[`+text+`]`),
		set("strict-fields.json#/required/-", `{"pointer": "/components/schemas/<b>@team/properties/x"}`))

	for _, format := range drift.Formats {
		out := render(t, report, format, true)
		if !strings.Contains(out, "@team") {
			t.Errorf("%s lost the text:\n%s", format, out)
		}
		for line := range strings.SplitSeq(strings.TrimSpace(out), "\n") {
			if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) || strings.Contains(line, "##[") {
				t.Errorf("%s has a line that a terminal or a runner would act on: %q", format, line)
			}
			if isCommand := strings.HasPrefix(strings.TrimSpace(line), "::"); isCommand != (format == "github") {
				t.Errorf("%s: %q is a workflow command: %v", format, line, isCommand)
			}
			if format == "github" && (!annotation.MatchString(line) || strings.Contains(line, "y%0A")) {
				t.Errorf("not one annotation with its text escaped: %q", line)
			}
			if prose := codeSpan.ReplaceAllString(line, ""); format == "markdown" && strings.ContainsAny(prose, "`<[@|") {
				t.Errorf("markup outside a code span: %q", line)
			}
		}
	}
	var decoded struct{ Changes []drift.Change }
	if err := json.Unmarshal([]byte(render(t, report, "json", false)), &decoded); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(report.Changes, decoded.Changes, cmpopts.EquateEmpty(), cmpopts.IgnoreTypes(drift.Reach{})); diff != "" {
		t.Errorf("JSON does not give the report back:\n%s", diff)
	}
	if !slices.ContainsFunc(decoded.Changes, func(c drift.Change) bool { return c.Name == "Order."+odd }) {
		t.Error("no change has the member's exact name")
	}
}

var (
	annotation = regexp.MustCompile(`^::(error|warning|notice) title=[^:,]*::`)
	codeSpan   = regexp.MustCompile("`[^`]+`")
)
