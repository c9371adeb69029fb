package golden

import (
	"errors"
	"testing"

	"github.com/dfogen/dfogen/golden/replies/out/api"
	"github.com/dfogen/dfogen/golden/replies/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

func answering(responses ...*rest.Response) (*api.DefaultService, *script) {
	s := &script{responses: responses}
	return api.New(s).Default, s
}

func TestUndescribedReplyKeepsItsBytes(t *testing.T) {
	client, s := answering(reply(200, "\x89PNG"), reply(202, "", "Location", "/jobs/1"))
	file, err1 := client.Undescribed(t.Context())
	accepted, err2 := client.Accepted(t.Context())
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	equal(t, []string{string(file.Data), accepted.Header.Get("Location"), s.sent[0].Header.Get("Accept")}, []string{"\x89PNG", "/jobs/1", ""})
}

func TestUntypedReply(t *testing.T) {
	for _, r := range []*rest.Response{
		reply(200, "a,b\n", "Content-Type", "text/csv"), reply(200, ""), reply(200, "", "Content-Type", "application/json"),
		reply(200, `{"a":1}`, "Content-Type", "application/json"), reply(200, `null`, "Content-Type", "application/json"),
	} {
		client, s := answering(r)
		got, err := client.Untyped(t.Context())
		if err != nil || string(got) != string(r.Body) || !s.sent[0].Binary {
			t.Errorf("got %q and %v, want %q", got, err, r.Body)
		}
	}
	client, _ := answering(reply(200, `{"a":`, "Content-Type", "application/json"))
	_, err := client.Untyped(t.Context())
	wantFault(t, err, rest.UnexpectedResponse, "")
}

func TestRepliesThatHaveNoBody(t *testing.T) {
	client, _ := answering(reply(200, "", "Etag", "e"), reply(204, ""), reply(205, ""), reply(201, `{"title":"t"}`), reply(204, ""), reply(200, ""))
	head, err := client.Peek(t.Context())
	if err != nil || head.Header.Get("Etag") != "e" {
		t.Errorf("HEAD gives %v and %v", head, err)
	}
	for _, want := range []*wire.Book{nil, nil, {Title: "t"}} {
		book, err := client.Store(t.Context())
		equal(t, err, nil)
		equal(t, book, want)
	}
	equal(t, client.Drop(t.Context()), nil)
	_, err = client.Store(t.Context())
	wantFault(t, err, rest.UnexpectedResponse, "")
}

func TestNotModifiedCountsOnlyWithAConditionalParameter(t *testing.T) {
	client, _ := answering(reply(200, `{"title":"t"}`), reply(304, ""))
	book, _ := client.Read(t.Context())
	equal(t, book, &wire.Book{Title: "t"})
	result, err := client.ReadIfChanged(t.Context(), api.DefaultReadIfChangedParams{IfNoneMatch: codec.Some("e")})
	if err != nil || result.Status != 304 || result.Book != nil {
		t.Errorf("got %v and %v, want status 304", result, err)
	}
}

func TestAcceptNamesTheContractsMediaTypes(t *testing.T) {
	client, s := answering(reply(200, `{"title":"t"}`), reply(200, `{"title":"u"}`, "Content-Type", "application/hal+json"))
	book, _ := client.Vendor(t.Context())
	either, _ := client.VendorOrFile(t.Context())
	equal(t, []string{book.Title, either.Book.Title}, []string{"t", "u"})
	equal(t, s.sent[0].Header["Accept"], []string{"application/vnd.book+json"})
	equal(t, s.sent[1].Header["Accept"], []string{"Application/HAL+JSON, image/png"})
}

func TestItems(t *testing.T) {
	pages := []*rest.Response{
		reply(200, `{"books":[{"title":"a"},{"title":"b"}],"next_cursor":"1"}`), reply(200, `{"next_cursor":"2"}`),
		reply(200, `{"books":[{"title":"c"}],"next_cursor":"1"}`),
	}
	client, _ := answering(pages...)
	var (
		titles string
		last   error
	)
	for book, err := range client.ListBooksItems(t.Context(), api.DefaultListBooksParams{}) {
		titles, last = titles+book.Title, err
	}
	equal(t, titles, "abc")
	wantFault(t, last, rest.ContractViolation, "/next_cursor")

	client, s := answering(pages...)
	for range client.ListBooksItems(t.Context(), api.DefaultListBooksParams{}) {
		break
	}
	equal(t, len(s.sent), 1)
}
