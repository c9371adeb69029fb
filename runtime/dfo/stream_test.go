package dfo_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

const (
	stepEvent = "event: step\ndata: {\"kind\":\"step\",\"step\":\"extract\"}\n\n"
	doneEvent = "event: done\ndata: {\"kind\":\"done\"}\n\n"
)

func responseEvent(answer string) string {
	return "event: response\ndata: {\"kind\":\"response\",\"response\":" + answer + "}\n\n"
}

func streaming(events string) http.HandlerFunc {
	return reply(200, events, "Content-Type", "text/event-stream; charset=utf-8", "X-Dfo-Trace-Id", "t1")
}

func TestEventsArriveBeforeTheAnswerIsWritten(t *testing.T) {
	reported := make(chan struct{}, 10)
	s := serve(t, routes{searchRoute: func(w http.ResponseWriter, r *http.Request) {
		streaming(stepEvent)(w, r)
		_ = http.NewResponseController(w).Flush()
		<-reported
		fmt.Fprint(w, ": keep-alive\n\nevent: interpretation\ndata: {}\n\nevent: novel\ndata: text\n\n", responseEvent(answerOf(2)), doneEvent)
		_ = http.NewResponseController(w).Flush()
		hang(w, r)
	}})
	var events []string
	answer := must(s.client(t).SearchStream(t.Context(), "aid", func(e dfo.Event) {
		events = append(events, e.Kind+"/"+e.Step+"/"+string(e.Data[:2]))
		reported <- struct{}{}
	}))(t)
	wantEqual(t, "events", fmt.Sprint(events), `[step/extract/{" interpretation//{} novel//te done//{"]`)
	wantEqual(t, "specs", len(answer.Specs), 2)
	wantEqual(t, "accept", s.seen("")[0].Header.Get("Accept"), "text/event-stream")
}

func TestAStreamEndsAsSearchDoes(t *testing.T) {
	const (
		refused = `{"status":422,"code":"query_too_long","detail":"Too long."}`
		busy    = `{"status":503,"code":"service_unavailable","trace_id":"t2"}`
	)
	long := strings.Replace(answerOf(1), "Aid.", strings.Repeat("Aid. ", 1<<19), 1)
	errorEvent := func(problem string) string { return "event: error\ndata: " + problem + "\n\n" }
	for name, c := range map[string]struct {
		status       int
		body, events string
	}{
		"an answer":         {200, answerOf(2), responseEvent(answerOf(2)) + doneEvent},
		"a long line":       {200, long, responseEvent(long) + doneEvent},
		"CRLF":              {200, answerOf(1), strings.ReplaceAll(responseEvent(answerOf(1))+doneEvent, "\n", "\r\n")},
		"several lines":     {200, answerOf(1), strings.ReplaceAll(responseEvent(answerOf(1)), ",", ",\ndata:") + doneEvent},
		"no parts":          {200, answerOf(0), responseEvent(answerOf(0)) + doneEvent},
		"not an object":     {200, "[]", responseEvent("[]") + doneEvent},
		"no answer":         {200, "", doneEvent},
		"a refusal":         {422, refused, errorEvent(refused)},
		"a late refusal":    {422, refused, responseEvent(answerOf(1)) + errorEvent(refused)},
		"a retried refusal": {503, busy, errorEvent(busy)},
		"a bare failure":    {500, "oops", errorEvent("oops")},
	} {
		t.Run(name, func(t *testing.T) {
			plain := serve(t, routes{searchRoute: reply(c.status, c.body, "X-Dfo-Trace-Id", "t1")})
			want, wantErr := plain.client(t, noWaits()).Search(t.Context(), "aid")
			requests := len(plain.seen(""))
			streamed := serve(t, routes{searchRoute: streaming(stepEvent + c.events)})
			for _, s := range []*server{streamed, plain} {
				got, err := s.client(t, noWaits()).SearchStream(t.Context(), "aid", func(dfo.Event) {})
				if !reflect.DeepEqual(err, wantErr) || !bytes.Equal(must(json.Marshal(got))(t), must(json.Marshal(want))(t)) {
					t.Errorf("got %v, want %v, or the answers differ", err, wantErr)
				}
			}
			wantEqual(t, "requests", len(streamed.seen("")), requests)
		})
	}
}

func TestABrokenStream(t *testing.T) {
	for events, code := range map[string]codes.Code{
		"":                         codes.NetworkError,
		stepEvent:                  codes.NetworkError,
		responseEvent(answerOf(1)): codes.NetworkError,
		responseEvent(answerOf(1)) + strings.TrimSuffix(doneEvent, "\n"): codes.NetworkError,
		responseEvent(padded(answerOf(1), 16<<20)) + doneEvent:           codes.ResponseTooLarge,
	} {
		s := serve(t, routes{searchRoute: streaming(events)})
		_, err := s.client(t, noWaits()).SearchStream(t.Context(), "aid", func(dfo.Event) {})
		wantCode(t, err, code)
	}
}

func TestAStreamThatIsResetIsAskedAgain(t *testing.T) {
	reset := raw("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: 999\r\n\r\n"+stepEvent, false)
	s := serve(t, routes{searchRoute: inTurn(reset, streaming(stepEvent+responseEvent(answerOf(1))+doneEvent))})
	var kinds []string
	must(s.client(t, noWaits()).SearchStream(t.Context(), "aid", func(e dfo.Event) { kinds = append(kinds, e.Kind) }))(t)
	wantEqual(t, "events", fmt.Sprint(kinds), "[step step done]")
}
