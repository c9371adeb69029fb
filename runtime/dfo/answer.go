package dfo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/strict"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/bom"
)

// The kinds of an [Answer].
const (
	KindResolution = "resolution" // The question was read as a request for data.
	KindCatalogue  = "catalogue"  // It asks what data there is.
	KindDeclined   = "declined"   // It asks for something else.
)

// Answer is what Search made of a question, which has one or more parts. No
// method changes it. To keep one between requests, store its JSON and give that
// to [Client.RestoreAnswer].
type Answer struct {
	Kind     string
	Question string // The question that was asked. It stays the same through each choice.
	Status   string // For a resolution: "definite", "candidates", "no_data", "unsupported" or "mixed".
	Sentence string // What was understood, in words. It is empty when the server gave none.
	Reason   string // Why the question was declined.
	Complete bool   // Every part has one reading.
	Specs    []Spec // The distinct readings, in part order.
	Gaps     []Gap  // The parts that have no reading, or several.
	TraceID  string
	Warnings []Warning
	Response wire.SearchResolveResponse // All that the server said.

	client      *Client
	parts       []part
	echo        string         // The question as the response repeats it. The response to a choice does not.
	diagnostics []wire.Warning // The warnings about the whole answer.
}

// String returns what was understood, and then each gap on a line of its own.
func (a Answer) String() string {
	if a.Kind == KindCatalogue || a.Kind == KindDeclined {
		return a.whyNoData()
	}
	lines := []string{line(a.Sentence)}
	if a.Sentence == "" {
		for _, spec := range a.Specs {
			lines = append(lines, spec.String())
		}
	}
	for _, gap := range a.Gaps {
		lines = append(lines, "  "+gap.String())
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func (a *Answer) whyNoData() string {
	if a.Kind == KindCatalogue {
		return "the question asks what data there is; the catalogue lists that, at GET /search/catalogue or through API().Search.GetCatalogue"
	}
	return "Search declined the question (" + phrase(a.Reason) + "); ask for a measure, a place and a time"
}

// Gap is a part of a question that has no single reading.
type Gap struct {
	Part         int           `json:"part"` // Its index among the answer's parts.
	Kind         codes.GapKind `json:"kind"`
	VariableText string        `json:"variable_text,omitempty"` // The part's words.
	Reason       string        `json:"reason,omitempty"`        // The server's code for the gap, if any.
	Message      string        `json:"message,omitempty"`       // The server's words for it, if any.
	Options      []Choice      `json:"options,omitempty"`

	// Served is the part as the server sent it. Only a gap in [Dataset.Missing] has it.
	Served json.RawMessage `json:"-"`
}

// String names the part and the kind of gap, and then lists the options or else gives the server's words.
func (g Gap) String() string {
	text := fmt.Sprintf("part %d %q (%s)", g.Part, phrase(g.VariableText), phrase(string(g.Kind)))
	switch {
	case len(g.Options) > 0:
		return text + ", with the options " + g.menu()
	case g.Message != "":
		return text + ": " + line(g.Message)
	}
	return text
}

// menu lists the options by index and label, as many as a person would read.
func (g Gap) menu() string {
	const most = 50
	var items []string
	for i, option := range g.Options[:min(len(g.Options), most)] {
		items = append(items, fmt.Sprint(i, " ", strconv.Quote(option.Label)))
	}
	if len(g.Options) > most {
		items = append(items, fmt.Sprint("and ", len(g.Options)-most, " more"))
	}
	return strings.Join(items, ", ")
}

// forCaller returns a copy whose options the caller may sort or filter, without changing what a choice posts.
func (g Gap) forCaller() Gap {
	g.Options = slices.Clone(g.Options)
	return g
}

// Choice is one way to settle a [Gap].
type Choice struct {
	Label    string   `json:"label"`
	Mentions []string `json:"mentions,omitempty"` // The words of the question that it settles.
	Group    int      `json:"group"`              // Which ambiguous name it settles, for grouping a menu, or -1.
	Spec     *Spec    `json:"spec,omitempty"`     // It is set when the option is a candidate reading.

	// DataQuery is the query that the option stands for, as the server sent it.
	// Only an option in [Dataset.Missing] that is no candidate reading has it.
	DataQuery json.RawMessage `json:"-"`
}

// String returns the label.
func (c Choice) String() string { return line(c.Label) }

// part is one part of an answer. It has a gap, or else a spec.
type part struct {
	wire        wire.ResolutionPart
	text        string
	sentence    string
	separate    bool
	restatement *wire.ParsedPart
	operations  []wire.Operation

	gap *Gap

	spec        Spec
	assumptions []wire.Assumption
	departures  []wire.Departure
	warnings    []wire.Warning
}

// listed counts the part's options and what Search remarked on it.
func (p part) listed() int {
	if p.gap != nil {
		return len(p.operations) + len(p.gap.Options)
	}
	return len(p.operations) + len(p.assumptions) + len(p.departures) + len(p.warnings)
}

// readAnswer reads a response that has passed its strict check.
func (c *Client) readAnswer(response wire.SearchResolveResponse, traceID string) (*Answer, *Error) {
	a := &Answer{Response: response, client: c}
	var extra codec.Extra
	switch r := response.(type) {
	case *wire.Resolution:
		a.Kind, a.Status, a.Sentence, extra = KindResolution, string(r.GetStatus()), r.GetRenderedSentence(), r.Extra
		a.echo, a.diagnostics = r.GetQueryEcho().GetRawQuery(), r.GetDiagnostics().GetWarnings()
		if fault := a.readParts(r.GetParts()); fault != nil {
			return nil, fault
		}
	case *wire.CatalogueAnswer:
		a.Kind, a.echo, extra = KindCatalogue, r.GetQueryEcho().GetRawQuery(), r.Extra
	case *wire.DeclinedAnswer:
		a.Kind, a.Reason, a.echo, extra = KindDeclined, string(r.GetReason()), r.GetQueryEcho().GetRawQuery(), r.Extra
	default:
		return nil, violation("/kind", "is not a kind of answer that this SDK knows")
	}
	a.Question, a.TraceID = a.echo, traceID
	if own := extra.Get("trace_id"); own != nil {
		a.TraceID = cmp.Or(as[string](own), traceID)
	}
	return a, nil
}

// maxParts is far above what a question can hold. It bounds the memory that the client spends on an answer's parts.
const maxParts = 1000

func (a *Answer) readParts(parts []wire.ResolutionPart) *Error {
	if len(parts) > maxParts {
		return errorf(codes.ResponseTooLarge, "the answer has %d parts, and the client reads at most %d; report it", len(parts), maxParts)
	}
	seen := make(map[string]bool, len(parts))
	a.parts = make([]part, 0, len(parts))
	listed := len(a.diagnostics)
	for i, raw := range parts {
		p, fault := readPart(i, raw)
		if fault != nil {
			return fault
		}
		if listed += p.listed(); listed > maxListed {
			return errorf(codes.ResponseTooLarge, "the answer has more than %d options and remarks, which is the most that the client reads; report it", maxListed)
		}
		a.parts = append(a.parts, p)
		if p.gap != nil {
			a.Gaps = append(a.Gaps, p.gap.forCaller())
		} else if !seen[p.spec.SpecID] {
			seen[p.spec.SpecID] = true
			a.Specs = append(a.Specs, p.spec)
		}
	}
	a.Complete = len(a.Gaps) == 0
	return nil
}

// readPart names each status, and does not use the getters of their union, because
// a status that a later contract adds need not have the properties that these share.
func readPart(index int, raw wire.ResolutionPart) (p part, fault *Error) {
	share := func(text, sentence string, separate bool, restatement *wire.ParsedPart, operations []wire.Operation) {
		p = part{wire: raw, text: text, sentence: sentence, separate: separate, restatement: restatement, operations: readOperations(operations)}
	}
	var gap Gap
	switch r := raw.(type) {
	case *wire.DefinitePart:
		share(r.GetVariableText(), r.GetRenderedSentence(), r.GetSeparate(), r.GetRestatement(), r.GetOperations())
		p.assumptions, p.departures, p.warnings = r.GetAssumptions(), r.GetDepartures(), r.GetWarnings()
		p.spec, fault = readSpec(r.GetSpec(), "/parts/%d/spec", index)
		return p, fault
	case *wire.CandidatesPart:
		share(r.GetVariableText(), r.GetRenderedSentence(), r.GetSeparate(), r.GetRestatement(), r.GetOperations())
		gap.Kind = codes.GapChoice
		gap.Options, fault = candidateChoices(index, r.GetCandidates().GetSpecs())
	case *wire.NoDataPart:
		share(r.GetVariableText(), r.GetRenderedSentence(), r.GetSeparate(), r.GetRestatement(), r.GetOperations())
		gap = noDataGap(r.GetNoData())
	case *wire.UnsupportedPart:
		share(r.GetVariableText(), r.GetRenderedSentence(), r.GetSeparate(), r.GetRestatement(), r.GetOperations())
		gap = Gap{Kind: codes.GapUnsupported, Reason: r.GetUnsupported().GetCode(), Message: r.GetUnsupported().GetDetail()}
	default:
		like := as[*wire.UnsupportedPart](raw)
		share(like.GetVariableText(), like.GetRenderedSentence(), like.GetSeparate(), like.GetRestatement(), like.GetOperations())
		gap.Kind = codes.GapUnknown
	}
	gap.Part, gap.VariableText, gap.Message = index, p.text, cmp.Or(gap.Message, p.sentence)
	p.gap = &gap
	return p, fault
}

func noDataGap(w *wire.NoData) Gap {
	gap := Gap{Kind: codes.Code(w.GetReason()).GapKind(), Reason: string(w.GetReason()), Message: w.GetMessage()}
	gap.Options = slices.Grow(gap.Options, len(w.GetOptions()))
	for _, option := range w.GetOptions() {
		choice := Choice{Label: option.GetLabel(), Mentions: option.GetMentions(), Group: -1}
		if present(&option, &option.EntityChoice) {
			choice.Group = int(option.GetEntityChoice())
		}
		gap.Options = append(gap.Options, choice)
	}
	return gap
}

func candidateChoices(index int, candidates []wire.Spec) ([]Choice, *Error) {
	var choices []Choice
	for i := range candidates {
		spec, fault := readSpec(&candidates[i], "/parts/%d/candidates/specs/%d", index, i)
		if fault != nil {
			return nil, fault
		}
		label := cmp.Or(heading(candidates[i].GetResolved().GetSentencePlan()), spec.Sentence)
		choices = append(choices, Choice{Label: label, Group: -1, Spec: &spec})
	}
	return choices, nil
}

// heading returns the words of a sentence that tell one candidate from another.
func heading(plan []wire.SentenceToken) string {
	var text strings.Builder
	for i := range plan {
		if token := &plan[i]; token.GetSegment() == "heading" || !present(token, &token.Segment) {
			text.WriteString(token.GetText())
		}
	}
	return strings.TrimSpace(text.String())
}

// readOperations keeps the items that the contract lets a client read, each
// without the properties that are unknown or of the wrong type.
func readOperations(items []wire.Operation) (read []wire.Operation) {
	for _, item := range items {
		if present(&item, &item.Verb) && present(&item, &item.Phrase) {
			item.Extra = codec.Extra{}
			read = append(read, item)
		}
	}
	return read
}

// readAssumptions does the same for assumptions. An empty list states that there are none, so it stays apart from nil.
func readAssumptions(items []wire.Assumption) []wire.Assumption {
	if items == nil {
		return nil
	}
	read := []wire.Assumption{}
	for _, item := range items {
		if present(&item, &item.Kind) && present(&item, &item.BindingRef) && present(&item, &item.Text) {
			item.Extra = codec.Extra{}
			read = append(read, item)
		}
	}
	return read
}

// definiteParts returns the parts that have a reading.
func (a *Answer) definiteParts() []part {
	return slices.DeleteFunc(slices.Clone(a.parts), func(p part) bool { return p.gap != nil })
}

// searchWarning says how the answer's readings differ from its question, if they do.
func (a *Answer) searchWarning() (w Warning, differs bool) {
	var ways []Warning
	addNotes := func(warnings []wire.Warning) {
		for _, note := range readNotes(warnings) {
			if note.Message != "" && (note.Severity == "warn" || note.Severity == "degraded") {
				ways = append(ways, Warning{Code: codes.Code(note.Code), Message: "Note: " + note.Message})
			}
		}
	}
	for _, p := range a.definiteParts() {
		for _, operation := range p.operations {
			var quoted jx.Writer
			quoted.Str(operation.GetPhrase())
			verb := string(operation.GetVerb())
			ways = append(ways, Warning{Code: codes.Code(verb), Message: "Not done: " + verb + " (" + quoted.String() + ")"})
		}
		for _, departure := range p.departures {
			code := string(departure.GetCode())
			ways = append(ways, Warning{Code: codes.Code(code), Message: cmp.Or(departure.GetText(), code, "A reading differs from the question")})
		}
		addNotes(p.warnings)
	}
	addNotes(a.diagnostics)

	ways = distinctBy(ways, func(way Warning) string { return way.Message })
	lines := make([]string, len(ways))
	for i, way := range ways {
		lines[i] = way.Message
	}
	if w = (Warning{Class: ErrSearchWarning, Message: strings.Join(lines, "\n")}); len(ways) == 1 {
		w.Code = ways[0].Code
	}
	return w, len(ways) > 0
}

func readNotes(warnings []wire.Warning) (notes []Note) {
	for _, w := range warnings {
		notes = append(notes, Note{Code: string(w.GetCode()), Severity: string(w.GetSeverity()), Message: w.GetMessage(), SpecID: w.GetSpecID()}) //nolint:unconvert // A later contract may make any of these an enum.
	}
	return notes
}

// explain gives a dataset what the answer that it was fetched from says of it.
func (a *Answer) explain(d *Dataset) {
	var notes []Note
	for _, p := range a.parts {
		if p.gap != nil {
			d.Missing = append(d.Missing, p.missing())
			continue
		}
		notes = append(notes, readNotes(p.warnings)...)
		for _, w := range readAssumptions(p.assumptions) {
			d.Assumptions = append(d.Assumptions, Assumption{string(w.GetKind()), w.GetBindingRef(), w.GetText(), w.GetRefs()})
		}
		for _, w := range p.departures {
			d.Departures = append(d.Departures, Departure{string(w.GetCode()), w.GetText(), w.GetAsked(), w.GetShown(), w.GetBindingRef()})
		}
		for _, w := range p.operations {
			operation := RequestedOperation{Verb: string(w.GetVerb()), Phrase: w.GetPhrase(), Over: string(w.GetOver())}
			if present(&w, &w.TargetYear) {
				operation.TargetYear = codec.Some(w.GetTargetYear())
			}
			d.RequestedOperations = append(d.RequestedOperations, operation)
		}
	}
	d.Question, d.Complete = a.Question, d.Missing == nil
	d.Notes = distinct(slices.Concat(notes, readNotes(a.diagnostics), d.Notes))
	d.Departures, d.RequestedOperations = distinct(d.Departures), distinct(d.RequestedOperations)
	d.Assumptions = distinctBy(d.Assumptions, func(assumed Assumption) string { return fmt.Sprintf("%q", assumed) })
}

// missing returns the part's gap with the server's own JSON, which a provenance record holds.
func (p part) missing() Gap {
	gap := p.gap.forCaller()
	gap.Served = jsonOf(p.wire)
	if w, ok := p.wire.(*wire.NoDataPart); ok {
		for i, option := range w.GetNoData().GetOptions() {
			if present(&option, &option.DataQuery) {
				gap.Options[i].DataQuery = jsonOf(option.GetDataQuery())
			}
		}
	}
	return gap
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
	Question      string                     `json:"question,omitzero"` // It is left out when the response echoes it.
	Response      wire.SearchResolveResponse `json:"response"`
	Extra         codec.Extra
}

// MarshalJSON saves the answer for [Client.RestoreAnswer]. It holds no key and no setting.
func (a Answer) MarshalJSON() ([]byte, error) {
	saved := savedAnswer{FormatVersion: answerFormat, TraceID: a.TraceID, Response: a.Response}
	if a.Question != a.echo {
		saved.Question = a.Question
	}
	return codec.Marshal(saved)
}

// UnmarshalJSON always fails, because an Answer needs a client. Use [Client.RestoreAnswer].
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
	answer.Question = cmp.Or(s.Question, answer.Question)
	return answer, nil
}
