package dfo

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/url"

	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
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
	s := &pageSender{sender: c.sender()}
	for seen := map[[sha256.Size]byte]bool{}; ; {
		page, err := api.New(s).Datasets.ListVersions(ctx, specID, api.DatasetsListVersionsParams{})
		if errors.Is(err, ErrNotFound) {
			return "", nil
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
		cursor := page.NextCursor.Value()
		if cursor == "" {
			return "", nil
		}
		key := sha256.Sum256([]byte(cursor))
		if seen[key] || len(seen) == maxVersionPages {
			return "", violation("/next_cursor", "never comes to an end").describing(s.last)
		}
		seen[key], s.cursor = true, cursor
	}
}

// pageSender spells the query as the contract does, limit first, where api would sort it.
type pageSender struct {
	*sender
	cursor string
}

func (s *pageSender) Send(ctx context.Context, req *rest.Request) (*rest.Response, error) {
	req.Query = "limit=100"
	if s.cursor != "" {
		req.Query += "&cursor=" + url.QueryEscape(s.cursor)
	}
	return s.sender.Send(ctx, req)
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
