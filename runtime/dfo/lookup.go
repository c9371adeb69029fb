//dfogen:flow lookup

package dfo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
)

// Match is what a name stands for.
type Match struct {
	Name       string   `json:"name"`
	Status     string   `json:"status"`               // "resolved", "ambiguous", "not_found", or "not_held" for an entity without data.
	Entity     Entity   `json:"entity,omitzero"`      // It is zero unless the name is resolved or not held.
	Candidates []Entity `json:"candidates,omitempty"` // The entities that an ambiguous name may mean, or the nearest to one that was not found.
}

// Resolved reports whether the name stands for one entity that can be fetched.
func (m Match) Resolved() bool {
	return m.Status == string(wire.ResolveResultStatusResolved) && m.Entity.ID != ""
}

// String gives the name with its entity, or else with its status and candidates.
func (m Match) String() string {
	if m.Resolved() {
		return fmt.Sprintf("%q is %v", phrase(m.Name), m.Entity)
	}
	text := fmt.Sprintf("%q is %s", phrase(m.Name), strings.ReplaceAll(phrase(m.Status), "_", " "))
	separator := "; it may mean "
	for _, candidate := range m.Candidates {
		text, separator = text+separator+candidate.String(), " or "
	}
	return text
}

// Matches holds a [Match] for each name that was looked up, in order.
type Matches []Match

// IDs returns the ids that [Entities] takes. A group, such as the Sahel, has one
// id of its own. The first name that is not resolved fails with match_unresolved, and the error has its Candidates.
func (matches Matches) IDs() ([]string, error) {
	ids := make([]string, len(matches))
	for i, m := range matches {
		if !m.Resolved() {
			e := errorf(codeMatchUnresolved, "%v", m)
			e.Candidates = m.Candidates
			return nil, e
		}
		ids[i] = m.Entity.ID
	}
	return ids, nil
}

// namesAtOnce is the most names that the server takes in one request.
const namesAtOnce = 25

// Lookup finds the countries, organisations and groups that names stand for. A
// name that does not resolve is no error here: its [Match] says so.
func (c *Client) Lookup(ctx context.Context, entityNames ...string) (Matches, error) {
	asked, ok := names(entityNames...)
	if !ok || slices.ContainsFunc(asked, func(name string) bool { return !utf8.ValidString(name) }) {
		return nil, errorf(codes.InvalidArgument, "Lookup needs one or more names in UTF-8, none of them blank")
	}
	return run(ctx, c, c.limits.Call, func(ctx context.Context, c *call) (matches Matches, _ error) {
		for batch := range slices.Chunk(asked, namesAtOnce) {
			req, s := new(wire.GraphResolveRequest), c.sender(c.limits.Attempt)
			put(&req.Texts, batch)
			answer, err := s.api().Graph.Resolve(ctx, req)
			if err != nil {
				return nil, err
			}
			if len(answer.GetResults()) != len(batch) {
				return nil, s.last.violation("/results", "does not have one result for each name")
			}
			for i, result := range answer.GetResults() {
				match := Match{Name: batch[i], Status: string(result.GetStatus()), Entity: entityOf(result.GetEntity())}
				for _, candidate := range slices.Concat(result.GetCandidates(), result.GetNearMatches()) {
					match.Candidates = append(match.Candidates, entityOf(&candidate))
				}
				match.Candidates = distinct(match.Candidates)
				matches = append(matches, match)
			}
		}
		return matches, nil
	})
}

func entityOf(w *wire.EntityRef) Entity { return Entity{w.GetRef(), w.GetLabel(), string(w.GetKind())} }
