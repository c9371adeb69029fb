package scenario

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
)

// maxRequestSize bounds the request body that is read for matching.
const maxRequestSize = 16 << 20

// sent is a request as a client sent it.
type sent struct {
	method string
	url    string
	body   []byte
}

func readSent(r *http.Request, url string) (sent, error) {
	if r.Body == nil {
		return sent{r.Method, url, nil}, nil
	}
	defer r.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxRequestSize))
	return sent{r.Method, url, body}, err
}

// target resolves a request against the origin that stands in for the recorded one.
func (s *Scenario) target(r Request, origin string) string {
	switch {
	case r.Path != "":
		return s.BaseURLAt(origin) + r.Path
	case r.OriginPath != "":
		return origin + r.OriginPath
	}
	return r.URL
}

// match reports how a sent request differs from r, whose target is url.
func (r Request) match(url string, got sent) error {
	if got.method != r.Method || got.url != url {
		return fmt.Errorf("another request was sent\nwant %s %s\ngot  %s %s", r.Method, url, got.method, got.url)
	}
	if r.JSON == nil {
		return nil
	}
	var body map[string]any
	if err := json.Unmarshal(got.body, &body); err != nil || body == nil {
		return fmt.Errorf("the body of %s is not a JSON object: %.80q", r, got.body)
	}
	maps.DeleteFunc(body, func(name string, _ any) bool {
		_, listed := r.JSON[name]
		return !listed
	})
	if diff := Diff(oneCut(r.JSON), oneCut(body)); diff != "" {
		return fmt.Errorf("the body of %s differs\n%s", r, diff)
	}
	return nil
}

// oneCut returns a body whose build options spell the party-totals cut as
// "party_totals": false. The older "without_party_totals": true is the same build.
func oneCut(body map[string]any) map[string]any {
	options, _ := body["options"].(map[string]any)
	if options["without_party_totals"] != true || options["party_totals"] == true {
		return body
	}
	body, options = maps.Clone(body), maps.Clone(options)
	delete(options, "without_party_totals")
	body["options"], options["party_totals"] = options, false
	return body
}

// render gives a response's headers and body, with origin wherever they name
// the recorded one. The JSON is edited as text, so that it reaches the client
// with its numbers and members as the record spells them.
func (s *Scenario) render(r Response, origin string) (http.Header, []byte) {
	recorded := originOf(s.BaseURL)
	moved := strings.NewReplacer(recorded, origin, strings.ReplaceAll(recorded, "/", `\/`), origin)
	header := http.Header{}
	for name, value := range r.Headers {
		header.Set(name, moved.Replace(value))
	}
	if r.JSON != nil {
		return header, []byte(moved.Replace(string(r.JSON)))
	}
	return header, r.File
}
