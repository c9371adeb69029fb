package sse_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/dfogen/dfogen/runtime/dfo/internal/sse"
)

func read(r io.Reader, limit int) string {
	var got strings.Builder
	for event, err := range sse.Events(r, limit) {
		if err != nil {
			got.WriteString(err.Error())
		} else {
			fmt.Fprintf(&got, "%s=%q ", event.Name, event.Data)
		}
	}
	return strings.TrimSpace(got.String())
}

var streams = map[string]string{
	"event: a\ndata: 1\n\ndata:2\n\n":               `a="1" message="2"`,
	"event: a\r\ndata: 1\r\n\r\ndata: 2\r\r":        `a="1" message="2"`,
	"data: 1\rdata\ndata:  3\r\n\n":                 `message="1\n\n 3"`,
	"\ufeffdata: 1\n\n\ufeffdata: 2\n\n":            `message="1"`,
	": hi\nid: 1\nretry: 5\nData: x\ndata: a:b\n\n": `message="a:b"`,
	"event: a\n\ndata\n\n":                          `message=""`,
	"event: a\nevent: b\ndata: 1\n\n\n\n":           `b="1"`,
	"data: 1\n\ndata: 2\n":                          `message="1"`,

	"data: 1\n\n:" + strings.Repeat("x", 40) + "\n": `message="1" an event is too large`,
	strings.Repeat("data: 123456789\n", 4) + "\n":   `an event is too large`,
}

func TestEvents(t *testing.T) {
	for stream, want := range streams {
		if got := read(strings.NewReader(stream), 32); got != want {
			t.Errorf("%q: got %s, want %s", stream, got, want)
		}
	}
}

func TestAnEventIsYieldedBeforeMoreIsRead(t *testing.T) {
	stream := io.MultiReader(strings.NewReader("data: 1\r\r"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if got := read(stream, 32); got != `message="1" unexpected EOF` {
		t.Error(got)
	}
}

// A search of the whole line at each byte would take hours here.
func TestALongLineInSmallPieces(t *testing.T) {
	data := strings.Repeat("x", 1<<20)
	if got := read(iotest.OneByteReader(strings.NewReader("data:"+data+"\n\n")), 2<<20); got != `message="`+data+`"` {
		t.Errorf("got %d bytes", len(got))
	}
}

// FuzzEvents holds that neither how a stream arrives nor how its lines end changes its events.
func FuzzEvents(f *testing.F) {
	for stream := range streams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		limit := len(stream) + 1
		want := read(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)), limit)
		for _, r := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			if got := read(r, limit); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}
