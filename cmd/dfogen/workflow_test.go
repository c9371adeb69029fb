package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	yaml "github.com/pb33f/go-yaml"
)

// The script runs the shell steps of the weekday job, with stand-ins for dfogen, go and gh.
func TestWeekdayWorkflow(t *testing.T) {
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	data, err := os.ReadFile("../../docs/workflows/dfogen-upstream.yml")
	if err == nil {
		err = yaml.Unmarshal(data, &workflow)
	}
	if err != nil {
		t.Fatal(err)
	}
	steps := t.TempDir()
	for i, step := range workflow.Jobs["upgrade"].Steps {
		if err := os.WriteFile(filepath.Join(steps, fmt.Sprintf("%02d.sh", i)), []byte(step.Run), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	vars := []string{"STEPS=" + steps}
	for name, value := range workflow.Env {
		vars = append(vars, name+"="+value)
	}
	runScripts(t, "testdata/workflow", vars...)
}
