package source

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"

	"github.com/dfogen/dfogen/gen/load"
)

// MaxTreeBytes limits a contract that comes from git, with its scenarios.
const MaxTreeBytes = 256 << 20

// blob is a file of a commit.
type blob struct {
	name, hash string
	size       int
	link       bool
}

var (
	treeLine     = regexp.MustCompile(`(?s)^(\d+) blob (\w+) +(\d+)\t(.*)$`)
	contractFile = regexp.MustCompile(`^([^/]+\.json$|(served|rules|scenarios|refs|saved-files|provenance)/)`)
)

// export writes the contract of a commit, with its records, into dir.
func (r repository) export(ctx context.Context, commit, dir string) error {
	blobs, err := r.contractBlobs(ctx, "-r", commit)
	if err != nil {
		return err
	}
	files, err := r.read(ctx, blobs)
	if err != nil {
		return fmt.Errorf("%s@%s: %w", r.url, r.rev, err)
	}
	return os.CopyFS(dir, files)
}

// read returns the content of blobs. It checks nothing out, so that no
// attribute, filter or line-end setting changes a byte.
func (r repository) read(ctx context.Context, blobs []blob) (fstest.MapFS, error) {
	var hashes strings.Builder
	total := 0
	for _, b := range blobs {
		total += b.size
		switch _, err := filepath.Localize(b.name); {
		case err != nil:
			return nil, fmt.Errorf("%q is not a file name on this system", b.name)
		case b.link:
			return nil, fmt.Errorf("%q is a symbolic link, and is not followed", b.name)
		case total > MaxTreeBytes:
			return nil, fmt.Errorf("the contract and its scenarios are past the limit of %d MiB", MaxTreeBytes>>20)
		}
		hashes.WriteString(b.hash + "\n")
	}
	out, err := r.gitSized(ctx, total+2*hashes.Len(), hashes.String(), "cat-file", "--batch")
	if err != nil {
		return nil, err
	}
	files := fstest.MapFS{}
	for _, b := range blobs {
		// Each answer is a line, the content, and a line end.
		_, out, _ = bytes.Cut(out, []byte("\n"))
		if len(out) <= b.size {
			return nil, fmt.Errorf("git gave only a part of %q", b.name)
		}
		files[b.name], out = &fstest.MapFile{Data: out[:b.size]}, out[b.size+1:]
	}
	return files, nil
}

// contractBlobs lists the files of a commit's contract, relative to the contract folder.
// The arguments tell git ls-tree which commit, and which of its files.
func (r repository) contractBlobs(ctx context.Context, args ...string) ([]blob, error) {
	out, err := r.git(ctx, append([]string{"ls-tree", "-z", "--long", "--full-tree"}, args...)...)
	if err != nil {
		return nil, err
	}
	for _, within := range contractPaths {
		prefix := strings.TrimPrefix(within+"/", "./")
		var blobs []blob
		for line := range strings.SplitSeq(string(out), "\x00") {
			field := treeLine.FindStringSubmatch(line)
			if field == nil {
				continue
			}
			if name, ok := strings.CutPrefix(field[4], prefix); ok && contractFile.MatchString(name) {
				size, _ := strconv.Atoi(field[3])
				blobs = append(blobs, blob{name: name, hash: field[2], size: size, link: field[1] == "120000"})
			}
		}
		if slices.ContainsFunc(blobs, func(b blob) bool { return b.name == load.OpenAPIFile }) {
			return blobs, nil
		}
	}
	return nil, noContract(r.url + "@" + r.rev)
}
