package settings

import (
	"net/http"
	"regexp"
	"strings"
	"unicode"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/rules"
)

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
