// Package upstream finds the real contract for tests. The contract is not part
// of this repository: DFOGEN_SHARED names a folder that holds two revisions of
// it, upstream and upstream-next.
package upstream

import (
	"os"
	"path/filepath"
	"testing"
)

// Dir returns the earlier revision, which services have vendored.
func Dir(t testing.TB) string {
	t.Helper()
	return find(t, "upstream")
}

// NextDir returns the later revision, which contract/ was pinned from.
func NextDir(t testing.TB) string {
	t.Helper()
	return find(t, "upstream-next")
}

// find skips the test when no folder is named, unless DFOGEN_REQUIRE_SHARED is set, as it is in CI.
func find(t testing.TB, revision string) string {
	t.Helper()
	root := os.Getenv("DFOGEN_SHARED")
	if root == "" && os.Getenv("DFOGEN_REQUIRE_SHARED") == "" {
		t.Skip("set DFOGEN_SHARED to test against the real contract")
	}
	dir := filepath.Join(root, revision)
	if _, err := os.Stat(dir); err != nil || !filepath.IsAbs(dir) {
		t.Fatalf("DFOGEN_SHARED=%q must be an absolute path to a folder that holds %s", root, revision)
	}
	return dir
}
