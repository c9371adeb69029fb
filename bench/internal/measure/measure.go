// Package measure compares the time and the peak memory of processes.
package measure

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
)

// Cost is the time of some work, and the peak memory of the process that did it, or 0 if that is not known.
type Cost struct{ Seconds, Megabytes float64 }

// Of returns the cost of a process that has ended.
func Of(seconds float64, state *os.ProcessState) Cost {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which counts bytes
		peak *= 1024
	}
	return Cost{seconds, peak / 1e6}
}

func (c Cost) String() string {
	if c.Megabytes == 0 {
		return fmt.Sprintf("%.1f ms", c.Seconds*1000)
	}
	return fmt.Sprintf("%.1f ms, %.0f MB", c.Seconds*1000, c.Megabytes)
}

// Trial does some work once.
type Trial func() (Cost, error)

// Medians runs the trials in turn, so that a busy moment slows each alike.
func Medians(runs int, trials ...Trial) ([]Cost, error) {
	seconds, megabytes := make([][]float64, len(trials)), make([][]float64, len(trials))
	for range runs {
		for i, trial := range trials {
			c, err := trial()
			if err != nil {
				return nil, err
			}
			seconds[i], megabytes[i] = append(seconds[i], c.Seconds), append(megabytes[i], c.Megabytes)
		}
	}
	costs := make([]Cost, len(trials))
	for i := range costs {
		costs[i] = Cost{median(seconds[i]), median(megabytes[i])}
	}
	return costs, nil
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
