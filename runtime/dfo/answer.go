package dfo

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/strict"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/internal/bom"
)

// The kinds of an [Answer].
const (
	KindResolution = "resolution" // the question was read as a request for data
	KindCatalogue  = "catalogue"  // it asks what data there is
	KindDeclined   = "declined"   // it asks for something else
)

// Answer is Search's reading of a question, which has one or more parts. No
// method changes it. To keep one between requests, store its JSON and give that
// to [Client.RestoreAnswer].
type Answer struct {
	Kind     string
	Status   string // of a resolution: "definite", "candidates", "no_data", "unsupported" or "mixed"
	Sentence string // the reading in words; empty when the server gave none
	Reason   string // why the question was declined
	Complete bool   // every part has one reading
	Specs    []Spec // the distinct readings, in part order
	Gaps     []Gap  // the parts without one
	TraceID  string
	Warnings []Warning
	Response wire.SearchResolveResponse // all that the server said

	client *Client
	parts  []part
}

// Gap is a part of a question that has no single reading.
type Gap struct {
	Part         int           `json:"part"` // index among the answer's parts
	Kind         codes.GapKind `json:"kind"`
	VariableText string        `json:"variable_text,omitempty"` // the part's words
	Reason       string        `json:"reason,omitempty"`        // the server's code for it, if any
	Message      string        `json:"message,omitempty"`       // the server's words for it, if any
	Options      []Choice      `json:"options,omitempty"`

	// Served is the part as the server sent it. Only a gap in [Dataset.Missing] has it.
	Served json.RawMessage `json:"-"`
}

// Choice is one way to settle a [Gap].
type Choice struct {
	Label    string   `json:"label"`
	Mentions []string `json:"mentions,omitempty"` // the words of the question that it settles
	Group    int      `json:"group"`              // which ambiguous place it settles, for grouping a menu; -1 for none
	Spec     *Spec    `json:"spec,omitempty"`     // set when it is a candidate reading

	// DataQuery is the query that the option stands for, as the server sent it.
	// Only an option in [Dataset.Missing] that is no candidate reading has it.
	DataQuery json.RawMessage `json:"-"`
}

// readAnswer reads a response that has passed its strict check.
func (c *Client) readAnswer(response wire.SearchResolveResponse, traceID string) (*Answer, *Error) {
	a := &Answer{Response: response, client: c}
	var extra codec.Extra
	switch r := response.(type) {
	case *wire.Resolution:
		a.Kind, a.Status, a.Sentence, extra = KindResolution, string(r.Status), r.RenderedSentence.Value(), r.Extra
		if fault := a.readParts(r.Parts); fault != nil {
			return nil, fault
		}
	case *wire.CatalogueAnswer:
		a.Kind, extra = KindCatalogue, r.Extra
	case *wire.DeclinedAnswer:
		a.Kind, a.Reason, extra = KindDeclined, string(r.Reason), r.Extra
	default:
		return nil, violation("/kind", "is not a kind of answer that this SDK knows")
	}
	a.TraceID = cmp.Or(textOf(extra.Get("trace_id")), traceID)
	return a, nil
}

func (a *Answer) readParts(parts []wire.ResolutionPart) *Error {
	seen := make(map[string]bool, len(parts))
	a.parts = make([]part, 0, len(parts))
	for i, raw := range parts {
		p, fault := readPart(i, raw)
		if fault != nil {
			return fault
		}
		a.parts = append(a.parts, p)
		if p.gap != nil {
			a.Gaps = append(a.Gaps, *p.gap)
		} else if !seen[p.spec.SpecID] {
			seen[p.spec.SpecID] = true
			a.Specs = append(a.Specs, p.spec)
		}
	}
	a.Complete = len(a.Gaps) == 0
	return nil
}

// about marks an error as one that describes the answer.
func (a *Answer) about(e *Error) *Error {
	e.TraceID = a.TraceID
	return e
}

// usable refuses an Answer that no client made.
func (a *Answer) usable() error {
	if a == nil || a.client == nil {
		return errorf(codes.InvalidArgument, "this Answer has no client; get one from Search or RestoreAnswer")
	}
	return nil
}

const answerFormat = 1

// savedAnswer is the JSON of an Answer.
type savedAnswer struct {
	FormatVersion int64                      `json:"format_version"`
	TraceID       string                     `json:"trace_id,omitzero"`
	Response      wire.SearchResolveResponse `json:"response"`
	Extra         codec.Extra
}

// MarshalJSON saves the answer for [Client.RestoreAnswer]. It holds no key and no setting.
func (a Answer) MarshalJSON() ([]byte, error) {
	return codec.Marshal(savedAnswer{FormatVersion: answerFormat, TraceID: a.TraceID, Response: a.Response})
}

// UnmarshalJSON always fails, because an Answer needs a client: use [Client.RestoreAnswer].
func (*Answer) UnmarshalJSON([]byte) error {
	return errorf(codes.InvalidArgument, "an Answer needs a client; keep its JSON as a json.RawMessage and give that to Client.RestoreAnswer")
}

// RestoreAnswer reads the JSON of an [Answer], which then chooses and fetches through c. It makes no request.
func (c *Client) RestoreAnswer(saved []byte) (*Answer, error) {
	refuse := func(cause error) (*Answer, error) {
		return nil, NewError(codes.InvalidArgument, "search again, as this is not the JSON of an Answer", cause)
	}
	var s savedAnswer
	if err := codec.Unmarshal(bom.Trim(saved), &s); err != nil {
		return refuse(err)
	}
	if s.FormatVersion != answerFormat {
		return refuse(fmt.Errorf("its format_version is not %d", answerFormat))
	}
	if err := strict.SearchResolveResponse(s.Response); err != nil {
		return refuse(err)
	}
	answer, fault := c.readAnswer(s.Response, s.TraceID)
	if fault != nil {
		return refuse(fmt.Errorf("%s cannot be read", fault.Pointer))
	}
	return answer, nil
}
