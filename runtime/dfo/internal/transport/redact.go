package transport

import (
	"bytes"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/go-faster/jx"
)

// The most bytes of a server's text that reach a message or a log record.
const (
	MaxMessage = 2000
	MaxQuoted  = 200
)

// Line makes text from a server safe to print. It is cut at limit bytes, and each
// character that a terminal would act on, or that reorders text, becomes a space.
func Line(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text)
}

// Redact removes the key and any signed query from the text of an error, a warning
// or a log record. It is never applied to a successful response, which is the caller's data.
func (t *Transport) Redact(text string) string { return redact(text, *t.key.Load()) }

// minSecret keeps a stand-in key such as "test" from being cut out of ordinary words.
const minSecret = 8

// signedQuery matches the query of a signed URL, which a gateway may quote when it fails to fetch it.
var signedQuery = regexp.MustCompile(`\?[^\s"?]*(?i:signature)=[^\s"]*`)

func redact(text, key string) string {
	if len(key) >= minSecret {
		text = strings.ReplaceAll(text, key, "[redacted]")
	}
	if strings.Contains(text, "?") {
		text = signedQuery.ReplaceAllString(text, "?[redacted]")
	}
	return text
}

// jsonString matches a string in JSON text.
var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// redactDocument redacts each string of a JSON document, however it is escaped.
func redactDocument(document []byte, key string) []byte {
	if key == "" && !bytes.ContainsAny(document, `?\`) {
		return document
	}
	return jsonString.ReplaceAllFunc(document, func(quoted []byte) []byte {
		text, err := jx.DecodeBytes(quoted).Str()
		clean := redact(text, key)
		if err != nil || clean == text {
			return quoted
		}
		var w jx.Writer
		w.Str(clean)
		return w.Buf
	})
}

// printable returns err without a URL's query or the key, either of which an HTTP transport may quote.
func printable(err error, key string) error {
	if wrapper, ok := err.(*url.Error); ok { //nolint:errorlint // Only the outermost is the one that net/http adds.
		err = wrapper.Err
	}
	text, _, _ := strings.Cut(err.Error(), "?")
	if text = redact(text, key); text != err.Error() {
		return errors.New(text)
	}
	return err
}
