package cache

import (
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dfogen/dfogen/out/rules"
)

const (
	filesDir     = rules.CacheLayoutFiles
	manifestsDir = rules.CacheLayoutManifests
	fetchedDir   = rules.CacheLayoutFetched
)

var (
	hexName  = regexp.MustCompile(`^[0-9a-f]{64}$`)
	safeName = regexp.MustCompile(`^[0-9A-Za-z_-]+$`)
)

// Key names the manifest of one rendering of one version.
type Key struct {
	SpecID         string
	ContentVersion string
	Format         string
	Bundle         bool
	Frame          bool
}

// path returns the manifest's slash path, or false if a part of k is not a plain name.
func (k Key) path() (string, bool) {
	for _, name := range []string{k.SpecID, k.ContentVersion, k.Format} {
		// IsLocal refuses the names that Windows reserves for devices.
		if !safeName.MatchString(name) || !filepath.IsLocal(name) {
			return "", false
		}
	}
	rendering := k.Format
	if k.Bundle {
		rendering += "-bundle"
	}
	if k.Frame {
		rendering += "-frame"
	}
	return path.Join(manifestsDir, k.SpecID, k.ContentVersion, rendering+".json"), true
}

// filePath returns an artifact's slash path, or false if digest is not a SHA-256 digest.
func filePath(digest string) (string, bool) {
	hex, ok := strings.CutPrefix(digest, "sha256:")
	if !ok || !hexName.MatchString(hex) {
		return "", false
	}
	return path.Join(filesDir, hex), true
}

// fetchedPath returns where the fetch time of the artifact at a slash path is kept.
func fetchedPath(artifact string) string { return path.Join(fetchedDir, path.Base(artifact)) }

// Digest returns the digest of data as manifests and refs spell it.
func Digest(data []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}
