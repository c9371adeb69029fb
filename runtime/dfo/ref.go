package dfo

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/dfogen/dfogen/runtime/dfo/internal/refformat"
	"github.com/dfogen/dfogen/runtime/internal/bom"
)

// Ref names the exact versions that a [Dataset] holds. Store it as JSON and give
// it to [Client.FetchRef] later. Every DFO client reads and writes the same JSON.
type Ref struct {
	Members []RefMember `json:"members"`
}

// RefMember names one version: of a dataset, or of a frame that an analysis derived.
type RefMember struct {
	Parts          []string `json:"parts"`
	Sentence       string   `json:"sentence"`
	Spec           RefSpec  `json:"spec"`
	ContentVersion string   `json:"content_version"`

	// The server computes these four, for a derived member only.
	OutputDigest      string           `json:"output_digest,omitzero"`
	Roots             []Root           `json:"roots,omitzero"`
	ExecutionIdentity string           `json:"execution_identity,omitzero"`
	ResolvedPeriods   []ResolvedPeriod `json:"resolved_periods,omitzero"`

	Artifact RefArtifact `json:"artifact"`
}

// RefSpec says what a member is. A dataset has a Definition, a derived frame a Recipe.
type RefSpec struct {
	SpecID     string          `json:"spec_id"`
	Definition json.RawMessage `json:"definition,omitzero"`
	Recipe     Recipe          `json:"recipe,omitzero"`
}

// Recipe holds the hashes by which a ref names an analysis. To describe one for the server to run, use package recipe.
type Recipe struct {
	NormalFormHash string `json:"normal_form_hash"` // It names the computation, on any data.
	ReplayKey      string `json:"replay_key"`       // It names the computation on its roots, by one engine.
}

// RefArtifact names a member's file.
type RefArtifact struct {
	Digest    string    `json:"digest"`
	Rendering Rendering `json:"rendering"`
}

// Rendering is the form in which a version was asked for.
type Rendering struct {
	Format             string `json:"format"`
	Bundle             bool   `json:"bundle"`
	Layout             string `json:"layout,omitzero"` // It is "frame", or empty for the long layout.
	WithoutPartyTotals bool   `json:"without_party_totals,omitzero"`
}

// Root is a dataset version that an analysis read.
type Root struct {
	SpecID         string `json:"spec_id"`
	ContentVersion string `json:"content_version"`
	Rendering      struct {
		Rendering
		Groupby json.RawMessage `json:"groupby,omitzero"` // The sum that it was read with, if any.
	} `json:"rendering"`
}

// ResolvedPeriod is the year that a recipe's relative period came to.
type ResolvedPeriod struct {
	Anchor string      `json:"anchor"`
	Offset json.Number `json:"offset"`
	Rule   string      `json:"rule"`
	Period string      `json:"period"`
}

// ParseRef reads a ref of format 1 or 2, with or without a byte-order mark. A ref
// that breaks the format fails with [ErrFormat], and the error's Pointer says where.
func ParseRef(data []byte) (Ref, error) {
	data = bom.Trim(data)
	if fault := refformat.Check(data); fault != nil {
		return Ref{}, brokenFormat(notARef, fault)
	}
	// A rendering may spell the cut in a second way, which the check admits only as false.
	type spelling struct {
		Rendering struct {
			PartyTotals *bool `json:"party_totals"`
		}
	}
	var ref struct{ Members []RefMember }
	var spelt struct {
		Members []struct {
			Artifact spelling
			Roots    []spelling
		}
	}
	var compact bytes.Buffer
	if err := cmp.Or(json.Compact(&compact, data), json.Unmarshal(compact.Bytes(), &ref), json.Unmarshal(data, &spelt)); err != nil {
		return Ref{}, NewError(codeFormatInvalid, notARef, err)
	}
	normalise := func(r *Rendering, s spelling) {
		r.WithoutPartyTotals = r.WithoutPartyTotals || s.Rendering.PartyTotals != nil
	}
	for i, member := range spelt.Members {
		normalise(&ref.Members[i].Artifact.Rendering, member.Artifact)
		for j, root := range member.Roots {
			normalise(&ref.Members[i].Roots[j].Rendering.Rendering, root)
		}
	}
	return Ref(ref), nil
}

const notARef = "use a Dataset's Ref unchanged, as this is not a valid one"

// checked returns a copy of a ref that may have been built or changed in Go.
func (r Ref) checked() (Ref, error) {
	if r.Members == nil {
		return Ref{}, errorf(codeRefUnavailable, "the ref is empty; if it is a Dataset's, that dataset's NoRef says why")
	}
	data, err := r.MarshalJSON()
	if err != nil {
		return Ref{}, NewError(codeFormatInvalid, notARef, err)
	}
	return ParseRef(data)
}

// UnmarshalJSON is [ParseRef], except that null leaves r as it is.
func (r *Ref) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	ref, err := ParseRef(data)
	if err == nil {
		*r = ref
	}
	return err
}

// MarshalJSON writes the shared format. The zero Ref is null.
func (r Ref) MarshalJSON() ([]byte, error) {
	if r.Members == nil {
		return []byte("null"), nil
	}
	members := slices.Clone(r.Members)
	for i, m := range members {
		members[i].Parts = append([]string{}, m.Parts...)
		if m.derived() {
			members[i].ResolvedPeriods = append([]ResolvedPeriod{}, m.ResolvedPeriods...)
		}
	}
	return json.Marshal(struct {
		FormatVersion int         `json:"format_version"`
		Members       []RefMember `json:"members"`
	}{r.FormatVersion(), members})
}

// String returns the ref's JSON, which [ParseRef] reads.
func (r Ref) String() string { return printed(r) }

// String returns the member's JSON.
func (m RefMember) String() string { return printed(m) }

// FormatVersion is 1 for a ref of datasets and 2 for a ref of derived frames.
func (r Ref) FormatVersion() int {
	if slices.ContainsFunc(r.Members, RefMember.derived) {
		return 2
	}
	return 1
}

// Equal reports whether both refs name the same specs, versions and renderings, in order.
// Sentences, parts and file digests do not count.
func (r Ref) Equal(other Ref) bool {
	return slices.EqualFunc(r.Members, other.Members, func(a, b RefMember) bool {
		return a.Spec.SpecID == b.Spec.SpecID && a.Spec.Recipe == b.Spec.Recipe &&
			a.ContentVersion == b.ContentVersion && a.Artifact.Rendering == b.Artifact.Rendering
	})
}

// SameData reports whether both refs hold the same observations, in order,
// whatever the file format, the layout or the recipe that led to them.
func (r Ref) SameData(other Ref) bool {
	return slices.EqualFunc(r.Members, other.Members, func(a, b RefMember) bool {
		if a.derived() || b.derived() {
			return a.derived() == b.derived() && a.OutputDigest == b.OutputDigest
		}
		return a.ContentVersion == b.ContentVersion &&
			a.Artifact.Rendering.WithoutPartyTotals == b.Artifact.Rendering.WithoutPartyTotals
	})
}

// SpecIDs returns the ids of the specs that the ref reads: those of its members, or of a derived member's roots.
func (r Ref) SpecIDs() (ids []string, err error) {
	for _, m := range r.Members {
		if !m.derived() {
			ids = append(ids, m.Spec.SpecID)
		}
		for _, root := range m.Roots {
			ids = append(ids, root.SpecID)
		}
	}
	return ids, nil
}

func (m RefMember) derived() bool { return m.Spec.Recipe != Recipe{} }
