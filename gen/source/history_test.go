package source

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dfogen/dfogen/gen/load"
)

func TestHistoryFollowsFirstParentsFromAMergedBranch(t *testing.T) {
	o := newOrigin(t)
	first := o.commit(load.OpenAPIFile, "first")
	o.git("switch", "--create", "topic")
	onTopic := o.commit("topic.txt", "")
	o.git("switch", "main")
	o.commit(load.OpenAPIFile, "second")
	o.git("merge", "--message=commit 1\n2 two lines", "topic")
	o.git("commit", "--allow-empty", "--allow-empty-message", "--message=")
	o.commit("rules/a.json", "rule")
	head := openWith(t, o.url+"@main", "second")

	for start, want := range map[string][]string{
		first:   {"Change: true", "commit 1 2 two lines: false", ": false", "Change: true"},
		onTopic: {"commit 1 2 two lines: true", ": false", "Change: true"},
	} {
		err := WithHistory(t.Context(), openWith(t, o.url+"@"+start, "first"), head, func(h *History) error {
			var got []string
			for _, c := range h.Commits {
				got = append(got, fmt.Sprintf("%s: %t", c.Subject, c.Touches))
				if date := o.git("show", "--no-patch", "--format=%ct", c.Hash); fmt.Sprint(c.Date.Unix()) != date {
					t.Errorf("%s has the date %v, want %s", c.Hash, c.Date, date)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("commits = %q, want %q", got, want)
			}
			tree, err := h.Tree(t.Context(), head.Commit)
			if err != nil {
				return err
			}
			files, err := h.Read(t.Context(), tree)
			if rule, _ := fs.ReadFile(files, "rules/a.json"); string(rule) != "rule" {
				t.Errorf("the rule is %q", rule)
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestACommitWithoutAUsableDateHasNone(t *testing.T) {
	o := newOrigin(t)
	start := openWith(t, o.url+"@"+o.commit(load.OpenAPIFile, "first"), "first")
	for _, date := range []string{"", " 999999999999 +0000"} {
		text := fmt.Sprintf("tree %s\nparent %s\nauthor A <a@example.invalid>%s\ncommitter A <a@example.invalid>%[3]s\n\nOdd\n",
			o.git("rev-parse", "HEAD^{tree}"), o.git("rev-parse", "HEAD"), date)
		file := filepath.Join(t.TempDir(), "commit")
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		o.git("update-ref", "HEAD", o.git("hash-object", "-w", "--literally", "-t", "commit", file))
	}
	err := WithHistory(t.Context(), start, openWith(t, o.url+"@main", "first"), func(h *History) error {
		if len(h.Commits) != 2 || slices.ContainsFunc(h.Commits, func(c Commit) bool { return !c.Date.IsZero() || c.Subject != "Odd" }) {
			t.Errorf("commits = %v, want two without a date", h.Commits)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
