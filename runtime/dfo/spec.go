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
	"github.com/dfogen/dfogen/runtime/codec"
)

// Spec is one reading of a question: what a dataset holds, whatever its version.
// It can be stored as JSON and given to [Client.FetchSpec] later.
type Spec struct {
	SpecID       string          `json:"spec_id"`
	Definition   json.RawMessage `json:"definition,omitzero"` // the server's, unmodified
	Sentence     string          `json:"sentence,omitzero"`   // a fetch asks Search for it when it is empty
	EntityGroups json.RawMessage `json:"entity_groups,omitzero"`
}

// readSpec takes the spec's pointer as a format, which is filled in only for a fault.
func readSpec(w *wire.Spec, pointer string, indexes ...any) (Spec, *Error) {
	if w.Definition.SpecID != w.SpecID {
		return Spec{}, violation(fmt.Sprintf(pointer, indexes...)+"/definition/spec_id", "differs from the spec's spec_id")
	}
	spec := Spec{SpecID: w.SpecID, Sentence: w.Resolved.RenderedSentence.Value()}
	spec.Definition, _ = codec.Marshal(&w.Definition) // what was decoded encodes
	if groups := entityGroups(w); groups != nil {
		spec.EntityGroups, _ = codec.Marshal(groups)
	}
	return spec, nil
}

// entityGroups is nil when the spec has none.
func entityGroups(w *wire.Spec) map[string]wire.EntityGroup {
	if len(w.Resolved.EntityGroups) == 0 {
		return nil
	}
	return w.Resolved.EntityGroups
}

// identity is zero when the definition holds none that reads.
func (s Spec) identity() wire.BaseIdentity {
	var definition wire.SpecDefinition
	_ = codec.Unmarshal(s.Definition, &definition)
	return definition.Identity
}

// Roles returns the keys that [Entities] takes for this spec, such as "origin",
// "destination" or "place", each with the entities that it is bound to. An open role has none.
func (s Spec) Roles() map[string][]string {
	identity := s.identity()
	roles := map[string][]string{}
	for _, role := range identity.OpenRoles {
		roles[callerKey(string(role))] = nil
	}
	for role, entities := range identity.Entities {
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
		return nil, errorf(codes.InvalidArgument, "a spec without its Definition cannot have its entities changed; take the spec from an Answer")
	}
	roles := s.Roles()
	binding := map[string][]string{}
	maps.Copy(binding, s.identity().Entities)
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

// groupsKeptBy returns the spec's entity groups of the roles that built binds as the spec does.
func (s Spec) groupsKeptBy(built wire.BaseIdentity) map[string]wire.EntityGroup {
	var groups map[string]wire.EntityGroup
	_ = codec.Unmarshal(s.EntityGroups, &groups) // what does not read names no group
	own := s.identity().Entities
	maps.DeleteFunc(groups, func(role string, _ wire.EntityGroup) bool {
		return !slices.Equal(slices.Sorted(slices.Values(own[role])), slices.Sorted(slices.Values(built.Entities[role])))
	})
	if len(groups) == 0 {
		return nil
	}
	return groups
}
