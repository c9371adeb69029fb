package gen

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/dfogen/dfogen/runtime/scenario"
)

// Mock serves one scenario of dir, or an embedded one if dir is empty, on a
// free loopback port until ctx ends. The base URL is all that it prints to Out.
func Mock(ctx context.Context, console Console, dir, name string) error {
	if _, err := Scenarios(dir, name); err != nil {
		return err
	}
	s, err := scenario.Load(scenarioFS(dir), name)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Fprintln(console.Out, s.BaseURLAt("http://"+listener.Addr().String()))

	notes := log.New(console.Err, "", 0)
	notes.Printf("Serving %s at that base URL, for any API key. Stop with Ctrl-C.", name)
	for _, step := range s.Call {
		if step.Question != "" {
			notes.Printf("It answers the question %q.", step.Question)
		}
	}
	server := &http.Server{
		ReadHeaderTimeout: time.Minute,
		Handler: scenario.NewMock(s, func(r *http.Request, mismatch error) {
			notes.Println(r.Method, r.URL.EscapedPath())
			if mismatch != nil {
				notes.Println("refused:", mismatch)
			}
		}),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
