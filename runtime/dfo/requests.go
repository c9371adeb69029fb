package dfo

// This file builds the requests that the flows send. Only those that are a single value of an optional
// flow, such as a lookup's names, are left to that flow's file, as not every contract has their types.
//
// The contract promises only its strict members. Any other may become optional or
// nullable, or gain a schema, and its field then changes type. So fields are set
// with put, and are read with getters, as and present, none of which depends on that type.

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/dialect"
	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

// object is a JSON object that is built for a request.
type object = map[string]any

// put sets a field of a model to a value, through JSON if their types differ. A nil value leaves it absent.
func put[F any](field *F, value any) {
	if same, ok := value.(F); ok {
		*field = same
	} else if data, err := json.Marshal(value); err == nil && string(data) != "null" {
		_ = codec.Unmarshal(data, field) // The generator has checked that the contract takes what the client sends.
	}
}

// putIf sets a field that is posted only when it says something.
func putIf[F any](wanted bool, field *F, value any) {
	if wanted {
		put(field, value)
	}
}

// jsonOf returns the JSON of a value that was decoded, and that therefore encodes.
func jsonOf(value any) json.RawMessage {
	if raw, ok := value.(json.RawMessage); ok {
		return raw
	}
	data, _ := codec.Marshal(value)
	return data
}

// as reads the JSON of a value as a T. Whatever does not fit a T reads as zero.
func as[T any](value any) (result T) {
	_ = codec.Unmarshal(jsonOf(value), &result)
	return result
}

// isNothing reports whether a JSON value is absent or null, which a client reads alike.
func isNothing(value json.RawMessage) bool { return value == nil || string(value) == "null" }

// present reports whether a field of a decoded model held a value of its JSON type.
func present[M, F any](model *M, field *F) bool { return codec.StateOf(model, field) == codec.Present }

// Search.

func searchRequest(input any) *wire.SearchResolveRequest {
	req := new(wire.SearchResolveRequest)
	put(&req.Input, input)
	return req
}

func questionRequest(question string) *wire.SearchResolveRequest {
	input := new(wire.RawTextInput)
	put(&input.Query, question)
	return searchRequest(input)
}

// entry is one part of a question, as it is posted back to Search.
type entry = wire.DatasetResubmitInputEntry

func resubmitRequest(entries ...entry) *wire.SearchResolveRequest {
	input := new(wire.DatasetResubmitInput)
	put(&input.Entries, entries)
	return searchRequest(input)
}

func parsedEntry(restatement *wire.ParsedPart) entry {
	e := new(wire.ResubmitParsedEntry)
	put(&e.Part, restatement)
	return e
}

// identityEntry posts a reading of the part. The assumptions are those that Search stated for that reading.
func (p part) identityEntry(identity, groups json.RawMessage, assumptions []wire.Assumption) entry {
	e := new(wire.ResubmitIdentityEntry)
	put(&e.VariableText, cmp.Or(p.text, "dataset"))
	put(&e.Identity, identity)
	put(&e.EntityGroups, groups)
	put(&e.Assumptions, readAssumptions(assumptions))
	put(&e.Operations, p.operations)
	putIf(p.separate, &e.Separate, true)
	return e
}

// candidatesEntry posts the part's candidates in their order, which the server cannot work out again.
func (p part) candidatesEntry(w *wire.CandidatesPart) entry {
	candidates := make([]wire.ResubmitCandidate, len(p.gap.Options))
	for i, option := range p.gap.Options {
		put(&candidates[i].Identity, option.Spec.identityJSON())
		put(&candidates[i].EntityGroups, option.Spec.EntityGroups)
		put(&candidates[i].Assumptions, readAssumptions(w.GetReadingAssumptions()[option.Spec.SpecID]))
	}
	e := new(wire.ResubmitCandidatesEntry)
	put(&e.VariableText, p.text)
	put(&e.Candidates, candidates)
	put(&e.Ordering, w.GetCandidates().GetOrdering())
	put(&e.Truncated, w.GetCandidates().GetTruncated())
	put(&e.Operations, p.operations)
	putIf(p.separate, &e.Separate, true)
	return e
}

// placeholderEntry posts a part that has neither a reading nor a restatement.
// It returns nil for a status that the client does not know.
func (p part) placeholderEntry() entry {
	e := new(wire.ResubmitPlaceholderEntry)
	switch p.wire.(type) {
	case *wire.NoDataPart:
		put(&e.Status, wire.ResubmitPlaceholderEntryStatusNoData)
		putIf(p.gap.Reason != "", &e.Reason, p.gap.Reason)
	case *wire.UnsupportedPart:
		put(&e.Status, wire.ResubmitPlaceholderEntryStatusUnsupported)
		put(&e.Code, p.gap.Reason)
	default:
		return nil
	}
	put(&e.VariableText, p.text)
	put(&e.Operations, p.operations)
	putIf(p.separate, &e.Separate, true)
	return e
}

// conversionRequest asks Search for the specs of these parts, narrowed and in the unit that the options name.
func conversionRequest(parts []part, o *fetchOptions) (*wire.SearchResolveRequest, error) {
	entries := make([]entry, len(parts))
	for i, p := range parts {
		identity, err := convertedIdentity(p.spec, o)
		if err != nil {
			return nil, err
		}
		entries[i] = p.identityEntry(identity, p.spec.groupsKeptBy(identity), p.assumptions)
	}
	req, options := resubmitRequest(entries...), new(wire.ResolveOptions)
	put(&options.IncludeObservations, false)
	put(&req.ResponseOptions, options)
	return req, nil
}

// convertedIdentity changes an identity as the server would for the options' scope, and then binds its unit.
func convertedIdentity(spec Spec, o *fetchOptions) (json.RawMessage, error) {
	identity := objectOf(spec.identityJSON())
	if len(identity) == 0 {
		return nil, noDefinition("be converted")
	}
	if o.window != nil {
		identity["requested_window"] = o.window
	}
	if len(o.entities) > 0 {
		binding, err := spec.rebound(o.entities)
		if err != nil {
			return nil, err
		}
		open := slices.DeleteFunc(spec.openRoles(), func(role string) bool { return binding[role] != nil })
		if identity["entities"], identity["open_roles"] = binding, open; len(open) == 0 {
			delete(identity, "open_roles")
		}
	}
	facets := object{}
	if len(o.facets) == 0 {
		facets = objectOf(spec.identity().GetFacets())
	}
	for axis, ref := range o.facets {
		facets[axis] = object{"state": "value", "ref": nullIfEmpty(ref)}
	}
	unit := new(wire.IdentityFacetValueRequest)
	put(&unit.Request, o.unit())
	facets[unitAxis], identity["facets"] = unit, facets
	return json.Marshal(identity)
}

// objectOf returns the properties of a decoded object, each as its JSON.
func objectOf(value any) object {
	properties := object{}
	for name, property := range as[map[string]json.RawMessage](value) {
		properties[name] = property
	}
	return properties
}

const unitAxis = "unit"

// unitRequest is a currency at current prices, or at the constant prices of a base year.
type unitRequest struct {
	Currency string `json:"currency"`
	Prices   string `json:"prices"`
	BaseYear int64  `json:"base_year,omitzero"`
}

func (o *fetchOptions) unit() unitRequest {
	if o.baseYear == 0 {
		return unitRequest{o.currency, string(wire.IdentityUnitRequestPricesCurrent), 0}
	}
	return unitRequest{o.currency, string(wire.IdentityUnitRequestPricesConstant), int64(o.baseYear)}
}

func nullIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// Builds.

func yearsWindow(first, last int) wire.ScopeInputWindow {
	years := new(wire.WindowRange)
	put(&years.StartYear, first)
	put(&years.EndYear, last)
	return years
}

// scopeOf returns how the options narrow a spec, or nil if they do not. It refuses a spec that cannot be posted.
func scopeOf(spec Spec, o *fetchOptions) (*wire.ScopeInput, error) {
	if err := spec.check(); err != nil || !o.narrows() {
		return nil, err
	}
	scope := new(wire.ScopeInput)
	put(&scope.Window, o.window)
	if len(o.entities) > 0 {
		binding, err := spec.rebound(o.entities)
		if err != nil {
			return nil, err
		}
		put(&scope.Entities, binding)
	}
	facets := object{}
	for axis, ref := range o.facets {
		facets[axis] = object{"ref": nullIfEmpty(ref)}
	}
	putIf(len(facets) > 0, &scope.Facets, facets)
	return scope, nil
}

// buildRequest asks for a reading in the options' rendering and shape.
func buildRequest(r reading, o *fetchOptions) *wire.MintRequest {
	input := new(wire.SpecIDInput)
	put(&input.SpecID, r.spec.SpecID)
	put(&input.Definition, r.spec.Definition)
	put(&input.Scope, r.scope)

	options := object{"format": o.rendering.Format, "bundle": o.rendering.Bundle}
	if o.rendering.Layout != "" {
		options["layout"] = o.rendering.Layout
	}
	if o.rendering.WithoutPartyTotals {
		options[dialect.CutMember] = dialect.CutValue
	}
	maps.Copy(options, o.reshapeOptions())

	req := new(wire.MintRequest)
	put(&req.Input, input)
	put(&req.Options, options)
	return req
}

// The build options that reshape a table. An artifact's rendering names them too.
const (
	groupByOption = "groupby"
	pivotOption   = "pivot"
	columnsOption = "columns"
)

func (o *fetchOptions) reshapeOptions() object {
	options := object{}
	if o.groupBy != nil {
		groupBy := new(wire.GroupbyOptions)
		put(&groupBy.By, o.groupBy)
		putIf(len(o.levels) > 0, &groupBy.Levels, o.levels)
		options[groupByOption] = groupBy
	}
	if o.pivot.index != "" {
		pivot := new(wire.PivotOptions)
		put(&pivot.Index, o.pivot.index)
		put(&pivot.Columns, o.pivot.columns)
		options[pivotOption] = pivot
	}
	if o.columns != nil {
		options[columnsOption] = o.columns
	}
	return options
}

// Stored versions and their files.

// SelectorQuery returns the query, without its question mark, that asks a version's /file route for this rendering.
func (r Rendering) SelectorQuery() string {
	values := map[string]string{"format": r.Format, "bundle": strconv.FormatBool(r.Bundle), "layout": r.Layout}
	var pairs []string
	for _, key := range rules.FileSelectorQueryKeys() {
		if values[key] != "" {
			pairs = append(pairs, key+"="+url.QueryEscape(values[key]))
		}
	}
	return strings.Join(pairs, "&")
}

// selectorRequest asks for the member's version in the member's rendering, whatever the file's digest is now.
func (s *sender) selectorRequest(m RefMember) (*rest.Request, error) {
	route := dialect.FileSelector
	if m.derived() {
		route = dialect.DerivedFile
	}
	req, err := s.route(route, m.Spec.SpecID, m.ContentVersion).Request()
	if err == nil {
		req.Query = m.Artifact.Rendering.SelectorQuery()
	}
	return req, err
}

// derivedFileRequest asks for a derived member's file by its digest.
func (s *sender) derivedFileRequest(m RefMember) (*rest.Request, error) {
	return s.route(dialect.DerivedFiles, m.Spec.SpecID, m.ContentVersion, m.Artifact.Digest).Request()
}

// artifactRequest asks for a file at the path that its manifest gives.
func artifactRequest(path, query string) *rest.Request {
	return &rest.Request{Operation: dialect.Files.Operation, Route: dialect.Files.Path, Method: http.MethodGet, AtOrigin: true, Path: path, Query: query}
}

// headCall asks for the version of the member's spec that the server has stored.
func (s *sender) headCall(m RefMember) *rest.Call {
	call := s.route(dialect.Head, m.Spec.SpecID)
	call.Query("format", m.Artifact.Rendering.Format)
	call.Query("bundle", m.Artifact.Rendering.Bundle)
	if m.Artifact.Rendering.WithoutPartyTotals {
		call.Query(dialect.CutMember, dialect.CutValue)
	}
	if m.Artifact.Rendering.Layout != "" {
		call.Query("layout", m.Artifact.Rendering.Layout)
	}
	return call
}

func versionsParams() (params api.DatasetsListVersionsParams) {
	put(&params.Limit, 100)
	return params
}

// Analysis. Its bodies are plain JSON here, because a contract without that flow has no types for them.

func analysisBody(tree json.RawMessage, o *fetchOptions) object {
	body := object{"tree": tree, "latest": o.version == newestVersion}
	if o.version == storedVersion {
		body["latest"] = "stored"
	}
	if o.include != nil {
		body["include"] = o.include
	}
	return body
}

// derivedRoot is the tree that runs the recipe of a derived member again.
func derivedRoot(m RefMember) json.RawMessage {
	tree, _ := json.Marshal(object{"spec_id": m.Spec.SpecID, "content_version": m.ContentVersion}) // Strings always encode.
	return tree
}
