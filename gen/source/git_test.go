package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/dfogen/dfogen/gen/load"
)

// origin is a repository on disk.
type origin struct {
	t        *testing.T
	dir, url string
}

// newOrigin also gives the test its own cache and git settings.
func newOrigin(t *testing.T) origin {
	t.Helper()
	t.Setenv(CacheVariable, t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(t.TempDir(), "config"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir := filepath.Join(t.TempDir(), "spec kit")
	o := origin{t, dir, "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}
	writeFile(t, dir, "README.md", "A repository.")
	o.git("init", "--initial-branch=main")
	return o
}

func (o origin) git(args ...string) string {
	o.t.Helper()
	out, err := exec.Command("git", append([]string{"-C", o.dir, "-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...).CombinedOutput()
	if err != nil {
		o.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (o origin) commit(name, text string) string {
	o.t.Helper()
	writeFile(o.t, o.dir, name, text)
	o.git("add", ".")
	o.git("commit", "--message=Change")
	return o.git("rev-parse", "HEAD")
}

var specKitDocument = path.Join(SpecKitPath, load.OpenAPIFile)

func TestRevisions(t *testing.T) {
	o := newOrigin(t)
	first := o.commit(specKitDocument, "first")
	second := o.commit(specKitDocument, "second")
	o.git("tag", "--annotate", "--message=One", "v1")
	o.git("tag", "light")
	o.git("branch", "topic/main")
	third := o.commit(specKitDocument, "third")
	texts := map[string]string{first: "first", second: "second", third: "third"}

	for rev, commit := range map[string]string{
		"": third, "@main": third, "@refs/heads/main": third, "@v1": second, "@light": second, "@topic/main": second,
		"@" + first: first, "@" + strings.ToUpper(first[:8]): first,
	} {
		t.Setenv(CacheVariable, t.TempDir())
		if s := openWith(t, o.url+rev, texts[commit]); s.Kind != Git || s.URL != o.url || s.Commit != commit {
			t.Errorf("%s = %+v, want commit %s", rev, s, commit)
		}
	}
}

func TestFetchIsShallow(t *testing.T) {
	o := newOrigin(t)
	o.commit(load.OpenAPIFile, "first")
	o.commit(load.OpenAPIFile, "second")
	c := cache(t.TempDir())
	err := c.withRepository(t.Context(), remote{address: o.url, rev: "main"}, func(repo *repository) error {
		commit, err := c.fill(t.Context(), repo)
		if out, _ := repo.git(t.Context(), "rev-list", commit); string(out) != commit+"\n" {
			t.Errorf("history = %q, want one commit", out)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestFollow(t *testing.T) {
	o := newOrigin(t)
	first := o.commit(load.OpenAPIFile, "first")
	o.git("tag", "v1")
	o.git("switch", "--create", "release")
	release := o.commit(load.OpenAPIFile, "release")
	o.git("switch", "main")
	head := o.commit(load.OpenAPIFile, "head")
	copyOf := func(rev string) *Source {
		return Copy("sdk", nil, Origin{Kind: Git, URL: o.url, Rev: rev, Commit: first})
	}
	for rev, want := range map[string]string{"main": head, "HEAD": head, "release": release, "v1": head, first: head, first[:8]: head} {
		if s, err := copyOf(rev).Follow(t.Context(), ""); err != nil || s.Commit != want {
			t.Errorf("the head of %s is %+v (%v), want %s", rev, s, err, want)
		}
	}
	if s, err := copyOf("main").Follow(t.Context(), "v1"); err != nil || s.Commit != first {
		t.Errorf("@v1 is %+v (%v), want %s", s, err, first)
	}
	for _, from := range []Origin{{Kind: Folder}, {Kind: Git, URL: "--upload-pack=false"}, {Kind: Git, URL: o.dir}, {Kind: Git, URL: o.url, Rev: "gone"}} {
		if _, err := Copy("sdk", nil, from).Follow(t.Context(), ""); err == nil {
			t.Errorf("%+v has a head", from)
		}
	}
}

func TestFollowEndsOnATagNamedHEAD(t *testing.T) {
	o := newOrigin(t)
	commit := o.commit(load.OpenAPIFile, "one")
	o.git("update-ref", "refs/tags/HEAD", commit)
	o.git("symbolic-ref", "HEAD", "refs/heads/unborn")
	if s, err := Copy("sdk", nil, Origin{Kind: Git, URL: o.url}).Follow(t.Context(), ""); err != nil || s.Commit != commit {
		t.Errorf("the head is %+v (%v), want %s", s, err, commit)
	}
}

func TestRecordsOfACopyAreThoseOfItsCommit(t *testing.T) {
	o := newOrigin(t)
	o.commit("refs/one.json", "old")
	commit := o.commit(load.OpenAPIFile, "one")
	o.commit("refs/one.json", "new")
	dir, err := Copy("sdk", os.DirFS(t.TempDir()), Origin{Kind: Git, URL: o.url, Rev: "main", Commit: commit}).Records(t.Context())
	if got, _ := os.ReadFile(filepath.Join(dir, "refs", "one.json")); err != nil || string(got) != "old" {
		t.Errorf("the example is %q (%v), want old", got, err)
	}
}

func TestCacheFollowsABranchAndKeepsACommit(t *testing.T) {
	o := newOrigin(t)
	first := o.commit(load.OpenAPIFile, "first")
	openWith(t, o.url+"@main", "first")
	o.commit(load.OpenAPIFile, "second")
	openWith(t, o.url+"@main", "second")
	if err := os.RemoveAll(o.dir); err != nil {
		t.Fatal(err)
	}
	openWith(t, o.url+"@"+first, "first")
	refused(t, o.url+"@main", "cannot reach")
}

func TestConcurrentOpensLeaveOneEntry(t *testing.T) {
	o := newOrigin(t)
	commit := o.commit(load.OpenAPIFile, "one")
	var wg sync.WaitGroup
	for range 6 {
		wg.Go(func() {
			if s, err := Open(t.Context(), o.url+"@main"); err != nil || s.Commit != commit {
				t.Errorf("Open = %+v, %v", s, err)
			}
		})
	}
	wg.Wait()
	if entries, err := os.ReadDir(filepath.Join(os.Getenv(CacheVariable), "git", "v2")); len(entries) != 1 || entries[0].Name() != commit {
		t.Errorf("cache = %v, %v, want only %s", entries, err, commit)
	}
}

func TestFilesComeAsCommitted(t *testing.T) {
	o := newOrigin(t)
	writeFile(t, o.dir, ".gitattributes", "*.json text eol=crlf export-ignore\n")
	writeFile(t, o.dir, "scenarios/é t.bin", "\x00\n\n")
	o.commit(load.OpenAPIFile, "{\n}\n")
	if got, err := fs.ReadFile(openWith(t, o.url+"@main", "{\n}\n").FS, "scenarios/é t.bin"); string(got) != "\x00\n\n" {
		t.Errorf("scenario = %q, %v", got, err)
	}
}

func TestInsideAGitHook(t *testing.T) {
	o := newOrigin(t)
	o.commit(load.OpenAPIFile, "one")
	outer := t.TempDir()
	t.Setenv("GIT_WORK_TREE", outer)
	t.Setenv("GIT_OBJECT_DIRECTORY", outer)
	openWith(t, o.url+"@main", "one")
	if entries, _ := os.ReadDir(outer); len(entries) > 0 {
		t.Errorf("the hook's repository gained %v", entries)
	}
}

func TestGitFaults(t *testing.T) {
	o := newOrigin(t)
	o.commit("other.json", "")
	refused(t, o.url+"@main", "no contract in "+o.url+"@main")
	for _, rev := range []string{"absent", "abcdef1", strings.Repeat("a", 40)} {
		refused(t, o.url+"@"+rev, fmt.Sprintf("unknown revision %q", rev))
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, o.url+"@main"); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled Open = %v", err)
	}

	if err := os.Symlink("other.json", filepath.Join(o.dir, load.ActionsFile)); err == nil {
		o.commit(load.OpenAPIFile, "one")
		refused(t, o.url+"@main", `"actions.json" is a symbolic link`)
	}

	t.Setenv("PATH", t.TempDir())
	refused(t, o.url+"@main", "needs the git program")
}

func TestCredentialsReachOnlyTheServer(t *testing.T) {
	o := newOrigin(t)
	o.commit(load.OpenAPIFile, "one")
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + o.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); password != "secret/1" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "refused "+user+" "+password, http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	t.Setenv("no_proxy", "*")
	// If git asked this program, the last two sources below would open.
	writeFile(t, o.dir, "ask", "#!/bin/sh\necho secret/1\n")
	if err := os.Chmod(filepath.Join(o.dir, "ask"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_ASKPASS", filepath.Join(o.dir, "ask"))
	o.git("config", "--global", "core.askPass", filepath.Join(o.dir, "ask"))
	as := func(userinfo string) string { return strings.Replace(server.URL, "//", "//"+userinfo, 1) + "/.git" }

	if s := openWith(t, as("me:secret%2F1@")+"@main", "one"); s.URL != as("") {
		t.Errorf("URL = %s, want %s", s.URL, as(""))
	}
	for src, want := range map[string]string{
		as("me:secret%2F1@") + "@absent": "unknown revision",
		as("me:secret%2F2@") + "@main":   "cannot reach",
		as("secret@") + "@main":          "cannot reach",
		as("") + "@main":                 "cannot reach",
	} {
		if message := refused(t, src, want); strings.Contains(message, "secret") {
			t.Error(message)
		}
	}
}

func TestSSHRunsWithoutPrompts(t *testing.T) {
	o := newOrigin(t)
	o.commit(load.OpenAPIFile, "one")
	// In place of ssh, a shell function runs the remote command here.
	t.Setenv("GIT_SSH_VARIANT", "simple")
	t.Setenv("GIT_SSH_COMMAND", `f() { test "$1 $SSH_ASKPASS_REQUIRE $GIT_TERMINAL_PROMPT" = "git@example.invalid force 0" && eval "git ${2#git-}"; }; f`)
	openWith(t, "git@example.invalid:"+filepath.ToSlash(o.dir)+"@main", "one")
}
