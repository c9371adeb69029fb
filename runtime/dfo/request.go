package dfo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/settings"
)

// Response is the reply to [Client.Request].
type Response struct {
	Status   int
	Header   http.Header
	Body     []byte
	Warnings []Warning
}

// String gives the status and the size. It leaves out the headers, as a Location may be a signed URL.
func (r Response) String() string {
	return fmt.Sprintf("dfo.Response(%d, %d bytes)", r.Status, len(r.Body))
}

// GoString is String.
func (r Response) GoString() string { return r.String() }

// Request calls a route that [Client.API] lacks, with the client's key, headers
// and retries. path starts at the base URL and may have a query. body is sent as
// JSON unless it is nil; a []byte is sent as it is. A status of 400 or more is an
// error, and a redirect is returned, not followed. A POST or a PATCH to a route
// that the contract lacks is never sent again once it may have been carried out.
func (c *Client) Request(ctx context.Context, method, path string, body any) (*Response, error) {
	u, err := url.Parse(path)
	if err != nil || u.Scheme != "" || strings.HasPrefix(path, "//") || strings.ContainsAny(path, `\# `) || settings.HasDotSegment(u.Path) {
		return nil, errorf(codes.InvalidArgument, "Request needs an escaped path under the base URL, such as /datasets/capabilities")
	}
	req := &rest.Request{
		Method: strings.ToUpper(method),
		Path:   "/" + strings.TrimPrefix(u.EscapedPath(), "/"),
		Query:  u.RawQuery,
	}
	req.Once = api.Once(req.Method, "/"+strings.Trim(u.Path, "/"))
	if body != nil {
		if req.Method == http.MethodGet || req.Method == http.MethodHead {
			return nil, errorf(codes.InvalidArgument, "a %s has no body; pass nil", req.Method)
		}
		req.Header = http.Header{"Content-Type": {jsonType}}
		if req.Body, _ = body.([]byte); req.Body == nil {
			if req.Body, err = json.Marshal(body); err != nil {
				return nil, NewError(codes.InvalidArgument, "the body cannot be written as JSON", err)
			}
		}
	}
	s := c.newCall().sender()
	resp, err := s.Send(ctx, req)
	if err != nil {
		return nil, err
	}
	return &Response{Status: resp.Status, Header: resp.Header, Body: resp.Body, Warnings: s.warnings}, nil
}
