package source

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/internal/turn"
)

// CacheVariable names the environment variable that moves the cache of git sources.
const CacheVariable = "DFOGEN_CACHE_DIR"

// cache is a folder with one contract folder for each commit. An entry appears
// whole, by a rename, and never changes, so processes share it without a lock.
type cache string

func openCache() (_ cache, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("no cache for git sources (set %s to a folder): %w", CacheVariable, err)
		}
	}()
	root := os.Getenv(CacheVariable)
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		root = filepath.Join(user, "dfogen")
	}
	dir, err := filepath.Abs(filepath.Join(root, "git", "v2"))
	if err != nil {
		return "", err
	}
	return cache(dir), os.MkdirAll(dir, 0o700)
}

func (c cache) entry(commit string) string { return filepath.Join(string(c), commit) }

func (c cache) has(commit string) bool {
	if !fullHash.MatchString(commit) {
		return false
	}
	_, err := os.Stat(filepath.Join(c.entry(commit), load.OpenAPIFile))
	return err == nil
}

func (from remote) open(ctx context.Context) (*Source, error) {
	c, err := openCache()
	if err != nil {
		return nil, err
	}
	if from.moving && fullHash.MatchString(from.rev) {
		from.rev = defaultBranch
	}
	commit := from.rev
	if !c.has(commit) {
		err := c.withRepository(ctx, from, func(repo *repository) (err error) {
			commit, err = c.fill(ctx, repo)
			from = repo.remote
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	dir, origin := c.entry(commit), Origin{Kind: Git, URL: from.url, Rev: from.rev, Commit: commit}
	return &Source{Origin: origin, Name: from.url, Upstream: origin, FS: confined(dir), Dir: dir, access: from}, nil
}

// withRepository calls use with an empty scratch repository, and then removes it.
func (c cache) withRepository(ctx context.Context, from remote, use func(*repository) error) error {
	// Runs for one revision take turns at one folder, so the next clears what a killed one left.
	scratch := filepath.Join(string(c), fmt.Sprintf("fetch-%.12x", sha256.Sum256([]byte(from.url+"@"+from.rev))))
	mine, err := turn.Take(ctx, scratch+".busy")
	if err != nil {
		return err
	}
	defer mine.End()
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	repo := &repository{from, scratch}
	if _, err := repo.git(ctx, "init", "--quiet", "--bare", "--template=", "--object-format=sha1"); err != nil {
		return fmt.Errorf("a git source needs the git program: %w", err)
	}
	return use(repo)
}

// fill asks the remote for the revision's commit, and fetches it unless the cache has it.
func (c cache) fill(ctx context.Context, repo *repository) (commit string, err error) {
	commit, ref, err := repo.resolve(ctx)
	if err != nil || c.has(commit) {
		return commit, err
	}
	if commit, err = repo.fetch(ctx, ref, "--depth=1"); err != nil {
		return "", err
	}
	staged := filepath.Join(repo.dir, "contract")
	if err := repo.export(ctx, commit, staged); err != nil {
		return "", err
	}
	// The rename fails when another process was first, with the same files.
	if err := os.Rename(staged, c.entry(commit)); err != nil && !c.has(commit) {
		return "", fmt.Errorf("cannot fill the cache (remove %s if it is damaged): %w", c.entry(commit), err)
	}
	return commit, nil
}
