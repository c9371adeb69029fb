package dfo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/out/wire"
)

// Spec is one reading of a question: what a dataset holds, whatever its version.
// It can be stored as JSON and given to [Client.FetchSpec] later.
type Spec struct {
	SpecID       string          `json:"spec_id"`
	Definition   json.RawMessage `json:"definition,omitzero"` // The server's definition, unmodified.
	Sentence     string          `json:"sentence,omitzero"`   // A fetch asks Search for it when it is empty.
	EntityGroups json.RawMessage `json:"entity_groups,omitzero"`
}

// String returns the spec's sentence, if it has one, and its id.
func (s Spec) String() string {
	return strings.TrimSpace(line(s.Sentence) + " [" + phrase(s.SpecID) + "]")
}

// SpecIDs returns the spec's own id, which makes a spec a target of a check of stored versions.
func (s Spec) SpecIDs() ([]string, error) { return []string{s.SpecID}, nil }

// readSpec takes the spec's pointer as a format, which is filled in only for a fault.
func readSpec(w *wire.Spec, pointer string, indexes ...any) (Spec, *Error) {
	if w.GetDefinition().GetSpecID() != w.GetSpecID() {
		return Spec{}, violation(fmt.Sprintf(pointer, indexes...)+"/definition/spec_id", "differs from the spec's spec_id")
	}
	spec := Spec{SpecID: w.GetSpecID(), Sentence: w.GetResolved().GetRenderedSentence(), Definition: jsonOf(w.GetDefinition())}
	if groups := w.GetResolved().GetEntityGroups(); len(groups) > 0 {
		spec.EntityGroups = jsonOf(groups)
	}
	return spec, nil
}

// check refuses a spec that was built or changed in Go, and cannot be posted.
func (s Spec) check() error {
	if s.SpecID == "" {
		return errorf(codes.InvalidArgument, "the spec has no SpecID; take one from an Answer's Specs")
	}
	if s.Definition != nil {
		if err := json.Unmarshal(s.Definition, new(struct{})); err != nil {
			return NewError(codes.InvalidArgument, "the spec's Definition is not the server's JSON object", err)
		}
	}
	return nil
}

func noDefinition(what string) error {
	return errorf(codes.InvalidArgument, "a spec without its Definition cannot %s; take the spec from an Answer", what)
}

// identityJSON returns the identity in the spec's definition, or nil if there is none.
func (s Spec) identityJSON() json.RawMessage {
	return as[map[string]json.RawMessage](s.Definition)["identity"]
}

func (s Spec) identity() *wire.BaseIdentity { return as[*wire.BaseIdentity](s.identityJSON()) }

func (s Spec) openRoles() []string { return as[[]string](s.identity().GetOpenRoles()) }

// Roles returns the keys that [Entities] takes for this spec, such as "origin",
// "destination" or "place", each with the entities that it is bound to. An open role has none.
func (s Spec) Roles() map[string][]string {
	roles := map[string][]string{}
	for _, role := range s.openRoles() {
		roles[callerKey(role)] = nil
	}
	for role, entities := range s.identity().GetEntities() {
		roles[callerKey(role)] = entities
	}
	has := func(key string) bool { _, ok := roles[key]; return ok }
	if flow := rules.RoleKeysFlow(); slices.ContainsFunc(flow, has) {
		for _, key := range slices.DeleteFunc(flow, has) {
			roles[key] = nil
		}
	}
	return roles
}

// callerKey is the key that callers know a wire role by.
func callerKey(role string) string {
	for key, wireRole := range rules.RoleKeys() {
		if wireRole == role {
			return key
		}
	}
	return role
}

// rebound applies the role-keys rule: it returns the spec's whole entity binding
// after the changes, in which nil unbinds a role.
func (s Spec) rebound(changes map[string][]string) (map[string][]string, error) {
	if s.Definition == nil {
		return nil, noDefinition("have its entities changed")
	}
	roles := s.Roles()
	binding := map[string][]string{}
	maps.Copy(binding, s.identity().GetEntities())
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		if _, known := roles[key]; !known && len(roles) > 0 {
			return nil, errorf(codes.InvalidArgument, "%q is not a role of this spec; use %s", key, strings.Join(slices.Sorted(maps.Keys(roles)), " or "))
		}
		if callerKey(key) != key {
			return nil, errorf(codes.InvalidArgument, "%q is the server's name for a role; use %s", key, callerKey(key))
		}
		role := cmp.Or(rules.RoleKeys()[key], key)
		if binding[role] = changes[key]; changes[key] == nil {
			delete(binding, role)
		}
	}
	return binding, nil
}

// groupsKeptBy returns the spec's entity groups on the roles that another identity
// binds to the same entities. It returns nil if that leaves none.
func (s Spec) groupsKeptBy(identity json.RawMessage) json.RawMessage {
	own, other := s.identity().GetEntities(), as[*wire.BaseIdentity](identity).GetEntities()
	groups := as[map[string]wire.EntityGroup](s.EntityGroups)
	maps.DeleteFunc(groups, func(role string, _ wire.EntityGroup) bool {
		return len(own[role]) == 0 || !slices.Equal(slices.Sorted(slices.Values(own[role])), slices.Sorted(slices.Values(other[role])))
	})
	if len(groups) == 0 {
		return nil
	}
	return jsonOf(groups)
}

// Entity is a country, an organisation or a group that a role can be bound to.
type Entity struct {
	ID    string `json:"id"` // Such as "country/KEN". [Entities] takes it.
	Label string `json:"label"`
	Kind  string `json:"kind,omitempty"` // Such as "country" or "group".
}

// String returns the label and the id.
func (e Entity) String() string { return phrase(e.Label) + " (" + phrase(e.ID) + ")" }
