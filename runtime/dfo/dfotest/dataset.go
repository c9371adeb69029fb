package dfotest

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// Dataset is a table that a [Fake] serves. The fake computes nothing: unless Vary
// is set, it serves the same bytes whatever years, currency or shape a fetch asks for.
type Dataset struct {
	// Sentence says what the table holds, and identifies it: a later Dataset
	// with the same sentence and other bytes is its newer version.
	Sentence string
	// Text is the variable text of the part that it answers.
	Text string
	// Parquet is the file. table.Encode makes one from rows. A test that reads
	// no rows may leave it empty.
	Parquet  []byte
	Citation dfo.Citation
	// Caveats make a fetch of an answer issue a SearchWarning, and a strict one fail.
	Caveats []string
	// Slow makes the build an operation to poll. Without it, a mint is done at once and has no ID.
	// The slow result of a recipe is pending the first time that it is asked for.
	Slow bool

	// Entities gives the spec its roles, such as {"destination": {"country/KEN"}}.
	// A spec without them takes any role that the server knows.
	Entities map[string][]string
	// PartyTotals is what a fetch reports as left out, unless it asks for party totals.
	PartyTotals []dfo.LeftOutTotals
	// LeftOut lists the series that the result of a recipe dropped.
	LeftOut []dfo.DroppedSeries
	// Freshness is what a fetch of the stored version reports. The default is current.
	Freshness dfo.Freshness
	// Empty marks a narrowing that holds no data, whatever Parquet holds: the server
	// counts no rows, and Search has no reading for it.
	Empty bool

	// Vary, if it is set, changes a copy of the dataset to suit what a fetch asks
	// for: usually its Parquet, Sentence or Empty. It may be called several times
	// for one fetch, and must not call the fake.
	Vary func(asked Build, served *Dataset)
}

// version is a Dataset under the ids that its content gives it.
type version struct {
	Dataset
	spec spec
	id   string
}

// Add makes a dataset known without a question, and returns the spec that fetches it.
func (f *Fake) Add(d Dataset) dfo.Spec {
	f.mu.Lock()
	defer f.mu.Unlock()
	v := f.store(d)
	return dfo.Spec{SpecID: v.spec.id, Definition: marshal(v.spec.definition()), Sentence: v.Sentence}
}

// Expire drops the stored files of a dataset's version, or of a recipe's result, unless they are pinned.
// A ref to it can still be built again while it is the newest, and gives dfo.ErrVersionUnavailable once it is not.
func (f *Fake) Expire(d Dataset) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	wanted := identify(d).id
	if _, known := f.expired[wanted]; !known {
		f.t.Errorf("dfotest: the fake does not hold that version of %q", d.Sentence)
		return
	}
	f.expired[wanted] = true
}

func identify(d Dataset) *version {
	content := hash(d.Parquet)
	d.Parquet = slices.Clone(d.Parquet)
	d.Sentence = cmp.Or(d.Sentence, "Dataset "+content[:8]+".")
	specID := id("spec_", d.Sentence)
	identity := object{
		"identity_version": "spec1",
		"shape":            object{"kind": "stat_var", "id": specID},
		"slots":            []any{},
		"requested_window": object{"kind": "all"},
	}
	entities := object{}
	for key, ids := range d.Entities {
		entities[cmp.Or(rules.RoleKeys()[key], key)], identity["entities"] = ids, entities
	}
	return &version{Dataset: d, spec: spec{specID, as[object](identity)}, id: id("cv_", specID+content)}
}

// store makes d the newest version of its spec.
func (f *Fake) store(d Dataset) *version {
	v := identify(d)
	older := slices.DeleteFunc(f.versions[family(v.spec.id)], func(old *version) bool { return old.id == v.id })
	f.versions[family(v.spec.id)], f.expired[v.id] = slices.Insert(older, 0, v), false
	return v
}

// newest returns the newest version of the dataset that a spec is, or narrows. It returns nil if there is none.
func (f *Fake) newest(specID string) *version {
	if versions := f.versions[family(specID)]; len(versions) > 0 {
		return versions[0]
	}
	return nil
}

func (v *version) vary(asked Build) Dataset {
	d := v.Dataset
	if v.Vary != nil {
		v.Vary(asked, &d)
	}
	return d
}

// spec is the spec of a dataset, or a narrowed or converted one.
type spec struct {
	id       string
	identity object
}

func (s spec) definition() object {
	return object{"schema_version": 1, "spec_id": s.id, "identity": s.identity}
}

// family returns the first half of a spec id, which a dataset shares with the
// specs that narrow it. So a fake knows a narrowed ref from an earlier test run.
func family(specID string) string { return specID[:min(len(specID), len("spec_")+16)] }

// narrow returns the spec of v's family that has this identity.
func (f *Fake) narrow(v *version, identity object) spec {
	if bytes.Equal(marshal(identity), marshal(v.spec.identity)) {
		return v.spec
	}
	s := spec{family(v.spec.id) + hash(marshal(identity))[:16], identity}
	f.narrowed[s.id] = s
	return s
}

// specOf returns the spec of v's family that has this id. One that an earlier test run narrowed reads as not narrowed.
func (f *Fake) specOf(v *version, specID string) spec {
	if s, ok := f.narrowed[specID]; ok {
		return s
	}
	return spec{specID, v.spec.identity}
}

// snapshot is one version of one spec as it was built, or one result of a recipe.
type snapshot struct {
	Dataset // as Vary left it
	source  *version
	spec    spec
	id      string
	cut     bool     // party totals were left out
	forms   []object // each set of options that it was built with, the latest first
	pinned  bool
}

// render builds v for a spec of its family. Other rows than v's own get a content version of their own.
func (f *Fake) render(v *version, s spec, o options) *snapshot {
	d := v.vary(o.apply(s.build(v)))
	built := &snapshot{Dataset: d, source: v, spec: s, id: v.id, cut: o.cut() && len(d.PartyTotals) > 0}
	if built.cut || !bytes.Equal(d.Parquet, v.Parquet) {
		built.id = id("cv_", v.id+string(marshal([]any{built.cut, hash(d.Parquet)})))
	}
	key, form := [2]string{s.id, built.id}, o.form()
	built.forms = []object{form}
	if earlier := f.snapshots[key]; earlier != nil {
		others := slices.DeleteFunc(earlier.forms, func(other object) bool { return reflect.DeepEqual(other, form) })
		built.pinned, built.forms = earlier.pinned, append(built.forms, others...)
	}
	f.snapshots[key] = built
	return built
}

// find returns a version of a spec, built or not, or nil.
func (f *Fake) find(specID, contentVersion string) *snapshot {
	key := [2]string{specID, contentVersion}
	for _, v := range f.versions[family(specID)] {
		for _, o := range []options{{}, {WithoutPartyTotals: true}, {Layout: "frame"}, {Layout: "frame", WithoutPartyTotals: true}} {
			if f.snapshots[key] == nil {
				f.render(v, f.specOf(v, specID), o)
			}
		}
	}
	return f.snapshots[key]
}

func (d Dataset) digest() string { return "sha256:" + hash(d.Parquet) }

func (d Dataset) citation() object {
	return object{"text": d.Citation.Text, "sources": each(d.Citation.Sources, func(s dfo.Source) object {
		return object{"ref": s.Ref, "label": s.Label, "license": s.Licence, "license_url": s.LicenceURL, "url": s.URL}
	})}
}

func (d Dataset) freshness() string { return string(cmp.Or(d.Freshness, dfo.FreshnessCurrent)) }

// leftOutTotals returns the party totals as a manifest lists them.
func (d Dataset) leftOutTotals() []object {
	entries := as[[]object](append([]dfo.LeftOutTotals{}, d.PartyTotals...))
	for _, entry := range entries {
		delete(entry, "spec_id")
	}
	return entries
}

// HeldUntil is the time until which a [Fake] says that it holds a version that is not pinned.
const HeldUntil = "2100-01-01T00:00:00Z"

func retention(pinned bool) object {
	if pinned {
		return object{"pinned": true, "held_until": nil}
	}
	return object{"pinned": false, "held_until": HeldUntil}
}

func (s *snapshot) manifest() object {
	const longLayout = 4 // the version of that layout
	var artifacts []object
	for _, form := range s.forms {
		for _, layout := range []any{longLayout, "frame"} {
			rendering := object{"format": "parquet", "bundle": false, "layout": layout}
			maps.Copy(rendering, form)
			artifacts = append(artifacts, object{
				"artifact_digest": s.digest(),
				"bytes":           len(s.Parquet),
				"rendering":       rendering,
				"url":             filesPath(s.spec.id, s.id, s.digest()),
			})
		}
	}
	manifest := object{
		"definition":      s.spec.definition(),
		"content_version": s.id,
		"citation":        s.citation(),
		"retention":       retention(s.pinned),
		"artifacts":       artifacts,
	}
	if s.cut {
		manifest["trace"] = object{"party_totals_left_out": s.leftOutTotals()}
	}
	if rows := s.rows(); rows >= 0 {
		manifest["coverage"] = object{"rows": rows}
	}
	return manifest
}
