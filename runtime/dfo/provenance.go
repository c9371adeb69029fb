package dfo

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo/internal/provenance"
	"github.com/dfogen/dfogen/runtime/dfo/internal/refformat"
	jsonshape "github.com/dfogen/dfogen/runtime/dfo/internal/shape"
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

// retention returns a dataset's Pinned and HeldUntil from those of its members.
func retention(members []Member) (pinned bool, heldUntil string) {
	return provenance.Retain(listOf(members, func(m Member) provenance.Retention {
		return provenance.Retention{Pinned: m.Pinned, HeldUntil: nullable(m.HeldUntil)}
	}))
}

// MarshalJSON writes the shared format. It fails rather than write a record that breaks the format's rules.
func (p Provenance) MarshalJSON() ([]byte, error) {
	record, err := p.record()
	if err != nil {
		return nil, err
	}
	data, fault := record.Write()
	if fault != nil {
		return nil, brokenFormat("cannot write the provenance record", fault)
	}
	return data, nil
}

// UnmarshalJSON is [ParseProvenance], except that null leaves p as it is.
func (p *Provenance) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	read, err := ParseProvenance(data)
	if err == nil {
		*p = read
	}
	return err
}

// ParseProvenance reads a provenance record that any DFO client wrote, with or without a
// byte-order mark. The error's Pointer says where a record breaks the format.
func ParseProvenance(data []byte) (Provenance, error) {
	r, fault := provenance.ReadRecord(bom.Trim(data))
	if fault != nil {
		return Provenance{}, brokenFormat("this is not a valid provenance record", fault)
	}
	ref, err := storedRef(r.Ref)
	return Provenance{
		Sentence: r.Sentence, Question: r.Question.Value(), Citation: loadCitation(r.Citation), FetchedAt: loadTime(r.FetchedAt),
		Notes: listOrNil(r.Warnings, loadNote), Ref: ref, Pinned: r.Pinned, HeldUntil: r.HeldUntil.Value(),
		Complete: r.Complete, Missing: listOrNil(r.Missing, loadGap),
		Members: listOrNil(r.Members, func(m provenance.Member) MemberProvenance {
			return MemberProvenance{m.Parts, m.Sentence, m.SpecID, m.ContentVersion, m.Digest, loadCitation(m.Citation), valueOnly(m.Pinned), m.HeldUntil.Value()}
		}),
	}, err
}

func (p Provenance) record() (*provenance.Record, error) {
	r := &provenance.Record{
		Sentence: p.Sentence, Question: nullable(p.Question), Citation: storeCitation(p.Citation),
		Pinned: p.Pinned, HeldUntil: nullable(p.HeldUntil), Complete: p.Complete, Missing: listOf(p.Missing, storeGap),
		Warnings: listOf(p.Notes, func(n Note) provenance.Warning {
			return provenance.Warning{Code: n.Code, Severity: n.Severity, Message: n.Message, SpecID: nullable(n.SpecID)}
		}),
		Members: listOf(p.Members, func(m MemberProvenance) provenance.Member {
			return provenance.Member{
				SpecID: m.SpecID, ContentVersion: m.ContentVersion, Digest: m.Digest, Parts: neverNull(m.Parts), Sentence: m.Sentence,
				Citation: storeCitation(m.Citation), Pinned: m.Pinned, HeldUntil: nullable(m.HeldUntil),
			}
		}),
	}
	if !p.FetchedAt.IsZero() {
		r.FetchedAt = codec.Some(p.FetchedAt.UTC().Format(time.RFC3339))
	}
	if len(p.Ref.Members) > 0 {
		var err error
		if r.Ref, err = p.Ref.MarshalJSON(); err != nil {
			return nil, NewError(codes.InvalidArgument, "cannot write the ref", err)
		}
	}
	return r, nil
}

// Metadata returns the keys that describe the dataset in a saved Parquet file.
// table.WriteFile writes them for you, so it is needed only with another writer.
// Each member's Rows must be known.
func (d *Dataset) Metadata() (map[string]string, error) {
	const cannot = "cannot describe the dataset"
	r, err := d.Provenance().record()
	if err != nil {
		return nil, err
	}
	m := provenance.Metadata{
		Sentence: r.Sentence, Citation: r.Citation, Licence: strings.Join(d.Licences, "; "), Ref: r.Ref, Question: r.Question, FetchedAt: r.FetchedAt,
		Dataset: provenance.Dataset{
			Warnings: r.Warnings, Complete: r.Complete, Missing: r.Missing, HeldUntil: r.HeldUntil, Pinned: r.Pinned,
			Stale: d.Stale, LayoutVersion: d.LayoutVersion, MemberRows: []int64{},
			MemberCitations: listOf(r.Members, func(m provenance.Member) provenance.Citation { return m.Citation }),
			Departures: listOf(d.Departures, func(x Departure) provenance.Departure {
				return provenance.Departure{Code: x.Code, Text: x.Text, Asked: nullable(x.Asked), Shown: nullable(x.Shown), BindingRef: nullable(x.BindingRef)}
			}),
			RequestedOperations: listOf(d.RequestedOperations, func(x RequestedOperation) provenance.RequestedOperation {
				return provenance.RequestedOperation{Verb: x.Verb, Phrase: x.Phrase, Over: nullable(x.Over), TargetYear: x.TargetYear}
			}),
			Assumptions: listOf(d.Assumptions, func(x Assumption) provenance.Assumption {
				x.Refs = neverNull(x.Refs)
				return provenance.Assumption(x)
			}),
		},
		Steps: listOrNil(d.Steps, func(x Step) provenance.Step {
			x.By = neverNull(x.By)
			return provenance.Step(x)
		}),
	}
	var unwritten []error
	write := func(value any) json.RawMessage {
		data, err := json.Marshal(value)
		unwritten = append(unwritten, err)
		return data
	}
	if d.LeftOut != nil {
		m.LeftOut = write(LeftOutSeries{Complete: d.LeftOut.Complete, Series: listOf(d.LeftOut.Series, func(x DroppedSeries) DroppedSeries {
			if x.Coordinates == nil {
				x.Coordinates = map[string]string{}
			}
			return x
		})})
	}
	entries := listOrNil(d.PartyTotalsLeftOut, func(x LeftOutTotals) json.RawMessage {
		x.Entities = neverNull(x.Entities)
		return write(&x)
	})
	if m.PartyTotalsWithoutRef = entries; r.Ref != nil {
		m.PartyTotals, m.PartyTotalsWithoutRef = entries, nil
		m.Dataset.MemberRows = listOf(d.Members, func(m Member) int64 { return m.Rows })
		m.Retention = listOf(r.Members, func(m provenance.Member) provenance.Retention {
			return provenance.Retention{Pinned: m.Pinned, HeldUntil: m.HeldUntil}
		})
	}
	if err := errors.Join(unwritten...); err != nil {
		return nil, NewError(codes.InvalidArgument, cannot, err)
	}
	keys, fault := m.Write()
	if fault != nil {
		return nil, brokenFormat(cannot, fault)
	}
	return keys, nil
}

// ParseMetadata returns the dataset that the keys of a saved Parquet file describe,
// without its rows. table.Load reads both, so this is needed only with another
// reader. The error's Pointer starts with the key that breaks the format.
func ParseMetadata(keys map[string]string) (*Dataset, error) {
	m, fault := provenance.ReadMetadata(keys)
	if fault != nil {
		return nil, brokenFormat("this is not a valid saved dataset", fault)
	}
	saved := m.Dataset
	d := &Dataset{
		Sentence: m.Sentence, Question: m.Question.Value(), Citation: loadCitation(m.Citation), FetchedAt: loadTime(m.FetchedAt),
		Complete: saved.Complete, Missing: listOrNil(saved.Missing, loadGap), Notes: listOrNil(saved.Warnings, loadNote),
		Stale: saved.Stale, Pinned: saved.Pinned, HeldUntil: saved.HeldUntil.Value(), LayoutVersion: saved.LayoutVersion,
		Assumptions: listOrNil(saved.Assumptions, func(x provenance.Assumption) Assumption { return Assumption(x) }),
		Departures: listOrNil(saved.Departures, func(x provenance.Departure) Departure {
			return Departure{Code: x.Code, Text: x.Text, Asked: x.Asked.Value(), Shown: x.Shown.Value(), BindingRef: x.BindingRef.Value()}
		}),
		RequestedOperations: listOrNil(saved.RequestedOperations, func(x provenance.RequestedOperation) RequestedOperation {
			return RequestedOperation{Verb: x.Verb, Phrase: x.Phrase, Over: x.Over.Value(), TargetYear: valueOnly(x.TargetYear)}
		}),
		Steps: listOrNil(m.Steps, func(x provenance.Step) Step {
			x.Limit = valueOnly(x.Limit)
			return Step(x)
		}),
	}
	// The sources state the licences. A dataset that was put together by hand may have them only as text.
	if d.Licences = distinct(listOrNil(d.Citation.Sources, func(s Source) string { return s.Licence })); len(d.Licences) == 0 && m.Licence != "" {
		d.Licences = strings.Split(m.Licence, "; ")
	}
	var err error
	if d.Ref, err = storedRef(m.Ref); err != nil {
		return nil, err
	}
	entries := m.PartyTotals
	if m.Ref == nil {
		d.NoRef, entries = errors.New("the saved file holds no ref"), m.PartyTotalsWithoutRef
	}
	d.PartyTotalsLeftOut = listOrNil(entries, func(entry json.RawMessage) (x LeftOutTotals) {
		jsonshape.Decode(entry, &x)
		return x
	})
	if m.LeftOut != nil {
		d.LeftOut = &LeftOutSeries{}
		jsonshape.Decode(m.LeftOut, d.LeftOut)
	}
	for i, citation := range saved.MemberCitations {
		held := m.Retention[i]
		member := Member{Citation: loadCitation(citation), Rows: saved.MemberRows[i], Pinned: valueOnly(held.Pinned), HeldUntil: held.HeldUntil.Value()}
		if m.Ref != nil {
			named := d.Ref.Members[i]
			member.Parts, member.Sentence = slices.Clone(named.Parts), named.Sentence
			member.SpecID, member.ContentVersion, member.Digest = named.Spec.SpecID, named.ContentVersion, named.Artifact.Digest
		}
		d.Members = append(d.Members, member)
	}
	return d, nil
}

// brokenFormat is the error of stored JSON that breaks its format.
func brokenFormat(message string, fault *refformat.Fault) *Error {
	code := cmp.Or(codes.Code(fault.Rule), codeFormatInvalid)
	if fault.Rule == refformat.SpecIDMismatch {
		code = listedOr(code, codes.ContractViolation) // Older contracts give this fault that code.
	}
	e := NewError(code, message, fault)
	e.Pointer = fault.Pointer
	return e
}

// storedRef reads a ref that may be null or absent.
func storedRef(data json.RawMessage) (ref Ref, err error) {
	if data != nil {
		err = ref.UnmarshalJSON(data)
	}
	return ref, err
}

func storeCitation(c Citation) provenance.Citation {
	return provenance.Citation{Text: c.Text, Sources: listOf(c.Sources, func(s Source) provenance.Source {
		return provenance.Source{Ref: s.Ref, Label: s.Label, Licence: nullable(s.Licence), LicenceURL: nullable(s.LicenceURL), URL: nullable(s.URL)}
	})}
}

func loadCitation(c provenance.Citation) Citation {
	return Citation{Text: c.Text, Sources: listOrNil(c.Sources, func(s provenance.Source) Source {
		return Source{Ref: s.Ref, Label: s.Label, Licence: s.Licence.Value(), LicenceURL: s.LicenceURL.Value(), URL: s.URL.Value()}
	})}
}

func loadNote(w provenance.Warning) Note {
	return Note{Code: w.Code, Severity: w.Severity, Message: w.Message, SpecID: w.SpecID.Value()}
}

// storeGap leaves candidate readings out of the options, as the format lists only choices of a place or a source.
func storeGap(g Gap) provenance.Missing {
	m := provenance.Missing{PartIndex: int64(g.Part), Part: g.Served, Kind: string(g.Kind), Message: g.Message, Options: []provenance.Option{}}
	if m.Part == nil {
		m.Part, _ = json.Marshal(map[string]string{"status": "unknown", "variable_text": g.VariableText}) // Strings always encode.
	}
	for _, choice := range g.Options {
		if choice.Spec == nil {
			query := choice.DataQuery
			if query == nil {
				query = json.RawMessage("{}")
			}
			m.Options = append(m.Options, provenance.Option{Label: choice.Label, Mentions: neverNull(choice.Mentions), DataQuery: query})
		}
	}
	return m
}

// loadGap reads the stored part as an answer's part is read, which gives back what
// the format does not state: its words, its reason and its candidate readings.
func loadGap(m provenance.Missing) Gap {
	var served Gap
	if p, _ := readPart(0, as[wire.ResolutionPart](m.Part)); p.gap != nil { // A part that does not read adds nothing.
		served = *p.gap
	}
	gap := Gap{Part: int(m.PartIndex), Kind: codes.GapKind(m.Kind), Message: m.Message, Served: m.Part, VariableText: served.VariableText, Reason: served.Reason}
	for i, o := range m.Options {
		choice := Choice{Label: o.Label, Mentions: o.Mentions, Group: -1, DataQuery: o.DataQuery}
		if len(served.Options) == len(m.Options) {
			choice.Group = served.Options[i].Group
		}
		gap.Options = append(gap.Options, choice)
	}
	if gap.Options == nil && len(served.Options) > 0 && served.Options[0].Spec != nil {
		gap.Options = served.Options
	}
	return gap
}

// loadTime reads a time whose form was checked. No value gives the zero time.
func loadTime(text codec.Opt[string]) time.Time {
	t, _ := time.Parse(time.RFC3339, text.Value())
	return t.UTC()
}

// nullable returns text as a value that is written as null if the text is empty.
func nullable(text string) (o codec.Opt[string]) {
	if text != "" {
		o = codec.Some(text)
	}
	return o
}

// valueOnly turns a null into the zero Opt, as the formats do not tell the two apart.
func valueOnly[T any](o codec.Opt[T]) (plain codec.Opt[T]) {
	if value, ok := o.Get(); ok {
		plain = codec.Some(value)
	}
	return plain
}

// neverNull returns a list that JSON writes as a list even when it is empty.
func neverNull[T any](items []T) []T { return append([]T{}, items...) }

// listOrNil converts each item. The result is nil when there is none.
func listOrNil[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// listOf converts each item. The result is never nil.
func listOf[From, To any](items []From, convert func(From) To) []To {
	return neverNull(listOrNil(items, convert))
}
