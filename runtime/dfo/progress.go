package dfo

import "sync"

// Stage is what a fetch is waiting for.
type Stage string

// The stages of a [Progress].
const (
	Building    Stage = "building"    // the server runs a long build; counts are rows
	Downloading Stage = "downloading" // counts are bytes, and start again if the file is fetched again
)

// Progress says how far one member of a fetch has come.
type Progress struct {
	Stage       Stage
	SpecID      string // empty while a resumed operation is building
	OperationID string // of a long build
	Done, Total int64  // Total is an estimate, and 0 when unknown
}

// OnProgress calls report as a long build is polled and as a file arrives, one call at a time.
func OnProgress(report func(Progress)) FetchOption {
	return FetchOption{"OnProgress", returningCalls, func(o *fetchOptions) {
		var mu sync.Mutex
		if report != nil {
			o.onProgress = func(p Progress) {
				mu.Lock()
				defer mu.Unlock()
				report(p)
			}
		}
	}}
}

func (o *fetchOptions) report(p Progress) {
	if o.onProgress != nil {
		o.onProgress(p)
	}
}
