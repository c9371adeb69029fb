// Package sse reads Server-Sent Events as the HTML standard defines them.
package sse

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"

	"github.com/dfogen/dfogen/runtime/codec/bom"
)

// ErrTooLarge reports a line or an event past the limit.
var ErrTooLarge = errors.New("an event is too large")

// Event is one dispatched event.
type Event struct {
	Name string // "message" when the stream names none
	Data []byte // its data lines, joined by "\n"
}

// Events yields the events of r, each as soon as its blank line arrives, and
// then the error that ended the stream, if any. An unfinished last event is
// dropped. No line and no event's data may pass limit bytes.
func Events(r io.Reader, limit int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, limit+len("\r\n"))
		lines.Split(new(splitter).split)
		var event Event
		for first := true; lines.Scan(); first = false {
			line := lines.Bytes()
			if first {
				line = bom.Trim(line)
			}
			if len(line) > 0 {
				if event.add(line); len(event.Data) > limit+1 {
					yield(Event{}, ErrTooLarge)
					return
				}
				continue
			}
			data, ok := bytes.CutSuffix(event.Data, []byte("\n"))
			if ok && !yield(Event{cmp.Or(event.Name, "message"), data}, nil) {
				return
			}
			event = Event{}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(Event{}, ErrTooLarge)
		} else if err != nil {
			yield(Event{}, err)
		}
	}
}

// add reads one field. A comment is a field with no name; id and retry serve reconnection, which a POST cannot do.
func (e *Event) add(line []byte) {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "event":
		e.Name = string(value)
	case "data":
		e.Data = append(append(e.Data, value...), '\n')
	}
}

// splitter cuts lines at CRLF, LF or CR, without waiting to see what follows a CR.
type splitter struct {
	afterCR  bool
	searched int // so that a long line which arrives in pieces is searched once
}

func (s *splitter) split(data []byte, _ bool) (advance int, line []byte, err error) {
	start := 0
	if s.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := max(start, s.searched)
	n := bytes.IndexAny(data[from:], "\r\n")
	if n < 0 {
		s.searched = len(data)
		return 0, nil, nil
	}
	end := from + n
	s.afterCR, s.searched = data[end] == '\r', 0
	return end + 1, data[start:end], nil
}
