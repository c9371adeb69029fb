package provenance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo/internal/refformat"
	"github.com/dfogen/dfogen/runtime/dfo/internal/shape"
	"github.com/dfogen/dfogen/runtime/dfo/internal/totals"
)

// The keys that are read without the rest.
const (
	VersionKey = "dfo.format_version"
	RefKey     = "dfo.ref"
)

// Metadata is the keys of a saved file, as if they were the properties of one JSON object.
type Metadata struct {
	Version   string            `json:"dfo.format_version"`
	Sentence  string            `json:"dfo.sentence"`
	Citation  Citation          `json:"dfo.citation"`
	Sources   []string          `json:"dfo.sources"`
	Licence   string            `json:"dfo.licence"`
	Dataset   Dataset           `json:"dfo.dataset"`
	Ref       json.RawMessage   `json:"dfo.ref,omitzero"`
	Retention []Retention       `json:"dfo.retention,omitzero"`
	Question  codec.Opt[string] `json:"dfo.question,omitzero"`
	FetchedAt codec.Opt[string] `json:"dfo.fetched_at,omitzero"`
	Steps     []Step            `json:"dfo.steps,omitzero"`
	LeftOut   json.RawMessage   `json:"dfo.left_out,omitzero"`

	PartyTotals []json.RawMessage `json:"dfo.party_totals_left_out,omitzero"`
	// The shared key can name only the members of a ref. A dataset without one
	// keeps its entries under a key of this SDK, which other clients ignore.
	PartyTotalsWithoutRef []json.RawMessage `json:"dfogen.party_totals_left_out,omitzero"`
}

// Dataset is the value of the key dfo.dataset.
type Dataset struct {
	MemberCitations     []Citation           `json:"member_citations"`
	Warnings            []Warning            `json:"warnings"`
	Departures          []Departure          `json:"departures"`
	RequestedOperations []RequestedOperation `json:"requested_operations"`
	Assumptions         []Assumption         `json:"assumptions"`
	Complete            bool                 `json:"complete"`
	Missing             []Missing            `json:"missing"`
	HeldUntil           codec.Opt[string]    `json:"held_until"`
	Pinned              bool                 `json:"pinned"`
	Stale               bool                 `json:"stale"`
	LayoutVersion       string               `json:"layout_version"`
	MemberRows          []int64              `json:"member_rows"`
}

// Departure is one way in which a reading differs from the question.
type Departure struct {
	Code       string            `json:"code"`
	Text       string            `json:"text"`
	Asked      codec.Opt[string] `json:"asked"`
	Shown      codec.Opt[string] `json:"shown"`
	BindingRef codec.Opt[string] `json:"binding_ref"`
}

// RequestedOperation is a calculation that the question asked for.
type RequestedOperation struct {
	Verb       string            `json:"verb"`
	Phrase     string            `json:"phrase"`
	Over       codec.Opt[string] `json:"over"`
	TargetYear codec.Opt[int64]  `json:"target_year"`
}

// Assumption is something that Search took for granted.
type Assumption struct {
	Kind       string   `json:"kind"`
	BindingRef string   `json:"binding_ref"`
	Text       string   `json:"text"`
	Refs       []string `json:"refs"`
}

// Step is one step of a recipe.
type Step struct {
	Verb  string           `json:"verb"`
	By    []string         `json:"by"`
	Limit codec.Opt[int64] `json:"limit"`
	Per   []string         `json:"per,omitempty"`
}

var (
	count       = shape.Integer("an integer of at least 0", 0, 1<<53)
	version     = shape.Is("1, 2 or 3; a later format needs a later client", func(v string) bool { return v == "1" || v == "2" || v == "3" })
	partyTotals = shape.All(shape.FilledList, shape.ListOf(shape.All(
		shape.Closed(shape.Properties{"spec_id": shape.String, "role": shape.Text, "entities": shape.ListOf(shape.Text), "provenance?": stringOrNull, "kept_in?": shape.Any}),
		shape.Is("an entry whose kept_in lists series and their time_periods, each once and in order", func(entry map[string]any) bool {
			data, _ := json.Marshal(entry) // What was decoded always encodes.
			return totals.Valid(data)
		}))))

	// plainKeys hold text, and all other keys hold JSON.
	plainKeys = []string{VersionKey, "dfo.sentence", "dfo.licence"}

	keyShapes = shape.Properties{
		VersionKey:     version,
		"dfo.sentence": shape.String,
		"dfo.licence?": shape.String,
		"dfo.citation": citation(shape.Closed),
		"dfo.sources?": stringList,
		"dfo.dataset": shape.Closed(shape.Properties{
			"member_citations": shape.ListOf(citation(shape.Closed)),
			"warnings":         shape.ListOf(shape.Closed(warning.With(shape.Properties{"spec_id?": stringOrNull}))),
			"departures": shape.ListOf(shape.Closed(shape.Properties{
				"code": shape.String, "text": shape.String, "asked?": stringOrNull, "shown?": stringOrNull, "binding_ref?": stringOrNull,
			})),
			"requested_operations": shape.ListOf(shape.Closed(shape.Properties{
				"verb": shape.String, "phrase": shape.String, "over?": stringOrNull, "target_year?": shape.OrNull(integer),
			})),
			"assumptions": shape.ListOf(shape.Closed(shape.Properties{
				"kind": shape.String, "binding_ref": shape.String, "text": shape.String, "refs": stringList,
			})),
			"complete":       shape.Boolean,
			"missing":        missing(shape.Closed),
			"held_until":     dayOrNull,
			"pinned":         shape.Boolean,
			"stale":          shape.Boolean,
			"layout_version": shape.String,
			"member_rows":    shape.ListOf(count),
		}),
		RefKey + "?":      refformat.Shape,
		"dfo.retention?":  shape.ListOf(shape.Open(retention)),
		"dfo.question?":   shape.String,
		"dfo.fetched_at?": instant,
		"dfo.steps?": shape.ListOf(shape.Closed(shape.Properties{
			"verb": shape.String, "by": stringList, "limit": shape.OrNull(integer), "per?": shape.All(shape.FilledList, shape.SetOf(shape.Text)),
		})),
		"dfo.left_out?": shape.Closed(shape.Properties{"complete": shape.Boolean, "series": shape.ListOf(shape.Open(shape.Properties{
			"coordinates": shape.MapOf(shape.String),
			"step":        shape.Open(shape.Properties{"verb": shape.String, "node": count}),
			"side":        shape.String, "reason": shape.String, "rows": count,
		}))}),
		"dfo.party_totals_left_out?":    partyTotals,
		"dfogen.party_totals_left_out?": partyTotals,
	}

	// Version 0.1.0 of this SDK wrote only two properties of dfo.dataset, and whole sources in dfo.sources.
	earlyDataset   = shape.Closed(shape.Properties{"complete": shape.Boolean, "member_citations": shape.ListOf(citation(shape.Closed))})
	earlyKeyShapes = keyShapes.With(shape.Properties{"dfo.dataset": earlyDataset, "dfo.sources?": shape.ListOf(shape.AnyObject)})
)

// Names reports whether the format has a key.
func Names(key string) bool { return keyShapes[key] != nil || keyShapes[key+"?"] != nil }

// CheckVersion returns nil if a file is saved in a format that is known.
func CheckVersion(keys map[string]string) *shape.Fault {
	text, ok := keys[VersionKey]
	if !ok {
		return faultAt("/"+VersionKey, "is missing, so no DFO client saved the file")
	}
	if fault := version(text); fault != nil {
		return faultAt("/"+VersionKey, "is %.20q and %s", text, fault.Problem)
	}
	return nil
}

// ReadMetadata reads the keys of a saved file. The result has a retention and a
// count of rows for each member. The count is -1 in a file that 0.1.0 saved.
func ReadMetadata(keys map[string]string) (*Metadata, *shape.Fault) {
	if fault := CheckVersion(keys); fault != nil {
		return nil, fault
	}
	object := map[string]json.RawMessage{}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		switch text := keys[key]; {
		case !Names(key):
		case slices.Contains(plainKeys, key) && utf8.ValidString(text):
			object[key], _ = json.Marshal(text) // A string always encodes.
		default:
			if fault := shape.Any.Check([]byte(text)); fault != nil {
				return nil, fault.Under(key)
			}
			object[key] = json.RawMessage(text)
		}
	}
	_, hasSources := keys["dfo.sources"]
	early, shapes := hasSources && earlyDataset.Check(object["dfo.dataset"]) == nil, keyShapes
	if early {
		shapes = earlyKeyShapes
	}
	var m Metadata
	data, _ := json.Marshal(object) // Each value was checked.
	if fault := decode(data, shape.Open(shapes), &m); fault != nil {
		return nil, fault
	}

	named := readRef(m.Ref)
	if early {
		m.Dataset.MemberRows = slices.Repeat([]int64{-1}, len(m.Dataset.MemberCitations))
	}
	if m.Retention == nil {
		assumed := Retention{HeldUntil: m.Dataset.HeldUntil}
		if m.Dataset.Pinned {
			assumed = Retention{Pinned: codec.Some(true)}
		}
		m.Retention = slices.Repeat([]Retention{assumed}, len(m.Dataset.MemberCitations))
	}
	if early && m.Ref == nil {
		return &m, countFault("/dfo.retention", len(m.Retention), len(m.Dataset.MemberCitations))
	}
	return &m, cmp.Or(
		m.versionFault(named),
		countFault("/dfo.dataset/member_citations", len(m.Dataset.MemberCitations), len(named.Members)),
		countFault("/dfo.dataset/member_rows", len(m.Dataset.MemberRows), len(named.Members)),
		countFault("/dfo.retention", len(m.Retention), len(named.Members)),
		retentionFault("/dfo.dataset", m.Dataset.Pinned, m.Dataset.HeldUntil, m.Retention),
		// 0.1.0 did not record which parts were missing.
		completeFault("/dfo.dataset", m.Dataset.Complete || early, m.Dataset.Missing),
		m.partyTotalsFault(named),
	)
}

// leastVersion is the earliest format that can hold the dataset.
func (m *Metadata) leastVersion(named ref) string {
	switch {
	case len(named.Members) == 0 || named.Members[0].Roots == nil:
		return "1"
	case slices.ContainsFunc(m.Steps, func(s Step) bool { return len(s.Per) > 0 }):
		return "3"
	}
	return "2"
}

func (m *Metadata) versionFault(named ref) *shape.Fault {
	least := m.leastVersion(named)
	for i, step := range m.Steps {
		switch at := fmt.Sprintf("/dfo.steps/%d/per", i); {
		case len(step.Per) == 0:
		case step.Verb != "rank" || least == "1":
			return faultAt(at, "belongs only to a rank that computed a derived member")
		case overlap(step.Per, step.By):
			return faultAt(at, "names a role that the step ranks by")
		}
	}
	if m.Version != least && (m.Version != "3" || least != "2") {
		return faultAt("/"+VersionKey, "must be %s for this ref and these steps", least)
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

// partyTotalsFault checks that the entries name the ref's dataset members, or the roots of its derived ones, in order.
func (m *Metadata) partyTotalsFault(named ref) *shape.Fault {
	var left []identified
	for _, member := range named.Members {
		if left = append(left, member.Roots...); member.Roots == nil {
			left = append(left, member.Spec)
		}
	}
	for i, raw := range m.PartyTotals {
		var entry identified
		_ = json.Unmarshal(raw, &entry) // Its shape was checked.
		next := slices.Index(left, entry)
		if next < 0 {
			return faultAt(fmt.Sprintf("/dfo.party_totals_left_out/%d/spec_id", i), "must name a dataset member or a root of the ref, in the ref's order")
		}
		left = left[next:]
	}
	return nil
}

// Write returns the keys. It settles the format's version and dfo.sources itself.
func (m *Metadata) Write() (map[string]string, *shape.Fault) {
	m.Version, m.Sources = m.leastVersion(readRef(m.Ref)), []string{}
	for _, source := range m.Citation.Sources {
		m.Sources = append(m.Sources, source.Label)
	}
	var object map[string]json.RawMessage
	data, err := json.Marshal(m)
	if err = cmp.Or(err, json.Unmarshal(data, &object)); err != nil {
		return nil, faultAt("", "is not JSON: %v", err)
	}
	keys := map[string]string{}
	for key, value := range object {
		text := string(value)
		if slices.Contains(plainKeys, key) {
			_ = json.Unmarshal(value, &text) // It was a string a moment ago.
		}
		keys[key] = text
	}
	_, fault := ReadMetadata(keys)
	return keys, fault
}
