package golden

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/golden/operations/out/api"
	"github.com/dfogen/dfogen/golden/operations/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

// script answers each request with its next response.
type script struct {
	responses []*rest.Response
	sent      []*rest.Request
}

func (s *script) Send(_ context.Context, req *rest.Request) (*rest.Response, error) {
	s.sent = append(s.sent, req)
	if len(s.sent) > len(s.responses) {
		return nil, errors.New("no response left")
	}
	return s.responses[len(s.sent)-1], nil
}

func (*script) Fail(fault *rest.Fault) error { return fault }

func scripted(responses ...*rest.Response) (*api.Client, *script) {
	s := &script{responses: responses}
	return api.New(s), s
}

func reply(status int, body string, header ...string) *rest.Response {
	r := &rest.Response{Status: status, Header: http.Header{}, Body: []byte(body)}
	if header != nil {
		r.Header.Set(header[0], header[1])
	}
	return r
}

func wantFault(t *testing.T, err error, cause rest.Cause, pointer string) {
	t.Helper()
	if f, ok := errors.AsType[*rest.Fault](err); !ok || f.Cause != cause || f.Pointer != pointer {
		t.Errorf("got %v, want %s at %q", err, cause, pointer)
	}
}

func TestPathValues(t *testing.T) {
	ctx := t.Context()
	client, s := scripted()
	_, _ = client.Shop.ReadItem(ctx, "a b?c#d%2e:é")
	_, _ = client.Shop.ReadItem(ctx, "a/b")
	_, _ = client.Shop.Node(ctx, "country/DE U")
	_, _ = client.Shop.Members(ctx, "x/members")
	_ = client.Shop.DeleteItem(ctx, "top")
	_, _ = client.Default.GetHealth(ctx)
	var got []string
	for _, req := range s.sent {
		got = append(got, fmt.Sprint(req.Method, " ", req.Path, " ", req.AtOrigin))
	}
	equal(t, got, []string{
		"GET /items/a%20b%3Fc%23d%252e:%C3%A9 false", "GET /items/a%2Fb false", "GET /nodes/country/DE%20U false",
		"GET /nodes/x/members/members false", "DELETE /items/top false", "GET /health true",
	})

	client, s = scripted()
	for _, id := range []string{"", ".", "..", "a/../b", `..\x`, "top", "top\n", "a/link", "a/"} {
		_, err := client.Shop.ReadItem(ctx, id)
		wantFault(t, err, rest.InvalidArgument, "")
	}
	for _, dcid := range []string{"x/members", "/x", "x//y", "x/.."} {
		_, err := client.Shop.Node(ctx, dcid)
		wantFault(t, err, rest.InvalidArgument, "")
	}
	equal(t, len(s.sent), 0)
}

func TestParameters(t *testing.T) {
	client, s := scripted()
	_, _ = client.Shop.ListItems(t.Context(), api.ShopListItemsParams{Cursor: codec.Null[string]()})
	_, _ = client.Shop.ListItems(t.Context(), api.ShopListItemsParams{
		Cursor: codec.Some(""), IDs: []int64{1, 2}, Range: map[string]int64{"to": 9}, Tag: []string{"a&b=c", "+"},
		Session: codec.Some("s1"), XToken: codec.Some("t"),
	})
	equal(t, s.sent[0].Query, "")
	equal(t, s.sent[1].Query, "ids=1,2&range%5Bto%5D=9&tag=a%26b%3Dc&tag=%2B&cursor=")
	equal(t, s.sent[1].Header, http.Header{"Accept": {"application/json"}, "Cookie": {"session=s1"}, "X-Token": {"t"}})

	for _, params := range []api.ShopListItemsParams{{XToken: codec.Some("a\r\nX: y")}, {Session: codec.Some("a; b=c")}} {
		_, err := client.Shop.ListItems(t.Context(), params)
		wantFault(t, err, rest.HeaderInvalid, "")
	}
	equal(t, len(s.sent), 2)
}

func TestSeveralStatuses(t *testing.T) {
	client, s := scripted(reply(202, `{"id":"j"}`, "Retry-After", "1"), reply(201, `{"name":"n"}`))
	accepted, err := client.Shop.CreateItem(t.Context(), &wire.Item{Name: "n"})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, accepted, &api.ShopCreateItemResult{Reply: rest.Reply{Status: 202, Header: http.Header{"Retry-After": {"1"}}}, Job: &wire.Job{ID: "j"}})
	created, _ := client.Shop.CreateItem(t.Context(), &wire.Item{})
	equal(t, created.Item, &wire.Item{Name: "n"})
	equal(t, string(s.sent[0].Body), `{"name":"n"}`)
	equal(t, []bool{s.sent[0].Once, api.Once("POST", "/items"), api.Once("GET", "/items"), api.Once("POST", "/new")}, []bool{true, true, false, true})

	_, err = client.Shop.CreateItem(t.Context(), nil)
	wantFault(t, err, rest.InvalidArgument, "")
}

func TestRepliesThatDoNotFit(t *testing.T) {
	for _, c := range []struct {
		response *rest.Response
		cause    rest.Cause
		pointer  string
	}{
		{reply(204, ``), rest.UnexpectedResponse, ""},
		{reply(200, ``), rest.UnexpectedResponse, ""},
		{reply(200, `<html>`), rest.UnexpectedResponse, ""},
		{reply(200, `[]`), rest.ContractViolation, ""},
		{reply(200, `null`), rest.ContractViolation, ""},
		{reply(200, `{"name":1}`), rest.ContractViolation, "/name"},
	} {
		client, _ := scripted(c.response)
		item, err := client.Shop.ReadItem(t.Context(), "a")
		wantFault(t, err, c.cause, c.pointer)
		equal(t, item, nil)
	}
}

func TestRedirectsAndFiles(t *testing.T) {
	const signed = "https://files.example/a%3Ab?signature=secret"
	client, s := scripted(reply(302, "", "Location", signed), reply(200, "bytes"), reply(302, ""),
		reply(200, "png", "Content-Type", "image/png"), reply(200, `{"id":"j"}`, "Content-Type", "application/json; charset=utf-8"))
	moved, _ := client.Shop.Link(t.Context(), "a")
	equal(t, moved.Location(), signed)
	if printed := fmt.Sprintf("%v %+v %#v %#v", moved, moved, *moved, s.responses[0]); strings.Contains(printed, "secret") {
		t.Errorf("a signature is in %s", printed)
	}
	followed, _ := client.Shop.Link(t.Context(), "a")
	equal(t, string(followed.File.Data), "bytes")
	_, err := client.Shop.Link(t.Context(), "a")
	wantFault(t, err, rest.UnexpectedResponse, "")

	file, _ := client.Shop.PutPhoto(t.Context(), "a", 3, &rest.Content{Data: []byte("up")})
	equal(t, string(file.File.Data), "png")
	equal(t, s.sent[3], &rest.Request{
		Operation: "shop_put_photo", Method: "PUT", Route: "/api/items/{id}/photo/{type}", Path: "/items/a/photo/3",
		Header: http.Header{"Content-Type": {"image/png"}}, Body: []byte("up"), Binary: true,
	})
	job, _ := client.Shop.PutPhoto(t.Context(), "a", 3, nil)
	equal(t, job.Job, &wire.Job{ID: "j"})
}

func TestForms(t *testing.T) {
	client, s := scripted()
	_, _ = client.Shop.Find(t.Context(), &wire.ShopFindBody{Like: &wire.Item{Name: "n"}, Limit: codec.Null[int64](), Words: []string{"a&b=", "c d"}})
	equal(t, string(s.sent[0].Body), "like=%7B%22name%22%3A%22n%22%7D&words=a%26b%3D&words=c+d")
	equal(t, s.sent[0].Header.Get("Content-Type"), "application/x-www-form-urlencoded")
}

func TestReplyThatMayBeAListLosesNothing(t *testing.T) {
	client, _ := scripted(reply(200, `["a",1]`))
	found, _ := client.Shop.Find(t.Context(), &wire.ShopFindBody{})
	equal[any](t, found.Value, wire.StringList{"a"})
	wantJSON(t, found, `["a",1]`)
}

func TestPages(t *testing.T) {
	for last, violation := range map[string]bool{`null`: false, `""`: false, `"b"`: true, `"a"`: true, `7`: true} {
		client, s := scripted(reply(200, `{"next_cursor":"b"}`), reply(200, `{"next_cursor":`+last+`}`))
		var errs []error
		for _, err := range client.Shop.ListItemsPages(t.Context(), api.ShopListItemsParams{Cursor: codec.Some("a")}) {
			errs = append(errs, err)
		}
		equal(t, []string{s.sent[0].Query, s.sent[1].Query}, []string{"cursor=a", "cursor=b"})
		if err := errors.Join(errs[2:]...); violation {
			wantFault(t, err, rest.ContractViolation, "/next_cursor")
			equal(t, errs[2].(*rest.Fault).Response, s.responses[1]) //nolint:errorlint // script returns it bare
		} else if err := errors.Join(errs...); err != nil {
			t.Error(err)
		}
	}
}
