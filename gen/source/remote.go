package source

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// remote is a parsed GIT_URL@REV.
type remote struct {
	address string // for git alone: it may hold credentials
	url     string // the address without them
	rev     string
	secret  string // the password or token in the address
	moving  bool   // if rev is no branch, take the default branch in its place
}

// defaultBranch is the revision that names a remote's default branch.
const defaultBranch = "HEAD"

var (
	schemes = []string{"file", "git", "http", "https", "ssh"}

	// Each of these ends where the repository's path begins.
	urlStart = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)://[^/\\]*`)
	// A host needs a user or a dot, which tells it from a Windows drive.
	scpStart = regexp.MustCompile(`^(\w[\w.-]*@(\w[\w.-]*|\[[0-9A-Fa-f:]+\])|\w[\w-]*\.[\w.-]+):`)

	// plainRev leaves out options, refspecs, patterns and expressions.
	plainRev = regexp.MustCompile(`^[^-+\s:*?\[\\^~][^\s:*?\[\\^~]*$`)

	userinfo = regexp.MustCompile(`(://)[^/\s]*@|^[^/\\\s]*:[^\\\s]*?@`)
)

func isRemote(src string) bool { return urlStart.MatchString(src) || scpStart.MatchString(src) }

// revision names a revision of the source's upstream. The URL may come from a
// file, so it is checked as an argument would be.
func (s *Source) revision(rev string) (remote, error) {
	address := cmp.Or(s.access.address, s.Upstream.URL)
	if !isRemote(address) || strings.Contains(rev, "@") {
		return remote{}, fmt.Errorf("%q at %q is not a git URL and a revision", redact(address), rev)
	}
	return parseRemote(address + "@" + rev)
}

// parseRemote splits a SRC that isRemote. Without @REV it names the default branch.
func parseRemote(src string) (remote, error) {
	if strings.ContainsFunc(src, unicode.IsControl) {
		return remote{}, errors.New("the git URL holds a control character")
	}
	start, scheme := scpStart.FindString(src), ""
	if match := urlStart.FindStringSubmatch(src); match != nil {
		start, scheme = match[0], match[1]
	}
	r := remote{address: src, rev: defaultBranch}
	if at := strings.LastIndexByte(src, '@'); at >= len(start) {
		r.address, r.rev = src[:at], src[at+1:]
	}
	r.url = r.address
	switch {
	case scheme == "":
		if path := r.address[len(start):]; path == "" || path[0] == '-' || path[0] == ':' {
			return remote{}, errors.New("the git URL has no usable path after its host")
		}
	case !slices.Contains(schemes, scheme):
		return remote{}, fmt.Errorf("unsupported git URL scheme %q: want one of %s", scheme, strings.Join(schemes, ", "))
	case scheme != "file":
		if err := r.hideCredentials(); err != nil {
			return remote{}, err
		}
	}
	if !plainRev.MatchString(r.rev) {
		return remote{}, fmt.Errorf("invalid revision %q: want a branch, a tag or a commit", r.rev)
	}
	return r, nil
}

// hideCredentials sets url and secret. Its errors do not quote the address,
// since in a malformed one a password could stand anywhere.
func (r *remote) hideCredentials() error {
	u, err := url.Parse(r.address)
	switch {
	case err != nil || u.Hostname() == "":
		return errors.New("the git URL is malformed: check its host and port, and percent-encode its password")
	case strings.ContainsAny(r.address, "?#"):
		return errors.New("a git URL takes no query or fragment: write GIT_URL@REV")
	case strings.HasPrefix(u.Host, "-") || strings.HasPrefix(u.User.Username(), "-"):
		return errors.New("the host or user of a git URL cannot start with -")
	case u.User == nil:
		return nil
	}
	user := u.User.Username()
	r.secret, _ = u.User.Password()
	u.User = nil
	if u.Scheme == "ssh" { // an ssh user, such as git, is part of the address
		u.User = url.User(user)
	} else if r.secret == "" || r.secret == "x-oauth-basic" { // the user is a token
		r.secret = user
	}
	r.url = u.String()
	return nil
}

// redact removes what looks like the credentials of a URL.
func redact(text string) string { return userinfo.ReplaceAllString(text, "$1") }

// redact also removes the remote's secret, wherever it stands.
func (r remote) redact(text string) string {
	if r.secret == "" {
		return redact(text)
	}
	return strings.ReplaceAll(redact(text), r.secret, "***")
}
