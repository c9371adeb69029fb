package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/dialect"
	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/dfo/version"
	"github.com/dfogen/dfogen/runtime/scenario"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

// apiPrefix starts the document's paths. In a request, the base URL takes its place.
const apiPrefix = "/api"

var clientIdentity = regexp.MustCompile(`^dfo-go/` + regexp.QuoteMeta(version.Version) + ` \(Go \d+\.\d+\)$`)

// checkHeaders wants the client to name itself to the API, and to be a stranger elsewhere.
func checkHeaders(request scenario.Request, header http.Header) error {
	identity := header.Values(rules.ClientIdentityHeader)
	switch {
	case request.URL == "" && (len(identity) != 1 || !clientIdentity.MatchString(identity[0])):
		return fmt.Errorf("%s is %q, and must match %s", rules.ClientIdentityHeader, identity, clientIdentity)
	case request.URL != "" && len(identity) > 0:
		return fmt.Errorf("%s was sent outside the API", rules.ClientIdentityHeader)
	case request.URL != "" && len(header.Values("Authorization")) > 0:
		return errors.New("the key was sent outside the API")
	}
	return nil
}

// inspector stands before a player, and checks against the OpenAPI document each request that the player accepts.
type inspector struct {
	Replayer
	player    http.RoundTripper
	exchanges []scenario.Exchange // those still to come

	step  scenario.Step
	given openapi.Objects // what the server has given the client
	err   error           // the first request that the document refuses
}

// begin starts a step. What a step's spec holds came from the server before the record began.
func (in *inspector) begin(step scenario.Step) {
	var spec struct {
		Definition struct{ Identity json.RawMessage }
		Groups     json.RawMessage `json:"entity_groups"`
	}
	_ = json.Unmarshal(step.Spec, &spec) // most steps have none
	in.step = step
	in.given.Add(spec.Definition.Identity)
	in.given.Add(spec.Groups)
}

// RoundTrip implements http.RoundTripper.
func (in *inspector) RoundTrip(r *http.Request) (*http.Response, error) {
	var body bytes.Buffer // whose Bytes are nil if the request has none
	if sent := r.Body; sent != nil {
		defer sent.Close()
		r = r.Clone(r.Context())
		r.Body = io.NopCloser(io.TeeReader(sent, &body)) // the player reads all of it
	}
	response, err := in.player.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	exchange := in.exchanges[0]
	in.exchanges = in.exchanges[1:]
	// Any other target is a URL that the server gave.
	if exchange.Request.Path != "" && in.err == nil {
		if reasons := in.check(exchange.Request, r, body.Bytes()); reasons != nil {
			in.err = fmt.Errorf("the OpenAPI document refuses %s\n%s", exchange.Request, strings.Join(reasons, "\n"))
		}
	}
	in.given.Add(exchange.Response.JSON)
	return response, nil
}

func (in *inspector) check(recorded scenario.Request, r *http.Request, body []byte) (reasons []string) {
	path, _, _ := strings.Cut(apiPrefix+recorded.Path, "?")
	// The server has answered these for longer than the document has described them.
	for _, route := range []dialect.Route{dialect.DerivedManifest, dialect.DerivedFile, dialect.DerivedFiles} {
		if _, matches := openapi.Values(route.Path, path); matches && in.Document.Operation(r.Method, route.Path) == nil {
			return nil
		}
	}
	op := in.Document.Find(r.Method, path)
	if op == nil {
		return []string{"it has no such route"}
	}
	values, _ := openapi.Values(op.Path, path)
	request := openapi.Request{
		Values: values, Query: r.URL.Query(), Headers: slices.Sorted(maps.Keys(r.Header)),
		Body: body, Echoes: openapi.Echoes(body, &in.given), OpenQuery: op.ID == dialect.Head.Operation,
	}
	if in.Observe != nil {
		in.Observe(in.step, op, request)
	}
	return op.Check(request)
}

// followRoutes gives each request of a record the path that its operation has now.
func (r Replayer) followRoutes(s *scenario.Scenario) {
	if r.WrittenFor == nil {
		return
	}
	for i := range s.Exchanges {
		request := &s.Exchanges[i].Request
		path, _, _ := strings.Cut(apiPrefix+request.Path, "?")
		was := r.WrittenFor.Find(request.Method, path)
		if was == nil {
			continue
		}
		if now := r.Document.ByID(was.ID); now != nil && strings.HasPrefix(now.Path, apiPrefix+"/") {
			values, _ := openapi.Values(was.Path, path)
			request.Path = strings.TrimPrefix(openapi.Fill(now.Path, values), apiPrefix) + strings.TrimPrefix(apiPrefix+request.Path, path)
		}
	}
}
