package source

import (
	"strings"
	"testing"
)

func TestParseRemote(t *testing.T) {
	for src, want := range map[string][2]string{
		"https://example.invalid/o/r.git@main":            {"https://example.invalid/o/r.git", "main"},
		"https://example.invalid/o/r":                     {"https://example.invalid/o/r", "HEAD"},
		"https://token@example.invalid/o/r":               {"https://example.invalid/o/r", "HEAD"},
		"https://me:p@ss@example.invalid:8443/r@topic/é1": {"https://example.invalid:8443/r", "topic/é1"},
		"ssh://git:pass@example.invalid:22/r@v1.0":        {"ssh://git@example.invalid:22/r", "v1.0"},
		"git@example.invalid:o/r.git@release/1":           {"git@example.invalid:o/r.git", "release/1"},
		"git@alias:r":                                     {"git@alias:r", "HEAD"},
		"git@[::1]:r@main":                                {"git@[::1]:r", "main"},
		"example.invalid:r@main":                          {"example.invalid:r", "main"},
		"file:///srv/a@b/my repo@main":                    {"file:///srv/a@b/my repo", "main"},
		"file:///C:/repos/kit@main":                       {"file:///C:/repos/kit", "main"},
		`file://C:\repos\kit@main`:                        {`file://C:\repos\kit`, "main"},
	} {
		r, err := parseRemote(src)
		if got := [2]string{r.url, r.rev}; !isRemote(src) || err != nil || got != want {
			t.Errorf("%s = %q, %v, want %q", src, got, err, want)
		}
	}
}

func TestPathsAndOptionsAreNotRemotes(t *testing.T) {
	for _, src := range []string{
		`C:\kit@main`, "C:/kit", `c:kit`, `\\host\share\kit`, "../kit@main", "./a.b:c",
		"--upload-pack=x@main", "-o@host:r@main", "git@-host:r@main", "ext::x@main",
	} {
		if isRemote(src) {
			t.Errorf("%s is taken for a git URL", src)
		}
	}
}

func TestMalformedRemotes(t *testing.T) {
	for src, want := range map[string]string{
		"file:///r@":                               "invalid revision",
		"file:///r@--upload-pack=x":                "invalid revision",
		"file:///r@main:refs/heads/x":              "invalid revision",
		"file:///r@+main":                          "invalid revision",
		"file:///r@refs/*":                         "invalid revision",
		"file:///r@main~1":                         "invalid revision",
		"file:///r\n@main":                         "control character",
		"ssh://-oOption/r@main":                    "cannot start with -",
		"git@example.invalid:-r@main":              "no usable path",
		"a.b::x@main":                              "no usable path",
		"ftp://me:secret@example.invalid/r":        "unsupported git URL scheme",
		"https://me:secret/x@example.invalid/r@a":  "malformed",
		"https://example.invalid/r?token=secret@a": "no query",
	} {
		if _, err := parseRemote(src); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v, want %q and no secret", src, err, want)
		}
	}
}

func TestMistypedURLKeepsItsSecret(t *testing.T) {
	for _, src := range []string{"me:secret@example.invalid/r@main", " https://me:secret@example.invalid/r@main", "https:/secret@example.invalid/r"} {
		if message := refused(t, src, "no folder"); strings.Contains(message, "secret") {
			t.Error(message)
		}
	}
}
