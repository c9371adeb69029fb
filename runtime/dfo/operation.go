package dfo

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/strict"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo/internal/transport"
)

// Operation is a build that the server runs in the background. It goes on
// whether or not anyone waits for it.
type Operation struct {
	ID       string // It resumes the build through [Client.Operation]. It is empty if the server built it at once.
	Status   string // When it was read: "pending", "running", "done" or "failed".
	Warnings []Warning

	client    *Client
	build     build
	rendering Rendering
	reshaping []string
}

// String gives the operation's id and status.
func (op Operation) String() string { return "dfo.Operation(" + op.ID + " " + phrase(op.Status) + ")" }

// Mint starts the build of a spec, or joins one under way, and does not wait for it.
func (c *Client) Mint(ctx context.Context, spec Spec, options ...FetchOption) (*Operation, error) {
	return runFetch(ctx, c, mint, options, func(ctx context.Context, f *fetch) (*Operation, error) {
		readings, err := f.readingsOf(ctx, []part{{spec: spec}})
		if err != nil {
			return nil, err
		}
		b, err := f.start(ctx, readings[0])
		if err != nil {
			return nil, err
		}
		return f.operation(b), nil
	})
}

// Operation resumes a build by its id. Give it [Frame] if the build had that layout.
// A build that failed is returned like any other, and [Operation.Result] gives its error.
func (c *Client) Operation(ctx context.Context, id string, options ...FetchOption) (*Operation, error) {
	return runFetch(ctx, c, resume, options, func(ctx context.Context, f *fetch) (*Operation, error) {
		if !plainID.MatchString(id) {
			return nil, errorf(codes.InvalidArgument, "%q is not an operation's id; give the ID of an Operation", phrase(id))
		}
		s, b := f.sender(f.limits.Attempt), &build{id: id}
		s.Final = buildFailed
		if err := s.poll(ctx, b); err != nil {
			return nil, b.blame(err)
		}
		return f.operation(b), nil
	})
}

func (f *fetch) operation(b *build) *Operation {
	return &Operation{ID: b.id, Status: b.status, Warnings: f.warnings, client: f.Client, build: *b, rendering: f.rendering, reshaping: f.reshaping}
}

// Result waits for the build and downloads it. It waits at most 30 minutes
// unless ctx has a deadline, and it can be called again after a timeout.
func (op *Operation) Result(ctx context.Context, options ...FetchOption) (*Dataset, error) {
	if op == nil || op.client == nil {
		return nil, errorf(codes.InvalidArgument, "this Operation has no client; get one from Mint or Operation")
	}
	return runFetch(ctx, op.client, operationResult, options, func(ctx context.Context, f *fetch) (*Dataset, error) {
		f.rendering, f.reshaping = op.rendering, op.reshaping
		return f.gather(ctx, 1, op.result)
	})
}

func (op *Operation) result(ctx context.Context, f *fetch, _ int) (*fetched, error) {
	bounded, cancel := withDefaultDeadline(ctx, f.limits.Result)
	defer cancel()
	var limit time.Duration
	if bounded != ctx { // A replaced clock does not move a context, so the waits are added up too.
		limit = f.limits.Result
	}
	m, err := f.await(bounded, new(op.build), limit)
	if err != nil {
		return nil, err
	}
	// A resumed operation has no request, so the artifact says what was asked for.
	if i := m.artifactIn(f.rendering, nil); i >= 0 && op.build.request == nil {
		f.rendering.WithoutPartyTotals = m.rendering(i).withoutPartyTotals()
		f.reshaping = m.rendering(i).reshaping()
	}
	return f.finish(ctx, reading{spec: op.build.spec}, m)
}

// plainID matches an id that can only be one segment of a path.
var plainID = regexp.MustCompile(`^[\w-]{1,200}$`)

// build is the last that the server said of a build: that it is done, that it failed, or how far it has come.
type build struct {
	spec    Spec              // It is zero for a resumed operation.
	request *wire.MintRequest // It is nil if the client did not post the build.

	id       string // It is empty if the server answered at once.
	status   string
	manifest *manifest // It is set if the server answered with one, and not with a resource.
	failure  *Error
	resource *wire.OperationResource
	at       location // The response that carried the resource.
}

const (
	statusDone   = string(wire.OperationEnvelopeStatusDone)
	statusFailed = string(wire.OperationEnvelopeStatusFailed)
)

// start posts the build of a reading.
func (f *fetch) start(ctx context.Context, r reading) (*build, error) {
	b := &build{spec: r.spec, request: buildRequest(r, &f.fetchOptions)}
	return b, f.post(ctx, b)
}

// build posts the build of a reading and waits for its manifest.
func (f *fetch) build(ctx context.Context, r reading) (*manifest, error) {
	b, err := f.start(ctx, r)
	if err != nil {
		return nil, err
	}
	return f.await(ctx, b, 0)
}

// builder gives the sender the policy of a request that starts a build.
func (s *sender) builder() *sender {
	s.Timeout, s.CutOff = s.limits.Build, true
	return s
}

func (c *call) post(ctx context.Context, b *build) error {
	s := c.sender(0).builder()
	result, err := s.api().Datasets.Mint(ctx, b.request)
	if err != nil {
		return err
	}
	return s.hold(b, result.Manifest, result.OperationResource)
}

// buildFailed reports whether a poll was refused because its build failed, which another poll cannot change.
func buildFailed(refusal *transport.Failure) bool { return refusal.Code == codes.OperationFailed }

// poll reads the build's operation. The server refuses the poll of some builds that failed, and answers that of others.
func (s *sender) poll(ctx context.Context, b *build) error {
	resource, err := s.api().Datasets.GetOperation(ctx, b.id)
	if e, ok := errors.AsType[*Error](err); ok && e.Code == codes.OperationFailed {
		b.status, b.failure = statusFailed, e
		return nil
	} else if err != nil {
		return err
	}
	return s.hold(b, nil, resource)
}

// hold notes what the last response said of the build, which is a manifest or else a resource.
func (s *sender) hold(b *build, built *wire.Manifest, resource *wire.OperationResource) error {
	if b.failure = nil; built != nil {
		b.status, b.manifest = statusDone, &manifest{built, s.last}
		return nil
	}
	id := resource.GetOperation().GetOperationID()
	if !plainID.MatchString(id) {
		return s.last.violation("/operation/operation_id", "is not an id")
	}
	b.id, b.status, b.resource, b.at = id, string(resource.GetOperation().GetStatus()), resource, s.last
	if b.status != statusFailed {
		return nil
	}
	if document := jsonOf(resource.GetError()); len(as[map[string]json.RawMessage](document)) > 0 {
		b.failure = errorOf(s.transport.Refusal(document, s.last.Header))
	} else {
		b.failure = errorOf(s.transport.Refusal([]byte(`{"code":"`+codes.OperationFailed+`","detail":"the build failed"}`), s.last.Header))
		b.failure.Problem = nil
	}
	return nil
}

// blame names the build on an error that arose while the client was waiting for it.
func (b *build) blame(err error) error {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	e = new(*e) // An Operation keeps its failure, and may return it to several callers.
	if e.OperationID = b.id; e.Code == codes.DeadlineExceeded {
		e.Message += "; the build goes on, and Client.Operation resumes it as " + b.id
	}
	return e
}

// await polls a build until it is done. The limit, if positive, bounds the sum of the waits.
func (f *fetch) await(ctx context.Context, b *build, limit time.Duration) (*manifest, error) {
	if b.manifest != nil {
		return b.manifest, nil
	}
	if f.hooks.Build != nil {
		f.hooks.Build(b.id)
	}
	m, err := (&poller{f: f, build: b, limit: limit}).run(ctx)
	return m, b.blame(err)
}

// poller waits for one long build.
type poller struct {
	*build
	f             *fetch
	limit, waited time.Duration
	refused       *Error // What answered the last poll, if no resource did.
	spent         int    // The retries since the last poll that answered.
	backoffStep   int
	resubmitted   bool
}

func (p *poller) run(ctx context.Context) (*manifest, error) {
	for p.manifest == nil {
		switch {
		case p.failure != nil:
			return nil, p.failure
		case p.status == statusDone:
			return p.doneManifest()
		}
		if err := p.pollOnce(ctx); err != nil {
			return nil, err
		}
		if p.failure != nil && p.failure.worthRetrying && p.request != nil && !p.resubmitted {
			if err := p.resubmit(ctx); err != nil {
				return nil, err
			}
		}
	}
	return p.manifest, nil
}

// pollOnce waits and polls. It returns no error for a refusal after which the client polls again.
func (p *poller) pollOnce(ctx context.Context) error {
	counts := p.resource.GetOperation().GetProgress()
	p.f.report(Progress{Stage: Building, SpecID: p.spec.SpecID, OperationID: p.id, Done: counts.GetRowsWritten(), Total: counts.GetEstimateRows()})
	if p.limit > 0 && p.waited >= p.limit {
		return errorf(codes.DeadlineExceeded, "the build did not finish in %v", p.limit)
	}
	wait := pollWait(p.pace())
	if p.refused != nil && !p.f.transport.Fits(ctx, wait) {
		return p.refused
	}
	p.waited += wait
	if err := p.f.pause(ctx, Wait{Reason: WaitPoll, Duration: wait, OperationID: p.id}); err != nil {
		return err
	}

	s := p.f.sender(p.f.limits.Attempt)
	s.Final = func(*transport.Failure) bool { return true } // A poll's retries are the next polls.
	err := s.poll(ctx, p.build)
	p.refused, _ = errors.AsType[*Error](err)
	switch {
	case err == nil:
		p.spent = 0
	case p.refused == nil || !p.refused.worthRetrying || ctx.Err() != nil:
		return err
	case p.refused.Status != http.StatusTooManyRequests:
		if p.spent++; p.spent > p.f.transport.MaxRetries {
			return err
		}
	}
	return nil
}

// pace returns the wait that the server asked for before the next poll, or else the next step of a backoff.
func (p *poller) pace() time.Duration {
	if p.refused != nil && p.refused.paced {
		return p.refused.RetryAfter
	}
	if operation := p.resource.GetOperation(); present(operation, &operation.RetryAfterMS) && operation.GetRetryAfterMS() >= 0 {
		return transport.Seconds(float64(operation.GetRetryAfterMS()) / 1000)
	}
	if wait, ok := transport.RetryAfter(p.at.Header, p.f.clock.Now()); ok {
		return wait
	}
	p.backoffStep++
	return transport.Backoff(time.Second, p.backoffStep-1)
}

// resubmit posts the build of a failed operation once more.
func (p *poller) resubmit(ctx context.Context) error {
	p.f.transport.Logger.DebugContext(ctx, "dfo: resubmit", "operation_id", p.f.transport.Redact(p.id))
	if p.f.hooks.Resubmit != nil {
		p.f.hooks.Resubmit(p.id)
	}
	p.resubmitted = true
	return p.f.post(ctx, p.build)
}

// doneManifest reads the manifest in the resource of a build that is done. The contract leaves its type open.
func (b *build) doneManifest() (*manifest, error) {
	m := &manifest{as[*wire.Manifest](b.resource.GetManifest()), b.at.member("manifest")}
	if m.Manifest == nil {
		return nil, m.violation("", "is not an object")
	}
	if broken, ok := errors.AsType[*codec.Violation](strict.Manifest(m.Manifest)); ok {
		return nil, m.violation(broken.Pointer, broken.Problem)
	}
	return m, nil
}
