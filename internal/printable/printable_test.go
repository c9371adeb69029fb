package printable_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/internal/printable"
)

var cases = map[string]string{
	"Côte d’Ivoire\t日本\nمی\u200cروم 🌍": "Côte d’Ivoire\t日本\nمی\u200cروم 🌍",
	"a::b ## [x] #[y] ## Title":        "a::b ## [x] #[y] ## Title",
	"x ##[error]y":                     `x ##\u005berror]y`,
	"###vso[task.complete]":            `###vso\u005btask.complete]`,
	"::error::x\n \t\u00a0::stop":      `:\u003aerror::x` + "\n \t\u00a0" + `:\u003astop`,
	"a\r::error::x":                    `a\u000d::error::x`,
	"\x1b[2J\x07\x7f\u009b\u0085":      `\u001b[2J\u0007\u007f\u009b\u0085`,
	"\u202eabc\u2066\u200f\u2028":      `\u202eabc\u2066\u200f\u2028`,
	"\U000e0041":                       `\udb40\udc41`,
	"a\x9b\xe2\x80b":                   "a\ufffd\ufffd\ufffdb",
}

func TestTextIsTheSameHoweverItIsDivided(t *testing.T) {
	for text, want := range cases {
		if got := printable.Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
		var out strings.Builder
		w := printable.Writer(&out)
		for i := range len(text) {
			if n, err := w.Write([]byte{text[i]}); n != 1 || err != nil {
				t.Fatal(n, err)
			}
		}
		if out.String() != want {
			t.Errorf("%q, byte by byte, gives %q, want %q", text, out.String(), want)
		}
	}
}

func TestJSONKeepsItsValue(t *testing.T) {
	for text := range cases {
		want := strings.ToValidUTF8(text, "?") + `\`
		data, _ := json.Marshal(want)
		var got string
		if err := json.Unmarshal([]byte(printable.Text(string(data))), &got); err != nil || got != want {
			t.Errorf("got %q (%v), want %q", got, err, want)
		}
	}
}

func TestLine(t *testing.T) {
	if got, want := printable.Line("a\nb\tc\x00"), `a\nb\tc\u0000`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommandWriter(t *testing.T) {
	var out strings.Builder
	if _, err := printable.CommandWriter(&out).Write([]byte("::error::##[x]\u202e\n")); err != nil {
		t.Fatal(err)
	}
	if want := `::error::##\u005bx]\u202e` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
