package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// cost is the time that a process reports for its work, and the peak memory of the whole process.
type cost struct{ seconds, megabytes float64 }

func (c cost) String() string {
	return fmt.Sprintf("%.1f ms, %.0f MB", c.seconds*1000, c.megabytes)
}

// medians measures the commands in turn, so that a busy moment slows each alike.
func medians(runs int, commands ...[]string) ([]cost, error) {
	seconds, megabytes := make([][]float64, len(commands)), make([][]float64, len(commands))
	for range runs {
		for i, command := range commands {
			c, err := measure(command)
			if err != nil {
				return nil, err
			}
			seconds[i], megabytes[i] = append(seconds[i], c.seconds), append(megabytes[i], c.megabytes)
		}
	}
	costs := make([]cost, len(commands))
	for i := range costs {
		costs[i] = cost{median(seconds[i]), median(megabytes[i])}
	}
	return costs, nil
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

func measure(command []string) (cost, error) {
	printed, state, err := run(command)
	if err != nil {
		return cost{}, err
	}
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" { // which counts bytes
		peak *= 1024
	}
	seconds, err := strconv.ParseFloat(strings.TrimSpace(printed), 64)
	return cost{seconds, peak / 1e6}, err
}

func run(command []string) (string, *os.ProcessState, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		return "", nil, fmt.Errorf("%s: %w", command[0], err)
	}
	return string(printed), cmd.ProcessState, nil
}
