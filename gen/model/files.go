package model

import "strings"

// nameFiles names the source file of each group. The names are lower-case
// ASCII without underscores, so that no tag makes a test file or a file for one
// platform, and none is a device on Windows.
func (b *builder) nameFiles() {
	const longest = 40
	scope := newScope("", "doc", "client", SharedFile, "con", "prn", "aux", "nul", "com", "lpt")
	for _, g := range b.Groups {
		name := strings.Map(func(r rune) rune {
			if r < 'a' || r > 'z' {
				return -1
			}
			return r
		}, strings.ToLower(g.Name))
		name = name[:min(len(name), longest)]
		if g.File = name; !scope.take(name) {
			g.File = scope.Claim(name + "group")
		}
	}
}

// SharedFile is the file of the types that several groups use, or that none does.
const SharedFile = "shared"
