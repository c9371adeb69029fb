package main

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/bench/internal/measure"
)

// trial runs a command that prints the seconds that its work took.
func trial(command []string) measure.Trial {
	return func() (measure.Cost, error) {
		printed, state, err := run(command)
		if err != nil {
			return measure.Cost{}, err
		}
		seconds, err := strconv.ParseFloat(strings.TrimSpace(printed), 64)
		return measure.Of(seconds, state), err
	}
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
