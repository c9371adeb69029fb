// Package provenance holds the two formats in which DFO's clients store where a
// dataset came from: the provenance record, and the metadata of a saved file.
// Reading either checks all its rules, and so does writing.
package provenance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo/internal/refformat"
	"github.com/dfogen/dfogen/runtime/dfo/internal/shape"
)

// Record is a provenance record. An Opt without a value is written as null.
type Record struct {
	FormatVersion int64             `json:"format_version"`
	Sentence      string            `json:"sentence"`
	Citation      Citation          `json:"citation"`
	FetchedAt     codec.Opt[string] `json:"fetched_at"`
	Question      codec.Opt[string] `json:"question"`
	Ref           json.RawMessage   `json:"ref"`
	Pinned        bool              `json:"pinned"`
	HeldUntil     codec.Opt[string] `json:"held_until"`
	Warnings      []Warning         `json:"warnings"`
	Complete      bool              `json:"complete"`
	Missing       []Missing         `json:"missing"`
	Members       []Member          `json:"members"`
}

// Member is what a record says of one member of its ref.
type Member struct {
	SpecID         string            `json:"spec_id"`
	ContentVersion string            `json:"content_version"`
	Digest         string            `json:"digest"`
	Parts          []string          `json:"parts"`
	Sentence       string            `json:"sentence"`
	Citation       Citation          `json:"citation"`
	Pinned         codec.Opt[bool]   `json:"pinned"`
	HeldUntil      codec.Opt[string] `json:"held_until"`
}

// Citation credits the sources of a dataset or of a member.
type Citation struct {
	Text    string   `json:"text"`
	Sources []Source `json:"sources"`
}

// Source is one source in a [Citation].
type Source struct {
	Ref        string            `json:"ref"`
	Label      string            `json:"label"`
	Licence    codec.Opt[string] `json:"licence"`
	LicenceURL codec.Opt[string] `json:"licence_url"`
	URL        codec.Opt[string] `json:"url"`
}

// Warning is a remark by the server.
type Warning struct {
	Code     string            `json:"code"`
	Severity string            `json:"severity"`
	Message  string            `json:"message"`
	SpecID   codec.Opt[string] `json:"spec_id"`
}

// Missing is a part of the question that a partial fetch left out.
type Missing struct {
	PartIndex int64           `json:"part_index"`
	Part      json.RawMessage `json:"part"`
	Kind      string          `json:"kind"`
	Message   string          `json:"message"`
	Options   []Option        `json:"options"`
}

// Option is one way to settle a [Missing] part.
type Option struct {
	Label     string          `json:"label"`
	Mentions  []string        `json:"mentions"`
	DataQuery json.RawMessage `json:"data_query"`
}

// Retention says how long the server keeps one member.
type Retention struct {
	Pinned    codec.Opt[bool]   `json:"pinned"`
	HeldUntil codec.Opt[string] `json:"held_until"`
}

// Retain returns a dataset's retention from its members'. It is pinned if it has
// members and all are. Otherwise it is held until the earliest day of those that are not.
func Retain(members []Retention) (pinned bool, heldUntil string) {
	pinned = len(members) > 0
	for _, m := range members {
		if day := m.HeldUntil.Value(); !m.Pinned.Value() {
			pinned, heldUntil = false, min(cmp.Or(heldUntil, day), cmp.Or(day, heldUntil))
		}
	}
	return pinned, heldUntil
}

// The shapes that both formats use. The record's objects are open, and those of a saved file are closed.
var (
	stringOrNull = shape.OrNull(shape.String)
	stringList   = shape.ListOf(shape.String)
	integer      = shape.Integer("an integer", -1<<53, 1<<53)
	dayOrNull    = shape.OrNull(onTheCalendar("a day that exists, as YYYY-MM-DD", time.DateOnly, ""))
	instant      = onTheCalendar("a time that exists, as YYYY-MM-DDThh:mm:ss with a zone", time.RFC3339,
		`T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)`)
	retention = shape.Properties{"pinned": shape.OrNull(shape.Boolean), "held_until": dayOrNull}
	warning   = shape.Properties{"code": shape.String, "severity": shape.String, "message": shape.String}
)

// onTheCalendar admits a day, followed by the pattern rest, that layout parses.
func onTheCalendar(want, layout, rest string) shape.Shape {
	pattern := regexp.MustCompile(`^\d{4}-\d\d-\d\d` + rest + `$`)
	return shape.Is(want, func(text string) bool {
		t, err := time.Parse(layout, text)
		return err == nil && t.Year() > 0 && pattern.MatchString(text)
	})
}

func citation(object func(shape.Properties) shape.Shape) shape.Shape {
	return object(shape.Properties{"text": shape.String, "sources": shape.ListOf(object(shape.Properties{
		"ref": shape.String, "label": shape.String, "licence?": stringOrNull, "licence_url?": stringOrNull, "url?": stringOrNull,
	}))})
}

func missing(object func(shape.Properties) shape.Shape) shape.Shape {
	return shape.ListOf(object(shape.Properties{
		"part_index": integer,
		"part":       shape.Open(shape.Properties{"status": shape.Any}),
		"kind":       shape.OneOf("choice", "no_data", "not_understood", "unsupported", "timed_out", "unknown"),
		"message":    shape.String,
		"options":    shape.ListOf(object(shape.Properties{"label": shape.String, "mentions": stringList, "data_query": shape.AnyObject})),
	}))
}

// The version comes first, since nothing else can be expected of a later format.
var recordShape = shape.All(
	shape.Open(shape.Properties{"format_version": shape.Integer("1; a later format needs a later client", 1, 1)}),
	shape.Open(shape.Properties{
		"sentence":   shape.String,
		"citation":   citation(shape.Open),
		"fetched_at": shape.OrNull(instant),
		"question":   stringOrNull,
		"ref":        shape.OrNull(refformat.Shape),
		"pinned":     shape.Boolean,
		"held_until": dayOrNull,
		"warnings":   shape.ListOf(shape.Open(warning.With(shape.Properties{"spec_id": stringOrNull}))),
		"complete":   shape.Boolean,
		"missing":    missing(shape.Open),
		"members": shape.ListOf(shape.Open(retention.With(shape.Properties{
			"spec_id": shape.String, "content_version": shape.String, "digest": shape.String,
			"parts": stringList, "sentence": shape.String, "citation": citation(shape.Open),
		}))),
	}))

// ReadRecord reads a provenance record.
func ReadRecord(data []byte) (*Record, *shape.Fault) {
	var r Record
	if fault := decode(data, recordShape, &r); fault != nil {
		return nil, fault
	}
	named := readRef(r.Ref).Members
	if fault := countFault("/members", len(r.Members), len(named)); fault != nil {
		return nil, fault
	}
	var held []Retention
	for i, m := range r.Members {
		want := named[i]
		same := []bool{m.SpecID == want.Spec.SpecID, m.ContentVersion == want.ContentVersion,
			m.Digest == want.Artifact.Digest, slices.Equal(m.Parts, want.Parts), m.Sentence == want.Sentence}
		if n := slices.Index(same, false); n >= 0 {
			name := []string{"spec_id", "content_version", "digest", "parts", "sentence"}[n]
			return nil, faultAt(fmt.Sprintf("/members/%d/%s", i, name), "differs from that of the ref's member")
		}
		held = append(held, Retention{m.Pinned, m.HeldUntil})
	}
	return &r, cmp.Or(retentionFault("", r.Pinned, r.HeldUntil, held), completeFault("", r.Complete, r.Missing))
}

// Write returns the record's JSON.
func (r *Record) Write() ([]byte, *shape.Fault) {
	r.FormatVersion = 1
	data, err := json.Marshal(r)
	if err != nil {
		return nil, faultAt("", "is not JSON: %v", err)
	}
	_, fault := ReadRecord(data)
	return data, fault
}

// decode checks data and fills v. JSON that v keeps as text loses its spaces.
func decode(data []byte, s shape.Shape, v any) *shape.Fault {
	fault := s.Check(data)
	if fault == nil {
		var compact bytes.Buffer
		_ = json.Compact(&compact, data) // The check found it to be JSON.
		shape.Decode(compact.Bytes(), v)
	}
	return fault
}

// ref is what the rules need of a ref.
type ref struct {
	Members []struct {
		Parts          []string
		Sentence       string
		ContentVersion string `json:"content_version"`
		Spec           identified
		Roots          []identified // Only a derived member has any.
		Artifact       struct{ Digest string }
	}
}

type identified struct {
	SpecID string `json:"spec_id"`
}

// readRef reads a ref whose shape was checked. One that is null or absent has no members.
func readRef(data json.RawMessage) (r ref) {
	_ = json.Unmarshal(data, &r)
	return r
}

func faultAt(pointer, format string, args ...any) *shape.Fault {
	return &shape.Fault{Pointer: pointer, Problem: fmt.Sprintf(format, args...)}
}

func countFault(pointer string, entries, members int) *shape.Fault {
	if entries != members {
		return faultAt(pointer, "has %d entries for the ref's %d members", entries, members)
	}
	return nil
}

func retentionFault(at string, pinned bool, heldUntil codec.Opt[string], members []Retention) *shape.Fault {
	switch wantPinned, wantDay := Retain(members); {
	case pinned != wantPinned:
		return faultAt(at+"/pinned", "must be %t, as the members' retention gives", wantPinned)
	case heldUntil.Value() != wantDay:
		return faultAt(at+"/held_until", "must be %s, as the members' retention gives", cmp.Or(wantDay, "null"))
	}
	return nil
}

func completeFault(at string, complete bool, missing []Missing) *shape.Fault {
	if complete != (len(missing) == 0) {
		return faultAt(at+"/complete", "must be true exactly when no part is missing")
	}
	return nil
}
