package settings

import (
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
)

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
