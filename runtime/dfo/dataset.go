package dfo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/codec"
)

// Dataset is what a fetch returns: verified Parquet files, and where they came
// from. It is all in memory and needs no Close. Package table reads its rows.
type Dataset struct {
	Members  []Member // One for each distinct reading, in part order.
	Sentence string   // The members' sentences.
	Question string   // The question that was asked. It is empty unless an [Answer] was fetched.
	Citation Citation // It covers every member.
	Licences []string // Each distinct licence of the sources.

	// Ref fetches these exact versions again. The shared format cannot name a
	// table that was fetched with [GroupBy], [Pivot] or [Columns]. Such a dataset
	// has the zero Ref, and NoRef says why.
	Ref   Ref
	NoRef error

	Complete bool  // It is false when a [Partial] fetch left parts out.
	Missing  []Gap // The parts that a Partial fetch left out.

	Warnings            []Warning            // What this fetch issued.
	Notes               []Note               // All that Search and the manifests remarked, at any severity.
	Assumptions         []Assumption         // What Search assumed where the question was silent.
	Departures          []Departure          // Where the readings differ from the question.
	RequestedOperations []RequestedOperation // Calculations that the question asked for and Search did not run.
	PartyTotalsLeftOut  []LeftOutTotals      // The group totals whose rows were left out. See [PartyTotals].

	// These three describe the result of an analysis.
	Steps          []Step           // The recipe's steps, inputs first.
	LeftOut        *LeftOutSeries   // It is nil if the server kept no record of what the steps dropped.
	StatVarsSummed []SummedStatVars // It is known only when the fetch ran the recipe.

	FetchedAt time.Time // When the oldest file left the server. It is zero if that is unknown.
	FromCache bool      // Every file came from the cache.
	Stale     bool      // The client was offline, so the server may have newer data.
	Freshness Freshness // The server states it for a [Stored] fetch only.

	Pinned        bool   // The server keeps every member for good. See [Client.Pin].
	HeldUntil     string // Otherwise it keeps them at least until this day, given as YYYY-MM-DD if known.
	LayoutVersion string // The version of the long layout, such as "4", or "frame".

	// Saved is the file that table.Load read. It holds the rows of all the
	// members, which then have no Parquet of their own. It is nil after a fetch.
	Saved []byte
}

// Member is one table of a [Dataset].
type Member struct {
	Parts          []string // The variable text of each part of the answer that it answers.
	Sentence       string   // What the table holds, in words.
	SpecID         string
	ContentVersion string
	Digest         string // "sha256:" and the hash of Parquet.
	Citation       Citation
	Parquet        []byte // The server's file. Concurrent fetches may share it, so do not modify it.
	PivotIndex     string // The column that names the rows if the table was fetched with [Pivot], and otherwise "".

	Rows      int64           // The server's count of the rows, or -1 if it gave none.
	FetchedAt time.Time       // When the file left the server. It is zero if that is unknown.
	FromCache bool            // The file came from the cache.
	Pinned    codec.Opt[bool] // Whether the server keeps the version for good. It has no value if that is unknown.
	HeldUntil string          // The last day on which the server surely has a version that is not pinned, or "".
}

// Freshness says how a stored version stands against its sources. It is empty when the server did not say.
type Freshness string

// The values of [Freshness], from best to worst.
const (
	FreshnessCurrent Freshness = "current" // The server compared it with its sources recently.
	FreshnessPending Freshness = "pending" // The server is comparing it now.
	FreshnessStale   Freshness = "stale"   // A comparison is due, and the server could not start one.
)

// Note is a remark by the server on a reading or on its data.
type Note struct {
	Code     string
	Severity string // "info", "warn" or "degraded".
	Message  string
	SpecID   string // The reading that it is about, if it names one.
}

// Assumption is something that Search took for granted, such as the usual type of aid.
type Assumption struct {
	Kind       string
	BindingRef string   // The piece of the reading that it is about.
	Text       string   // The assumption in words.
	Refs       []string // The ids that were assumed.
}

// Departure is one way in which a reading differs from the question.
type Departure struct {
	Code         string
	Text         string // The difference in words.
	Asked, Shown string // What was asked for and what is given in its place, where the server says.
	BindingRef   string // The piece of the reading that it is about, if any.
}

// RequestedOperation is a calculation that a question asks for, such as a ranking.
// Search gives the amounts behind it, and package recipe can compute it.
type RequestedOperation struct {
	Verb       string
	Phrase     string // The words of the question that ask for it.
	Over       string // The role or axis that it runs over, if any.
	TargetYear codec.Opt[int64]
}

// LeftOutTotals lists the group totals, such as all donors, whose rows a member leaves out.
// Several entries may share a column and a provenance, and differ in KeptIn.
type LeftOutTotals struct {
	SpecID   string   `json:"spec_id"` // The member, or the root of an analysis.
	Role     string   `json:"role"`    // The column that would hold them, such as "financingProvider".
	Entities []string `json:"entities"`
	// Provenance is the source whose rows this is about. With no value it is about every source.
	Provenance codec.Opt[string] `json:"provenance,omitzero"`
	// KeptIn lists the only rows in which these totals were kept all the same.
	KeptIn []KeptSeries `json:"kept_in,omitzero"`
}

// String returns the entry's JSON.
func (t LeftOutTotals) String() string { return printed(t) }

// RoleKey returns the key by which [Entities] knows the column, such as "origin", or "" if it has none.
func (t LeftOutTotals) RoleKey() string { return rules.RoleKeysColumns()[t.Role] }

// KeptSeries is a series that kept group totals in some periods.
type KeptSeries struct {
	Series      map[string]json.RawMessage `json:"series"` // Its cell in each column: a string, null or a unit's object.
	TimePeriods []string                   `json:"time_periods"`
}

// Step is one step of the recipe that computed a dataset.
type Step struct {
	Verb  string           `json:"verb"`
	By    []string         `json:"by"` // The columns that it grouped, ranked or joined by.
	Limit codec.Opt[int64] `json:"limit"`
	Per   []string         `json:"per,omitempty"` // The columns within which a rank ran.
}

// LeftOutSeries lists the series that an analysis dropped because they lack data that it needs.
type LeftOutSeries struct {
	Series   []DroppedSeries `json:"series"`
	Complete bool            `json:"complete"` // It is false when more were dropped than are listed.
}

// DroppedSeries is one series that a step of an analysis dropped.
type DroppedSeries struct {
	Coordinates map[string]string `json:"coordinates"` // Its cell in each column.
	Step        struct {
		Verb string `json:"verb"`
		Node int64  `json:"node"`
	} `json:"step"`
	Side   string `json:"side"`   // The input that it came from.
	Reason string `json:"reason"` // Such as "endpoint_missing".
	Rows   int64  `json:"rows"`
}

// SummedStatVars is a root whose variables the server added up, because the recipe named none of them.
type SummedStatVars struct {
	SpecID         string `json:"spec_id"`
	ContentVersion string `json:"content_version"`
	Count          int64  `json:"count"`
}

// String names the version and gives the file's size, so that logging a dataset does not print its bytes.
func (m Member) String() string { return "dfo.Member(" + m.version() + ")" }

func (m Member) version() string {
	text := phrase(m.SpecID) + " at " + phrase(m.ContentVersion)
	if m.Parquet == nil { // It was loaded from a saved table.
		return text
	}
	return fmt.Sprintf("%s, %d bytes", text, len(m.Parquet))
}

// nameBy fills in the fields that a ref states.
func (m *Member) nameBy(ref RefMember) {
	m.Parts, m.Sentence, m.SpecID = slices.Clone(ref.Parts), ref.Sentence, ref.Spec.SpecID
	m.ContentVersion, m.Digest = ref.ContentVersion, ref.Artifact.Digest
}

// Part returns the value of the part column on the member's rows, when members are stacked.
func (m Member) Part() string {
	if len(m.Parts) == 0 {
		return m.Sentence
	}
	return strings.Join(m.Parts, "; ")
}

// Citation credits the sources of some data.
type Citation struct {
	Text    string   `json:"text"`
	Sources []Source `json:"sources"`
}

// String returns the citation's text.
func (c Citation) String() string { return c.Text }

// Source is one publisher's dataset in a [Citation].
type Source struct {
	Ref        string `json:"ref"`
	Label      string `json:"label"`
	Licence    string `json:"licence,omitempty"`
	LicenceURL string `json:"licence_url,omitempty"`
	URL        string `json:"url,omitempty"`
}

// String sums the dataset up in a few lines: what it holds, what it lacks, and its citation.
func (d Dataset) String() string {
	lines := []string{line(d.Sentence)}
	for _, m := range d.Members {
		rows := ""
		if m.Rows >= 0 {
			rows = fmt.Sprintf("%d rows of ", m.Rows)
		}
		lines = append(lines, "  "+rows+m.version())
	}
	for _, gap := range d.Missing {
		lines = append(lines, "  missing "+gap.String())
	}
	return strings.TrimSpace(strings.Join(append(lines, line(d.Citation.Text)), "\n"))
}

// fetched is one finished member, with what its manifest adds to the dataset.
type fetched struct {
	ref       RefMember
	member    Member // Its names are filled in from ref.
	reshaped  bool
	layout    string
	freshness Freshness
	notes     []Note
	totals    []LeftOutTotals

	steps   []Step
	leftOut *LeftOutSeries
	summed  []SummedStatVars
}

// newDataset gathers the members, and states what they have in common once.
func newDataset(results []*fetched) *Dataset {
	d := &Dataset{Complete: true, FromCache: true, LayoutVersion: results[0].layout, FetchedAt: results[0].member.FetchedAt}
	var sentences, citations []string
	var freshness []Freshness
	for _, r := range results {
		m := r.member
		r.ref.Parts = append([]string{}, r.ref.Parts...)
		m.nameBy(r.ref)
		d.Members, d.Ref.Members = append(d.Members, m), append(d.Ref.Members, r.ref)

		sentences, citations, freshness = append(sentences, m.Sentence), append(citations, m.Citation.Text), append(freshness, r.freshness)
		for _, source := range m.Citation.Sources {
			d.Citation.Sources, d.Licences = append(d.Citation.Sources, source), append(d.Licences, source.Licence)
		}
		d.Notes, d.PartyTotalsLeftOut = append(d.Notes, r.notes...), append(d.PartyTotalsLeftOut, r.totals...)
		d.Steps, d.StatVarsSummed = append(d.Steps, r.steps...), append(d.StatVarsSummed, r.summed...)
		if r.leftOut != nil {
			sofar := cmp.Or(d.LeftOut, &LeftOutSeries{Series: []DroppedSeries{}, Complete: true})
			d.LeftOut = &LeftOutSeries{append(sofar.Series, r.leftOut.Series...), sofar.Complete && r.leftOut.Complete}
		}
		if d.FromCache = d.FromCache && m.FromCache; m.FetchedAt.Before(d.FetchedAt) { // An unknown time is the earliest of all.
			d.FetchedAt = m.FetchedAt
		}
	}
	if slices.ContainsFunc(results, func(r *fetched) bool { return r.reshaped }) {
		d.Ref, d.NoRef = Ref{}, errorf(codeRefUnavailable,
			"the shared ref format cannot name a table that was grouped, pivoted or cut to some columns; save the table, or fetch it without those options")
	}
	d.Sentence, d.Citation.Text = strings.Join(distinct(sentences), " "), strings.Join(distinct(citations), "; ")
	d.Citation.Sources = distinctBy(d.Citation.Sources, func(s Source) string { return cmp.Or(s.Ref, s.Label) })
	d.Licences, d.Notes, d.Freshness = distinct(d.Licences), distinct(d.Notes), worst(freshness)
	d.Pinned, d.HeldUntil = retention(d.Members)
	return d
}

// worst returns the worst of the states. It returns "" if there is none, or if one is unknown.
func worst(states []Freshness) (result Freshness) {
	order := []Freshness{FreshnessCurrent, FreshnessPending, FreshnessStale}
	for _, state := range states {
		if !slices.Contains(order, state) {
			return ""
		}
		if slices.Index(order, state) > slices.Index(order, result) {
			result = state
		}
	}
	return result
}

// distinct keeps the first of each item that is not zero.
func distinct[T comparable](items []T) []T { return distinctBy(items, func(item T) T { return item }) }

// distinctBy keeps the first item of each key that is not zero.
func distinctBy[T any, K comparable](items []T, keyOf func(T) K) []T {
	var zero K
	seen := map[K]bool{zero: true}
	return slices.DeleteFunc(items, func(item T) bool {
		key := keyOf(item)
		again := seen[key]
		seen[key] = true
		return again
	})
}
