package fit_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/internal/edit"
	"github.com/dfogen/dfogen/internal/upstream"
)

// These tests build the SDK of a contract, and run it.

// wantReplay replays a contract folder, and looks for each pattern in the report.
func wantReplay(t *testing.T, req gen.ReplayRequest, finding bool, patterns ...string) {
	t.Helper()
	var out strings.Builder
	err := gen.Replay(t.Context(), gen.Console{Out: &out, Err: io.Discard}, req)
	report := regexp.MustCompile(`(?m)^ok .*\n`).ReplaceAllString(out.String(), "")
	if finding && !errors.Is(err, gen.ErrFinding) || !finding && err != nil {
		t.Fatalf("got %v\n%s", err, report)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(out.String()) {
			t.Errorf("the report lacks %s\n%s", pattern, report)
		}
	}
}

// folder writes a contract folder.
func folder(t *testing.T, files fs.FS) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

// loosened returns a contract after every harmless edit that the client must live through, all at once.
func loosened(t *testing.T, c edit.Contract) edit.Contract {
	return c.With(
		edit.Set(schemas+"OperationResource/properties/manifest", `{"$ref": "#/components/schemas/Manifest"}`),
		edit.Remove(schemas+"MintOptions/properties/without_party_totals"),
		edit.Remove(schemas+"RootRendering/properties/without_party_totals"),
		edit.Remove(schemas+"_RefRendering/properties/without_party_totals"),
		loosenAll(c.Model(t), true, true),
		gainParameter("/api/datasets", "post", "header", false),
	)
}

func TestOurScenariosHoldOnALoosenedContractWhoseRoutesMoved(t *testing.T) {
	t.Parallel()
	moved := loosened(t, edit.Read(t, contract.FS)).With(
		move(selectorPath, snapshotPath+"/download"), move("/api/search/resolve", "/api/search/ask"), edit.Remove(route("/api/datasets/heads")))
	wantReplay(t, gen.ReplayRequest{Contract: folder(t, moved.FS())}, false,
		`^ok    recipe-stored$`, `^skip  heads-changed: it needs stored versions`, `only dfogen's own.*\n\d{3} passed, 0 failed\n\z`)
}

func TestBothRevisionsPassTheirOwnRecords(t *testing.T) {
	t.Parallel()
	for _, dir := range []string{upstream.Dir(t), upstream.NextDir(t)} {
		wantReplay(t, gen.ReplayRequest{Contract: dir}, false,
			`^ok    answer-declined$`, `^ok    rules/key-format/`, `^ok    refs/ref-one-member$`, `^skip  rules/output-digest: only the server`, ` 0 failed\n\z`)
		wantReplay(t, gen.ReplayRequest{Contract: dir, Scenarios: "../../contract/scenarios"}, false, `^ok    search-and-fetch$`, ` 0 failed\n\z`)
	}
}

func TestUpstreamsRecordsHoldOnALoosenedContract(t *testing.T) {
	t.Parallel()
	files := os.DirFS(upstream.NextDir(t))
	dir := folder(t, files)
	document, _ := fs.ReadFile(loosened(t, edit.Read(t, files)).FS(), load.OpenAPIFile)
	if err := os.WriteFile(filepath.Join(dir, load.OpenAPIFile), document, 0o666); err != nil {
		t.Fatal(err)
	}
	wantReplay(t, gen.ReplayRequest{Contract: dir}, false, `^ok    analysis-summed-root$`, ` 0 failed\n\z`)
}

func TestAChangedRuleIsFollowedOrNamed(t *testing.T) {
	t.Parallel()
	dir := folder(t, os.DirFS(upstream.NextDir(t)))
	for rule, change := range map[string]*strings.Replacer{
		"key-format":       strings.NewReplacer("dfo_k_", "dfo_s_"),
		"credentials-path": strings.NewReplacer("credentials.toml", "keys.toml"),
		"cache-dir":        strings.NewReplacer(".cache/dfo", ".cache/dfo2"),
		"base-url":         strings.NewReplacer("developmentfinance.org", "data.example.org"),
		"credentials-file": strings.NewReplacer("outside_table", "no_table"), // which no constant can follow
	} {
		name := filepath.Join(dir, "rules", rule+".json")
		text, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(name, []byte(change.Replace(string(text))), 0o666)
		}
		if err != nil || change.Replace(string(text)) == string(text) {
			t.Fatalf("%s is unchanged: %v", rule, err)
		}
	}
	wantReplay(t, gen.ReplayRequest{Contract: dir}, true,
		`^ok    rules/key-format/secret-key-passes$`, `^FAIL  rules/credentials-file/entry-before-any-table\n`, ` 1 failed\n\z`)
}
