package source

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dfogen/dfogen/gen/load"
)

// CacheVariable names the environment variable that moves the cache of git sources.
const CacheVariable = "DFOGEN_CACHE_DIR"

// cache is a folder with one contract folder for each commit. An entry appears
// whole, by a rename, and never changes, so processes share it without a lock.
type cache string

func openCache() (cache, error) {
	root := os.Getenv(CacheVariable)
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		root = filepath.Join(user, "dfogen")
	}
	dir, err := filepath.Abs(filepath.Join(root, "git", "v1"))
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

func openRemote(ctx context.Context, src string) (*Source, error) {
	from, err := parseRemote(src)
	if err != nil {
		return nil, err
	}
	c, err := openCache()
	if err != nil {
		return nil, fmt.Errorf("no cache for git sources (set %s to a folder): %w", CacheVariable, err)
	}
	commit := from.rev
	if !c.has(commit) {
		if commit, err = c.fill(ctx, from); err != nil {
			return nil, err
		}
	}
	dir := c.entry(commit)
	return &Source{Origin: Origin{Kind: Git, URL: from.url, Rev: from.rev, Commit: commit}, FS: confined(dir), Dir: dir}, nil
}

// fill asks the remote for the revision's commit, and fetches it unless the cache has it.
func (c cache) fill(ctx context.Context, from remote) (commit string, err error) {
	scratch, err := os.MkdirTemp(string(c), "fetch-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)

	repo, err := newRepository(ctx, from, filepath.Join(scratch, "git"))
	if err != nil {
		return "", fmt.Errorf("a git source needs the git program: %w", err)
	}
	commit, ref, err := repo.resolve(ctx)
	if err != nil || c.has(commit) {
		return commit, err
	}
	if commit, err = repo.fetch(ctx, ref); err != nil {
		return "", err
	}
	staged := filepath.Join(scratch, "contract")
	if err := repo.export(ctx, commit, staged); err != nil {
		return "", err
	}
	// The rename fails when another process was first, with the same files.
	if err := os.Rename(staged, c.entry(commit)); err != nil && !c.has(commit) {
		return "", fmt.Errorf("cannot fill the cache (remove %s if it is damaged): %w", c.entry(commit), err)
	}
	return commit, nil
}
