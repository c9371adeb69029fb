package dfo

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec/rest"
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

// checkIsOf returns a violation unless the manifest is that of the ref's spec and version.
func (m *manifest) checkIsOf(ref RefMember) *Error {
	switch {
	case m.Definition.SpecID != ref.Spec.SpecID:
		return m.violation("/definition/spec_id", "is not the ref's")
	case m.ContentVersion != ref.ContentVersion:
		return m.violation("/content_version", "is not the ref's")
	}
	return nil
}

// plainID matches an id that can only be one segment of a path.
var plainID = regexp.MustCompile(`^[\w-]{1,200}$`)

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
