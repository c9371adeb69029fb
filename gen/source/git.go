package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

var (
	fullHash = regexp.MustCompile(`^[0-9a-f]{40}$`)
	anyHash  = regexp.MustCompile(`^[0-9a-f]{4,40}$`)

	// ofOuterRepository matches what git sets for a hook, which would turn our commands on that repository.
	ofOuterRepository = regexp.MustCompile(`^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)=`)
)

// noPrompts makes git, its credential manager and ssh fail where they would ask.
// An empty GIT_ASKPASS overrides core.askPass too.
var noPrompts = []string{"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=force"}

// repository is a scratch bare repository that talks to one remote.
type repository struct {
	remote
	dir string
}

// git runs one command and returns its output. The error is what git said.
func (r repository) git(ctx context.Context, args ...string) ([]byte, error) {
	return r.gitSized(ctx, 0, "", args...)
}

// gitSized is git for a command that reads stdin, and whose output has about that size.
func (r repository) gitSized(ctx context.Context, size int, stdin string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--git-dir=" + r.dir,
		"-c", "fetch.unpackLimit=1", "-c", "maintenance.auto=false", "-c", "gc.auto=0",
		"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60",
	}, args...)...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), ofOuterRepository.MatchString), noPrompts...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.WaitDelay = 300 * time.Millisecond // a transport may outlive a cancelled git
	out, said := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead)), new(bytes.Buffer)
	cmd.Stdout, cmd.Stderr = out, said
	err := cmd.Run()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		// The first paragraph is the cause, and the rest is general advice.
		cause, _, _ := bytes.Cut(said.Bytes(), []byte("\n\n"))
		words := strings.FieldsFunc(r.redact(string(cause)), func(c rune) bool { return c == ' ' || !unicode.IsPrint(c) })
		return nil, errors.New(cmp.Or(strings.Join(words, " "), exit.String()))
	}
	return out.Bytes(), err
}

// resolve returns the commit that the revision names now, and what to fetch for it.
func (r *repository) resolve(ctx context.Context) (commit, ref string, err error) {
	out, err := r.git(ctx, "ls-remote", "--", r.address, r.rev, r.rev+"^{}")
	if err != nil {
		return "", "", fmt.Errorf("cannot reach %s: %w", r.url, err)
	}
	hashes := map[string]string{}
	for line := range strings.Lines(string(out)) {
		hash, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		hashes[name] = hash
	}
	for _, prefix := range []string{"refs/heads/", "refs/tags/", "refs/", ""} { // git's own order, weakest first
		if hashes[prefix+r.rev] != "" {
			ref = prefix + r.rev
		}
	}
	switch hash := strings.ToLower(r.rev); {
	case r.moving && (strings.HasPrefix(ref, "refs/tags/") || ref == "" && anyHash.MatchString(hash)):
		r.rev, r.moving = defaultBranch, false
		return r.resolve(ctx)
	case ref != "":
		return cmp.Or(hashes[ref+"^{}"], hashes[ref]), ref, nil
	case fullHash.MatchString(hash):
		return hash, hash, nil
	case anyHash.MatchString(hash):
		commit, err := r.expand(ctx, hash)
		return commit, commit, err
	}
	return "", "", r.unknownRevision()
}

// expand finds the commit of an abbreviated hash. No server does that, so it
// takes the history, without files where the server allows.
func (r repository) expand(ctx context.Context, hash string) (string, error) {
	if err := r.clone(ctx, r.address, "--filter=tree:0"); err != nil {
		return "", err
	}
	commit, err := r.commitOf(ctx, hash)
	if err != nil {
		return "", cmp.Or(ctx.Err(), r.unknownRevision())
	}
	return commit, nil
}

// clone makes r a clone with the whole history, in a folder inside its present one.
func (r *repository) clone(ctx context.Context, from, option string) error {
	dir := filepath.Join(r.dir, "history")
	if _, err := r.git(ctx, "clone", "--quiet", "--bare", "--template=", option, "--", from, dir); err != nil {
		return fmt.Errorf("cannot fetch the history of %s: %w", r.url, err)
	}
	r.dir = dir
	return nil
}

// fetch takes one revision. A branch may have moved since it was resolved, so
// the result is the commit that came.
func (r repository) fetch(ctx context.Context, ref string, options ...string) (commit string, err error) {
	if strings.HasPrefix(r.address, "file://") {
		// Most of a fetch goes into making the pack small, which is of no use on one machine.
		options = append(options, "--upload-pack=git -c pack.window=0 -c pack.compression=0 upload-pack")
	}
	_, err = r.git(ctx, slices.Concat([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules"}, options, []string{"--", r.address, ref})...)
	switch {
	case err != nil && strings.Contains(err.Error(), "not our ref"):
		return "", r.unknownRevision()
	case err != nil:
		return "", fmt.Errorf("cannot fetch revision %q of %s: %w", r.rev, r.url, err)
	}
	if commit, err = r.commitOf(ctx, "FETCH_HEAD"); err != nil {
		return "", fmt.Errorf("revision %q of %s is not a commit: %w", r.rev, r.url, err)
	}
	return commit, nil
}

func (r repository) commitOf(ctx context.Context, name string) (string, error) {
	out, err := r.git(ctx, "rev-parse", "--verify", name+"^{commit}")
	return strings.TrimSpace(string(out)), err
}

func (r remote) unknownRevision() error {
	return fmt.Errorf("unknown revision %q: %s has no such branch, tag or commit", r.rev, r.url)
}
