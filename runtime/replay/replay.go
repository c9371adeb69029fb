// Package replay holds the client to scenario records.
//
// Each record runs twice, under its own base URL and under another host, with a
// new client that has a clock of its own and sees no environment variable. The
// exchanges are served in process, so no connection is ever opened.
package replay

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the record schema
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/vectors"
	"github.com/dfogen/dfogen/runtime/internal/jsontree"
	"github.com/dfogen/dfogen/runtime/scenario"
	"github.com/dfogen/dfogen/runtime/scenario/openapi"
)

// otherOrigin is the second host that every record must hold under.
const otherOrigin = "https://replay.example.org"

// key opens nothing. It is well formed, so it draws no warning, and the client
// has one so that sending it to storage would show.
const key = "dfo_p_replayreplayreplayreplayreplay000wgzbg"

// Main does a [scenario.Job], which it reads as JSON, and writes a JSON list
// with a [scenario.Result] for each scenario, vector and example.
func Main(input io.Reader, results io.Writer) error {
	var job scenario.Job
	if err := json.NewDecoder(input).Decode(&job); err != nil {
		return err
	}
	var r Replayer
	var err error
	if r.Document, err = openapi.Parse(job.Document); err == nil && job.WrittenFor != nil {
		r.WrittenFor, err = openapi.Parse(job.WrittenFor)
	}
	if err != nil {
		return err
	}
	r.Format, _ = os.ReadFile(filepath.Join(job.Scenarios, "..", "scenario.schema.json")) // a folder need not have one
	folder, err := scenario.Open(os.DirFS(job.Scenarios))
	if err != nil {
		return err
	}
	ctx := context.Background()
	var all []scenario.Result
	for _, name := range job.Names {
		result := scenario.Result{Name: name}
		if err := r.Run(ctx, folder, name); errors.As(err, new(LeftOutError)) {
			result.Skipped = err.Error()
		} else if err != nil {
			result.Failure = err.Error()
		}
		all = append(all, result)
	}
	if job.Contract != "" {
		all = append(all, vectors.Run(ctx, os.DirFS(job.Contract))...)
	}
	return json.NewEncoder(results).Encode(all)
}

// Replayer replays records against one contract.
type Replayer struct {
	// Document is the contract's OpenAPI document. Each request must be valid under it.
	Document *openapi.Document
	// WrittenFor is the document that the records were written for, if that is
	// another one. A record then follows an operation whose path has moved.
	WrittenFor *openapi.Document
	// Format is the text of the scenario.schema.json that came with the records, or nil.
	Format []byte
	// Observe, unless it is nil, is told of each request that the client composes for an operation of Document.
	Observe func(scenario.Step, *openapi.Operation, openapi.Request)
}

// LeftOutError is the error of a record that needs a flow which this SDK was generated without.
type LeftOutError struct{ Flow string }

func (e LeftOutError) Error() string {
	return fmt.Sprintf("it needs %s, whose operations the contract lacks", strings.ReplaceAll(e.Flow, "_", " "))
}

// Run replays one record of a folder. The error says where the client first
// parted from the record, or why the record cannot be run.
func (r Replayer) Run(ctx context.Context, folder *scenario.Folder, name string) error {
	s, err := folder.Load(name)
	if err != nil {
		return err
	}
	if err := validate(s); err != nil {
		return err
	}
	r.followRoutes(s)
	if err := r.runAt(ctx, s, s.BaseURL.Scheme+"://"+s.BaseURL.Host); err != nil {
		return err
	}
	if err := r.runAt(ctx, s, otherOrigin); err != nil {
		return fmt.Errorf("it holds under %s, but not under %s\n%w", s.BaseURL, s.BaseURLAt(otherOrigin), err)
	}
	return nil
}

func (r Replayer) runAt(ctx context.Context, s *scenario.Scenario, origin string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	player := s.Play(origin, checkHeaders)
	server := &inspector{Replayer: r, player: player, exchanges: s.Exchanges}
	credentials := dfo.WithAPIKey(key)
	if !strings.HasPrefix(origin, "https:") {
		credentials = dfo.WithoutAPIKey() // the client would refuse to send one
	}
	// The clock starts at a fixed time, so that a date in Retry-After always means the same wait.
	o := &observer{now: time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)}
	client, err := dfo.New(
		dfo.WithBaseURL(s.BaseURLAt(origin)), dfo.WithHTTPClient(&http.Client{Transport: server}), credentials,
		dfo.WithEnv(func(string) string { return "" }), dfo.WithFreshWarnings(),
		dfo.WithClock(o), dfo.WithHooks(o.hooks()), dfo.WithWarningHandler(o.warn),
	)
	if err != nil {
		return err
	}
	c := &call{client: client, observer: o, format: formatOf(s, r.Format)}
	for i, step := range s.Call {
		server.begin(step)
		err := c.check(ctx, step, s.Expect[i])
		// A request that did not fit is the cause of whatever the step then came to.
		if err := cmp.Or(server.err, player.Err(), err); err != nil {
			return fmt.Errorf("step %d (%s): %w", i+1, step.Op, err)
		}
	}
	return player.Finish()
}

//go:embed record.schema.json
var recordSchemaJSON json.RawMessage

var recordSchema = sync.OnceValue(func() *jsonschema.Schema {
	const id = "urn:dfogen:record"
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(id, jsontree.Of(recordSchemaJSON)); err != nil {
		panic(err)
	}
	return compiler.MustCompile(id)
})

// validate refuses a record that holds anything which replay would pass over, or a step that this SDK cannot perform.
func validate(s *scenario.Scenario) error {
	record, err := jsonschema.UnmarshalJSON(bytes.NewReader(s.Source))
	if err != nil {
		return err
	}
	if err := recordSchema().Validate(record); err != nil {
		// The first line only names the schema.
		_, faults, _ := strings.Cut(err.Error(), "\n")
		return fmt.Errorf("not a valid record\n%s", faults)
	}
	if len(s.Expect) != len(s.Call) {
		return fmt.Errorf("call has %d steps, but expect has %d outcomes", len(s.Call), len(s.Expect))
	}
	for _, step := range s.Call {
		if perform, optional := optionalSteps[step.Op]; optional && perform == nil {
			return LeftOutError{step.Op}
		}
	}
	return nil
}
