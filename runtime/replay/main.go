package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dfogen/dfogen/runtime/scenario"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

// Main does a [scenario.Job], which it reads as JSON, and writes a [scenario.Result]
// as a line of JSON for each scenario, vector and example.
func Main(input io.Reader, results io.Writer) error {
	var job scenario.Job
	if err := json.NewDecoder(input).Decode(&job); err != nil {
		return err
	}
	var r Replayer
	var err error
	if r.Document, err = document(job.Document); err != nil {
		return err
	}
	if r.WrittenFor, err = document(job.WrittenFor); err != nil {
		return err
	}
	folder, err := scenario.Open(os.DirFS(job.Scenarios))
	if err != nil {
		return err
	}
	ctx, out := context.Background(), json.NewEncoder(results)
	for _, name := range job.Names {
		result := scenario.Result{Name: name}
		if err := r.Run(ctx, folder, name); errors.As(err, new(LeftOutError)) {
			result.Skipped = err.Error()
		} else if err != nil {
			result.Failure = err.Error()
		}
		if err := out.Encode(result); err != nil {
			return err
		}
	}
	return nil
}

func document(text json.RawMessage) (*openapi.Document, error) {
	if text == nil {
		return nil, nil
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	root, isObject := value.(object)
	if err != nil || !isObject {
		return nil, fmt.Errorf("the OpenAPI document is not a JSON object: %w", err)
	}
	return openapi.New(root)
}
