package dfo

// A manifest describes one version of a dataset, or one result of an analysis. This file reads both kinds.

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo/internal/cache"
	"github.com/dfogen/dfogen/runtime/dfo/internal/totals"
)

// manifest describes one built version of a dataset.
type manifest struct {
	*wire.Manifest
	location
}

// checkIsOf returns a violation unless the manifest is that of the ref's spec and version.
func (m *manifest) checkIsOf(ref RefMember) *Error {
	switch {
	case m.GetDefinition().GetSpecID() != ref.Spec.SpecID:
		return m.violation("/definition/spec_id", "is not the ref's")
	case m.GetContentVersion() != ref.ContentVersion:
		return m.violation("/content_version", "is not the ref's")
	}
	return nil
}

// rows returns the server's count of the version's rows, or -1 if it gave none.
func (m *manifest) rows() int64 {
	if coverage := m.GetCoverage(); present(m.Manifest, &m.Coverage) && present(coverage, &coverage.Rows) {
		return coverage.GetRows()
	}
	return -1
}

func (m *manifest) notes() (notes []Note) {
	for _, w := range m.GetWarnings() {
		notes = append(notes, Note{string(w.GetCode()), cmp.Or(string(w.GetSeverity()), "warn"), w.GetMessage(), m.GetDefinition().GetSpecID()}) //nolint:unconvert // A later contract may make any of these an enum.
	}
	return distinct(notes)
}

// dataWarnings returns the manifest's warnings above info severity. One that states no severity counts.
func (m *manifest) dataWarnings() (warnings []Warning) {
	for _, note := range m.notes() {
		if note.Severity != "info" {
			warnings = append(warnings, Warning{Class: ErrDataWarning, Code: codes.Code(note.Code), Message: cmp.Or(note.Message, note.Code)})
		}
	}
	return warnings
}

// maxListed is far above the number of warnings, sources or options that a manifest or
// an answer has. It bounds the memory that the client spends on them, and the lines that it logs.
const maxListed = 10_000

// checkLengths refuses a manifest if any of its lists, given by their lengths, is too long to read.
func (l location) checkLengths(lengths ...int) *Error {
	if slices.Max(lengths) <= maxListed {
		return nil
	}
	return errorf(codes.ResponseTooLarge, "the manifest has a list of %d items, and the client reads at most %d; report it", slices.Max(lengths), maxListed).describing(l)
}

// accept returns an error unless the fetch may go on with the manifest's version. It applies [Strict].
func (f *fetch) accept(m *manifest) error {
	if fault := m.checkLengths(len(m.GetWarnings()), len(m.GetCitation().GetSources()), len(m.GetArtifacts())); fault != nil {
		return fault
	}
	if !plainID.MatchString(m.GetDefinition().GetSpecID()) {
		return m.violation("/definition/spec_id", "is not an id")
	}
	if !plainID.MatchString(m.GetContentVersion()) {
		return m.violation("/content_version", "is not an id")
	}
	if warnings := m.dataWarnings(); f.strict && len(warnings) > 0 {
		return warnings[0].raised().describing(m.location)
	}
	return nil
}

// served is an artifact's rendering as the server states it.
type served map[string]json.RawMessage

func (m *manifest) rendering(index int) served {
	return as[served](m.GetArtifacts()[index].GetRendering())
}

// is reports whether the artifact has a format, bundle and layout. The long layout is served as a number.
func (s served) is(r Rendering) bool {
	return as[string](s["format"]) == r.Format && string(s["bundle"]) == fmt.Sprint(r.Bundle) &&
		(as[string](s["layout"]) == frameLayout) == (r.Layout == frameLayout)
}

func (s served) withoutPartyTotals() bool {
	return string(s["without_party_totals"]) == "true" || string(s["party_totals"]) == "false"
}

// reshaping returns the sorted names of the options that reshaped the artifact's table.
func (s served) reshaping() []string {
	return slices.DeleteFunc([]string{columnsOption, groupByOption, pivotOption}, func(name string) bool { return isNothing(s[name]) })
}

// artifactIn returns the index of the artifact of a rendering, or -1. If there are
// several, it prefers one that the given options reshaped. The party-totals cut plays no part.
func (m *manifest) artifactIn(r Rendering, reshaping []string) int {
	found := -1
	for i := range m.GetArtifacts() {
		if rendering := m.rendering(i); rendering.is(r) && slices.Equal(rendering.reshaping(), reshaping) {
			return i
		} else if rendering.is(r) && found < 0 {
			found = i
		}
	}
	return found
}

// artifactOf returns the index of the artifact with this digest, or -1.
func (m *manifest) artifactOf(digest string) int {
	return slices.IndexFunc(m.GetArtifacts(), func(a wire.ArtifactEntryModel) bool { return a.GetArtifactDigest() == digest })
}

// fileAt reads an artifact, whose url must be on the API's origin.
func (c *Client) fileAt(m *manifest, index int) (file, error) {
	artifact := &m.GetArtifacts()[index]
	path, query, ok := c.transport.OnOrigin(artifact.GetURL())
	if !ok {
		return file{}, m.violation(fmt.Sprintf("/artifacts/%d/url", index), "is not a route on the API's origin")
	}
	return file{artifactRequest(path, query), artifact.GetArtifactDigest(), artifact.GetBytes()}, nil
}

// refMember names one of the version's files for a ref, which admits only three properties of a definition.
func (m *manifest) refMember(r reading, digest string, rendering Rendering) RefMember {
	d := m.GetDefinition()
	definition := fmt.Appendf(nil, `{"schema_version":%d,"spec_id":%s,"identity":%s}`, d.GetSchemaVersion(), jsonOf(d.GetSpecID()), jsonOf(d.GetIdentity()))
	return RefMember{
		Parts:          r.parts,
		Sentence:       r.spec.Sentence,
		Spec:           RefSpec{SpecID: d.GetSpecID(), Definition: definition},
		ContentVersion: m.GetContentVersion(),
		Artifact:       RefArtifact{Digest: digest, Rendering: rendering},
	}
}

// member describes a version whose file has arrived, and issues its warnings.
func (f *fetch) member(ref RefMember, m *manifest, got cache.Artifact) *fetched {
	for _, w := range m.dataWarnings() {
		f.warn(w)
	}
	result := &fetched{
		ref:    ref,
		member: newMember(got, m.GetCitation(), m.GetRetention()),
		layout: ref.Artifact.Rendering.Layout,
		notes:  m.notes(),
		totals: readTotals(ref.Spec.SpecID, as[map[string]json.RawMessage](m.GetTrace())["party_totals_left_out"]),
	}
	if i := m.artifactOf(ref.Artifact.Digest); i >= 0 && result.layout == "" {
		result.layout = strings.Trim(string(m.rendering(i)["layout"]), `"`)
	}
	result.member.Rows = m.rows()
	return result
}

func newMember(got cache.Artifact, citation *wire.CitationModel, retention *wire.RetentionModel) Member {
	m := Member{Parquet: got.Data, Rows: -1, FetchedAt: got.FetchedAt, FromCache: got.Cached, Citation: Citation{Text: citation.GetText()}}
	for _, source := range citation.GetSources() {
		// The licence has two spellings, and a revision of the contract may have either or both.
		text := as[map[string]string](&source)
		m.Citation.Sources = append(m.Citation.Sources, Source{
			Ref: source.GetRef(), Label: source.GetLabel(), URL: source.GetURL(),
			Licence: cmp.Or(text["licence"], text["license"]), LicenceURL: cmp.Or(text["licence_url"], text["license_url"]),
		})
	}
	if retention != nil && present(retention, &retention.Pinned) {
		m.Pinned = codec.Some(retention.GetPinned())
	}
	if !m.Pinned.Value() {
		m.HeldUntil = dayOf(as[string](retention.GetHeldUntil()))
	}
	return m
}

// dayOf returns the day in UTC of a time or a date, or "" if the text is neither.
func dayOf(text string) string {
	t, err := codec.DateTime(text).Time()
	if err != nil {
		return ""
	}
	return t.UTC().Format(time.DateOnly)
}

// readTotals keeps the entries of a party_totals_left_out list that the contract lets a client read.
func readTotals(specID string, list json.RawMessage) (read []LeftOutTotals) {
	for _, raw := range as[[]json.RawMessage](list) {
		if totals.Valid(raw) {
			entry := as[LeftOutTotals](raw)
			entry.SpecID = specID
			read = append(read, entry)
		}
	}
	return read
}

// derivedManifest describes the result of an analysis. Every SDK can fetch a derived
// ref, but not every contract describes this manifest, so it is not a type of package wire.
type derivedManifest struct {
	SpecID          string                       `json:"spec_id"`
	ContentVersion  string                       `json:"content_version"`
	Citation        *wire.CitationModel          `json:"citation,omitzero"`
	Retention       *wire.RetentionModel         `json:"retention,omitzero"`
	Recipe          map[string]json.RawMessage   `json:"recipe,omitzero"`
	Roots           []map[string]json.RawMessage `json:"roots,omitzero"`
	LeftOut         []json.RawMessage            `json:"left_out,omitzero" wire:"nullable"`
	LeftOutComplete codec.Opt[bool]              `json:"left_out_complete,omitzero"`
	Extra           codec.Extra
}

// check returns a violation unless the manifest is that of the member, and says what was left out in a form that reads.
func (m *derivedManifest) check(ref RefMember, at location) *Error {
	switch {
	case m == nil:
		return at.violation("", "is not a manifest")
	case m.SpecID != ref.Spec.SpecID:
		return at.violation("/spec_id", "is not the ref's")
	case m.ContentVersion != ref.ContentVersion:
		return at.violation("/content_version", "is not the ref's")
	case codec.StateOf(m, &m.LeftOut) == codec.WrongType:
		return at.violation("/left_out", "is neither a list nor null")
	}
	return at.checkLengths(len(m.Citation.GetSources()), len(m.Roots))
}

// leftOut returns nil if the server kept no record of the series that the recipe dropped.
func (m *derivedManifest) leftOut() *LeftOutSeries {
	if m.LeftOut == nil && m.LeftOutComplete.Or(true) {
		return nil
	}
	left := &LeftOutSeries{Series: make([]DroppedSeries, len(m.LeftOut)), Complete: m.LeftOutComplete.Or(true)}
	for i, raw := range m.LeftOut {
		_ = json.Unmarshal(raw, &left.Series[i]) // A series that is described oddly was still dropped.
	}
	return left
}

// any applies the series-left-out rule.
func (l *LeftOutSeries) any() bool { return l != nil && (len(l.Series) > 0 || !l.Complete) }

func seriesLeftOut() Warning {
	return warningf(codes.SeriesLeftOut, "the analysis left out series that lack the data it needs; the dataset's LeftOut lists them")
}

// member describes an analysis result whose file has arrived.
func (m *derivedManifest) member(ref RefMember, got cache.Artifact) *fetched {
	result := &fetched{ref: ref, member: newMember(got, m.Citation, m.Retention), layout: frameLayout, leftOut: m.leftOut()}
	for _, root := range m.Roots {
		result.totals = append(result.totals, readTotals(as[string](root["spec_id"]), root["party_totals_left_out"])...)
	}
	// A saved file must list the entries in the order of the ref's roots.
	position := func(t LeftOutTotals) int {
		return slices.IndexFunc(ref.Roots, func(root Root) bool { return root.SpecID == t.SpecID })
	}
	slices.SortStableFunc(result.totals, func(a, b LeftOutTotals) int { return position(a) - position(b) })
	var top recipeNode
	_ = json.Unmarshal(m.Recipe["tree"], &top) // A node that does not read is no step.
	result.steps = top.steps(nil)
	return result
}

// recipeNode is a step of a recipe in the form that the server stores.
type recipeNode struct {
	OpSpec struct {
		Verb       string
		Parameters map[string]json.RawMessage
	} `json:"op_spec"`
	Inputs map[string]*recipeNode
}

// steps appends the steps of the node's inputs, the main input first, and then its own.
func (n *recipeNode) steps(steps []Step) []Step {
	if n == nil || n.OpSpec.Verb == "" {
		return steps
	}
	main := "frame_ref"
	if n.OpSpec.Verb == "compare" { // The server stores a comparison with its sides swapped.
		main = "right_frame_ref"
	}
	steps = n.Inputs[main].steps(steps)
	for _, slot := range slices.Sorted(maps.Keys(n.Inputs)) {
		if slot != main {
			steps = n.Inputs[slot].steps(steps)
		}
	}
	parameters := n.OpSpec.Parameters
	step := Step{Verb: n.OpSpec.Verb, By: []string{}}
	for _, name := range []string{"group_by", "entity_by", "rank_by", "numerator_by", "join_keys"} {
		if by := as[[]string](parameters[name]); by != nil {
			step.By = by
			break
		}
	}
	if limit, ok := as[codec.Opt[int64]](parameters["limit"]).Get(); ok {
		step.Limit = codec.Some(limit)
	}
	if per := as[[]string](parameters["partition_by"]); len(per) > 0 && step.Verb == "rank" {
		step.Per = per
	}
	return append(steps, step)
}
