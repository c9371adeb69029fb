package transport

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/sse"
)

// The most bytes of a body that are read, after decompression.
const (
	maxBodyBytes = 16 << 20
	maxFileBytes = 1 << 30
)

const eventStreamType = "text/event-stream"

// decompressed undoes gzip, which net/http leaves to a caller who set Accept-Encoding.
func decompressed(raw *http.Response, body io.Reader) (io.Reader, error) {
	if !strings.EqualFold(raw.Header.Get("Content-Encoding"), "gzip") || raw.ContentLength == 0 {
		return body, nil
	}
	raw.Header.Del("Content-Encoding")
	raw.ContentLength = -1
	return gzip.NewReader(body)
}

// readBody reads at most limit bytes. It reads in blocks and joins them at the
// end, so that a body which turns out too large never costs more than the limit.
// A declared length may be a lie, so it sizes the first block only if it is small or was expected.
func readBody(raw *http.Response, body io.Reader, expected, limit int64) ([]byte, error) {
	body, err := decompressed(raw, body)
	if err != nil {
		return nil, err
	}
	if raw.ContentLength > limit {
		return nil, errTooLarge
	}
	const smallBlock, largeBlock = 4 << 10, 1 << 20
	size := int64(smallBlock)
	if raw.ContentLength >= 0 && raw.ContentLength <= max(expected, largeBlock) {
		size = raw.ContentLength + 1 // Asking for one byte more finds the end.
	}
	var blocks [][]byte
	for total := int64(0); ; size = min(max(total, smallBlock), largeBlock) {
		block := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
		n, err := block.ReadFrom(io.LimitReader(body, size))
		blocks = append(blocks, block.Bytes())
		switch total += n; {
		case total > limit:
			return nil, errTooLarge
		case err != nil:
			return nil, err
		case n < size && len(blocks) == 1:
			return blocks[0], nil
		case n < size:
			return bytes.Join(blocks, nil), nil
		}
	}
}

var errStreamCut = errors.New("the event stream ended before its last event")

// drainWait is how long a stream may stay open after its last event before its connection is given up.
const drainWait = 250 * time.Millisecond

// readEvents passes a stream's events on, up to the last one.
func readEvents(raw *http.Response, resp *rest.Response, onEvent func(string, []byte, *rest.Response) bool, abort context.CancelCauseFunc) error {
	stream, err := decompressed(raw, raw.Body)
	if err != nil {
		return err
	}
	resp.Header.Set("Content-Type", JSONType)
	for event, err := range sse.Events(stream, maxBodyBytes) {
		if errors.Is(err, sse.ErrTooLarge) {
			return errTooLarge
		} else if err != nil {
			return err
		}
		if onEvent(event.Name, event.Data, resp) {
			// net/http uses a connection again only if its last body was read to the end.
			defer time.AfterFunc(drainWait, func() { abort(nil) }).Stop()
			_, _ = io.CopyN(io.Discard, raw.Body, maxBodyBytes)
			return nil
		}
	}
	return errStreamCut
}

// watch aborts a request with the cause once the limit has passed, unless stop is
// called first. A zero or negative limit never passes.
func watch(limit time.Duration, cause error, abort context.CancelCauseFunc) (stop func() bool) {
	if limit <= 0 {
		limit = math.MaxInt64
	}
	return time.AfterFunc(limit, func() { abort(cause) }).Stop
}

// flowing reads a download. It times the wait for each next byte, and not the caller's progress function.
type flowing struct {
	r       io.Reader
	stall   time.Duration
	abort   context.CancelCauseFunc
	onBytes func(int64)
	total   int64
}

func (f *flowing) Read(p []byte) (int, error) {
	stop := watch(f.stall, errStalled, f.abort)
	n, err := f.r.Read(p)
	stop()
	if f.total += int64(n); n > 0 && f.onBytes != nil {
		f.onBytes(f.total)
	}
	return n, err
}
