package dfo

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

// file is something to download.
type file struct {
	route  rest.Request // a GET that serves the file or redirects to it
	digest string
	size   int64 // 0 when unknown
}

// download returns the file's verified bytes, from the cache if it holds them.
func (f *fetch) download(ctx context.Context, specID string, file file) ([]byte, error) {
	file.route.Method, file.route.Binary = http.MethodGet, true
	s := f.sender()
	s.reading = reading{file: true, size: file.size, onBytes: func(n int64) {
		f.report(Progress{Stage: Downloading, SpecID: specID, Done: n, Total: file.size})
	}}
	data, err := f.cache.Fetch(ctx, file.digest, func(ctx context.Context) (cache.Artifact, error) {
		data, again, err := s.downloadRound(ctx, file)
		if again && ctx.Err() == nil {
			data, _, err = s.downloadRound(ctx, file)
		}
		return cache.Artifact{Data: data, FetchedAt: f.clock.Now()}, err
	})
	if err != nil && ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil, interrupted(ctx)
	}
	return data.Data, err
}

// downloadRound asks the route and fetches what it names. again reports a failure that another round may mend.
func (s *sender) downloadRound(ctx context.Context, file file) (data []byte, again bool, err error) {
	resp, err := s.Send(ctx, &file.route)
	if err != nil {
		return nil, false, err
	}
	if resp.Status != http.StatusOK {
		x, err := s.follow(ctx, &file.route, resp)
		if err != nil {
			return nil, false, err
		}
		if resp, err = s.exchange(ctx, x); err != nil {
			return nil, hasCode(err, codes.NetworkError, codes.DeadlineExceeded), err
		}
		if resp.Status != http.StatusOK {
			return nil, true, errorf(codes.DownloadFailed, "the file's host answered %d; try again", resp.Status)
		}
	}
	if cache.Digest(resp.Body) != file.digest {
		return nil, true, errorf(codes.DigestMismatch, "the downloaded file does not hash to %s; check for a proxy that alters it, or report it", file.digest)
	}
	return resp.Body, false, nil
}

// follow returns the fetch that a files route's redirect asks for.
func (s *sender) follow(ctx context.Context, route *rest.Request, resp *rest.Response) (*exchange, error) {
	location := resp.Header.Get("Location")
	if resp.Status != http.StatusFound || location == "" {
		return nil, errorf(codes.UnexpectedResponse, "the files route answered %d, with neither the file nor a 302 to it"+regenerate, resp.Status).describing(resp)
	}
	x := &exchange{method: http.MethodGet, reading: s.reading}
	target, origin := resolve(s.urlOf(route), location)
	switch origin {
	case s.base.Origin:
		var err error
		x.key, x.timeout = *s.key.Load(), s.timeouts.Attempt
		if x.header, err = s.apiHeader(ctx, nil, x.key); err != nil {
			return nil, err
		}
	case storageOrigin:
	default:
		return nil, errorf(codes.ContractViolation, "the files route redirects to neither the API nor its storage host; report the trace id").describing(resp)
	}
	x.url = target.String()
	return x, nil
}

// resolve reads a URL that a server gave. The origin is empty if it is malformed or names a user.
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
