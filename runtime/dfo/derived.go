package dfo

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

// derivedManifest is what the client reads of a derived frame's manifest. Not
// every revision of the contract has its routes, so wire and api may not either.
type derivedManifest struct {
	SpecID          string             `json:"spec_id"`
	ContentVersion  string             `json:"content_version"`
	Citation        wire.CitationModel `json:"citation"`
	LeftOut         []json.RawMessage  `json:"left_out,omitzero"`
	LeftOutComplete codec.Opt[bool]    `json:"left_out_complete,omitzero"`
	Extra           codec.Extra
}

// readDerived reads the manifest of the ref's version.
func readDerived(resp *rest.Response, ref RefMember) (*derivedManifest, error) {
	var m derivedManifest
	err := codec.Unmarshal(resp.Body, &m)
	_, notAnObject := errors.AsType[*codec.KindError](err)
	switch {
	case resp.Status != http.StatusOK || err != nil && !notAnObject:
		return nil, errorf(codes.UnexpectedResponse, "the derived manifest's route answered %d without a manifest"+regenerate, resp.Status).describing(resp)
	case m.SpecID != ref.Spec.SpecID:
		return nil, violation("/spec_id", "is not the ref's").describing(resp)
	case m.ContentVersion != ref.ContentVersion:
		return nil, violation("/content_version", "is not the ref's").describing(resp)
	}
	return &m, nil
}

// leftSeriesOut applies the series-left-out rule.
func (m *derivedManifest) leftSeriesOut() bool {
	return len(m.LeftOut) > 0 || !m.LeftOutComplete.Or(true)
}

func seriesLeftOut() Warning {
	return warningf(codes.SeriesLeftOut, "the analysis left out series that lack the data it needs; its manifest's left_out lists them")
}

func (f *fetch) fetchDerived(ctx context.Context, ref RefMember) (*fetched, error) {
	path := "/datasets/derived/" + ref.Spec.SpecID + "/" + ref.ContentVersion
	m, data := f.cachedDerived(ref)
	resp := new(rest.Response)
	if m == nil {
		var err error
		if resp, err = f.sender().Send(ctx, &rest.Request{Method: http.MethodGet, Path: path}); err != nil {
			return nil, err
		}
		if m, err = readDerived(resp, ref); err != nil {
			return nil, err
		}
	}
	if f.strict && m.leftSeriesOut() {
		return nil, seriesLeftOut().raised().describing(resp)
	}
	if data == nil {
		var err error
		route := rest.Request{Path: path + "/files/" + ref.Artifact.Digest}
		if data, err = f.download(ctx, ref.Spec.SpecID, file{route: route, digest: ref.Artifact.Digest}); err != nil {
			return nil, err
		}
		f.cacheManifest(ref, m)
	}
	return &fetched{ref: ref, citation: readCitation(m.Citation), parquet: data, leftOut: m.leftSeriesOut()}, nil
}
