package dfo

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/transport"
)

// Search reads a question in plain words. It takes at most 60 s unless ctx has a deadline.
func (c *Client) Search(ctx context.Context, question string) (*Answer, error) {
	return c.SearchStream(ctx, question, nil)
}

// SearchStream does what [Client.Search] does, and calls report with each event as
// the server works. A retry reports its events from the start, and a server that
// does not stream reports none.
func (c *Client) SearchStream(ctx context.Context, question string, report func(Event)) (*Answer, error) {
	if strings.TrimSpace(question) == "" || !utf8.ValidString(question) {
		return nil, errorf(codes.InvalidArgument, "the question is blank or is not UTF-8; ask one in plain words")
	}
	return run(ctx, c, c.limits.Search, func(ctx context.Context, c *call) (*Answer, error) {
		s := c.sender(0) // An attempt may read until the call's deadline.
		if report != nil {
			s.OnEvent = func(kind string, data []byte, resp *rest.Response) bool { return readEvent(kind, data, resp, report) }
		}
		return s.ask(ctx, questionRequest(question), question)
	})
}

// ask posts one request to Search, on behalf of a question.
func (s *sender) ask(ctx context.Context, req *wire.SearchResolveRequest, question string) (*Answer, error) {
	response, err := s.api().Search.Resolve(ctx, req)
	if err != nil {
		return nil, err
	}
	answer, fault := s.readAnswer(response, s.last.Header.Get(transport.TraceHeader))
	if fault != nil {
		return nil, fault.describing(s.last)
	}
	answer.Question, answer.Warnings = cmp.Or(question, answer.Question), s.warnings
	return answer, nil
}

// readEvent reports an event, or makes resp what the server would have sent without
// streaming: the answer, or the refusal. It returns true if the event is the last.
func readEvent(kind string, data []byte, resp *rest.Response, report func(Event)) (last bool) {
	switch kind {
	case "response":
		resp.Body = as[map[string]json.RawMessage](json.RawMessage(data))["response"]
	case "error":
		resp.Status, resp.Body = transport.StatusIn(data), data
	default:
		event := Event{Kind: kind, Data: data, Payload: newPayload(kind)}
		if event.Payload != nil && codec.Unmarshal(data, event.Payload) != nil {
			event.Payload = nil
		}
		if step, ok := event.Payload.(*StepEvent); ok {
			event.Step = step.Step
		}
		report(event)
	}
	return kind == "error" || kind == "done"
}

// Event is a report from a search under way.
type Event struct {
	Kind    string          // The server's name for it, such as "step", "interpretation" or "done".
	Step    string          // The stage that a step names, such as "extract".
	Data    json.RawMessage // The event as the server sent it.
	Payload EventPayload    // The event decoded. It is nil for a kind that this SDK does not know.
}

// String returns the event's kind and the start of its JSON.
func (e Event) String() string { return phrase(e.Kind) + " " + line(string(e.Data)) }

// EventPayload is a pointer to one of the types whose names end in Event. The
// contract has no schema for them, so their nested values stay JSON, and one of an unexpected type reads as zero.
type EventPayload interface{ eventPayload() }

func newPayload(kind string) EventPayload {
	switch kind {
	case "step":
		return new(StepEvent)
	case "interpretation":
		return new(InterpretationEvent)
	case "frame":
		return new(FrameEvent)
	case "shape":
		return new(ShapeEvent)
	case "sentence":
		return new(SentenceEvent)
	case "slot_options", "entity_options", "facet_options", "place_options":
		return new(OptionsEvent)
	case "observations":
		return new(ObservationsEvent)
	case "done":
		return new(DoneEvent)
	}
	return nil
}

// StepEvent says that a stage of the search is over.
type StepEvent struct {
	Step         string           `json:"step"` // Such as "extract", "recall" or "answer".
	Ran          bool             `json:"ran"`
	Milliseconds float64          `json:"ms"`
	Part         codec.Opt[int64] `json:"variable_index,omitzero"` // It has no value for a stage of the whole question.
	Extra        codec.Extra
}

// InterpretationEvent says what the server found in the question's words.
type InterpretationEvent struct {
	Variables       []json.RawMessage `json:"variables"`
	Entities        []json.RawMessage `json:"entities"`
	Dates           []json.RawMessage `json:"dates"`
	ExpectedResults int64             `json:"expected_results"`
	Extra           codec.Extra
}

// FrameEvent says how one part of the question is framed.
type FrameEvent struct {
	Part                int64           `json:"variable_index"`
	Frame               json.RawMessage `json:"frame"`
	DenominatorsOnOffer json.RawMessage `json:"denominators_on_offer"`
	Extra               codec.Extra
}

// ShapeEvent names the kind of measure that a part seems to ask for. A later event may overturn it.
type ShapeEvent struct {
	Part            int64                `json:"variable_index"`
	Provisional     bool                 `json:"provisional"`
	ShapeID         string               `json:"shape_id"`
	Label           string               `json:"label"`
	SlotKeys        []json.RawMessage    `json:"slot_keys"`
	SentencePlan    []wire.SentenceToken `json:"sentence_plan"`
	SlotOptions     json.RawMessage      `json:"slot_options"`
	RefineSupported bool                 `json:"refine_supported"`
	Extra           codec.Extra
}

// SentenceEvent gives the reading of one part, before the whole answer is ready.
type SentenceEvent struct {
	Part         int64                `json:"variable_index"`
	SpecID       string               `json:"spec_id"`
	SentencePlan []wire.SentenceToken `json:"sentence_plan"`
	Slots        json.RawMessage      `json:"slots"`
	Extra        codec.Extra
}

// OptionsEvent lists other values for one piece of a reading. The event's Kind says which fields name that piece.
type OptionsEvent struct {
	SpecID    string            `json:"spec_id"`
	Key       json.RawMessage   `json:"key"`        // It is set for slot_options.
	EntityRef string            `json:"entity_ref"` // It is set for entity_options.
	Role      json.RawMessage   `json:"role"`       // It is set for entity_options and place_options.
	Axis      string            `json:"axis"`       // It is set for facet_options.
	Scope     string            `json:"scope"`      // It is set for place_options.
	AnchorRef string            `json:"anchor_ref"` // It is set for place_options.
	Options   []json.RawMessage `json:"options"`
	Truncated bool              `json:"truncated"`
	Extra     codec.Extra
}

// ObservationsEvent gives the first values of a reading.
type ObservationsEvent struct {
	SpecID       string          `json:"spec_id"`
	Observations json.RawMessage `json:"observations"`
	Extra        codec.Extra
}

// DoneEvent is the last event of a search that gave an answer.
type DoneEvent struct {
	Milliseconds   float64           `json:"elapsed_ms"`
	TimedOut       bool              `json:"timed_out"`
	TraceID        string            `json:"trace_id"`
	Telemetry      json.RawMessage   `json:"telemetry"`
	Warnings       []wire.Warning    `json:"warnings"`
	LateDepartures []json.RawMessage `json:"late_departures"`
	Extra          codec.Extra
}

func (*StepEvent) eventPayload()           {}
func (*InterpretationEvent) eventPayload() {}
func (*FrameEvent) eventPayload()          {}
func (*ShapeEvent) eventPayload()          {}
func (*SentenceEvent) eventPayload()       {}
func (*OptionsEvent) eventPayload()        {}
func (*ObservationsEvent) eventPayload()   {}
func (*DoneEvent) eventPayload()           {}
