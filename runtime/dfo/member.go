package dfo

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
)

// fetched is one finished member.
type fetched struct {
	ref      RefMember
	citation Citation
	parquet  []byte
	leftOut  bool // a derived frame that dropped series
}

// finish makes a member of a built version: the strict check, the sentence, then the file.
func (f *fetch) finish(ctx context.Context, want wanted, m *manifest, rendering Rendering) (*fetched, error) {
	if err := f.refuseWarnings(m); err != nil {
		return nil, err
	}
	file, err := f.fileIn(m, rendering)
	if err != nil {
		return nil, err
	}
	definition := m.Definition
	definition.Extra = codec.Extra{} // a ref admits no unknown member
	ref := RefMember{
		Parts:          want.parts,
		Sentence:       want.spec.Sentence,
		Spec:           RefSpec{SpecID: definition.SpecID},
		ContentVersion: m.ContentVersion,
		Artifact:       RefArtifact{Digest: file.digest, Rendering: rendering},
	}
	ref.Spec.Definition, _ = codec.Marshal(&definition) // what was decoded encodes
	if ref.Sentence == "" || ref.Spec.SpecID != want.spec.SpecID {
		if ref.Sentence, err = f.lookUpSentence(ctx, want, ref.Spec); err != nil {
			return nil, err
		}
	}
	data, err := f.download(ctx, ref.Spec.SpecID, file)
	if err != nil {
		return nil, err
	}
	f.cacheManifest(ref, m.Manifest)
	return f.member(ref, m, data), nil
}

// member issues the warnings of a version whose file has arrived.
func (f *fetch) member(ref RefMember, m *manifest, data []byte) *fetched {
	for _, w := range m.dataWarnings() {
		f.warn(w)
	}
	return &fetched{ref: ref, citation: readCitation(m.Citation), parquet: data}
}

// lookUpSentence asks Search to put the built identity into words.
func (f *fetch) lookUpSentence(ctx context.Context, want wanted, built RefSpec) (string, error) {
	identity := Spec{Definition: built.Definition}.identity()
	asked := &wire.ResubmitIdentityEntry{VariableText: "dataset", Identity: identity, EntityGroups: want.spec.groupsKeptBy(identity)}
	if len(want.parts) > 0 {
		asked.VariableText = want.parts[0]
	}
	answer, err := f.ask(ctx, &wire.DatasetResubmitInput{Entries: []entry{asked}}, nil)
	if err != nil {
		return "", err
	}
	if len(answer.parts) != 1 || !answer.Complete || answer.Specs[0].SpecID != built.SpecID || answer.Specs[0].Sentence == "" {
		return "", answer.about(violation("/parts", "is not one definite part, with a sentence, of the spec that was built"))
	}
	return answer.Specs[0].Sentence, nil
}

func readCitation(w wire.CitationModel) Citation {
	citation := Citation{Text: w.Text}
	for _, source := range w.Sources {
		// Revisions of the contract spell the licence members in two ways, so neither is a field to rely on.
		var members map[string]json.RawMessage
		_ = recode(&source, &members) // what was decoded encodes
		citation.Sources = append(citation.Sources, Source{
			Ref:        source.Ref,
			Label:      source.Label,
			Licence:    cmp.Or(textOf(members["licence"]), textOf(members["license"])),
			LicenceURL: cmp.Or(textOf(members["licence_url"]), textOf(members["license_url"])),
			URL:        source.URL.Value(),
		})
	}
	return citation
}
