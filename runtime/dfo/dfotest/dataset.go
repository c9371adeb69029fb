package dfotest

import (
	"cmp"
	"slices"

	"github.com/dfogen/dfogen/runtime/dfo"
)

// Dataset is a table that a [Fake] serves. It serves the same bytes whatever
// years, entities or layout a fetch asks for.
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
	// Slow makes the build an operation to poll, which a mint needs.
	Slow bool
}

// version is a Dataset under the ids that its content gives it.
type version struct {
	Dataset
	specID, id, digest string
	definition         object
	expired            bool
}

// Add makes a dataset known without a question, and returns the spec that fetches it.
func (f *Fake) Add(d Dataset) dfo.Spec {
	f.mu.Lock()
	defer f.mu.Unlock()
	v := f.store(d)
	return dfo.Spec{SpecID: v.specID, Definition: marshal(v.definition), Sentence: v.Sentence}
}

// Expire drops the stored files of a dataset's version. A ref to it can still
// be rebuilt while it is the newest, and gives dfo.ErrVersionUnavailable once it is not.
func (f *Fake) Expire(d Dataset) {
	f.t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	wanted := identify(d)
	if v := f.find(wanted.specID, wanted.id); v != nil {
		v.expired = true
	} else {
		f.t.Errorf("dfotest: the fake does not hold that version of %q", d.Sentence)
	}
}

func identify(d Dataset) *version {
	content := hash(d.Parquet)
	d.Parquet = slices.Clone(d.Parquet)
	d.Sentence = cmp.Or(d.Sentence, "Dataset "+content[:8]+".")
	specID := "spec_" + hash([]byte(d.Sentence))[:32]
	return &version{
		Dataset: d,
		specID:  specID,
		id:      "cv_" + hash([]byte(specID + content))[:32],
		digest:  "sha256:" + content,
		definition: object{"schema_version": 1, "spec_id": specID, "identity": object{
			"shape":            object{"kind": "stat_var", "id": specID},
			"slots":            []any{},
			"requested_window": object{"kind": "all"},
		}},
	}
}

// store makes d the newest version of its spec.
func (f *Fake) store(d Dataset) *version {
	v := identify(d)
	others := slices.DeleteFunc(f.versions[v.specID], func(old *version) bool { return old.id == v.id })
	f.versions[v.specID] = slices.Insert(others, 0, v)
	return v
}

func (f *Fake) find(specID, id string) *version {
	for _, v := range f.versions[specID] {
		if v.id == id {
			return v
		}
	}
	return nil
}

// part gives v as a definite part of an answer.
func (v *version) part(text string) object {
	warnings := []object{}
	for _, caveat := range v.Caveats {
		warnings = append(warnings, object{"code": "caveat", "severity": "warn", "message": caveat})
	}
	return object{
		"status":            "definite",
		"variable_text":     text,
		"rendered_sentence": v.Sentence,
		"warnings":          warnings,
		"spec":              object{"spec_id": v.specID, "definition": v.definition, "resolved": object{"rendered_sentence": v.Sentence}},
	}
}

func (v *version) manifest() object {
	sources := []object{}
	for _, s := range v.Citation.Sources {
		sources = append(sources, object{"ref": s.Ref, "label": s.Label, "license": s.Licence, "license_url": s.LicenceURL, "url": s.URL})
	}
	var artifacts []object
	for _, layout := range []string{"long", "frame"} {
		artifacts = append(artifacts, object{
			"artifact_digest": v.digest,
			"bytes":           len(v.Parquet),
			"rendering":       object{"format": "parquet", "bundle": false, "layout": layout},
			"url":             basePath + "/datasets/" + v.specID + "/" + v.id + "/files/" + v.digest,
		})
	}
	return object{
		"definition":      v.definition,
		"content_version": v.id,
		"citation":        object{"text": v.Citation.Text, "sources": sources},
		"artifacts":       artifacts,
	}
}
