package main

import (
	_ "embed"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dfogen/dfogen/bench/internal/measure"
	"github.com/dfogen/dfogen/runtime/dfo/dfotest"
)

//go:embed peer.py
var peerScript string

// side is one of the two programs that do a job. Its trial writes the answer to out, unless that is empty.
type side func(out string) measure.Trial

// sides returns this project's side of a job, and that of polars.
func (b *bench) sides(j job, files []string) (ours, polars side, err error) {
	polars = func(out string) measure.Trial {
		if j.work == "read" && j.members == 1 { // The contract's own tool does this job.
			args := []string{b.tool("table_baseline.py"), "polars", files[0], out}
			return trial(b.python, slices.DeleteFunc(args, func(arg string) bool { return arg == "" })...)
		}
		return trial(b.python, append([]string{"-c", peerScript, j.work, out}, files...)...)
	}
	if j.work == "csv" {
		ours, err = b.fetchCommand(files[0])
		return ours, polars, err
	}
	self, err := os.Executable()
	return func(out string) measure.Trial {
		return trial(self, append([]string{"-work", j.work, "-out", out}, files...)...)
	}, polars, err
}

// trial runs a command that prints the seconds that its work took.
func trial(program string, args ...string) measure.Trial {
	return func() (measure.Cost, error) {
		var printed strings.Builder
		cmd := exec.Command(program, args...)
		cmd.Stdout = &printed
		if err := run(cmd); err != nil {
			return measure.Cost{}, err
		}
		seconds, err := strconv.ParseFloat(strings.TrimSpace(printed.String()), 64)
		return measure.Of(seconds, cmd.ProcessState), err
	}
}

func run(cmd *exec.Cmd) error {
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", cmd.Path, err)
	}
	return nil
}

// fetchCommand builds cmd/dfo and serves file to it on loopback.
// A trial times the whole process: its start, the search, the download and the writing of out.
func (b *bench) fetchCommand(file string) (side, error) {
	const question = "a million rows"
	program := filepath.Join(b.temp, "dfo")
	if err := run(exec.Command("go", "build", "-C", "..", "-o", program, "./cmd/dfo")); err != nil {
		return nil, err
	}
	parquet, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	fake := dfotest.NewFake(fakeHost{})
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
			cmd.Env, cmd.Stdout = []string{"DFO_BASE_URL=" + fake.URL, "HOME=" + b.temp}, csv
			start := time.Now()
			if err := cmd.Run(); err != nil {
				return measure.Cost{}, err
			}
			return measure.Of(time.Since(start).Seconds(), cmd.ProcessState), nil
		}
	}, nil
}

// fakeHost stands in for the test that a fake server belongs to. The server ends with the process.
type fakeHost struct{}

func (fakeHost) Helper()                           {}
func (fakeHost) Cleanup(func())                    {}
func (fakeHost) Errorf(format string, args ...any) { log.Fatalf(format, args...) }
func (fakeHost) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }
