package jsonpointer_test

import (
	"testing"

	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
)

func TestTokens(t *testing.T) {
	for name, token := range map[string]string{"": "", "a/b": "a~1b", "~1": "~01", "/~": "~1~0"} {
		if escaped, back := jsonpointer.Escape(name), jsonpointer.Unescape(token); escaped != token || back != name {
			t.Errorf("%q is %q, and %q is %q", name, escaped, token, back)
		}
	}
}
