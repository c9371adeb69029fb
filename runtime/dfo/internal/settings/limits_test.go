package settings

import (
	"strings"
	"testing"
	"time"
)

func refused(err error, code, source string) bool {
	return codeOf(err) == code && strings.Contains(err.Error(), source)
}

func TestTimeout(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"": 0, "45": 45 * time.Second, "01.25": 1250 * time.Millisecond, "0.00000000001": 1, strings.Repeat("9", 30): 1 << 62,
	} {
		if got, err := hostWith(env{"DFO_TIMEOUT": text}).Timeout(); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"0.0", "+1", "1e2", "1.", ".1", "1m", "1\n", "NaN", "١", strings.Repeat("9", 400)} {
		if _, err := hostWith(env{"DFO_TIMEOUT": text}).Timeout(); !refused(err, "invalid_argument", "DFO_TIMEOUT") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestMaxRetries(t *testing.T) {
	for text, want := range map[string]int{"": 2, "0": 0, "007": 7, "10": 10} {
		if got, err := hostWith(env{"DFO_MAX_RETRIES": text}).MaxRetries(nil); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"11", "-0", "+1", "1.0", "1_0", "0x1", " 1", "18446744073709551617"} {
		h := hostWith(env{"DFO_MAX_RETRIES": text})
		if _, err := h.MaxRetries(nil); !refused(err, "invalid_argument", "DFO_MAX_RETRIES") {
			t.Errorf("%q: got %v", text, err)
		}
		if got, err := h.MaxRetries(new(0)); got != 0 || err != nil {
			t.Errorf("%q under an argument: got %v, %v", text, got, err)
		}
	}
	for _, n := range []int{-1, 11} {
		if _, err := hostWith(nil).MaxRetries(&n); !refused(err, "invalid_argument", "WithMaxRetries") {
			t.Errorf("%d: got %v", n, err)
		}
	}
}

func TestCheckProxies(t *testing.T) {
	for _, good := range []env{
		nil, {"HTTP_PROXY": "proxy.test:3128"}, {"https_proxy": "SOCKS5H://proxy.test"}, {"HTTPS_PROXY": "https://proxy.test", "https_proxy": "ftp://unread.test"},
	} {
		if err := hostWith(good).CheckProxies(); err != nil {
			t.Errorf("%v: %v", good, err)
		}
	}
	for _, name := range []string{"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"} {
		err := hostWith(env{name: "socks4://me:hunter2@proxy.test"}).CheckProxies()
		if !refused(err, "proxy_invalid", name) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
