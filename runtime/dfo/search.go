package dfo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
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

// Selector names an option of a gap or, inside [InPart], a part of an answer.
type Selector struct {
	index   int
	text    string
	byIndex bool
}

// ByIndex names an option by its index in [Gap.Options] as the answer gave them, or a part by its [Gap.Part].
func ByIndex(index int) Selector { return Selector{index: index, byIndex: true} }

// ByLabel names an option by its label. It names a part by its variable text,
// or else by a word that the options of one gap mention.
func ByLabel(text string) Selector { return Selector{text: text} }

// ChooseOption configures [Answer.Choose].
type ChooseOption struct{ part Selector }

// InPart says which part the choice is for. It is needed when several await one.
func InPart(part Selector) ChooseOption { return ChooseOption{part} }

// Choose settles one gap and returns Search's new answer, which may have other
// gaps. A choice that names no option, or several, fails with choice_invalid
// before any request.
func (a *Answer) Choose(ctx context.Context, option Selector, where ...ChooseOption) (*Answer, error) {
	if err := a.usable(); err != nil {
		return nil, err
	}
	return run(ctx, a.client, a.client.limits.Search, func(ctx context.Context, c *call) (*Answer, error) {
		gap, mention, err := a.findGap(where)
		if err != nil {
			return nil, err
		}
		chosen, err := gap.findOption(option, mention)
		if err != nil {
			return nil, err
		}
		req, err := a.choiceRequest(gap.Part, chosen)
		if err != nil {
			return nil, err
		}
		return c.sender(0).ask(ctx, req, a.Question)
	})
}

func choiceInvalid(format string, args ...any) error {
	return errorf(codes.ChoiceInvalid, format, args...)
}

// findGap also returns the word that the gap was named by, if it was named by a mention.
func (a *Answer) findGap(where []ChooseOption) (gap *Gap, mention string, err error) {
	var found []int
	switch {
	case len(where) > 1:
		return nil, "", choiceInvalid("a choice is for one part; give InPart once")
	case len(where) == 0:
		found = indexesOf(a.parts, part.awaitsChoice)
		if len(found) == 0 {
			return nil, "", choiceInvalid("no part of the answer awaits a choice; fetch it, or ask again")
		}
	case where[0].part.byIndex:
		if i := where[0].part.index; i >= 0 && i < len(a.parts) {
			found = []int{i}
		}
	case where[0].part.text != "":
		text := where[0].part.text
		if found = indexesOf(a.parts, func(p part) bool { return p.text == text }); found == nil {
			mention = text
			found = indexesOf(a.parts, func(p part) bool { return p.mentions(text) })
		}
	}
	switch {
	case len(found) == 0:
		return nil, "", choiceInvalid("no part of the answer is named so; use InPart(ByIndex(gap.Part))")
	case len(found) > 1:
		return nil, "", choiceInvalid("the choice could be for parts %v; name one with InPart(ByIndex(gap.Part))", found)
	case a.parts[found[0]].gap == nil:
		return nil, "", choiceInvalid("part %d already has a reading; choose in one of the answer's Gaps", found[0])
	}
	return a.parts[found[0]].gap, mention, nil
}

func (p part) awaitsChoice() bool {
	return p.gap != nil && (p.gap.Kind == codes.GapChoice || len(p.gap.Options) > 0)
}

func (p part) mentions(word string) bool {
	return p.gap != nil && slices.ContainsFunc(p.gap.Options, func(c Choice) bool { return slices.Contains(c.Mentions, word) })
}

// findOption matches a label among the options that mention the word, if there is one.
func (g *Gap) findOption(option Selector, mention string) (int, error) {
	if len(g.Options) == 0 {
		return 0, choiceInvalid("part %d offers no options; ask the question another way", g.Part)
	}
	if option.byIndex {
		if option.index < 0 || option.index >= len(g.Options) {
			return 0, choiceInvalid("part %d has no option %d; choose from %s", g.Part, option.index, g.menu())
		}
		return option.index, nil
	}
	found := indexesOf(g.Options, func(c Choice) bool {
		return c.Label != "" && c.Label == option.text && (mention == "" || slices.Contains(c.Mentions, mention))
	})
	switch len(found) {
	case 0:
		return 0, choiceInvalid("part %d has no option %q; choose from %s", g.Part, option.text, g.menu())
	case 1:
		return found[0], nil
	}
	return 0, choiceInvalid("options %v of part %d share the label %q; name one with ByIndex", found, g.Part, option.text)
}

// choiceRequest is what Search is asked once an option of one part is chosen.
func (a *Answer) choiceRequest(index, option int) (*wire.SearchResolveRequest, error) {
	var chosen entry
	switch p := a.parts[index]; w := p.wire.(type) {
	case *wire.CandidatesPart:
		spec := p.gap.Options[option].Spec
		chosen = p.identityEntry(spec.identityJSON(), spec.EntityGroups, w.GetReadingAssumptions()[spec.SpecID])
	case *wire.NoDataPart:
		query := w.GetNoData().GetOptions()[option].GetDataQuery()
		if len(query.GetParts()) != 1 {
			pointer := fmt.Sprintf("/parts/%d/no_data/options/%d/data_query", index, option)
			return nil, a.about(violation(pointer, "is not a query of one part"))
		}
		if len(a.parts) == 1 {
			return searchRequest(query), nil
		}
		chosen = parsedEntry(&query.GetParts()[0])
	}
	entries := make([]entry, len(a.parts))
	for i, p := range a.parts {
		if entries[i] = chosen; i != index {
			if j := p.repeatedCandidate(); j >= 0 {
				return nil, a.about(violation(fmt.Sprintf("/parts/%d/candidates/specs/%d/spec_id", i, j), "repeats an earlier candidate's"))
			}
			entries[i] = p.unchangedEntry()
		}
		if entries[i] == nil {
			return nil, choiceInvalid("part %d is of a kind that this SDK cannot post back; ask for the parts one at a time", i)
		}
		if _, parsed := entries[i].(*wire.ResubmitParsedEntry); !parsed && p.text == "" {
			return nil, choiceInvalid("part %d has no variable text to post back; ask the question again", i)
		}
	}
	return resubmitRequest(entries...), nil
}

// repeatedCandidate returns the index of a candidate whose assumptions an earlier
// one already posts, or -1. Many of those would make a request far larger than the answer.
func (p part) repeatedCandidate() int {
	w, ok := p.wire.(*wire.CandidatesPart)
	if !ok {
		return -1
	}
	posted := map[string]bool{}
	for i, option := range p.gap.Options {
		if posted[option.Spec.SpecID] {
			return i
		}
		posted[option.Spec.SpecID] = len(w.GetReadingAssumptions()[option.Spec.SpecID]) > 0
	}
	return -1
}

// unchangedEntry posts back a part that the choice leaves alone. It returns nil if nothing can.
func (p part) unchangedEntry() entry {
	switch w := p.wire.(type) {
	case *wire.DefinitePart:
		return p.identityEntry(p.spec.identityJSON(), p.spec.EntityGroups, p.assumptions)
	case *wire.CandidatesPart:
		return p.candidatesEntry(w)
	}
	if p.restatement != nil {
		return parsedEntry(p.restatement)
	}
	return p.placeholderEntry()
}

func indexesOf[T any](items []T, match func(T) bool) (found []int) {
	for i, item := range items {
		if match(item) {
			found = append(found, i)
		}
	}
	return found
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
