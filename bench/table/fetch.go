package main

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/dfogen/dfogen/bench/internal/measure"
	"github.com/dfogen/dfogen/runtime/dfo/dfotest"
)

// fetchCommand builds cmd/dfo and serves file to it on loopback until stop is called.
// A trial times the whole process: its start, the search, the download and the writing of out.
func (b *bench) fetchCommand(file string) (fetch func(out string) measure.Trial, stop func(), err error) {
	const question = "a million rows"
	program := filepath.Join(b.temp, "dfo")
	if _, _, err := run([]string{"go", "build", "-C", "..", "-o", program, "./cmd/dfo"}); err != nil {
		return nil, nil, err
	}
	parquet, err := os.ReadFile(file)
	if err != nil {
		return nil, nil, err
	}
	host := &fakeHost{}
	fake := dfotest.NewFake(host)
	fake.Answer(question, dfotest.Dataset{Sentence: "A million rows.", Parquet: parquet})

	return func(out string) measure.Trial {
		return func() (measure.Cost, error) {
			csv, err := os.Create(out)
			if err != nil {
				return measure.Cost{}, err
			}
			defer csv.Close()
			cmd := exec.Command(program, "fetch", question, "--format", "csv")
			// With no other settings it has no key and no cache.
			cmd.Env = []string{"DFO_BASE_URL=" + fake.URL, "HOME=" + b.temp}
			cmd.Stdout = csv
			start := time.Now()
			if err := cmd.Run(); err != nil {
				return measure.Cost{}, err
			}
			return measure.Of(time.Since(start).Seconds(), cmd.ProcessState), nil
		}
	}, host.stop, nil
}

// fakeHost stands in for the test that a fake server belongs to.
type fakeHost struct{ cleanups []func() }

func (*fakeHost) Helper()                           {}
func (h *fakeHost) Cleanup(f func())                { h.cleanups = append(h.cleanups, f) }
func (*fakeHost) Errorf(format string, args ...any) { log.Fatalf(format, args...) }
func (*fakeHost) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

func (h *fakeHost) stop() {
	for _, cleanup := range slices.Backward(h.cleanups) {
		cleanup()
	}
}
