//dfogen:flow stored versions

package dfo

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/bom"
	"github.com/dfogen/dfogen/runtime/dfo/internal/shape"
)

// Target is something that reads specs: a [Spec], a [Ref] or a recipe.
type Target interface {
	SpecIDs() ([]string, error)
}

// StoredVersions says which version of each of some specs the server would serve
// without building. Store it as JSON beside what you made from the data, and
// compare a later one with [StoredVersions.ChangedSince]. Every DFO client reads and writes the same JSON.
type StoredVersions struct {
	Heads []Head // They are sorted by SpecID.
}

// Head is the stored version of one spec.
type Head struct {
	SpecID         string
	ContentVersion string // It is empty if the server has no version to serve.
}

// maxHeads is the most specs that one check covers.
const maxHeads = 64

// StoredVersions checks the stored version of each spec that the targets read, of
// which there may be 1 to 64. It is one cheap request, which starts no build, and
// whose answer may be up to five minutes old.
func (c *Client) StoredVersions(ctx context.Context, targets ...Target) (*StoredVersions, error) {
	ids, err := specIDsOf(targets)
	if err != nil {
		return nil, err
	}
	return run(ctx, c, c.limits.Call, func(ctx context.Context, c *call) (*StoredVersions, error) {
		var params api.DatasetsReadHeadsParams
		put(&params.SpecID, ids)
		s := c.sender(c.limits.Attempt)
		answer, err := s.api().Datasets.ReadHeads(ctx, params)
		if err != nil {
			return nil, err
		}
		at, heads := s.last, make([]Head, len(ids))
		for i, entry := range answer.GetHeads() {
			asked, found := slices.BinarySearch(ids, entry.GetSpecID())
			if !found || heads[asked].SpecID != "" {
				return nil, at.violation(fmt.Sprintf("/heads/%d/spec_id", i), "was not asked for, or is answered twice")
			}
			if codec.StateOf(&entry, &entry.ContentVersion) != codec.IsNull && !isHexID(entry.GetContentVersion(), "cv_", 32) {
				return nil, at.violation(fmt.Sprintf("/heads/%d/content_version", i), "is neither a version nor null")
			}
			heads[asked] = Head{entry.GetSpecID(), entry.GetContentVersion()}
		}
		if i := slices.Index(heads, Head{}); i >= 0 {
			return nil, at.violation("/heads", "has no entry for "+ids[i])
		}
		return &StoredVersions{heads}, nil
	})
}

// specIDsOf returns each id once and sorted, so that two checks of the same specs share an entry in the server's cache.
func specIDsOf(targets []Target) (ids []string, err error) {
	for _, target := range targets {
		if target == nil {
			return nil, errorf(codes.InvalidArgument, "a target is nil; give a Spec, a Ref or a recipe")
		}
		own, err := target.SpecIDs()
		if err != nil {
			return nil, err
		}
		ids = append(ids, own...)
	}
	slices.Sort(ids)
	if ids = slices.Compact(ids); len(ids) == 0 || len(ids) > maxHeads {
		return nil, errorf(codes.InvalidArgument, "the targets read %d specs, and one check takes 1 to %d", len(ids), maxHeads)
	}
	if i := slices.IndexFunc(ids, func(id string) bool { return !isHexID(id, "spec_", 32) }); i >= 0 {
		return nil, errorf(codes.InvalidArgument, "%q is not a spec's id", phrase(ids[i]))
	}
	return ids, nil
}

// ChangedSince returns the sorted ids of the specs whose stored version is not the
// one in an earlier check. A spec that the earlier check lacks counts as changed.
func (v StoredVersions) ChangedSince(earlier *StoredVersions) []string {
	changed := []string{}
	for _, head := range v.Heads {
		if earlier == nil || !slices.Contains(earlier.Heads, head) {
			changed = append(changed, head.SpecID)
		}
	}
	slices.Sort(changed)
	return changed
}

// MarshalJSON writes the shared format.
func (v StoredVersions) MarshalJSON() ([]byte, error) {
	v.Heads = slices.SortedFunc(slices.Values(v.Heads), func(a, b Head) int { return strings.Compare(a.SpecID, b.SpecID) })
	return json.Marshal(shape.Closed.Object(v.properties).Written)
}

// UnmarshalJSON is [ParseStoredVersions], except that null leaves v as it is.
func (v *StoredVersions) UnmarshalJSON(data []byte) error {
	return unmarshal(v, data, parseStoredVersions)
}

// ParseStoredVersions reads the JSON of a check, with or without a byte-order mark.
// One that breaks the format fails with [ErrFormat], and the error's Pointer says where.
func ParseStoredVersions(data []byte) (*StoredVersions, error) {
	v, err := parseStoredVersions(data)
	if err != nil {
		return nil, err
	}
	return &v, nil
}

func parseStoredVersions(data []byte) (v StoredVersions, err error) {
	if fault := shape.Closed.Object(v.properties).Parse(bom.Trim(data)); fault != nil {
		return v, brokenFormat("check again, as this is not the JSON of StoredVersions", fault)
	}
	return v, nil
}

func (v *StoredVersions) properties(o *shape.Object) {
	o.Required("format_version", firstFormat())
	o.Required("heads", shape.Objects(&v.Heads, shape.Closed, func(h *Head, o *shape.Object) {
		o.Required("spec_id", hexID(&h.SpecID, "spec_", 32))
		o.Required("content_version", hexID(&h.ContentVersion, "cv_", 32).OrNull(h.ContentVersion == ""))
	}).Check(v.checkHeads))
}

func (v *StoredVersions) checkHeads(json.RawMessage) *shape.Fault {
	if len(v.Heads) == 0 || len(v.Heads) > maxHeads {
		return shape.Faultf("", "must be a list of 1 to %d heads", maxHeads)
	}
	for i := 1; i < len(v.Heads); i++ {
		if v.Heads[i].SpecID <= v.Heads[i-1].SpecID {
			return shape.Faultf(fmt.Sprintf("/%d/spec_id", i), "must sort after the one before it")
		}
	}
	return nil
}
