package dfo

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/runtime/codec/bom"
	"github.com/dfogen/dfogen/runtime/dfo/internal/shape"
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
	var ref Ref
	if fault := ref.stored().Parse(bom.Trim(data)); fault != nil {
		return Ref{}, brokenFormat(notARef, fault)
	}
	return ref, nil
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
func (r *Ref) UnmarshalJSON(data []byte) error { return unmarshal(r, data, ParseRef) }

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

// The rest of this file describes the frozen formats 1 and 2, for reading.

// The rules that a ref of the right shape can break.
const (
	specIDMismatch = "definition_spec_id_mismatch"
	repeatedSpecID = "repeated_spec_id"
)

var (
	executionForm = regexp.MustCompile(`^[0-9A-Za-z.+-]+(\|[0-9A-Za-z.+-]+){2}$`)
	yearForm      = regexp.MustCompile(`^[0-9]{4}$`)
)

// stored ties the ref to its JSON, which [Ref.MarshalJSON] writes.
func (r *Ref) stored() shape.Value {
	var version int
	member := func(m *RefMember, o *shape.Object) {
		if version == 2 {
			m.derivedProperties(o)
		} else {
			m.datasetProperties(o)
		}
		o.Required("sentence", shape.Text(&m.Sentence))
		o.Required("artifact", shape.Closed.Object(m.Artifact.properties))
	}
	return shape.Closed.Object(func(o *shape.Object) {
		o.Required("format_version", shape.Integer(&version, "1 or 2; a later format needs a later client", 1, 2))
		o.Required("members", shape.Objects(&r.Members, shape.Closed, member).Filled().Check(r.checkSpecIDs))
	}).Writing(r)
}

func (m *RefMember) datasetProperties(o *shape.Object) {
	o.Required("content_version", hexID(&m.ContentVersion, "cv_", 32))
	o.Required("parts", shape.List(&m.Parts, shape.Text))
	o.Required("spec", shape.Closed.Object(func(o *shape.Object) {
		o.Required("spec_id", hexID(&m.Spec.SpecID, "spec_", 32))
		o.Required("definition", shape.Raw(&m.Spec.Definition, shape.Closed.Object(func(o *shape.Object) {
			o.Required("schema_version", shape.Integer(new(int), "an integer", math.Inf(-1), math.Inf(1)))
			o.Required("spec_id", hexID(new(string), "spec_", 32))
			o.Required("identity", shape.AnyObject(new(json.RawMessage)))
		})))
	}))
}

func (m *RefMember) derivedProperties(o *shape.Object) {
	o.Required("content_version", hexID(&m.ContentVersion, "ocv_", 32))
	o.Required("parts", shape.List(&m.Parts, shape.String).Where("an empty list", func(json.RawMessage) bool { return len(m.Parts) == 0 }))
	o.Required("spec", shape.Closed.Object(func(o *shape.Object) {
		o.Required("spec_id", hexID(&m.Spec.SpecID, "ops_", 32))
		o.Required("recipe", shape.Closed.Object(func(o *shape.Object) {
			o.Required("normal_form_hash", hexID(&m.Spec.Recipe.NormalFormHash, "rnf_", 32))
			o.Required("replay_key", hexID(&m.Spec.Recipe.ReplayKey, "rpk_", 32))
		}))
	}))
	o.Required("output_digest", hexID(&m.OutputDigest, "out_", 32))
	o.Required("roots", shape.Objects(&m.Roots, shape.Closed, (*Root).properties).Filled().Distinct())
	o.Required("execution_identity", shape.Is(&m.ExecutionIdentity, `three versions joined by "|"`, executionForm.MatchString))
	period := func(p *ResolvedPeriod) shape.Value { return shape.Closed.Object(p.properties) }
	o.Required("resolved_periods", shape.List(&m.ResolvedPeriods, period).Distinct())
}

func (a *RefArtifact) properties(o *shape.Object) {
	o.Required("digest", hexID(&a.Digest, "sha256:", 64))
	o.Required("rendering", shape.Closed.Object(a.Rendering.properties))
}

func (r *Rendering) properties(o *shape.Object) {
	o.Required("format", shape.OneOf(&r.Format, "csv", "xlsx", "parquet"))
	o.Required("bundle", shape.Bool(&r.Bundle))
	o.Optional("layout", shape.OneOf(&r.Layout, frameLayout))
	// The cut has two spellings.
	o.Optional("without_party_totals", shape.Is(&r.WithoutPartyTotals, "true, or left out", func(b bool) bool { return b }))
	o.Optional("party_totals", shape.Is(new(bool), "false, or left out", func(b bool) bool { return !b }).Then(func() { r.WithoutPartyTotals = true }))
}

func (r *Root) properties(o *shape.Object) {
	o.Required("spec_id", hexID(&r.SpecID, "spec_", 32))
	o.Required("content_version", hexID(&r.ContentVersion, "cv_", 32))
	o.Required("rendering", shape.Closed.Object(func(o *shape.Object) {
		r.Rendering.properties(o)
		o.Optional("groupby", shape.Raw(&r.Rendering.Groupby, shape.Closed.Object(groupbyProperties)))
	}))
}

func groupbyProperties(o *shape.Object) {
	var levels map[string]int
	depth := func(n *int) shape.Value { return shape.Integer(n, "an integer from 0 to 99", 0, 99) }
	o.Required("by", shape.List(new([]string), shape.Text).Filled().Distinct())
	o.Required("op", shape.OneOf(new(string), "sum"))
	o.Optional("levels", shape.Map(&levels, depth).Where("an object that is not empty", func(json.RawMessage) bool { return len(levels) > 0 }))
}

func (p *ResolvedPeriod) properties(o *shape.Object) {
	o.Required("anchor", shape.OneOf(&p.Anchor, "latest"))
	o.Required("offset", shape.Raw(&p.Offset, shape.Integer(new(int), "an integer of at most 0", math.Inf(-1), 0)))
	o.Required("rule", shape.OneOf(&p.Rule, "half1"))
	o.Required("period", shape.Is(&p.Period, "a year of four digits", yearForm.MatchString))
}

// checkSpecIDs holds the two rules that the shape of a member cannot state. Its pointers start at the list of members.
func (r *Ref) checkSpecIDs(json.RawMessage) *shape.Fault {
	seen := map[string]bool{}
	for i, m := range r.Members {
		at := fmt.Sprintf("/%d/spec", i)
		if !m.derived() && as[Spec](m.Spec.Definition).SpecID != m.Spec.SpecID {
			return &shape.Fault{Pointer: at + "/definition/spec_id", Problem: "differs from the member's spec_id", Rule: specIDMismatch}
		}
		if seen[m.Spec.SpecID] {
			return &shape.Fault{Pointer: at + "/spec_id", Problem: "repeats an earlier member's", Rule: repeatedSpecID}
		}
		seen[m.Spec.SpecID] = true
	}
	return nil
}

func hexID(id *string, prefix string, digits int) shape.Value {
	want := fmt.Sprintf("a string of the form %s[0-9a-f]{%d}", prefix, digits)
	return shape.Is(id, want, func(text string) bool { return isHexID(text, prefix, digits) })
}

// isHexID reports whether text is a prefix followed by so many hexadecimal digits in lower case.
func isHexID(text, prefix string, digits int) bool {
	hex, ok := strings.CutPrefix(text, prefix)
	return ok && len(hex) == digits && strings.Trim(hex, "0123456789abcdef") == ""
}
