package scenario_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dfogen/dfogen/runtime/scenario"
)

const (
	elsewhere = "https://replay.example"
	signed    = "/bucket/sha256%3Aab?X-Goog-Signature=redacted"
	question  = `{"n": 1, "input": {"a": [null]}}`
)

// download is a POST, a redirect, and a file from storage.
func download(t *testing.T) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Load(fstest.MapFS{
		"a.bin": {Data: []byte("https://api.example")},
		"a.json": record("a", recorded("https://api.example/v1"),
			`{"request": {"method": "POST", "path": "/build", "json": `+question+`},
			  "response": {"status": 201, "headers": {"link": "https://api.example/x"}, "json": [1.0, "https://api.example/a", "https:\/\/api.example/b"]}}`,
			`{"request": {"method": "GET", "origin_path": "/file?v=1"},
			  "response": {"status": 302, "headers": {"location": "https://storage.googleapis.com`+signed+`"}}}`,
			`{"request": {"method": "GET", "url": "https://storage.googleapis.com`+signed+`"},
			  "response": {"status": 200, "body_file": "a.bin"}}`),
	}, "a")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// send describes the response, or the failure, in one line.
func send(t *testing.T, client *http.Client, method, url, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%d %s%s %s", response.StatusCode, response.Header.Get("Link"), response.Header.Get("Content-Type"), text)
}

func anyHeaders(scenario.Request, http.Header) error { return nil }

// follow makes the scenario's requests, and wants its responses moved to origin.
func follow(t *testing.T, client *http.Client, origin string) {
	t.Helper()
	// The body has its members in another order, 1 spelled otherwise, and a member that is not listed.
	got := send(t, client, "POST", origin+"/v1/build", `{"input": {"a": [null]}, "n": 1.0, "more": true}`)
	if want := fmt.Sprintf(`201 %s/x [1.0, "%[1]s/a", "%[1]s/b"]`, origin); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := send(t, client, "GET", origin+"/file?v=1", ""); got != "200  https://api.example" {
		t.Errorf("the file is not served as it is: %s", got)
	}
}

func TestPlayerServesEachExchangeOnce(t *testing.T) {
	player := download(t).Play(elsewhere, anyHeaders)
	client := &http.Client{Transport: player}
	wantError(t, player.Finish(), "exchange 1 of 3 was never made: POST /build")
	follow(t, client, elsewhere)
	if err := player.Finish(); err != nil {
		t.Error(err)
	}
	send(t, client, "POST", elsewhere+"/v1/build", question)
	wantError(t, player.Finish(), "no exchange is left for POST "+elsewhere+"/v1/build")
}

func TestPlayerKeepsTheFirstMismatch(t *testing.T) {
	for _, test := range []struct{ method, url, body, want string }{
		{"PUT", elsewhere + "/v1/build", question, "got  PUT"},
		{"POST", elsewhere + "/build", question, "want POST " + elsewhere + "/v1/build"},
		{"POST", "https://api.example/v1/build", question, "got  POST https://api.example"},
		{"POST", elsewhere + "/v1/build?x", question, "another request"},
		{"POST", elsewhere + "/v1/build", `null`, "not a JSON object"},
		{"POST", elsewhere + "/v1/build", `{"n": true, "input": {"a": [null]}}`, "/n: want 1, got true"},
		{"POST", elsewhere + "/v1/build", `{"n": 1, "input": {"a": []}}`, "/input/a/0: want null, got nothing"},
		{"POST", elsewhere + "/v1/build", `{"n": 1, "input": {"a": [null], "b/c": {}}}`, "/input/b~1c: want nothing, got {}"},
		{"POST", elsewhere + "/v1/build", `{"n": 1, "input": []}`, `/input: want {"a":[null]}, got []`},
	} {
		player := download(t).Play(elsewhere, anyHeaders)
		client := &http.Client{Transport: player}
		send(t, client, test.method, test.url, test.body)
		if got := send(t, client, "POST", elsewhere+"/v1/build", question); !strings.Contains(got, test.want) {
			t.Errorf("the right request after a wrong one got %s", got)
		}
		wantError(t, player.Err(), test.want)
	}
}

func TestPlayerChecksHeaders(t *testing.T) {
	player := download(t).Play(elsewhere, func(r scenario.Request, _ http.Header) error { return errors.New("no header on " + r.Path) })
	send(t, &http.Client{Transport: player}, "POST", elsewhere+"/v1/build", question)
	wantError(t, player.Finish(), "exchange 1: no header on /build")
}

func TestMock(t *testing.T) {
	mismatches := make(chan error, 1)
	server := httptest.NewServer(scenario.NewMock(download(t), func(_ *http.Request, err error) {
		if err != nil {
			mismatches <- err
		}
	}))
	defer server.Close()
	client := server.Client()
	client.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		if r.URL.String() != server.URL+signed {
			return fmt.Errorf("the mock redirected to %s", r.URL)
		}
		return nil
	}

	follow(t, client, server.URL)
	send(t, client, "POST", server.URL+"/v1/build", question) // a run that stops halfway
	got := send(t, client, "GET", server.URL+"/other", "")
	if !strings.HasPrefix(got, "400 application/problem+json") || !strings.Contains(got, "scenario_mismatch") {
		t.Fatalf("a wrong request got %s", got)
	}
	wantError(t, <-mismatches, "scenario a, exchange 2")
	follow(t, client, server.URL)
}
