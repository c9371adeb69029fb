package dfo

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"

	"github.com/dfogen/dfogen/out/codes"
)

// Warning is something to know about a result. It is listed on that result and
// given to the client's warning handler.
type Warning struct {
	Class   codes.Class `json:"class"`
	Code    codes.Code  `json:"code,omitempty"` // empty only for a search warning that differs in several ways
	Message string      `json:"message"`
}

// String returns the message, then the code in brackets.
func (w Warning) String() string {
	if w.Code == "" {
		return w.Message
	}
	return w.Message + " [" + string(w.Code) + "]"
}

func warningf(code codes.Code, format string, args ...any) Warning {
	class, _ := code.Class()
	return Warning{Class: class, Code: code, Message: fmt.Sprintf(format, args...)}
}

// raised is the error that a strict fetch returns in place of the warning.
func (w Warning) raised() *Error {
	return &Error{Class: w.Class, Code: w.Code, Message: w.Message + "; fetch without Strict to accept this"}
}

func (c *call) warn(w Warning) {
	c.warnings = append(c.warnings, w)
	c.onWarning(w)
}

// warnOfHeaders issues the warnings of an API response, each distinct one once.
func (c *call) warnOfHeaders(header http.Header) {
	if deprecation, sunset := header.Values("Deprecation"), header.Values("Sunset"); deprecation != nil || sunset != nil {
		c.warnOnce(warningf(codes.RouteDeprecated, "a route that this SDK uses is deprecated (Deprecation %q, Sunset %q); regenerate the SDK",
			header.Get("Deprecation"), header.Get("Sunset")))
	}
	for _, message := range header.Values("X-Dfo-Warning") {
		if message != "" {
			c.warnOnce(warningf(codes.ServerWarning, "%s", message))
		}
	}
}

func (c *call) warnOnce(w Warning) {
	if c.issued.add(w) {
		w.Message = oneLine(w.Message, maxMessage)
		c.warn(w)
	}
}

// issuedWarnings remembers the warnings that are issued only once.
type issuedWarnings struct {
	mu   sync.Mutex
	seen map[[sha256.Size]byte]bool
}

var issuedInProcess issuedWarnings

// maxIssued bounds the memory that a server with endless new messages can take.
const maxIssued = 10_000

// add reports whether w is new.
func (i *issuedWarnings) add(w Warning) bool {
	key := sha256.Sum256([]byte(w.String()))
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.seen[key] {
		return false
	}
	if i.seen == nil || len(i.seen) == maxIssued {
		i.seen = map[[sha256.Size]byte]bool{}
	}
	i.seen[key] = true
	return true
}
