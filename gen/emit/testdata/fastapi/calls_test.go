// Package fastapi calls a FastAPI server through the client that TestFastAPI
// generates into out. Most routes answer with Python's repr of what they understood.
package fastapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"testing"
	"time"

	"github.com/dfogen/dfogen/gen/emit/testdata/fastapi/out/api"
	"github.com/dfogen/dfogen/gen/emit/testdata/fastapi/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/rest"
)

var origin = flag.String("origin", "", "the server's origin")

type sender struct{}

func (sender) Send(ctx context.Context, req *rest.Request) (*rest.Response, error) {
	base := *origin + "/api"
	if req.AtOrigin {
		base = *origin
	}
	r, err := http.NewRequestWithContext(ctx, req.Method, base+req.Path, bytes.NewReader(req.Body))
	if err != nil {
		return nil, err
	}
	r.URL.RawQuery, r.Header = req.Query, req.Header
	reply, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if reply.StatusCode >= http.StatusBadRequest {
		return nil, fmt.Errorf("%s: %s", reply.Status, body)
	}
	return &rest.Response{Status: reply.StatusCode, Header: reply.Header, Body: body}, err
}

func (sender) Fail(fault *rest.Fault) error { return fault }

var (
	app = api.New(sender{}).Default
	ctx = context.Background()
)

// shown gives a call's result as text: what the server echoed, the bytes, or the cause of a fault.
func shown[T any](result T, err error) string {
	if fault, ok := errors.AsType[*rest.Fault](err); ok {
		return string(fault.Cause)
	} else if err != nil {
		return err.Error()
	}
	switch result := any(result).(type) {
	case *wire.Echo:
		return result.Got
	case *rest.File:
		return fmt.Sprintf("%d %s", result.Status, result.Data)
	case *rest.Redirect:
		return result.Location()
	case json.RawMessage:
		return string(result)
	}
	text, _ := json.Marshal(result)
	return string(text)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func want(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

const refused = "invalid_argument"

func TestParameters(t *testing.T) {
	at := time.Date(2025, 3, 4, 5, 6, 7, 0, time.FixedZone("", 3600))
	const id = "00000000-0000-0000-0000-000000000001"
	scalars := api.DefaultQueryScalarsParams{
		X: 1e22, S: "a+b &é", Soil: wire.SoilLoamSoil, Day: codec.DateOf(at), At: codec.DateTimeOf(at), Cost: wire.String("0.10"), ID: id, Span: "PT1M",
	}
	want(t, shown(app.QueryScalars(ctx, scalars)), `0 1e+22 False 'a+b &é' 'loam soil' 0 '2025-03-04' '2025-03-04T05:06:07+01:00' '0.10' '`+id+`' 60.0`)
	scalars.Cost = nil
	want(t, shown(app.QueryScalars(ctx, scalars)), refused)

	want(t, shown(app.QueryLists(ctx, api.DefaultQueryListsParams{})), "None [7] None None")
	want(t, shown(app.QueryLists(ctx, api.DefaultQueryListsParams{
		Tag: []string{"a,b", ""}, N: []int64{1, 2}, Pair: &wire.DefaultQueryListsPair{Item0: 1, Item1: "a"}, Either: wire.String("x"),
	})), "['a,b', ''] [1, 2] (1, 'a') 'x'")
	want(t, shown(app.QueryModel(ctx, api.DefaultQueryModelParams{Tags: []string{"a", "b"}, Near: codec.Null[string]()})), "10 ['a', 'b'] None")
	want(t, shown(app.QueryJSON(ctx, api.DefaultQueryJSONParams{IDs: "[1,2]"})), "[1, 2]")
	want(t, shown(app.QueryConst(ctx, api.DefaultQueryConstParams{})), "'2' 'x'")

	want(t, shown(app.Headers(ctx, api.DefaultHeadersParams{XTag: []string{"a,b", "c"}, XN: []int64{1, 2}, XOne: codec.Some("o")})), "['a,b', 'c'] [1, 2] 'o'")
	want(t, shown(app.Headers(ctx, api.DefaultHeadersParams{XN: []int64{}})), "None None None")
	want(t, shown(app.AcceptHeader(ctx)), "'application/json'")
	want(t, shown(app.Cookies(ctx, api.DefaultCookiesParams{Sid: "a b,c=", N: codec.Some[int64](2)})), "'a b,c=' 2")
	want(t, shown(app.Cookies(ctx, api.DefaultCookiesParams{})), refused)
}

func TestPaths(t *testing.T) {
	want(t, shown(app.PathValues(ctx, "a b?#%2Fé", -1, wire.SoilLoamSoil)), "'a b?#%2Fé' -1 'loam soil'")
	want(t, shown(app.PathRest(ctx, "a/b c")), "'a/b c'")
	want(t, shown(app.DocGet(ctx, "a/../b")), refused)
	want(t, shown(app.PlotByID(ctx, 12)), "'id' 12")
	want(t, shown(app.PlotBySlug(ctx, "12a")), "'slug' '12a'")
	want(t, shown(app.PlotBySlug(ctx, "12")), refused)
	want(t, shown(app.SheetCSV(ctx, "a")), "'csv' 'a'")
	want(t, shown(app.Sheet(ctx, "a")), "'sheet' 'a'")
	want(t, shown(app.Sheet(ctx, "a.csv")), refused)
	want(t, shown(app.GridLatest(ctx, "a")), "'latest' 'a'")
	want(t, shown(app.GridTotal(ctx, "a")), "'total' 'a'")
	want(t, shown(app.GridTotal(ctx, "latest")), refused)
	want(t, shown(app.Health(ctx)), "'ok'")
	want(t, shown(app.Both(ctx))+shown(app.BothPost(ctx)), "'both''both'")
}

func TestBodies(t *testing.T) {
	want(t, shown(app.Form(ctx, &wire.BodyForm{User: "a&b", Scopes: []string{"r", "w x"}, Keep: codec.Some(false)})), "'a&b' ['r', 'w x'] False")
	var parts bytes.Buffer
	form := multipart.NewWriter(&parts)
	must(must(form.CreateFormFile("file", "a.txt")).Write([]byte("hi")))
	must(0, errors.Join(form.WriteField("note", "n"), form.Close()))
	want(t, shown(app.Upload(ctx, &rest.Content{Type: form.FormDataContentType(), Data: parts.Bytes()})), "'a.txt' b'hi' 'n'")
	want(t, shown(app.RawBytes(ctx, &rest.Content{Data: []byte{0, 255}})), `b'\x00\xff'`)
	want(t, shown(app.RawText(ctx, &rest.Content{Data: []byte("é")})), "'é'")
	want(t, shown(app.RawText(ctx, nil)), refused)

	want(t, shown(app.BodyScalar(ctx, 0)), "0")
	want(t, shown(app.BodyList(ctx, []int64{})), "[]")
	want(t, shown(app.BodyList(ctx, nil)), refused)
	want(t, shown(app.BodyMap(ctx, map[string]float64{"1": 0.5})), "{1: 0.5}")
	patch := &wire.Patch{Name: codec.Null[string](), Count: codec.Some[int64](0)}
	codec.SetNull(patch, &patch.Tags)
	want(t, shown(app.Patch(ctx, patch)), "{'name': None, 'tags': None, 'count': 0}")
	want(t, shown(app.DeleteWithBody(ctx, nil)), "None")
	want(t, shown(app.DeleteWithBody(ctx, &wire.Patch{Tags: []string{}})), "{'tags': []}")
	for _, needs := range []wire.Needs{
		{}, {Meta: map[string]int64{}, Anything: []byte("1")}, {Tags: []string{}, Anything: []byte("1")}, {Tags: []string{}, Meta: map[string]int64{}},
	} {
		want(t, shown(app.Needs(ctx, &needs)), refused)
	}
	want(t, shown(app.Needs(ctx, &wire.Needs{Tags: []string{}, Meta: map[string]int64{}, Anything: []byte("null")})), "{'tags': [], 'meta': {}, 'note': None, 'anything': None}")
	want(t, shown(app.PutValues(ctx, &wire.ValuesInput{})), refused) // its required unions are nil
}

func TestValues(t *testing.T) {
	values := must(app.Values(ctx))
	for _, moment := range []codec.DateTime{values.Naive, values.Aware} {
		want(t, must(moment.Time()).Format(time.RFC3339Nano), "2025-03-04T05:06:07.00089Z")
	}
	var back wire.ValuesInput
	must(0, json.Unmarshal(must(json.Marshal(values)), &back))
	want(t, shown(app.PutValues(ctx, &back)), "9223372036854775807 18446744073709551615 '0.10' 2") // JSON Schema counts 2.0 as an integer
}

func TestUnions(t *testing.T) {
	u := must(app.Unions(ctx))
	var got string
	for _, variant := range []any{
		u.Lamp, u.Version, u.Plants[0], u.Plants[1], u.Bags[0], u.Bags[1], u.Outcomes[0], u.Outcomes[1], u.Loose[0], u.Loose[1], u.Matrix, u.Auto[1], u.Auto[2],
	} {
		got += fmt.Sprintf("%T ", variant)
	}
	want(t, got, "*wire.Dark *wire.V2 *wire.Elm *wire.Moss *wire.Words *wire.Counts *wire.Good *wire.Better "+
		"*wire.Pin wire.RawMap wire.IntListList wire.Int wire.Bool ")
}

func TestReplies(t *testing.T) {
	want(t, shown(app.Maybe(ctx))+shown(app.MaybeInt(ctx))+shown(app.Untyped(ctx)), "nullnullnull")
	want(t, shown(app.UntypedEmpty(ctx)), "")
	want(t, shown(app.UntypedText(ctx)), "a,b\n1,2\n")
	want(t, shown(must(app.DeclaredCSV(ctx)).File, nil), "200 a,b\n")
	want(t, shown(app.Plain(ctx)), "200 hi")
	want(t, shown(app.Bare(ctx)), "200 payload")
	want(t, shown(app.Stream(ctx)), "200 payload")
	want(t, fmt.Sprint(bytes.Count(must(app.Lines(ctx)).Data, []byte("\n"))), "2")
	want(t, shown(app.Head(ctx)), "200 ")
	want(t, shown(app.Go(ctx)), "/api/plain")
	want(t, fmt.Sprint(app.Gone(ctx)), "<nil>")

	upsert := func(code int64) *api.DefaultUpsertResult {
		return must(app.Upsert(ctx, api.DefaultUpsertParams{Code: code}))
	}
	want(t, shown(upsert(201).Spot, nil)+shown(upsert(202).Echo, nil), `{"x":1}later`)

	var spots string
	for spot, err := range app.PagesItems(ctx, api.DefaultPagesParams{}) {
		spots += shown(spot, err)
	}
	want(t, spots, `{"x":0,"y":0}{"x":0,"y":0}`)
}
