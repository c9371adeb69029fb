package dfo

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/sse"
)

const eventStreamType = "text/event-stream"

// Event is a report from a search under way.
type Event struct {
	// Kind is "step" when a stage has run, "interpretation" when the question has
	// been read, and "done" at the end. Other kinds pass through too.
	Kind string
	Step string          // the stage that a step names, such as "extract"
	Data json.RawMessage // the event's payload, as the server sent it
}

var errStreamCut = errors.New("the event stream ended before its last event")

// readSearchEvents reports a stream's events, and makes resp what the server
// would have sent without streaming: the answer, or the refusal.
func readSearchEvents(stream io.Reader, resp *rest.Response, key string, report func(Event)) error {
	resp.Header.Set("Content-Type", jsonType)
	for event, err := range sse.Events(stream, maxBodyBytes) {
		if errors.Is(err, sse.ErrTooLarge) {
			return errTooLarge
		} else if err != nil {
			return err
		}
		event.Data = redact(event.Data, key)
		var payload struct {
			Step     string          `json:"step"`
			Response json.RawMessage `json:"response"`
			Extra    codec.Extra
		}
		_ = codec.Unmarshal(event.Data, &payload) // an unknown event may hold anything
		switch event.Name {
		case "response":
			resp.Body = payload.Response
		case "error":
			resp.Status, resp.Body = statusOf(readProblem(event.Data)), event.Data
			return nil
		default:
			report(Event{Kind: event.Name, Step: payload.Step, Data: event.Data})
		}
		if event.Name == "done" {
			return nil
		}
	}
	return errStreamCut
}
