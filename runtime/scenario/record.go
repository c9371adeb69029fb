// Package scenario reads scenario records and serves their HTTP exchanges.
//
// A record is one call of a client, the requests that the call makes with the
// response to each, and the outcome of each step. [Open] reads a folder of
// them. A [Player] holds a client to one record's exchanges, and a [Mock]
// serves them over HTTP. The package links only the standard library.
package scenario

import (
	"cmp"
	"encoding/json"
	"net/url"
)

// formatVersion is the only record format there is.
const formatVersion = 1

// Scenario is one record, with its body files read and its base URL found.
type Scenario struct {
	FormatVersion float64    `json:"format_version"`
	Name          string     `json:"name"`
	Description   string     `json:"description"`
	Origin        Origin     `json:"origin"`
	Call          []Step     `json:"call"`
	Exchanges     []Exchange `json:"exchanges"`
	// Expect holds an outcome for each step of Call.
	Expect []json.RawMessage `json:"expect"`

	// BaseURL is the one that the exchanges were recorded under.
	BaseURL *url.URL `json:"-"`
	// Source is the record's JSON text.
	Source []byte `json:"-"`
}

// Origin says where a record came from.
type Origin struct {
	// Kind is "recorded" or "synthetic".
	Kind string `json:"kind"`

	BaseURL    string `json:"base_url"`
	Commit     string `json:"dfo_commit"`
	RecordedAt string `json:"recorded_at"`

	DerivedFrom string `json:"derived_from"`
	Edit        string `json:"edit"`
}

// Step is one action of a call. Op decides which other fields apply.
type Step struct {
	Op          string `json:"op"`
	Question    string `json:"question"`
	OperationID string `json:"operation_id"`

	// Part and Option each hold an index, as a float64, or a string.
	Part   any `json:"part"`
	Option any `json:"option"`

	Spec json.RawMessage `json:"spec"`
	Ref  json.RawMessage `json:"ref"`

	Layout      string `json:"layout"`
	Partial     bool   `json:"partial"`
	Strict      bool   `json:"strict"`
	PartyTotals bool   `json:"party_totals"`

	// Window holds "all", "latest" or a pair of years.
	Window any `json:"window"`
	// Entities holds a nil list for a role to drop.
	Entities map[string][]string `json:"entities"`
	// Facets holds "" for a null ref.
	Facets map[string]string `json:"facets"`

	// Tree is the recipe of an analysis.
	Tree json.RawMessage `json:"tree"`
	// Latest holds true, false or "stored".
	Latest any `json:"latest"`
	// Include is nil when the step names no list, which differs from an empty one.
	Include []string `json:"include"`

	// Targets and Built belong to a check of stored versions. Built is the saved form of an earlier check.
	Targets []Target        `json:"targets"`
	Built   json.RawMessage `json:"built"`
}

// Target is something whose stored versions are checked. One of its fields is set.
type Target struct {
	Spec json.RawMessage `json:"spec"`
	Ref  json.RawMessage `json:"ref"`
	Tree json.RawMessage `json:"tree"`
}

// Exchange is a request that the call makes, and the response that it gets.
type Exchange struct {
	Request  Request  `json:"request"`
	Response Response `json:"response"`
}

// Request describes the request to expect. One of Path, OriginPath and URL is set.
type Request struct {
	Method string `json:"method"`
	// Path is relative to the base URL.
	Path string `json:"path"`
	// OriginPath is relative to the base URL's origin.
	OriginPath string `json:"origin_path"`
	// URL is absolute, and outside the API.
	URL string `json:"url"`
	// JSON holds the members that the body must have. It may have others.
	JSON map[string]any `json:"json"`
}

// String gives the method and the target as the record spells it.
func (r Request) String() string {
	return r.Method + " " + cmp.Or(r.Path, r.OriginPath, r.URL)
}

// Response is the response to give. At most one of JSON and BodyFile is set.
type Response struct {
	Status   int               `json:"status"`
	Headers  map[string]string `json:"headers"`
	JSON     json.RawMessage   `json:"json"`
	BodyFile string            `json:"body_file"`

	// File is the content of BodyFile.
	File []byte `json:"-"`
}
