// Package manual reads the project's Markdown pages, for the tests that run what is in them.
package manual

import (
	"io/fs"
	"regexp"
	"testing"
)

// Pages returns the text of each page of a checkout, by its path.
func Pages(t testing.TB, checkout fs.FS) map[string]string {
	t.Helper()
	names, _ := fs.Glob(checkout, "docs/*.md")
	pages := map[string]string{}
	for _, name := range append(names, "README.md", "CONTRIBUTING.md", "CHANGELOG.md") {
		text, err := fs.ReadFile(checkout, name)
		if err != nil {
			t.Fatal(err)
		}
		pages[name] = string(text)
	}
	return pages
}

// Blocks returns a page's code blocks in one language.
func Blocks(page, language string) []string {
	var blocks []string
	for _, m := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, m[1])
	}
	return blocks
}
