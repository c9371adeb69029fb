package dfo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/cache"
)

// manifest describes one built version.
type manifest struct {
	*wire.Manifest
	resp    *rest.Response // that carried it
	pointer string         // to it, in that response
}

func (m *manifest) violation(pointer, problem string) *Error {
	return violation(m.pointer+pointer, problem).describing(m.resp)
}

// plainID matches an id that can only be one segment of a path.
var plainID = regexp.MustCompile(`^[\w-]{1,200}$`)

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

// dataWarnings are the manifest's warnings above info severity.
func (m *manifest) dataWarnings() (warnings []Warning) {
	for _, w := range m.Warnings {
		if w.Severity != "" && w.Severity != "info" {
			warnings = append(warnings, Warning{Class: ErrDataWarning, Code: codes.Code(w.Code), Message: cmp.Or(w.Message, w.Code)})
		}
	}
	return warnings
}

func (f *fetch) refuseWarnings(m *manifest) error {
	if warnings := m.dataWarnings(); f.strict && len(warnings) > 0 {
		return warnings[0].raised().describing(m.resp)
	}
	return nil
}

// artifactIn returns the index of the first artifact of a rendering, or -1. The party-totals cut plays no part.
func (m *manifest) artifactIn(r Rendering) int {
	return slices.IndexFunc(m.Artifacts, func(a wire.ArtifactEntryModel) bool {
		frame := textOf(a.Rendering["layout"]) == frameLayout // the long layout is a number
		return textOf(a.Rendering["format"]) == r.Format &&
			string(a.Rendering["bundle"]) == fmt.Sprint(r.Bundle) && frame == (r.Layout == frameLayout)
	})
}

func (c *Client) fileIn(m *manifest, r Rendering) (file, error) {
	i := m.artifactIn(r)
	if i < 0 {
		return file{}, m.violation("/artifacts", "lists no Parquet file in the "+cmp.Or(r.Layout, "long")+" layout")
	}
	return c.fileAt(m, i)
}

// fileAt reads an artifact, whose url must be on the API's origin.
func (c *Client) fileAt(m *manifest, index int) (file, error) {
	artifact := m.Artifacts[index]
	target, origin := resolve(c.base.Root, artifact.URL)
	if origin != c.base.Origin || !strings.Contains(artifact.URL, "://") && !strings.HasPrefix(artifact.URL, "/") {
		return file{}, m.violation(fmt.Sprintf("/artifacts/%d/url", index), "is not a route on the API's origin")
	}
	route := rest.Request{AtOrigin: true, Path: target.EscapedPath(), Query: target.RawQuery}
	return file{route: route, digest: artifact.ArtifactDigest, size: artifact.Bytes}, nil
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

func cacheKey(ref RefMember) cache.Key {
	r := ref.Artifact.Rendering
	return cache.Key{SpecID: ref.Spec.SpecID, ContentVersion: ref.ContentVersion, Format: r.Format, Bundle: r.Bundle, Frame: r.Layout == frameLayout}
}

func (c *Client) cacheManifest(ref RefMember, model any) {
	if c.cache != nil {
		data, _ := codec.Marshal(model) // what was decoded encodes
		c.cache.PutManifest(cacheKey(ref), data)
	}
}
