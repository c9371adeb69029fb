package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/internal/manual"
)

var root = os.DirFS("..")

// squeeze makes code comparable whatever its indentation.
func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

// cmd/dfogen runs the sh blocks.
func TestGoBlocksAreInTests(t *testing.T) {
	var tests strings.Builder
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, "_test.go") {
			var src []byte
			src, err = fs.ReadFile(root, name)
			tests.WriteString(squeeze(string(src)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range manual.Pages(t, root) {
		for _, block := range manual.Blocks(text, "go") {
			if !strings.Contains(tests.String(), squeeze(block)) {
				t.Errorf("%s: no test or example runs this block:\n%s", name, block)
			}
		}
	}
}

var (
	link       = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlugs = regexp.MustCompile(`[^\w -]`)
	code       = regexp.MustCompile("(?s)```.*?```|`[^`]*`")
)

func TestLinksResolve(t *testing.T) {
	for name, text := range manual.Pages(t, root) {
		for _, m := range link.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			target, anchor := path.Join(path.Dir(name), m[1]), m[2]
			if m[1] == "" {
				target = name
			}
			page, err := fs.ReadFile(root, target)
			found := anchor == ""
			for _, h := range heading.FindAllStringSubmatch(string(page), -1) {
				found = found || strings.ReplaceAll(notInSlugs.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}
			if err != nil || !found {
				t.Errorf("%s: broken link %s", name, m[0])
			}
		}
	}
}
