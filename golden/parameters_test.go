package golden

import (
	"net/http"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/golden/parameters/out/api"
	"github.com/dfogen/dfogen/golden/parameters/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

// requestOf returns the one request that a call sends.
func requestOf(t *testing.T, call func(*api.DefaultService) error) *rest.Request {
	t.Helper()
	s := &script{responses: []*rest.Response{reply(204, "")}}
	if err := call(api.New(s).Default); err != nil {
		t.Fatal(err)
	}
	return s.sent[0]
}

// wantRefused checks that a call is an invalid argument whose message has the word, and sends nothing.
func wantRefused(t *testing.T, word string, call func(*api.DefaultService) error) {
	t.Helper()
	s := new(script)
	err := call(api.New(s).Default)
	if wantFault(t, err, rest.InvalidArgument, ""); len(s.sent) > 0 || err == nil || !strings.Contains(err.Error(), word) {
		t.Errorf("got %v after %d requests, want a refusal with %q and none", err, len(s.sent), word)
	}
}

func TestQueryStyles(t *testing.T) {
	filter := &wire.Filter{Size: codec.Some[int64](2), Tags: []string{"a", "b,c"}, Note: codec.Null[string]()}
	nested := &wire.Filter{Range: map[string]int64{"to": 9}}
	for want, params := range map[string]api.DefaultQueryParams{
		"":                                {Commas: []string{}, Flat: &wire.Filter{}},
		"commas=a%2Cb,c":                  {Commas: []string{"a,b", "c"}},
		"spaces=a%20b":                    {Spaces: []string{"a", "b"}},
		"pipes=a%7Cb|c":                   {Pipes: []string{"a|b", "c"}},
		"each=a&each=":                    {Each: []string{"a", ""}},
		"size=2&tags=a&tags=b%2Cc":        {Flat: filter},
		"range=%7B%22to%22%3A9%7D":        {Flat: nested},
		"joined=size,2,tags,a,tags,b%2Cc": {Joined: filter},
		"deep%5Bsize%5D=2&deep%5Btags%5D=a&deep%5Btags%5D=b%2Cc": {Deep: filter},
		"deep%5Brange%5D%5Bto%5D=9":                              {Deep: nested},
		"json=%7B%22range%22%3A%7B%22to%22%3A9%7D%7D":            {JSON: nested},
		"link=https://a/b?c%3D1%26d%23e%252F":                    {Link: codec.Some("https://a/b?c=1&d#e%2F")},
	} {
		equal(t, requestOf(t, func(s *api.DefaultService) error { return s.Query(t.Context(), params) }).Query, want)
	}
}

func TestHeaderAndCookieStyles(t *testing.T) {
	headerOf := func(params api.DefaultHeadersParams) http.Header {
		header := requestOf(t, func(s *api.DefaultService) error { return s.Headers(t.Context(), params) }).Header
		header.Del("Accept")
		return header
	}
	filter := &wire.Filter{Size: codec.Some[int64](2), Note: codec.Some("n")}
	equal(t, headerOf(api.DefaultHeadersParams{XList: []string{}, XPairs: &wire.Filter{}, Commas: []string{}}), http.Header{})
	equal(t, headerOf(api.DefaultHeadersParams{
		XList: []string{"a", "b"}, XPairs: filter, XExploded: filter, XJSON: []int64{1, 2}, Each: []int64{1, 2}, Commas: []string{"a", "b"},
	}), http.Header{
		"X-List": {"a", "b"}, "X-Pairs": {"note,n,size,2"}, "X-Exploded": {"note=n,size=2"}, "X-Json": {"[1,2]"},
		"Cookie": {`commas="a,b"; each=1; each=2`},
	})
}

func TestPathStyles(t *testing.T) {
	words, numbers := []string{"a,b", "c;d"}, []int64{1, 2}
	req := requestOf(t, func(s *api.DefaultService) error {
		return s.Lists(t.Context(), words, numbers, numbers, words, numbers)
	})
	equal(t, req.Path, "/lists/a%2Cb,c%3Bd/.1,2/.1.2/m;matrix=a%2Cb,c%3Bd;matrices=1;matrices=2")
	equal(t, req.Route, "/api/lists/{simple}/{label}/{labels}/m{matrix}{matrices}")

	f := wire.Filter{Size: codec.Some[int64](2), Note: codec.Some("n")}
	req = requestOf(t, func(s *api.DefaultService) error { return s.Objects(t.Context(), f, f, f, f, f) })
	equal(t, req.Path, "/objects/note,n,size,2/note=n,size=2/.note=n.size=2/m;note=n;size=2/%7B%22note%22:%22n%22%2C%22size%22:2%7D")

	f.Note = codec.Some("a.b")
	req = requestOf(t, func(s *api.DefaultService) error { return s.Objects(t.Context(), f, f, f, f, f) })
	equal(t, strings.Split(req.Path, "/")[4], ".note=a%2Eb.size=2")

	wantRefused(t, `"matrix"`, func(s *api.DefaultService) error { return s.Lists(t.Context(), words, numbers, numbers, nil, numbers) })
}

func TestRoutesThatDifferOnlyInTheTypeOfAValue(t *testing.T) {
	req := requestOf(t, func(s *api.DefaultService) error { return s.ShelfByNumber(t.Context(), 12) })
	equal(t, []string{req.Path, req.Route}, []string{"/shelves/12", "/api/shelves/{number}"})
	equal(t, requestOf(t, func(s *api.DefaultService) error { return s.ShelfByName(t.Context(), "12a") }).Path, "/shelves/12a")
	wantRefused(t, "another route", func(s *api.DefaultService) error { return s.ShelfByName(t.Context(), "12") })
	wantRefused(t, "another route", func(s *api.DefaultService) error { return s.ShelfByNumber(t.Context(), -1) })
}

func TestConstantsAreFilledIn(t *testing.T) {
	req := requestOf(t, func(s *api.DefaultService) error { return s.Constants(t.Context(), "", api.DefaultConstantsParams{}) })
	equal(t, []string{req.Path, req.Query, req.Header.Get("X-On")}, []string{"/constants/first", "level=3", "true"})
}

func TestRequiredParameters(t *testing.T) {
	whole := api.DefaultNeedsParams{Word: "w", Tags: []string{"t"}, XWho: codec.Some("me"), Session: "s"}
	equal(t, requestOf(t, func(s *api.DefaultService) error { return s.Needs(t.Context(), whole) }).Query, "count=0&flag=&side=&tags=t&word=w")
	for name, empty := range map[string]func(*api.DefaultNeedsParams){
		"word":    func(p *api.DefaultNeedsParams) { p.Word = "" },
		"tags":    func(p *api.DefaultNeedsParams) { p.Tags = []string{} },
		"X-Who":   func(p *api.DefaultNeedsParams) { p.XWho = codec.Null[string]() },
		"session": func(p *api.DefaultNeedsParams) { p.Session = "" },
	} {
		params := whole
		empty(&params)
		wantRefused(t, `"`+name+`" is required`, func(s *api.DefaultService) error { return s.Needs(t.Context(), params) })
	}
}

func TestRequiredBodies(t *testing.T) {
	upload := func(content *rest.Content) func(*api.DefaultService) error {
		return func(s *api.DefaultService) error { return s.Upload(t.Context(), content) }
	}
	const parts = "multipart/form-data; boundary=b"
	equal(t, requestOf(t, upload(&rest.Content{Type: parts})).Header.Get("Content-Type"), parts)
	wantRefused(t, "the body is nil", upload(nil))
	wantRefused(t, "set the Type", upload(&rest.Content{Data: []byte("--b--")}))

	equal(t, string(requestOf(t, func(s *api.DefaultService) error { return s.SetLimit(t.Context(), codec.Null[int64]()) }).Body), "null")
	wantRefused(t, "the body is nil", func(s *api.DefaultService) error { return s.SetLimit(t.Context(), codec.Opt[int64]{}) })
}
