package dfo

import (
	"context"
	"io"
	"time"
)

// watchdog aborts a request once it has been armed for its limit. It has none unless that is positive.
type watchdog struct {
	limit time.Duration
	fire  func()
	timer *time.Timer
}

func newWatchdog(limit time.Duration, cause error, abort context.CancelCauseFunc) *watchdog {
	return &watchdog{limit: limit, fire: func() { abort(cause) }}
}

func (w *watchdog) arm() {
	if w.timer != nil {
		w.timer.Reset(w.limit)
	} else if w.limit > 0 {
		w.timer = time.AfterFunc(w.limit, w.fire)
	}
}

func (w *watchdog) disarm() {
	if w.timer != nil {
		w.timer.Stop()
	}
}

// flowing reads a download. Only the wait for each next byte is timed, not the progress callback.
type flowing struct {
	r       io.Reader
	dog     *watchdog
	onBytes func(int64)
	total   int64
}

func (f *flowing) Read(p []byte) (int, error) {
	f.dog.arm()
	n, err := f.r.Read(p)
	f.dog.disarm()
	f.total += int64(n)
	if n > 0 && f.onBytes != nil {
		f.onBytes(f.total)
	}
	return n, err
}
