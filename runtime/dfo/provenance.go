package dfo

// A dataset's origin is stored in two formats that every DFO client shares: the provenance
// record, and the keys of a saved Parquet file. Each method named properties describes
// one JSON object of those formats, for reading and for writing.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo/internal/provenance"
	"github.com/dfogen/dfogen/runtime/dfo/internal/shape"
	"github.com/dfogen/dfogen/runtime/dfo/internal/totals"
	"github.com/dfogen/dfogen/runtime/internal/bom"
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

// Saved files.

// savedFile is a dataset with what the keys of a saved file hold in another form.
// Of each of its Members, the keys hold only the retention.
type savedFile struct {
	Dataset
	version   string
	licence   string
	labels    []string   // Of the sources.
	citations []Citation // Of the members.
	rows      []int64    // Of the members.

	// The shared key for party totals can name only the members of a ref. A dataset
	// without one keeps its entries under a key of this SDK, which other clients ignore.
	totalsWithoutRef []LeftOutTotals

	// Version 0.1.0 of this SDK wrote only two properties of dfo.dataset, and whole sources in dfo.sources.
	early bool
}

// Metadata returns the keys that describe the dataset in a saved Parquet file.
// table.WriteFile writes them for you, so it is needed only with another writer.
// Each member's Rows must be known.
func (d *Dataset) Metadata() (map[string]string, error) {
	p := d.Provenance()
	f := savedFile{Dataset: *d, licence: strings.Join(d.Licences, "; ")}
	f.Pinned, f.HeldUntil, f.Complete, f.Missing = p.Pinned, p.HeldUntil, p.Complete, p.Missing
	f.version = f.leastVersion()
	for _, source := range d.Citation.Sources {
		f.labels = append(f.labels, source.Label)
	}
	for _, m := range p.Members {
		f.citations = append(f.citations, m.Citation)
	}
	if !f.hasRef() {
		f.Members, f.PartyTotalsLeftOut, f.totalsWithoutRef = nil, nil, d.PartyTotalsLeftOut
	}
	for _, m := range f.Members {
		f.rows = append(f.rows, m.Rows)
	}
	keys, fault := provenance.Write(shape.Open.Object(f.properties))
	if fault = cmp.Or(fault, new(savedFile).read(keys)); fault != nil {
		return nil, brokenFormat("cannot describe the dataset", fault)
	}
	return keys, nil
}

// ParseMetadata returns the dataset that the keys of a saved Parquet file describe,
// without its rows. table.Load reads both, so this is needed only with another
// reader. The error's Pointer starts with the key that breaks the format.
func ParseMetadata(keys map[string]string) (*Dataset, error) {
	var f savedFile
	if fault := f.read(keys); fault != nil {
		return nil, brokenFormat("this is not a valid saved dataset", fault)
	}
	for i := range f.Members {
		f.Members[i].Citation, f.Members[i].Rows = f.citations[i], f.rows[i]
	}
	for i, named := range f.Ref.Members {
		f.Members[i].nameBy(named)
	}
	if !f.hasRef() {
		f.NoRef, f.PartyTotalsLeftOut = errors.New("the saved file holds no ref"), f.totalsWithoutRef
	}
	for _, source := range f.Citation.Sources {
		f.Licences = append(f.Licences, source.Licence)
	}
	// A dataset that was put together by hand may have its licences only as text.
	if f.Licences = distinct(f.Licences); len(f.Licences) == 0 && f.licence != "" {
		f.Licences = strings.Split(f.licence, "; ")
	}
	return &f.Dataset, nil
}

func (f *savedFile) hasRef() bool { return len(f.Ref.Members) > 0 }

// read fills f from the keys. Unless there is a fault, f then has a citation and a
// count of rows for each member. The count is -1 in a file that 0.1.0 saved.
func (f *savedFile) read(keys map[string]string) *shape.Fault {
	_, hasSources := keys["dfo.sources"]
	f.early = hasSources && shape.Closed.Object(new(savedFile).earlyProperties).Parse([]byte(keys["dfo.dataset"])) == nil
	if fault := provenance.Read(keys, shape.Open.Object(f.properties)); fault != nil {
		return fault
	}
	if f.early {
		f.rows = slices.Repeat([]int64{-1}, len(f.citations))
	}
	if _, stated := keys["dfo.retention"]; !stated {
		assumed := Member{HeldUntil: f.HeldUntil}
		if f.Pinned {
			assumed = Member{Pinned: codec.Some(true)}
		}
		for range f.citations {
			f.Members = append(f.Members, assumed)
		}
	}
	if f.early && !f.hasRef() {
		return checkCount("/dfo.retention", len(f.Members), len(f.citations))
	}
	return cmp.Or(
		f.checkVersion(),
		checkCount("/dfo.dataset/member_citations", len(f.citations), len(f.Ref.Members)),
		checkCount("/dfo.dataset/member_rows", len(f.rows), len(f.Ref.Members)),
		checkCount("/dfo.retention", len(f.Members), len(f.Ref.Members)),
		checkRetention("/dfo.dataset", f.Pinned, f.HeldUntil, f.Members),
		checkComplete("/dfo.dataset", f.Complete || f.early, f.Missing), // 0.1.0 did not record which parts were missing.
		f.checkPartyTotals(),
	)
}

func (f *savedFile) properties(o *shape.Object) {
	o.Required(provenance.VersionKey, shape.String(&f.version))
	o.Required("dfo.sentence", shape.String(&f.Sentence))
	o.Optional("dfo.licence", shape.String(&f.licence))
	o.Required("dfo.citation", shape.Closed.Object(f.Citation.properties))
	if f.early {
		o.Required("dfo.dataset", shape.Closed.Object(f.earlyProperties))
		o.Required("dfo.sources", shape.List(new([]json.RawMessage), shape.AnyObject))
	} else {
		o.Required("dfo.dataset", shape.Closed.Object(f.datasetProperties))
		o.Optional("dfo.sources", shape.List(&f.labels, shape.String))
	}
	o.When(f.hasRef(), provenance.RefKey, f.Ref.stored())
	o.When(f.hasRef(), "dfo.retention", shape.Objects(&f.Members, shape.Open, func(m *Member, o *shape.Object) {
		o.Required("pinned", shape.Opt(&m.Pinned, shape.Bool))
		o.Required("held_until", dayOrNull(&m.HeldUntil))
	}))
	o.When(f.Question != "", "dfo.question", shape.String(&f.Question).Writing(codec.Some(f.Question)))
	o.When(!f.FetchedAt.IsZero(), "dfo.fetched_at", instant(&f.FetchedAt))
	o.When(len(f.Steps) > 0, "dfo.steps", shape.Objects(&f.Steps, shape.Closed, (*Step).properties))
	leftOut := cmp.Or(f.LeftOut, new(LeftOutSeries))
	o.When(f.LeftOut != nil, "dfo.left_out", shape.Closed.Object(leftOut.properties).Then(func() { f.LeftOut = leftOut }))
	o.When(len(f.PartyTotalsLeftOut) > 0, "dfo.party_totals_left_out", partyTotals(&f.PartyTotalsLeftOut))
	o.When(len(f.totalsWithoutRef) > 0, "dfogen.party_totals_left_out", partyTotals(&f.totalsWithoutRef))
}

func (f *savedFile) earlyProperties(o *shape.Object) {
	o.Required("complete", shape.Bool(&f.Complete))
	o.Required("member_citations", shape.Objects(&f.citations, shape.Closed, (*Citation).properties))
}

func (f *savedFile) datasetProperties(o *shape.Object) {
	o.Required("member_citations", shape.Objects(&f.citations, shape.Closed, (*Citation).properties))
	o.Required("warnings", shape.Objects(&f.Notes, shape.Closed, (*Note).properties))
	o.Required("departures", shape.Objects(&f.Departures, shape.Closed, (*Departure).properties))
	o.Required("requested_operations", shape.Objects(&f.RequestedOperations, shape.Closed, (*RequestedOperation).properties))
	o.Required("assumptions", shape.Objects(&f.Assumptions, shape.Closed, (*Assumption).properties))
	o.Required("complete", shape.Bool(&f.Complete))
	o.Required("missing", missingParts(&f.Missing, shape.Closed))
	o.Required("held_until", dayOrNull(&f.HeldUntil))
	o.Required("pinned", shape.Bool(&f.Pinned))
	o.Required("stale", shape.Bool(&f.Stale))
	o.Required("layout_version", shape.String(&f.LayoutVersion))
	o.Required("member_rows", shape.List(&f.rows, count))
}

func (d *Departure) properties(o *shape.Object) {
	o.Required("code", shape.String(&d.Code))
	o.Required("text", shape.String(&d.Text))
	o.Optional("asked", shape.StringOrNull(&d.Asked))
	o.Optional("shown", shape.StringOrNull(&d.Shown))
	o.Optional("binding_ref", shape.StringOrNull(&d.BindingRef))
}

func (r *RequestedOperation) properties(o *shape.Object) {
	o.Required("verb", shape.String(&r.Verb))
	o.Required("phrase", shape.String(&r.Phrase))
	o.Optional("over", shape.StringOrNull(&r.Over))
	o.Optional("target_year", shape.Opt(&r.TargetYear, integer))
}

func (a *Assumption) properties(o *shape.Object) {
	o.Required("kind", shape.String(&a.Kind))
	o.Required("binding_ref", shape.String(&a.BindingRef))
	o.Required("text", shape.String(&a.Text))
	o.Required("refs", shape.List(&a.Refs, shape.String))
}

func (s *Step) properties(o *shape.Object) {
	o.Required("verb", shape.String(&s.Verb))
	o.Required("by", shape.List(&s.By, shape.String))
	o.Required("limit", shape.Opt(&s.Limit, integer))
	o.When(len(s.Per) > 0, "per", shape.List(&s.Per, shape.Text).Filled().Distinct())
}

func (l *LeftOutSeries) properties(o *shape.Object) {
	o.Required("series", shape.List(&l.Series, func(s *DroppedSeries) shape.Value { return shape.Open.Object(s.properties) }))
	o.Required("complete", shape.Bool(&l.Complete))
}

func (s *DroppedSeries) properties(o *shape.Object) {
	o.Required("coordinates", shape.Map(&s.Coordinates, shape.String))
	o.Required("step", shape.Open.Object(func(o *shape.Object) {
		o.Required("verb", shape.String(&s.Step.Verb))
		o.Required("node", count(&s.Step.Node))
	}))
	o.Required("side", shape.String(&s.Side))
	o.Required("reason", shape.String(&s.Reason))
	o.Required("rows", count(&s.Rows))
}

func partyTotals(entries *[]LeftOutTotals) shape.Value {
	return shape.List(entries, func(t *LeftOutTotals) shape.Value {
		return shape.Closed.Object(t.properties).Where("an entry whose kept_in lists series and their time_periods, each once and in order", totals.Valid)
	}).Filled()
}

func (t *LeftOutTotals) properties(o *shape.Object) {
	o.Required("spec_id", shape.String(&t.SpecID))
	o.Required("role", shape.Text(&t.Role))
	o.Required("entities", shape.List(&t.Entities, shape.Text))
	o.When(!t.Provenance.IsZero(), "provenance", shape.Is(&t.Provenance, "a string", nil))
	o.When(t.KeptIn != nil, "kept_in", shape.Is(&t.KeptIn, "a list", nil))
}

// leastVersion is the earliest format that can hold the dataset.
func (f *savedFile) leastVersion() string {
	switch {
	case f.Ref.FormatVersion() == 1:
		return "1"
	case slices.ContainsFunc(f.Steps, func(s Step) bool { return len(s.Per) > 0 }):
		return "3"
	}
	return "2"
}

func (f *savedFile) checkVersion() *shape.Fault {
	least := f.leastVersion()
	for i, step := range f.Steps {
		switch at := fmt.Sprintf("/dfo.steps/%d/per", i); {
		case len(step.Per) == 0:
		case step.Verb != "rank" || least == "1":
			return shape.Faultf(at, "belongs only to a rank that computed a derived member")
		case overlap(step.Per, step.By):
			return shape.Faultf(at, "names a role that the step ranks by")
		}
	}
	if f.version != least && (f.version != "3" || least != "2") {
		return shape.Faultf("/"+provenance.VersionKey, "must be %s for this ref and these steps", least)
	}
	return nil
}

func overlap(a, b []string) bool {
	sorted := slices.Sorted(slices.Values(b))
	return slices.ContainsFunc(a, func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return found
	})
}

// checkPartyTotals checks that the entries name the ref's dataset members, or the roots of its derived ones, in order.
func (f *savedFile) checkPartyTotals() *shape.Fault {
	left, _ := f.Ref.SpecIDs() // That of a ref cannot fail.
	for i, entry := range f.PartyTotalsLeftOut {
		next := slices.Index(left, entry.SpecID)
		if next < 0 {
			return shape.Faultf(fmt.Sprintf("/dfo.party_totals_left_out/%d/spec_id", i), "must name a dataset member or a root of the ref, in the ref's order")
		}
		left = left[next:]
	}
	return nil
}

// What both formats hold. These objects are open in a record, and closed in a saved file.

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
