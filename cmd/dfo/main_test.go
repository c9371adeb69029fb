package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/dfotest"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// caller runs the command against a server. Its screen is zero for pipes.
type caller struct {
	t      *testing.T
	url    string
	screen screen
	typed  string
}

func (s caller) console(stdout, stderr io.Writer) *console {
	return &console{
		stdin: bufio.NewReader(strings.NewReader(s.typed)), stdout: stdout, stderr: stderr,
		getenv:    func(name string) string { return map[string]string{"DFO_BASE_URL": s.url}[name] },
		outScreen: s.screen, errScreen: s.screen, canAsk: s.screen.isTerminal(),
	}
}

func (s caller) run(wantStatus int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs bytes.Buffer
	if status := run(s.t.Context(), s.console(&out, &errs), args); status != wantStatus {
		s.t.Errorf("%q: exit %d, want %d\n%s", args, status, wantStatus, &errs)
	}
	return out.String(), errs.String()
}

func (s caller) has(text string, wanted ...string) {
	s.t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			s.t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func (s caller) same(want, got any) {
	s.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Error(diff)
	}
}

func encode(t *testing.T, columns string, rows ...[]any) []byte {
	t.Helper()
	parquet, err := table.Encode(strings.Fields(columns), rows...)
	if err != nil {
		t.Fatal(err)
	}
	return parquet
}

const aidCSV = "time_period,value\n2021,21000876.95\n2022,-5\n"

func start(t *testing.T) (*dfotest.Fake, caller) {
	aid := dfotest.Dataset{
		Sentence: "Aid to Kenya.", Citation: dfo.Citation{Text: "Sample"}, Entities: map[string][]string{"destination": {"country/KEN"}},
		Parquet: encode(t, "value time_period", []any{-5.0, 2022}, []any{21000876.95, 2021}),
	}
	fake := dfotest.NewFake(t)
	fake.Answer("aid", aid)
	fake.Answer("which", dfotest.Choice{Text: "aid", Message: "Which one?", Options: []dfotest.Option{
		{Label: "Nowhere"}, {Label: "Kenya", Part: aid}, {Label: "$(Twin)"}, {Label: "Twin"}, {Label: "Twin"},
	}})
	fake.Answer("two", aid, dfotest.NoData{Text: "rain", Message: "No rain."})
	fake.Answer("doubtful", dfotest.Dataset{Parquet: aid.Parquet, Caveats: []string{"Provisional."}})
	fake.Decline("hello")
	return fake, caller{t: t, url: fake.URL}
}

func TestTheMockScenario(t *testing.T) {
	s := caller{t: t, url: dfotest.Serve(t, os.DirFS("../../contract/scenarios"), "choose-and-fetch").URL}
	out, _ := s.run(0, "fetch", "German aid to Congo, 2021 to 2022", "--choose", "Congo, Rep.", "--format", "csv")
	if !strings.HasPrefix(out, "time_period,") || strings.Count(out, `,Germany,"Congo, Rep.",`) != 4 {
		t.Errorf("got:\n%s", out)
	}
}

func TestAPipeGetsOnlyData(t *testing.T) {
	_, s := start(t)
	for want, args := range map[string][]string{
		aidCSV: nil,
		"time_period        value\n       2021  21000876.95\n       2022           -5\n":             {"--format", "table"},
		`{"time_period":2021,"value":21000876.95}` + "\n" + `{"time_period":2022,"value":-5}` + "\n": {"--format", "jsonl", "-o", "-"},
	} {
		out, errs := s.run(0, append([]string{"fetch", "aid"}, args...)...)
		s.same(want, strings.ReplaceAll(out, "\r\n", "\n"))
		s.same("Aid to Kenya.\nSource: Sample\n", errs)
	}
	out, _ := s.run(0, "search", "aid")
	s.has(out, "spec_", "\tAid to Kenya.\tdestination=country/KEN origin=\n")
}

func TestChoicesInAPipe(t *testing.T) {
	_, s := start(t)
	s.typed = "2\n"
	for _, command := range []string{"fetch", "search"} {
		out, errs := s.run(1, command, "which")
		s.same("", out)
		s.has(errs, "Which one?", `--choose "Kenya"`, "--choose 3  # $(Twin)", "--choose 5  # Twin")
	}
	s.run(0, "fetch", "which", "--choose", "Kenya")
	s.run(0, "fetch", "which", "--choose", "2")
	s.run(1, "fetch", "which", "--choose", "Nowhere")
	for choices, want := range map[string]string{"Peru": `no option "Peru"`, "6": "no option", "Twin": "by its number", "Kenya --choose Kenya": "nothing to choose"} {
		_, errs := s.run(2, strings.Fields("fetch which --choose "+choices)...)
		s.has(errs, want)
	}
}

func TestTheMenu(t *testing.T) {
	_, s := start(t)
	s.screen, s.typed = screen{80, 24}, "Kenya?\n0\n 2\r\n"
	out, errs := s.run(0, "fetch", "which")
	s.has(out, "21000876.95")
	s.has(errs, "  2. Kenya\n", "Searching: extract", "Downloading", "Aid to Kenya.\n", "Source: Sample\n")
	s.same(3, strings.Count(errs, "Choose 1 to 5"))
	for _, s.typed = range []string{"", "\n"} {
		s.run(1, "fetch", "which")
	}
}

func TestOptionsForSeveralWordsNameTheirs(t *testing.T) {
	var errs bytes.Buffer
	s := caller{t: t}
	s.console(io.Discard, &errs).showGaps([]dfo.Gap{{Kind: "choice", Options: []dfo.Choice{
		{Label: "Niger", Mentions: []string{"Nig"}}, {Label: "Guinea", Mentions: []string{"Guinea"}}, {Label: "Guinea", Mentions: []string{"Guin"}},
	}}})
	s.has(errs.String(), `--choose "Niger"  # (for "Nig")`, `--choose 3  # Guinea (for "Guin")`)
}

func TestProgressStaysOnOneLine(t *testing.T) {
	var errs bytes.Buffer
	s := caller{t: t, screen: screen{24, 24}}
	c := s.console(io.Discard, &errs)
	c.fetchProgress(dfo.Progress{Stage: dfo.Building})
	c.fetchProgress(dfo.Progress{Stage: dfo.Building, Done: 50, Total: 200})
	c.fetchProgress(dfo.Progress{Stage: dfo.Downloading, Done: 25e5, Total: 5e6})
	c.say("done")
	s.same([]string{"Building", "Building: 50 rows (25%)", "Downloading: 2.5 MB (5…", "done\n"},
		slices.DeleteFunc(strings.Split(errs.String(), "\r"), func(text string) bool { return strings.Trim(text, " ") == "" }))
}

func TestFindings(t *testing.T) {
	fake, s := start(t)
	_, errs := s.run(1, "fetch", "two")
	s.has(errs, "No rain.", "--partial")
	out, errs := s.run(0, "fetch", "two", "--partial")
	s.has(out+errs, "2021", "No rain.")
	_, errs = s.run(0, "fetch", "doubtful")
	s.has(errs, "warning: ", "Provisional.")
	out, _ = s.run(1, "fetch", "doubtful", "--strict")
	s.same("", out)
	s.run(1, "fetch", "hello")
	fake.Refuse("secret", dfotest.Refusal{Status: http.StatusForbidden})
	_, errs = s.run(2, "fetch", "secret")
	s.has(errs, dfotest.TraceID)
}

func TestFlagsReachTheServer(t *testing.T) {
	fake, s := start(t)
	s.run(0, strings.Fields("fetch aid --years 2015-2020 --entity origin=a,b --entity origin=c --entity destination= --currency EUR --constant-prices 2022")...)
	s.run(0, strings.Fields("fetch aid --years latest --facet unit=u --party-totals")...)
	s.run(0, strings.Fields("fetch aid --years 2020")...)
	kenya := map[string][]string{"destination": {"country/KEN"}}
	s.same([]dfotest.Build{
		{Sentence: "Aid to Kenya.", FirstYear: 2015, LastYear: 2020, Entities: map[string][]string{"origin": {"a", "b", "c"}}, Currency: "EUR", BaseYear: 2022},
		{Sentence: "Aid to Kenya.", LatestYear: true, Entities: kenya, Facets: map[string]string{"unit": "u"}, PartyTotals: true},
		{Sentence: "Aid to Kenya.", FirstYear: 2020, LastYear: 2020, Entities: kenya},
	}, fake.Builds())
}

func TestBadUsageSendsNothing(t *testing.T) {
	fake, s := start(t)
	s.screen = screen{80, 24}
	t.Chdir(t.TempDir())
	for _, line := range []string{
		"bogus", "completion bogus", "search", "lookup", "fetch", "fetch aid more", "fetch aid --ref r", "fetch --ref r --years 2020", "fetch --ref missing",
		"fetch --ref -", "fetch aid --newest", "fetch aid --years 2020-", "fetch aid --years=", "fetch aid --entity Kenya", "fetch aid --facet unit",
		"fetch aid --constant-prices 2020", "fetch aid --format xml", "fetch aid --format parquet", "fetch aid -o a.xlsx", "fetch aid -o no/a.csv",
		"fetch aid -o a.csv --save-ref ./a.csv", "fetch aid --save-ref -", "fetch aid --api-key k",
	} {
		if out, errs := s.run(2, strings.Fields(line)...); out != "" || !strings.HasPrefix(errs, "dfo: ") {
			t.Errorf("%s: printed %q and %q", line, out, errs)
		}
	}
	s.same([]string(nil), fake.Requests())
}

func TestFilesAndRefs(t *testing.T) {
	fake, s := start(t)
	t.Chdir(t.TempDir())
	read := func(name string) string { text, _ := os.ReadFile(name); return string(text) }
	out, _ := s.run(0, "fetch", "aid", "-o", "aid.CSV", "--save-ref", "ref.json")
	s.same("", out)
	s.run(0, "fetch", "aid", "-o", "aid.parquet")
	csv := read("aid.CSV")
	s.has(csv, "2021,21000876.95")

	fake.Add(dfotest.Dataset{Sentence: "Aid to Kenya.", Parquet: []byte("not Parquet")})
	s.typed = "\ufeff" + read("ref.json")
	for _, ref := range []string{"ref.json", "aid.parquet", "-"} {
		out, _ := s.run(0, "fetch", "--ref", ref)
		s.same(csv, out)
	}
	s.run(2, "fetch", "--ref", "ref.json", "--newest", "-o", "aid.CSV", "--save-ref", "new.json")
	s.same(csv, read("aid.CSV"))
	names, _ := filepath.Glob("*")
	s.same([]string{"aid.CSV", "aid.parquet", "ref.json"}, names)
}

type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, syscall.EPIPE }

func TestAClosedPipeAndAnInterrupt(t *testing.T) {
	_, s := start(t)
	for _, format := range formats {
		s.same(0, run(t.Context(), s.console(closedPipe{}, io.Discard), []string{"fetch", "aid", "--format", format}))
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var errs bytes.Buffer
	s.same(exitBad, run(ctx, s.console(io.Discard, &errs), []string{"fetch", "aid"}))
	s.same("dfo: interrupted\n", errs.String())
}

func TestABrokenConnectionIsNotAClosedPipe(t *testing.T) {
	standard := http.DefaultTransport
	defer func() { http.DefaultTransport = standard }()
	http.DefaultTransport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "write", Err: os.NewSyscallError("write", syscall.EPIPE)}
	}}
	_, s := start(t)
	var errs bytes.Buffer
	c := s.console(io.Discard, &errs)
	c.getenv = func(name string) string {
		return map[string]string{"DFO_BASE_URL": s.url, "DFO_MAX_RETRIES": "0"}[name]
	}
	s.same(exitBad, run(t.Context(), c, []string{"fetch", "aid"}))
	s.has(errs.String(), "network_error")
}

func TestAnInterruptEndsTheWaitForARef(t *testing.T) {
	_, s := start(t)
	silent, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	c := s.console(io.Discard, io.Discard)
	c.stdin = bufio.NewReader(silent)
	s.same(exitBad, run(ctx, c, []string{"fetch", "--ref", "-"}))
}

func TestAnOutputThatIsNoFile(t *testing.T) {
	fake, s := start(t)
	for _, flag := range []string{"-o", "--save-ref"} {
		_, errs := s.run(exitBad, "fetch", "aid", "--format", "csv", flag, t.TempDir())
		s.has(errs, "not a file")
	}
	s.same(0, len(fake.Requests()))
	out, _ := s.run(0, "fetch", "aid", "-o", "/dev/stdout")
	s.same(aidCSV, strings.ReplaceAll(out, "\r\n", "\n"))
}

func TestLookup(t *testing.T) {
	fake, s := start(t)
	fake.Name("Kenya", dfo.Entity{ID: "country/KEN", Label: "Kenya", Kind: "country"})
	fake.Name("Congo", dfo.Entity{ID: "country/COD"}, dfo.Entity{ID: "country/COG", Label: "Congo, Rep."})
	s.run(0, "lookup", "kenya")
	out, errs := s.run(1, "lookup", "kenya", "Congo", "Atlantis")
	s.same("kenya\tcountry/KEN\tKenya\tcountry\n", out)
	s.has(errs, "ambiguous", "country/COG  Congo, Rep.", "not found")
}

func TestServerTextCannotControlTheTerminal(t *testing.T) {
	const evil = "a\x1b]0;x\a\u009b2J\u202e\bz"
	fake, s := start(t)
	data := dfotest.Dataset{
		Sentence: evil, Citation: dfo.Citation{Text: evil}, Caveats: []string{evil}, Entities: map[string][]string{"place": {evil}},
		Parquet: encode(t, "time_period value "+evil, []any{2020, 1.0, evil}),
	}
	fake.Answer("evil", dfotest.Choice{Text: evil, Message: evil, Options: []dfotest.Option{{Label: evil, Part: data}}})
	fake.Refuse("refused", dfotest.Refusal{Code: evil, Detail: evil})
	fake.Name("one", dfo.Entity{ID: evil, Label: evil, Kind: evil})
	fake.Name("two", dfo.Entity{ID: evil, Label: evil}, dfo.Entity{ID: "b"})
	s.screen = screen{200, 24}
	for _, c := range []struct {
		status      int
		line, typed string
	}{
		{0, "fetch evil", "1\n"}, {0, "fetch evil --format csv", "1\n"}, {0, "fetch evil --format jsonl", "1\n"}, {0, "search evil", "1\n"},
		{1, "fetch evil", ""}, {2, "fetch refused", ""}, {1, "lookup one two", ""},
	} {
		s.typed = c.typed
		out, errs := s.run(c.status, strings.Fields(c.line)...)
		s.has(out+errs, "2J")
		if strings.ContainsFunc(out+errs, func(r rune) bool { return r != '\n' && r != '\r' && !unicode.IsGraphic(r) }) {
			t.Errorf("%s printed %q", c.line, out+errs)
		}
	}
}

func TestTheTableFitsAnyScreen(t *testing.T) {
	fake, s := start(t)
	var rows [][]any
	for i := range 40 {
		rows = append(rows, []any{2000 + i, "Germany", strings.Repeat("日本e\u0301", 1+i%9), 1234567.5, "US dollars", strings.Repeat("long ", 30)})
	}
	fake.Answer("wide", dfotest.Dataset{Parquet: encode(t, "time_period financingProvider_label financingRecipient_label value unit_label note", rows...)})
	for _, width := range []int{12, 24, 37, 60, 80, 133, 400} {
		s.screen = screen{width, 24}
		out, errs := s.run(0, "fetch", "wide")
		lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
		s.same(16, len(lines))
		s.has(errs, "25 more rows")
		s.same(15, strings.Count(out, "1234567.5"))
		s.same(width == 400, !strings.Contains(out, "…") && !strings.Contains(errs, "more column"))
		if slices.ContainsFunc(lines, func(line string) bool { return widthOf(line) > width }) {
			t.Errorf("wider than %d:\n%s", width, out)
		}
	}
	s.same(5, widthOf("日本e\u0301"))
}

func TestWhatAScreenLeavesOut(t *testing.T) {
	fake, s := start(t)
	s.screen = screen{12, 14}
	for rows, want := range map[int]string{0: "1 more column;", 5: "… 1 more column;", 6: "… 1 more row, 1 more column;"} {
		question := strings.Repeat("q", 1+rows)
		fake.Answer(question, dfotest.Dataset{Parquet: encode(t, "time_period value", slices.Repeat([][]any{{2020, 1.5}}, rows)...)})
		_, errs := s.run(0, "fetch", question)
		s.has(errs, want)
	}
	s.screen = screen{80, 24}
	out, errs := s.run(0, "fetch", "q")
	s.same("time_period  value\n", out)
	s.has(errs, "No rows.")
}

func TestCompletion(t *testing.T) {
	s := caller{t: t}
	out, _ := s.run(0, "__complete", "fetch", "--format", "")
	s.has(out, "csv\njsonl\n")
	out, _ = s.run(0, "completion", "bash")
	s.has(out, "__start_dfo")
}

func TestAWrongValueIsRefusedBeforeTheSearch(t *testing.T) {
	fake, s := start(t)
	for _, flags := range []string{"--years 2022-2021", "--currency eur", "--currency EUR --constant-prices 22", "--entity origin=a,,b", "--facet =a"} {
		_, errs := s.run(exitBad, append([]string{"fetch", "aid"}, strings.Fields(flags)...)...)
		s.has(errs, "invalid_argument")
	}
	s.same(0, len(fake.Requests()))
}
