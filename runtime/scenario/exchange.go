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

// oneCut returns a copy of a JSON value that spells every party-totals cut as
// "party_totals". The older "without_party_totals" with the opposite value is the same request.
func oneCut(value any) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = oneCut(item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, member := range value {
			members[name] = oneCut(member)
		}
		if without, ok := value["without_party_totals"].(bool); ok && value["party_totals"] != without {
			delete(members, "without_party_totals")
			members["party_totals"] = !without
		}
		return members
	}
	return value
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
