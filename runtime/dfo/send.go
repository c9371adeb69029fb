package dfo

import (
	"context"
	"errors"
	"net"
	"net/http"
	"runtime"
	"slices"
	"time"

	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/rules"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/settings"
	"github.com/dfogen/dfogen/runtime/dfo/version"
)

const (
	firstRetryWait = 500 * time.Millisecond
	firstPollWait  = time.Second
	maxBackoff     = 8 * time.Second
	maxRetryAfter  = 60 * time.Second
	maxPollWait    = 10 * time.Minute // the contract sets no cap on retry_after_ms, but a wrong one must not hang a fetch
)

const clientName = "dfo-go"

var clientIdentity = settings.Identity(clientName, version.Version, "Go", runtime.Version())

// sender carries the API requests of one step of a call. Every request to the API goes through its Send.
type sender struct {
	*call
	reading
	polling bool           // a poll's retries are its next polls
	last    *rest.Response // what the model that api returns was decoded from
}

func (c *call) sender() *sender { return &sender{call: c} }

func (s *sender) api() *api.Client { return api.New(s) }

// Send applies the retry rules.
func (s *sender) Send(ctx context.Context, req *rest.Request) (*rest.Response, error) {
	if s.isOffline() {
		return nil, errorf(codes.Offline, "the client is offline, where only cached refs can be fetched; drop WithOffline or DFO_OFFLINE")
	}
	timeout, retries := s.timeouts.Attempt, s.maxRetries
	build := posts(req, "/datasets")
	switch {
	case s.polling:
		retries = 0
	case build:
		timeout = s.timeouts.Build
	case posts(req, "/search/resolve"):
		var cancel context.CancelFunc
		ctx, cancel = withDefaultDeadline(ctx, s.timeouts.Search)
		defer cancel()
		timeout = 0
	}
	key, refreshed := *s.key.Load(), false
	for spent := 0; ; {
		resp, err := s.attempt(ctx, req, key, timeout)
		e, coded := errors.AsType[*Error](err)
		if !coded {
			s.last = resp
			return resp, err
		}
		if e.Status == http.StatusUnauthorized && !refreshed {
			sent := key
			if key, err = s.lookUpKey(); err != nil {
				return nil, err
			}
			if refreshed = true; key != sent {
				continue
			}
		}
		if build && e.Status == http.StatusGatewayTimeout {
			retries = min(retries, spent+1)
		}
		if spent >= retries || !e.worthRetrying() || req.Once && !e.notCarriedOut() || ctx.Err() != nil {
			return nil, e
		}
		if err := s.waitToRetry(ctx, e, spent); err != nil {
			return nil, err
		}
		spent++
	}
}

func posts(req *rest.Request, path string) bool {
	return req.Method == http.MethodPost && req.Path == path && !req.AtOrigin
}

// worthRetrying reports whether the client itself may try again.
func (e *Error) worthRetrying() bool {
	return e.Retryable && e.RetryAfter <= maxRetryAfter && e.Status != http.StatusUnauthorized
}

// notCarriedOut reports whether the failure shows that the server did not act on the request.
func (e *Error) notCarriedOut() bool {
	op, ok := errors.AsType[*net.OpError](e.cause)
	return ok && op.Op == "dial" || e.Status == http.StatusTooManyRequests
}

func backoff(first time.Duration, step int) time.Duration {
	return min(first<<min(step, 8), maxBackoff)
}

func (c *call) waitToRetry(ctx context.Context, e *Error, spent int) error {
	wait := e.RetryAfter
	if !e.paced {
		wait = backoff(firstRetryWait, spent)
	}
	c.logger.DebugContext(ctx, "dfo: retry", "retry", spent+1, "wait", wait, "code", oneLine(string(e.Code), maxQuoted))
	if c.hooks.Retry != nil {
		c.hooks.Retry(wait)
	}
	return c.sleep(ctx, wait)
}

func (c *call) sleep(ctx context.Context, wait time.Duration) error {
	err := c.clock.Sleep(ctx, wait)
	if ctx.Err() != nil {
		return interrupted(ctx)
	}
	return err
}

// attempt sends the request once. A refusal is its error.
func (s *sender) attempt(ctx context.Context, req *rest.Request, key string, timeout time.Duration) (*rest.Response, error) {
	header, err := s.apiHeader(ctx, req.Header, key)
	if err != nil {
		return nil, err
	}
	reading := s.reading
	reading.file = req.Binary
	if reading.onEvent != nil {
		header.Set("Accept", eventStreamType)
	}
	resp, err := s.exchange(ctx, &exchange{
		method: req.Method, url: s.urlOf(req), header: header, body: req.Body,
		key: key, timeout: timeout, reading: reading,
	})
	if err != nil {
		return nil, err
	}
	if resp.Status >= http.StatusBadRequest {
		return nil, refusal(resp, s.clock.Now())
	}
	return resp, nil
}

func (c *Client) urlOf(req *rest.Request) string {
	url := c.base.URL + req.Path
	if req.AtOrigin {
		url = c.base.Root + req.Path
	}
	if req.Query != "" {
		url += "?" + req.Query
	}
	return url
}

// apiHeader gathers the headers of a request to the API's origin. Later sources win.
func (c *Client) apiHeader(ctx context.Context, own http.Header, key string) (http.Header, error) {
	var provided http.Header
	if c.headerFunc != nil {
		var err error
		if provided, err = c.headerFunc(ctx); ctx.Err() != nil {
			return nil, interrupted(ctx)
		} else if err != nil {
			return nil, NewError(codes.HeaderInvalid, "the function of WithHeaderFunc gave no headers", err)
		}
	}
	if err := settings.CheckHeaders(provided, own); err != nil {
		return nil, settingError(err)
	}
	header := http.Header{"User-Agent": {clientName + "/" + version.Version}}
	for _, source := range append(c.headers(), provided, own) {
		for name, values := range source {
			header[http.CanonicalHeaderKey(name)] = slices.Clone(values)
		}
	}
	header.Set(rules.ClientIdentityHeader, clientIdentity)
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	return header, nil
}

// Fail gives a fault that package api found the client's form.
func (s *sender) Fail(fault *rest.Fault) error {
	e := NewError(codes.Code(fault.Cause), fault.Message, nil)
	e.Pointer = fault.Pointer
	if fault.Response == nil {
		return e
	}
	e.Message += regenerate
	return e.describing(fault.Response)
}

// sharedSender serves [Client.API], whose methods many goroutines may call.
type sharedSender struct{ client *Client }

func (s sharedSender) Send(ctx context.Context, req *rest.Request) (*rest.Response, error) {
	return s.client.newCall().sender().Send(ctx, req)
}

func (s sharedSender) Fail(fault *rest.Fault) error { return s.client.newCall().sender().Fail(fault) }
