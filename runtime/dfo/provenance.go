package dfo

// This file describes the provenance record that every DFO client shares. Each method
// named properties describes one JSON object of it, for reading and for writing.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/bom"
	"github.com/dfogen/dfogen/runtime/dfo/internal/shape"
)

// Provenance says where a [Dataset] came from, without its rows. Store it as
// JSON beside whatever you compute. Every DFO client reads and writes the same JSON.
type Provenance struct {
	Sentence  string
	Question  string // It is empty unless an [Answer] was fetched.
	Citation  Citation
	FetchedAt time.Time // It is zero if it is unknown. JSON keeps it to the second.
	Notes     []Note    // The JSON calls them "warnings".

	Ref     Ref                // It is zero if the dataset has none.
	Members []MemberProvenance // One for each member of Ref.

	Pinned    bool   // The server keeps every member for good.
	HeldUntil string // Otherwise it keeps them at least until this day, given as YYYY-MM-DD if known.

	Complete bool  // It is true exactly when Missing is empty.
	Missing  []Gap // The parts that a [Partial] fetch left out.
}

// MemberProvenance is what a [Provenance] says of one [Member]. The fields mean the same in both.
type MemberProvenance struct {
	Parts          []string
	Sentence       string
	SpecID         string
	ContentVersion string
	Digest         string
	Citation       Citation
	Pinned         codec.Opt[bool]
	HeldUntil      string
}

// Provenance returns the record of where the dataset came from. The record
// describes members by their ref, so a dataset without one has none there, and is not pinned.
func (d *Dataset) Provenance() Provenance {
	p := Provenance{
		Sentence: d.Sentence, Question: d.Question, Citation: d.Citation, FetchedAt: d.FetchedAt,
		Notes: d.Notes, Ref: d.Ref, Missing: d.Missing,
	}
	members := make([]Member, len(d.Ref.Members))
	copy(members, d.Members)
	for i, named := range d.Ref.Members {
		p.Members = append(p.Members, MemberProvenance{
			Parts: named.Parts, Sentence: named.Sentence, SpecID: named.Spec.SpecID, ContentVersion: named.ContentVersion, Digest: named.Artifact.Digest,
			Citation: members[i].Citation, Pinned: members[i].Pinned, HeldUntil: members[i].HeldUntil,
		})
	}
	p.Pinned, p.HeldUntil = retention(members)
	if !d.Complete && len(d.Missing) == 0 {
		// The formats can say that a dataset is incomplete only by listing a part. A file that 0.1.0 saved lists none.
		p.Missing = []Gap{{Part: -1, Kind: codes.GapUnknown, Message: "There is no record of which parts of the question were left out."}}
	}
	p.Complete = len(p.Missing) == 0
	return p
}

// retention returns a dataset's Pinned and HeldUntil. It is pinned if it has members
// and all are. Otherwise it is held until the earliest day of those that are not.
func retention(members []Member) (pinned bool, heldUntil string) {
	pinned = len(members) > 0
	for _, m := range members {
		if !m.Pinned.Value() {
			pinned, heldUntil = false, min(cmp.Or(heldUntil, m.HeldUntil), cmp.Or(m.HeldUntil, heldUntil))
		}
	}
	return pinned, heldUntil
}

// MarshalJSON writes the shared format. It fails rather than write a record that breaks the format's rules.
func (p Provenance) MarshalJSON() ([]byte, error) {
	data, fault := p.record().Marshal()
	if fault = cmp.Or(fault, new(Provenance).record().Parse(data)); fault != nil {
		return nil, brokenFormat("cannot write the provenance record", fault)
	}
	return data, nil
}

// UnmarshalJSON is [ParseProvenance], except that null leaves p as it is.
func (p *Provenance) UnmarshalJSON(data []byte) error { return unmarshal(p, data, ParseProvenance) }

// ParseProvenance reads a provenance record that any DFO client wrote, with or without a
// byte-order mark. The error's Pointer says where a record breaks the format.
func ParseProvenance(data []byte) (Provenance, error) {
	var p Provenance
	if fault := p.record().Parse(bom.Trim(data)); fault != nil {
		return Provenance{}, brokenFormat("this is not a valid provenance record", fault)
	}
	return p, nil
}

func (p *Provenance) record() shape.Value { return shape.Open.Object(p.properties).Check(p.checkRules) }

func (p *Provenance) properties(o *shape.Object) {
	o.Required("format_version", firstFormat()) // It comes first, since nothing else can be expected of a later format.
	o.Required("sentence", shape.String(&p.Sentence))
	o.Required("citation", shape.Open.Object(p.Citation.properties))
	o.Required("fetched_at", instant(&p.FetchedAt).OrNull(p.FetchedAt.IsZero()))
	o.Required("question", shape.StringOrNull(&p.Question))
	o.Required("ref", p.Ref.stored().OrNull(len(p.Ref.Members) == 0))
	o.Required("pinned", shape.Bool(&p.Pinned))
	o.Required("held_until", dayOrNull(&p.HeldUntil))
	o.Required("warnings", shape.Objects(&p.Notes, shape.Open, (*Note).properties))
	o.Required("complete", shape.Bool(&p.Complete))
	o.Required("missing", missingParts(&p.Missing, shape.Open))
	o.Required("members", shape.Objects(&p.Members, shape.Open, (*MemberProvenance).properties))
}

func (m *MemberProvenance) properties(o *shape.Object) {
	o.Required("spec_id", shape.String(&m.SpecID))
	o.Required("content_version", shape.String(&m.ContentVersion))
	o.Required("digest", shape.String(&m.Digest))
	o.Required("parts", shape.List(&m.Parts, shape.String))
	o.Required("sentence", shape.String(&m.Sentence))
	o.Required("citation", shape.Open.Object(m.Citation.properties))
	o.Required("pinned", shape.Opt(&m.Pinned, shape.Bool))
	o.Required("held_until", dayOrNull(&m.HeldUntil))
}

// checkRules checks that the record agrees with its ref and with itself.
func (p *Provenance) checkRules(json.RawMessage) *shape.Fault {
	if fault := checkCount("/members", len(p.Members), len(p.Ref.Members)); fault != nil {
		return fault
	}
	var held []Member
	for i, m := range p.Members {
		named := p.Ref.Members[i]
		same := []bool{m.SpecID == named.Spec.SpecID, m.ContentVersion == named.ContentVersion,
			m.Digest == named.Artifact.Digest, slices.Equal(m.Parts, named.Parts), m.Sentence == named.Sentence}
		if n := slices.Index(same, false); n >= 0 {
			name := []string{"spec_id", "content_version", "digest", "parts", "sentence"}[n]
			return shape.Faultf(fmt.Sprintf("/members/%d/%s", i, name), "differs from that of the ref's member")
		}
		held = append(held, Member{Pinned: m.Pinned, HeldUntil: m.HeldUntil})
	}
	return cmp.Or(checkRetention("", p.Pinned, p.HeldUntil, held), checkComplete("", p.Complete, p.Missing))
}

// A saved file holds what follows too. These objects are open in a record, and closed there.

func (c *Citation) properties(o *shape.Object) {
	o.Required("text", shape.String(&c.Text))
	o.Required("sources", shape.Objects(&c.Sources, o.Kind, (*Source).properties))
}

func (s *Source) properties(o *shape.Object) {
	o.Required("ref", shape.String(&s.Ref))
	o.Required("label", shape.String(&s.Label))
	o.Optional("licence", shape.StringOrNull(&s.Licence))
	o.Optional("licence_url", shape.StringOrNull(&s.LicenceURL))
	o.Optional("url", shape.StringOrNull(&s.URL))
}

func (n *Note) properties(o *shape.Object) {
	o.Required("code", shape.String(&n.Code))
	o.Required("severity", shape.String(&n.Severity))
	o.Required("message", shape.String(&n.Message))
	if inRecord := o.Kind == shape.Open; inRecord {
		o.Required("spec_id", shape.StringOrNull(&n.SpecID))
	} else {
		o.Optional("spec_id", shape.StringOrNull(&n.SpecID))
	}
}

func missingParts(gaps *[]Gap, kind shape.Kind) shape.Value {
	return shape.ListOrNil(gaps, func(g *Gap) shape.Value {
		stored := g.storable()
		return kind.Object(stored.properties).Then(func() { *g = stored.restored() })
	})
}

func (g *Gap) properties(o *shape.Object) {
	o.Required("part_index", integer(&g.Part))
	o.Required("part", shape.Raw(&g.Served, shape.Open.Object(func(o *shape.Object) {
		o.Required("status", shape.Any(new(json.RawMessage)))
	})))
	o.Required("kind", shape.OneOf(&g.Kind, "choice", "no_data", "not_understood", "unsupported", "timed_out", "unknown"))
	o.Required("message", shape.String(&g.Message))
	o.Required("options", shape.Objects(&g.Options, o.Kind, func(c *Choice, o *shape.Object) {
		o.Required("label", shape.String(&c.Label))
		o.Required("mentions", shape.List(&c.Mentions, shape.String))
		o.Required("data_query", shape.AnyObject(&c.DataQuery))
	}))
}

// storable returns the gap with the JSON that the formats require, where the server sent none. It
// leaves candidate readings out of the options, as the formats list only choices of a place or a source.
func (g Gap) storable() Gap {
	if g.Served == nil {
		g.Served, _ = json.Marshal(map[string]string{"status": "unknown", "variable_text": g.VariableText}) // Strings always encode.
	}
	g.Options = slices.DeleteFunc(slices.Clone(g.Options), func(c Choice) bool { return c.Spec != nil })
	for i, choice := range g.Options {
		if choice.DataQuery == nil {
			g.Options[i].DataQuery = json.RawMessage("{}")
		}
	}
	return g
}

// restored reads the stored part as an answer's part is read, which gives back what the
// formats do not state: the gap's words and reason, its options' groups and its candidate readings.
func (g Gap) restored() Gap {
	var served Gap
	if p, _ := readPart(0, as[wire.ResolutionPart](g.Served)); p.gap != nil { // A part that does not read adds nothing.
		served = *p.gap
	}
	g.VariableText, g.Reason = served.VariableText, served.Reason
	for i := range g.Options {
		g.Options[i].Group = -1
		if len(served.Options) == len(g.Options) {
			g.Options[i].Group = served.Options[i].Group
		}
	}
	if g.Options == nil && len(served.Options) > 0 && served.Options[0].Spec != nil {
		g.Options = served.Options
	}
	return g
}

func firstFormat() shape.Value {
	return shape.Integer(new(1), "1; a later format needs a later client", 1, 1)
}

func integer[N int | int64](n *N) shape.Value { return shape.Integer(n, "an integer", -1<<53, 1<<53) }

func count(n *int64) shape.Value { return shape.Integer(n, "an integer of at least 0", 0, 1<<53) }

func dayOrNull(day *string) shape.Value {
	return shape.Is(day, "a day that exists, as YYYY-MM-DD", func(text string) bool {
		t, err := time.Parse(time.DateOnly, text)
		return err == nil && t.Year() > 0
	}).OrNull(*day == "")
}

// instantForm refuses the spellings that time.Parse takes and RFC 3339 does not.
var instantForm = regexp.MustCompile(`T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`)

// instant is written in UTC, to the second.
func instant(at *time.Time) shape.Value {
	return shape.Is(new(at.UTC().Format(time.RFC3339)), "a time that exists, as YYYY-MM-DDThh:mm:ss with a zone", func(text string) bool {
		t, err := time.Parse(time.RFC3339, text)
		*at = t.UTC()
		return err == nil && t.Year() > 0 && instantForm.MatchString(text)
	})
}

func checkCount(pointer string, entries, members int) *shape.Fault {
	if entries != members {
		return shape.Faultf(pointer, "has %d entries for the ref's %d members", entries, members)
	}
	return nil
}

func checkRetention(at string, pinned bool, heldUntil string, members []Member) *shape.Fault {
	switch wantPinned, wantDay := retention(members); {
	case pinned != wantPinned:
		return shape.Faultf(at+"/pinned", "must be %t, as the members' retention gives", wantPinned)
	case heldUntil != wantDay:
		return shape.Faultf(at+"/held_until", "must be %s, as the members' retention gives", cmp.Or(wantDay, "null"))
	}
	return nil
}

func checkComplete(at string, complete bool, missing []Gap) *shape.Fault {
	if complete != (len(missing) == 0) {
		return shape.Faultf(at+"/complete", "must be true exactly when no part is missing")
	}
	return nil
}

// brokenFormat is the error of stored JSON that breaks its format.
func brokenFormat(message string, fault *shape.Fault) *Error {
	code := cmp.Or(codes.Code(fault.Rule), codeFormatInvalid)
	if fault.Rule == specIDMismatch {
		code = listedOr(code, codes.ContractViolation) // Older contracts give this fault that code.
	}
	e := NewError(code, message, fault)
	e.Pointer = fault.Pointer
	return e
}

// unmarshal is the UnmarshalJSON of a stored value. An error or a null leaves the value as it is.
func unmarshal[T any](value *T, data []byte, parse func([]byte) (T, error)) error {
	if string(data) == "null" {
		return nil
	}
	parsed, err := parse(data)
	if err == nil {
		*value = parsed
	}
	return err
}
