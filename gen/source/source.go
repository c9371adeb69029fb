// Package source finds the contract folder that a SRC argument names.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/load"
)

// Kind is a sort of source.
type Kind string

// The kinds of source. Embedded is also the SRC that names it.
const (
	Embedded Kind = "embedded"
	Folder   Kind = "folder"
	Git      Kind = "git"
)

// SpecKitPath is where a spec-kit repository keeps the contract.
const SpecKitPath = "python/client-contract/src/dfo_client_contract"

// contractPaths lists where a folder or a repository may hold its contract.
var contractPaths = []string{".", SpecKitPath}

// Source is a contract folder and where it came from. It needs no closing.
type Source struct {
	Origin
	Name string // for reports: "embedded", a folder as it was given, or a URL without credentials
	// Upstream is the git commit that the contract is, or was copied or pinned
	// from. It is the zero Origin when no commit is known.
	Upstream Origin

	FS  fs.FS  // the contract folder; a link that leaves it is not followed
	Dir string // absolute path of FS: in the cache for Git; empty for Embedded and for a [Copy]

	access remote // how a Git source was reached, with any credentials
}

// Origin is a source without anything that belongs to one machine or user, as
// a lock file and a pin record it.
type Origin struct {
	Kind Kind `json:"kind"`

	// For Git only.
	URL    string `json:"url,omitempty"`    // without credentials
	Rev    string `json:"rev,omitempty"`    // as given
	Commit string `json:"commit,omitempty"` // what Rev resolved to
}

// AtCommit reports whether a git origin was named by its commit's hash, and not by a branch or tag.
func (o Origin) AtCommit() bool {
	return o.Kind == Git && len(o.Rev) >= 4 && strings.HasPrefix(o.Commit, strings.ToLower(o.Rev))
}

// Open finds the contract that src names: "embedded", a contract folder, a
// spec-kit checkout, or GIT_URL@REV. No error holds the credentials of a URL.
func Open(ctx context.Context, src string) (*Source, error) {
	if src == string(Embedded) {
		return &Source{Origin: Origin{Kind: Embedded}, Name: src, FS: contract.FS}, nil
	}
	info, err := os.Stat(src)
	switch {
	case err == nil && info.IsDir():
		return openFolder(src)
	case err == nil:
		return nil, fmt.Errorf("%s is a file: name the contract folder, which holds %s", src, load.OpenAPIFile)
	case isRemote(src):
		from, err := parseRemote(src)
		if err != nil {
			return nil, err
		}
		return from.open(ctx)
	case errors.Is(err, fs.ErrPermission):
		return nil, err
	default:
		return nil, fmt.Errorf("no folder %q: want a folder, %s, or GIT_URL@REV with an https://, ssh://, file:// or git@host:path URL", redact(src), Embedded)
	}
}

// Copy returns the source for a copy of a contract that came from origin.
func Copy(name string, fsys fs.FS, origin Origin) *Source {
	s := &Source{Origin: origin, Name: name, FS: fsys}
	if origin.Kind == Git {
		s.Name, s.Upstream = origin.URL, origin
	}
	return s
}

// Follow opens a revision of the repository that the contract came from. An
// empty rev is the head of the branch that it came from, or of the default
// branch if it came from a tag or a commit. The head of the embedded contract
// is the one in this program.
func (s *Source) Follow(ctx context.Context, rev string) (*Source, error) {
	switch {
	case s.Kind == Embedded && rev == "":
		return Open(ctx, string(Embedded))
	case s.Upstream.Kind != Git:
		return nil, fmt.Errorf("%s does not come from git, so it has no upstream to follow: name the new contract", s.Name)
	}
	from, err := s.revision(cmp.Or(rev, s.Upstream.Rev, defaultBranch))
	if err != nil {
		return nil, err
	}
	from.moving = rev == ""
	return from.open(ctx)
}

// Records returns the folder that holds what upstream published with the
// contract: scenarios/, rules/ with their vectors, and the examples. For a copy
// or a pin of a git commit, that is the commit, from the cache or else fetched.
// It returns "" if no such folder is known, and the folder may lack any part.
func (s *Source) Records(ctx context.Context) (string, error) {
	if _, err := fs.Stat(s.FS, "scenarios"); err == nil || s.Upstream.Commit == "" || s.Kind == Git && s.Dir != "" {
		return s.Dir, nil
	}
	whole, err := s.Follow(ctx, s.Upstream.Commit)
	if err != nil {
		return "", err
	}
	return whole.Dir, nil
}

func openFolder(src string) (*Source, error) {
	root, err := filepath.Abs(src)
	if err != nil {
		return nil, err
	}
	// Any one file marks the folder, so that the loader can name each that is missing.
	for _, mark := range []string{load.OpenAPIFile, load.ActionsFile, load.StrictFieldsFile} {
		for _, within := range contractPaths {
			dir := filepath.Join(root, within)
			if _, err := os.Lstat(filepath.Join(dir, mark)); err == nil {
				return &Source{Origin: Origin{Kind: Folder}, Name: src, FS: confined(dir), Dir: dir}, nil
			} else if errors.Is(err, fs.ErrPermission) {
				return nil, err
			}
		}
	}
	return nil, noContract(src)
}

func noContract(where string) error {
	return fmt.Errorf("no contract in %s: it has neither %s nor %s/%[2]s", where, load.OpenAPIFile, SpecKitPath)
}

// confined is a folder that no symbolic link can leave. Unlike an os.Root it
// holds nothing open between calls.
type confined string

func (dir confined) Open(name string) (fs.File, error) { return inRoot(dir, name, fs.FS.Open) }

// Stat does not open the file, which would block on a named pipe.
func (dir confined) Stat(name string) (fs.FileInfo, error) { return inRoot(dir, name, fs.Stat) }

func inRoot[T any](dir confined, name string, do func(fs.FS, string) (T, error)) (none T, _ error) {
	root, err := os.OpenRoot(string(dir))
	if err != nil {
		return none, err
	}
	defer root.Close()
	return do(root.FS(), name)
}
