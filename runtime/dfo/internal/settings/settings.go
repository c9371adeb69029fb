// Package settings holds the rules by which every DFO client finds its base URL,
// key, limits and folders, and checks the headers that a caller adds. No error of
// this package quotes the value that it refuses, since that may be a secret.
package settings

import (
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/rules"
)

// Error reports a setting that breaks a rule. Code is the contract's code for that failure.
type Error struct {
	Code    codes.Code
	Message string
}

func (e *Error) Error() string { return e.Message }

func errorf(code codes.Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Host is what the rules need to know of the machine.
type Host struct {
	OS     string // as runtime.GOOS spells it
	Home   string // empty when unknown
	Getenv func(name string) string
}

func visibleASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}

// SearchTimeout bounds a search for which neither the call nor the client sets a limit.
const SearchTimeout = time.Duration(rules.TimeoutAndRetriesSearchSeconds * float64(time.Second))

var plainDecimal = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)

// Timeout returns the limit on a whole call for a client that was given none, by
// the timeout-and-retries rule. It is zero when the environment sets none either.
func (h Host) Timeout() (time.Duration, error) {
	text := h.Getenv(rules.TimeoutAndRetriesSecondsVariable)
	if text == "" {
		return 0, nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || seconds <= 0 || !plainDecimal.MatchString(text) {
		return 0, errorf(codes.InvalidArgument, "%s needs seconds above 0 in plain digits, such as 300 or 2.5", rules.TimeoutAndRetriesSecondsVariable)
	}
	const longest = math.MaxInt64 / 2 // 146 years, which can still be added to the present
	return time.Duration(min(max(math.Round(seconds*float64(time.Second)), 1), longest)), nil
}

// MaxRetries returns how often a failed request may be sent again, by the
// timeout-and-retries rule. argument is nil when the caller gave none.
func (h Host) MaxRetries(argument *int) (int, error) {
	source, text := rules.TimeoutAndRetriesCountVariable, h.Getenv(rules.TimeoutAndRetriesCountVariable)
	if argument != nil {
		source, text = "WithMaxRetries", strconv.Itoa(*argument)
	} else if text == "" {
		return rules.TimeoutAndRetriesDefaultCount, nil
	}
	n, err := strconv.ParseUint(text, 10, 31) // refuses a sign, a point and an underscore
	if err != nil || n > rules.TimeoutAndRetriesMaxCount {
		return 0, errorf(codes.InvalidArgument, "%s needs a whole number from 0 to %d", source, rules.TimeoutAndRetriesMaxCount)
	}
	return int(n), nil
}

// proxyInvalid is spelled out because only newer contracts list it.
const proxyInvalid codes.Code = "proxy_invalid"

// CheckProxies refuses a proxy variable that net/http reads if its URL has a scheme
// that net/http does not speak. A proxy without a scheme is an http one.
func (h Host) CheckProxies() error {
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY"} {
		if h.Getenv(name) == "" {
			name = strings.ToLower(name)
		}
		scheme, _, ok := strings.Cut(h.Getenv(name), "://")
		if ok && !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, strings.ToLower(scheme)) {
			return errorf(proxyInvalid, "the proxy in %s needs the scheme http, https, socks5 or socks5h", name)
		}
	}
	return nil
}

var (
	headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
	majorMinor = regexp.MustCompile(`[0-9]+\.[0-9]+`)
)

// Identity returns the value of the client header. runtimeVersion may say more than the major and minor version.
func Identity(client, version, runtime, runtimeVersion string) string {
	if release := majorMinor.FindString(runtimeVersion); release != "" {
		runtime += " " + release
	}
	return client + "/" + version + " (" + runtime + ")"
}

// CheckHeaders applies the client-identity rule to headers that a caller gave.
func CheckHeaders(headers ...http.Header) error {
	for _, header := range headers {
		for name, values := range header {
			switch {
			case !headerName.MatchString(name):
				return errorf(codes.HeaderInvalid, "a header's name is empty or holds a character that HTTP does not allow there; correct it")
			case strings.EqualFold(name, rules.ClientIdentityHeader):
				return errorf(codes.HeaderInvalid, "the client sets %s itself; name your program in User-Agent", rules.ClientIdentityHeader)
			case strings.ContainsFunc(strings.Join(values, ""), unicode.IsControl):
				return errorf(codes.HeaderInvalid, "the value of header %s holds a control character; remove it", name)
			}
		}
	}
	return nil
}
