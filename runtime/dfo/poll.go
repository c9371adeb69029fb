package dfo

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/strict"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
)

// await polls a build until it is done. limit, if positive, bounds the sum of the waits.
func (f *fetch) await(ctx context.Context, b *buildState, limit time.Duration) (*manifest, error) {
	if b.manifest != nil {
		return b.manifest, nil
	}
	if f.hooks.Build != nil {
		f.hooks.Build(b.id())
	}
	m, err := (&poller{fetch: f, buildState: b, limit: limit}).run(ctx)
	if e, ok := errors.AsType[*Error](err); ok {
		e.OperationID = b.id()
		if e.Code == codes.DeadlineExceeded {
			e.Message += "; the build goes on, and Client.Operation resumes it as " + b.id()
		}
	}
	return m, err
}

// poller waits for one long build.
type poller struct {
	*fetch
	*buildState
	limit, waited time.Duration
	refused       *Error // what answered the last poll, if no resource did
	spent         int    // retries since the last poll that answered
	backoffStep   int
	resubmitted   bool
}

func (p *poller) run(ctx context.Context) (*manifest, error) {
	if p.resource.Operation.Status == wire.OperationEnvelopeStatusFailed {
		return nil, p.failedWith()
	}
	for p.manifest == nil {
		if p.resource.Operation.Status == wire.OperationEnvelopeStatusDone {
			return p.doneManifest()
		}
		failure, err := p.pollOnce(ctx)
		if failure != nil {
			err = p.resubmit(ctx, failure)
		}
		if err != nil {
			return nil, err
		}
	}
	return p.manifest, nil
}

// pollOnce waits and polls. failure is the error of an operation that failed.
func (p *poller) pollOnce(ctx context.Context) (failure *Error, err error) {
	if err := p.wait(ctx); err != nil {
		return nil, err
	}
	s := p.sender()
	s.polling = true
	err = s.poll(ctx, p.buildState, p.id())
	p.refused, _ = errors.AsType[*Error](err)
	switch e := p.refused; {
	case err == nil && p.resource.Operation.Status == wire.OperationEnvelopeStatusFailed:
		return p.failedWith(), nil
	case err == nil:
		p.spent = 0
		return nil, nil
	case e == nil || ctx.Err() != nil:
		return nil, err
	case e.Code == codes.OperationFailed:
		return e, nil
	case !e.worthRetrying():
		return nil, err
	case e.Status == http.StatusTooManyRequests:
		return nil, nil
	}
	if p.spent++; p.spent > p.maxRetries {
		return nil, err
	}
	return nil, nil
}

func (p *poller) wait(ctx context.Context) error {
	progress := Progress{Stage: Building, SpecID: p.specID, OperationID: p.id()}
	if counts := p.resource.Operation.Progress; counts != nil {
		progress.Done, progress.Total = counts.RowsWritten, counts.EstimateRows
	}
	p.report(progress)
	if p.limit > 0 && p.waited >= p.limit {
		return errorf(codes.DeadlineExceeded, "the build did not finish in %v", p.limit)
	}
	wait := p.pace()
	p.waited += wait
	p.logger.DebugContext(ctx, "dfo: poll", "operation_id", p.id(), "wait", wait)
	if p.hooks.Poll != nil {
		p.hooks.Poll(p.id(), wait)
	}
	return p.sleep(ctx, wait)
}

// pace is the wait before the next poll.
func (p *poller) pace() time.Duration {
	if p.refused != nil && p.refused.paced {
		return p.refused.RetryAfter
	}
	if ms, ok := p.resource.Operation.RetryAfterMS.Get(); ok && ms >= 0 {
		return time.Duration(min(ms, maxPollWait.Milliseconds())) * time.Millisecond
	}
	if wait, ok := retryAfter(p.resp.Header, p.clock.Now()); ok {
		return min(wait, maxRetryAfter)
	}
	p.backoffStep++
	return backoff(firstPollWait, p.backoffStep-1)
}

// resubmit posts the build of a failed operation once more, or else returns its failure.
func (p *poller) resubmit(ctx context.Context, failure *Error) error {
	if p.resubmitted || p.request == nil || !failure.worthRetrying() {
		return failure
	}
	p.logger.DebugContext(ctx, "dfo: resubmit", "operation_id", p.id())
	if p.hooks.Resubmit != nil {
		p.hooks.Resubmit(p.id())
	}
	p.resubmitted, p.refused, p.spent = true, nil, 0
	if err := p.post(ctx, p.buildState); err != nil {
		return err
	}
	if p.manifest == nil && p.resource.Operation.Status == wire.OperationEnvelopeStatusFailed {
		return p.failedWith()
	}
	return nil
}

// failedWith returns the error of a resource that reads failed.
func (p *poller) failedWith() *Error {
	if len(p.resource.Error) == 0 {
		e := problemError(&wire.ProblemDetails{Code: string(codes.OperationFailed), Detail: "the build failed", Retryable: true}, http.StatusInternalServerError, p.resp.Header)
		e.Problem = nil
		return e
	}
	document, _ := codec.Marshal(p.resource.Error) // what was decoded encodes
	problem := readProblem(document)
	return problemError(problem, statusOf(problem), p.resp.Header)
}

// doneManifest reads the manifest that a done resource holds as an open object.
func (b *buildState) doneManifest() (*manifest, error) {
	m := &manifest{Manifest: new(wire.Manifest), resp: b.resp, pointer: "/manifest"}
	if b.resource.Manifest == nil || recode(b.resource.Manifest, m.Manifest) != nil {
		return nil, m.violation("", "is not an object")
	}
	if broken, ok := errors.AsType[*codec.Violation](strict.Manifest(m.Manifest)); ok {
		return nil, m.violation(broken.Pointer, broken.Problem)
	}
	return m, nil
}
