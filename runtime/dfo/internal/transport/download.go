package transport

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/cache"
	"github.com/dfogen/dfogen/runtime/dfo/internal/settings"
)

// storageOrigin is the one origin besides the API's that a file may come from.
const storageOrigin = "https://storage.googleapis.com:443"

const (
	smallFileBytes   = 64 << 20  // A file may be this large whatever size was stated for it.
	unsizedFileBytes = 256 << 20 // The server writes no Parquet file that is larger.
)

// Download asks a route that serves a file or redirects to it, and returns the
// bytes once they hash to digest. A fetch that fails gets one more round, from the route.
func (t *Transport) Download(ctx context.Context, route *rest.Request, digest string, p Policy) ([]byte, error) {
	p.fileLimit = unsizedFileBytes
	if p.Size > 0 {
		p.fileLimit = min(max(p.Size, smallFileBytes), maxFileBytes)
	}
	data, again, err := t.downloadRound(ctx, route, digest, p)
	if again && ctx.Err() == nil {
		data, _, err = t.downloadRound(ctx, route, digest, p)
	}
	return data, err
}

// downloadRound reports with again a failure that another round may mend.
func (t *Transport) downloadRound(ctx context.Context, route *rest.Request, digest string, p Policy) (data []byte, again bool, err error) {
	resp, err := t.Send(ctx, route, p)
	if err != nil {
		return nil, false, err
	}
	if resp.Status != http.StatusOK {
		x := &exchange{Policy: p, req: route, key: *t.key.Load()}
		if err := t.follow(x, resp); err != nil {
			return nil, false, err
		}
		resp, err = t.exchange(ctx, x)
		f, failed := errors.AsType[*Failure](err)
		switch {
		case failed && f.Refused:
			return nil, true, downloadFailed(f.Status)
		case err != nil:
			return nil, failed && f.Retryable, err
		case resp.Status != http.StatusOK:
			return nil, true, downloadFailed(resp.Status)
		}
	}
	if cache.Digest(resp.Body) != digest {
		return nil, true, failf(codes.DigestMismatch, "the downloaded file does not hash to %s; check for a proxy that alters it, or report it", digest)
	}
	return resp.Body, false, nil
}

func downloadFailed(status int) *Failure {
	return failf(codes.DownloadFailed, "the file's host answered %d; try again", status)
}

// follow points x at the URL that a route's redirect names.
func (t *Transport) follow(x *exchange, resp *rest.Response) error {
	location := resp.Header.Get("Location")
	if resp.Status != http.StatusFound || location == "" {
		return failf(codes.UnexpectedResponse, "the files route answered %d, with neither the file nor a 302 to it"+Regenerate, resp.Status).describe(resp, x.key)
	}
	target, origin := resolve(t.URL(x.req), location)
	if origin != t.Base.Origin && origin != storageOrigin {
		return failf(codes.ContractViolation, "the files route redirects to neither the API nor its storage host; report the trace id").describe(resp, x.key)
	}
	x.url, x.storage = target.String(), origin != t.Base.Origin
	return nil
}

// OnOrigin returns the path and the query of a URL that the server gave, if that
// is root-relative or is absolute and on the API's origin.
func (t *Transport) OnOrigin(reference string) (path, query string, ok bool) {
	target, origin := resolve(t.Base.Root, reference)
	if origin != t.Base.Origin {
		return "", "", false
	}
	given, _ := url.Parse(reference) // It has just been resolved.
	return target.EscapedPath(), target.RawQuery, given.IsAbs() || reference != "" && reference[0] == '/'
}

// resolve reads a URL that a server gave. The origin is empty if the URL is malformed or names a user.
func resolve(base, reference string) (target *url.URL, origin string) {
	target, err := url.Parse(base)
	if err == nil {
		target, err = target.Parse(reference)
	}
	if err != nil || target.User != nil {
		return nil, ""
	}
	return target, settings.Origin(target)
}
