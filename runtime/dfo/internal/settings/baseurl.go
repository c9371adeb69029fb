package settings

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/rules"
)

// BaseURL is a valid base URL.
type BaseURL struct {
	URL    string // with no trailing slash
	Root   string // URL without its path
	Origin string // as [Origin] returns it
	Secure bool   // whether a key may be sent there: the scheme is https, or the host is loopback
}

// BaseURL applies the base-url rule. argument is nil when the caller gave none.
func (h Host) BaseURL(argument *string) (BaseURL, error) {
	raw, source := cmp.Or(h.Getenv(rules.BaseURLVariable), rules.BaseURLDefault), rules.BaseURLVariable
	if argument != nil {
		raw, source = *argument, "the base URL"
	}
	u, problem := parseBaseURL(raw)
	if problem != "" {
		return BaseURL{}, errorf(codes.BaseURLInvalid, "%s %s; give one like %s", source, problem, rules.BaseURLDefault)
	}
	return BaseURL{
		URL:    strings.TrimRight(raw, "/"),
		Root:   u.Scheme + "://" + u.Host,
		Origin: Origin(u),
		Secure: u.Scheme == "https" || loopback(u.Hostname()),
	}, nil
}

// numericHost matches what a resolver may read as an IPv4 address: the last label is a number.
var numericHost = regexp.MustCompile(`(?i)(^|\.)([0-9]+|0x[0-9a-f]*)\.?$`)

func parseBaseURL(raw string) (u *url.URL, problem string) {
	u, err := url.Parse(raw)
	switch {
	case raw == "":
		return nil, "is empty"
	case !visibleASCII(raw) || strings.Contains(raw, `\`):
		return nil, "holds a space, a backslash, or a control or non-ASCII character"
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, "is not an absolute http or https URL"
	case u.User != nil:
		return nil, "holds a user name or a password"
	case strings.ContainsAny(raw, "?#"):
		return nil, "has a query or a fragment"
	case HasDotSegment(u.Path):
		return nil, `has a "." or ".." segment`
	case !validPort(u):
		return nil, "has a port outside 1 to 65535"
	}
	if _, err := netip.ParseAddr(u.Hostname()); err != nil && numericHost.MatchString(u.Hostname()) {
		return nil, "has an IPv4 address that is not four decimal numbers"
	}
	return u, ""
}

func validPort(u *url.URL) bool {
	if u.Port() == "" {
		return !strings.HasSuffix(u.Host, ":")
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	return err == nil && port > 0
}

func loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// HasDotSegment reports whether an unescaped path has a segment "." or "..".
func HasDotSegment(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(s string) bool { return s == "." || s == ".." })
}

// Origin returns a URL's scheme, lower-case host and explicit port, so that equal origins are equal strings.
func Origin(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}
