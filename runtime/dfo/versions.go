package dfo

import (
	"context"
	"errors"

	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
)

const maxVersionPages = 1000

// NewestVersion returns the newest stored plain build of a spec, or "" if it has none.
//
// A fetch that leaves party totals out may answer a version derived from that
// build, so a ref's version can differ from this one without being older.
func (c *Client) NewestVersion(ctx context.Context, specID string) (string, error) {
	if !plainID.MatchString(specID) {
		return "", errorf(codes.InvalidArgument, "%q is not a spec's id; give the SpecID of a Spec", oneLine(specID, maxQuoted))
	}
	return c.newCall().newestVersion(ctx, specID)
}

func (c *call) newestVersion(ctx context.Context, specID string) (string, error) {
	s, pages := c.sender(), 0
	params := api.DatasetsListVersionsParams{Limit: codec.Some[int64](100)}
	for page, err := range s.api().Datasets.ListVersionsPages(ctx, specID, params) {
		if errors.Is(err, ErrNotFound) {
			break
		} else if err != nil {
			return "", err
		}
		if broken, ok := errors.AsType[*codec.Violation](checkPage(page)); ok {
			return "", violation(broken.Pointer, broken.Problem).describing(s.last)
		}
		for _, version := range page.Versions {
			if version.BaseContentVersion.IsNull() {
				return version.ContentVersion, nil
			}
		}
		if pages++; pages > maxVersionPages {
			return "", violation("/next_cursor", "never comes to an end").describing(s.last)
		}
	}
	return "", nil
}

// checkPage checks the members that the walk acts on, which the strict fields do not list.
func checkPage(page *wire.DatasetVersionsPage) error {
	if state := codec.StateOf(page, &page.NextCursor); state == codec.WrongType {
		return &codec.Violation{Pointer: "/next_cursor", Problem: "is neither a string nor null"}
	}
	return codec.Require(page, &page.Versions, codec.Items(page, func(v *wire.DatasetVersion) error {
		if v.BaseContentVersion.IsZero() {
			return &codec.Violation{Pointer: "/base_content_version", Problem: "is neither a string nor null"}
		}
		return codec.Require(v, &v.ContentVersion)
	}))
}
