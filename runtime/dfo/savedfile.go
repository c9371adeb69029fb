package dfo

// This file describes the keys that a saved Parquet file has in every DFO client. Each
// method named properties describes one JSON object of them, for reading and for writing.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo/internal/provenance"
	"github.com/dfogen/dfogen/runtime/dfo/internal/shape"
	"github.com/dfogen/dfogen/runtime/dfo/internal/totals"
)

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
