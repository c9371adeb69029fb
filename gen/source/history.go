package source

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing/fstest"
	"time"

	"github.com/dfogen/dfogen/gen/load"
)

// Commit is one commit of a repository. Its subject is untrusted text.
type Commit struct {
	Hash    string
	Date    time.Time // when it was committed, in UTC; zero if the commit does not say
	Subject string
	// Touches is false if the commit changed none of the files that a contract is loaded from.
	Touches bool
}

// History is the line of commits from one revision to a later one.
type History struct {
	// Commits follows first parents, oldest first, and leaves out the starting
	// revision. A merged branch is therefore one commit, its merge.
	Commits []Commit
	repo    *repository
	small   sync.Map // from a blob to its file, for all but the document: most commits leave them alone
}

// inLoadedFolders returns a path for git in each folder that a contract may be loaded from.
func inLoadedFolders(magic, name string) (paths []string) {
	for _, within := range contractPaths {
		for _, folder := range []string{".", path.Dir(load.OpenAPIFile), load.RulesDir} {
			paths = append(paths, magic+path.Join(within, folder)+"/"+name)
		}
	}
	return paths
}

// WithHistory calls use with the commits after from, up to and including to.
// Both must come from git, and from must be an ancestor of to. The history is
// valid only until use returns.
func WithHistory(ctx context.Context, from, to *Source, use func(*History) error) error {
	for _, s := range []*Source{from, to} {
		if s.Upstream.Kind != Git || !fullHash.MatchString(s.Upstream.Commit) {
			return fmt.Errorf("%s does not come from git, so it has no commits: name one as GIT_URL@REV, or use dfogen diff", s.Name)
		}
	}
	first, last := from.Upstream.Commit, to.Upstream.Commit
	if first == last {
		return use(&History{})
	}
	at, err := to.revision(last)
	if err != nil {
		return err
	}
	c, err := openCache()
	if err != nil {
		return err
	}
	return c.withRepository(ctx, at, func(repo *repository) error {
		if err := repo.takeHistory(ctx, last); err != nil {
			return err
		}
		if _, err := repo.git(ctx, "merge-base", "--is-ancestor", first, last); err != nil {
			return fmt.Errorf("commit %.12s is not in the history of %.12s of %s: dfogen diff compares any two", first, last, to.Name)
		}
		commits, err := repo.commits(ctx, first+".."+last)
		if err != nil {
			return err
		}
		return use(&History{Commits: commits, repo: repo})
	})
}

// takeHistory gives the repository a commit with all of its history. It borrows
// the objects of a repository on this machine, which a fetch would compress anew.
func (r *repository) takeHistory(ctx context.Context, commit string) error {
	local, err := url.Parse(r.address)
	if err != nil || local.Scheme != "file" {
		_, err := r.fetch(ctx, commit)
		return err
	}
	from := local.Path
	if drive := strings.TrimPrefix(from, "/"); filepath.VolumeName(drive) != "" {
		from = drive
	}
	return r.clone(ctx, from, "--shared")
}

// commitLines matches the two lines that git gives a commit: its hash, and then
// its date and subject. Git joins a subject's own lines into one.
var commitLines = regexp.MustCompile(`(?m)^commit (\w+)\n(\d*) (.*)$`)

// commits lists the first-parent commits of a range that descend from its start.
func (r repository) commits(ctx context.Context, span string) (commits []Commit, _ error) {
	out, errLine := r.git(ctx, "rev-list", "--first-parent", "--reverse", "--encoding=UTF-8", "--format=%ct %s", span)
	descends, errDescends := r.revList(ctx, "--ancestry-path", span)
	touches, errTouches := r.revList(ctx, append([]string{"--first-parent", span, "--"}, inLoadedFolders(":(glob)", "*.json")...)...)
	for _, field := range commitLines.FindAllStringSubmatch(string(out), -1) {
		// The start may be on a merged branch. Then the first commit here is the
		// merge, which differs from the start by all that the main line gained.
		if hash := field[1]; descends[hash] {
			commits = append(commits, Commit{Hash: hash, Date: dateOf(field[2]), Subject: field[3], Touches: touches[hash] || len(commits) == 0})
		}
	}
	return commits, cmp.Or(errLine, errDescends, errTouches)
}

// dateOf reads git's seconds since 1970. A date that is missing, or too late for JSON to hold, is zero.
func dateOf(text string) time.Time {
	const year10000 = 253_402_300_800
	seconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil || seconds >= year10000 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

// revList returns the set of commits that git rev-list selects.
func (r repository) revList(ctx context.Context, args ...string) (map[string]bool, error) {
	out, err := r.git(ctx, append([]string{"rev-list"}, args...)...)
	set := map[string]bool{}
	for hash := range strings.FieldsSeq(string(out)) {
		set[hash] = true
	}
	return set, err
}

// Tree names the files that the contract of one commit is loaded from.
type Tree struct {
	// ID is the same for two commits exactly when those files are.
	ID    string
	blobs []blob
}

// Tree lists the contract of a commit. It is safe for concurrent use.
func (h *History) Tree(ctx context.Context, commit string) (Tree, error) {
	at := *h.repo
	at.rev = commit // for an error
	blobs, err := at.contractBlobs(ctx, append([]string{commit}, inLoadedFolders("", "")...)...)
	return Tree{ID: fmt.Sprint(blobs), blobs: blobs}, err
}

// Read returns a tree as a contract folder. It is safe for concurrent use.
func (h *History) Read(ctx context.Context, tree Tree) (fs.FS, error) {
	files := fstest.MapFS{}
	var unread []blob
	for _, b := range tree.blobs {
		if file, ok := h.small.Load(b); ok {
			files[b.name] = file.(*fstest.MapFile)
		} else {
			unread = append(unread, b)
		}
	}
	read, err := h.repo.read(ctx, unread)
	if err != nil {
		return nil, err
	}
	for _, b := range unread {
		if files[b.name] = read[b.name]; b.name != load.OpenAPIFile {
			// The copy lets go of the buffer that holds the document too.
			h.small.Store(b, &fstest.MapFile{Data: bytes.Clone(read[b.name].Data)})
		}
	}
	return files, nil
}
