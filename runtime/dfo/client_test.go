package dfo_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/dfo"
)

const key = "dfo_k_notARealKey0000000000000000000000"

func TestNewRefuses(t *testing.T) {
	plain := dfo.WithBaseURL("http://dfo.test/api")
	failing := func() (string, error) { return "", os.ErrPermission }
	for _, c := range []struct {
		code    codes.Code
		options []dfo.Option
	}{
		{codes.BaseURLInvalid, []dfo.Option{dfo.WithBaseURL("")}},
		{codes.KeyEmpty, []dfo.Option{dfo.WithAPIKey("")}},
		{codes.KeyInvalid, []dfo.Option{dfo.WithAPIKey(key + "\n")}},
		{codes.KeyInvalid, []dfo.Option{dfo.WithAPIKeyFunc(failing)}},
		{codes.InsecureTransport, []dfo.Option{plain, dfo.WithAPIKey(key)}},
		{codes.InsecureTransport, []dfo.Option{plain, withEnv(map[string]string{"DFO_API_KEY": key})}},
		{codes.HeaderInvalid, []dfo.Option{dfo.WithHeaders(http.Header{"x-dfo-client": {""}})}},
		{codes.InvalidArgument, []dfo.Option{dfo.WithMaxRetries(-1)}},
		{codes.InvalidArgument, []dfo.Option{dfo.WithConcurrency(0)}},
		{codes.InvalidArgument, []dfo.Option{dfo.WithCacheLimit(0)}},
		{codes.InvalidArgument, []dfo.Option{dfo.WithCache()}}, // with no home
	} {
		_, err := dfo.New(append([]dfo.Option{withEnv(nil)}, c.options...)...)
		wantCode(t, err, c.code)
	}
	must(dfo.New(plain, withEnv(map[string]string{"DFO_API_KEY": key}), dfo.WithoutAPIKey()))(t)
}

func TestHeadersGoToTheAPIAlone(t *testing.T) {
	s := serve(t, nil)
	jar := must(cookiejar.New(nil))(t)
	jar.SetCookies(&url.URL{Scheme: "https", Host: storageHost}, []*http.Cookie{{Name: "a", Value: "b"}})
	own := &http.Client{Transport: s.transport, Jar: jar}
	calls := 0
	client := s.client(t, dfo.WithAPIKey(key), dfo.WithHTTPClient(own),
		dfo.WithHeaders(http.Header{"X-Team": {"b"}, "X-App": {"c"}}),
		dfo.WithHeaders(http.Header{"x-team": {"a"}, "X-Call": {"none"}}),
		dfo.WithHeaderFunc(func(context.Context) (http.Header, error) {
			calls++
			return http.Header{"X-Call": {fmt.Sprint(calls)}}, nil
		}))
	must(client.FetchSpec(t.Context(), spec(1)))(t)

	identity := regexp.MustCompile(`^dfo-go/[0-9A-Za-z.+-]+ \(Go [0-9]+\.[0-9]+\)$`)
	for i, r := range s.seen("")[:2] {
		wantEqual(t, "key", r.Header.Get("Authorization"), "Bearer "+key)
		wantEqual(t, "identity", identity.MatchString(r.Header.Get("X-DFO-Client")), true)
		wantEqual(t, "agent", strings.HasPrefix(r.UserAgent(), "dfo-go/"), true)
		wantEqual(t, "static header", r.Header.Get("X-Team"), "a")
		wantEqual(t, "header of an earlier option", r.Header.Get("X-App"), "c")
		wantEqual(t, "provided header", r.Header.Get("X-Call"), fmt.Sprint(i+1))
	}
	for name := range s.seen(storageRoute)[0].Header {
		if name != "User-Agent" && name != "Accept-Encoding" {
			t.Errorf("storage got header %s", name)
		}
	}
	if own.CheckRedirect != nil || own.Jar != jar {
		t.Error("the caller's http.Client was modified")
	}
}

func TestAProviderThatFailsSendsNothing(t *testing.T) {
	s := serve(t, nil)
	err := searching(t.Context(), s.client(t, dfo.WithHeaderFunc(func(context.Context) (http.Header, error) { return nil, os.ErrPermission })))
	wantEqual(t, "cause", coded(t, err, codes.HeaderInvalid).Unwrap(), os.ErrPermission)
	wantEqual(t, "requests", len(s.seen("")), 0)
}

func TestAProvidersHeadersAreCheckedEachTime(t *testing.T) {
	s := serve(t, nil)
	header := http.Header{"User-Agent": {"mine/1"}}
	client := s.client(t, dfo.WithHeaderFunc(func(context.Context) (http.Header, error) { return header, nil }))
	must(client.Search(t.Context(), "aid"))(t)
	wantEqual(t, "agent", s.seen("")[0].UserAgent(), "mine/1")
	header.Set("X-Note", "a\r\nb")
	wantCode(t, searching(t.Context(), client), codes.HeaderInvalid)
	wantEqual(t, "requests", len(s.seen("")), 1)
}

func TestASignedURLIsSentUnchanged(t *testing.T) {
	const target = "/bucket/sha256%3Aab?b=%2F%2b&a=1"
	s := serve(t, routes{
		filesRoute:   reply(302, "", "Location", "https://"+storageHost+target),
		storageRoute: reply(200, string(fileOf(specID(1)))),
	})
	must(s.client(t).FetchSpec(t.Context(), spec(1)))(t)
	wantEqual(t, "target", s.seen(storageRoute)[0].RequestURI, target)
}

func TestA401LooksTheKeyUpAgain(t *testing.T) {
	refused, busy, answered := reply(401, `{"retryable":true}`), reply(503, ""), reply(200, answerOf(1))
	for _, c := range []struct {
		name    string
		keys    string // one for each lookup
		handler http.HandlerFunc
		sent    string
		waited  time.Duration
		err     error
	}{
		{"changed", "ab", inTurn(refused, answered), "ab", 0, nil},
		{"unchanged", "aa", refused, "a", 0, dfo.ErrAuthentication},
		{"refused again", "abc", refused, "ab", 0, dfo.ErrAuthentication},
		{"no retry is spent", "ab", inTurn(busy, refused, busy, answered), "aabb", 1500 * time.Millisecond, nil},
		{"now invalid", "a ", refused, "a", 0, dfo.ErrAuthentication},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, keys, clock := serve(t, routes{searchRoute: c.handler}), c.keys, new(instant)
			client := s.client(t, dfo.WithClock(clock), dfo.WithAPIKeyFunc(func() (next string, _ error) {
				next, keys = keys[:1], keys[1:]
				return next, nil
			}))
			if err := searching(t.Context(), client); !errors.Is(err, c.err) {
				t.Errorf("got %v, want %v", err, c.err)
			}
			var sent string
			for _, r := range s.seen("") {
				sent += strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
			}
			wantEqual(t, "keys", sent, c.sent)
			wantEqual(t, "waits", time.Duration(clock.elapsed.Load()), c.waited)
		})
	}
}

func TestAKeyThatAppearsInTheCredentialsFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "clé de test.toml")
	env := withEnv(map[string]string{"DFO_CREDENTIALS_FILE": path})
	s := serve(t, routes{searchRoute: func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, answerOf(1))
	}})
	var warnings []codes.Code
	secure := s.client(t, env, dfo.WithWarningHandler(func(w dfo.Warning) { warnings = append(warnings, w.Code) }))
	plain := s.client(t, env, dfo.WithBaseURL("http://dfo.test/api"))
	if err := os.WriteFile(path, []byte("\ufeff[default]\r\nkey = \""+key+"\"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	must(secure.Search(t.Context(), "aid"))(t)
	must(secure.Search(t.Context(), "aid"))(t)
	wantEqual(t, "warnings", fmt.Sprint(warnings), "[key_checksum_mismatch]")
	wantCode(t, searching(t.Context(), plain), codes.InsecureTransport)
	wantEqual(t, "requests", len(s.seen("")), 2+1+1)
}

func TestRetryAfter(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"0": 0, "60": time.Minute, "1.5": 1500 * time.Millisecond,
		"Thu, 01 Jan 1970 00:00:07 GMT": 7 * time.Second,
		"Wed, 31 Dec 1969 00:00:00 GMT": 0,
		"-3":                            500 * time.Millisecond,
		"soon":                          500 * time.Millisecond,
	} {
		s, clock := serve(t, routes{searchRoute: inTurn(reply(429, "", "Retry-After", header), reply(200, answerOf(1)))}), new(instant)
		must(s.client(t, dfo.WithClock(clock)).Search(t.Context(), "aid"))(t)
		wantEqual(t, header, time.Duration(clock.elapsed.Load()), want)
	}
	s := serve(t, routes{searchRoute: reply(429, "", "Retry-After", strings.Repeat("9", 400))})
	e := coded(t, searching(t.Context(), s.client(t)), codes.RefusalWithoutCode)
	wantEqual(t, "a long wait is on the error", e.RetryAfter > 24*time.Hour, true)
}

func TestBackoffDoublesToEightSeconds(t *testing.T) {
	s := serve(t, routes{searchRoute: reply(500, "")})
	var waits []time.Duration
	client := s.client(t, noWaits(), dfo.WithMaxRetries(6), dfo.WithHooks(dfo.Hooks{Retry: func(d time.Duration) { waits = append(waits, d) }}))
	wantCode(t, searching(t.Context(), client), codes.RefusalWithoutCode)
	wantEqual(t, "waits", fmt.Sprint(waits), "[500ms 1s 2s 4s 8s 8s]")
}

func TestWhatMayHaveBeenCarriedOutIsNotSentAgain(t *testing.T) {
	const create, patch = "POST /api/presentation/components", "PATCH /api/other"
	for _, c := range []struct {
		handler  http.HandlerFunc
		requests int
	}{{reply(503, ""), 1}, {raw("", true), 1}, {reply(429, ""), 3}} {
		s := serve(t, routes{create: c.handler, patch: c.handler})
		client := s.client(t, noWaits())
		_, typed := client.API().Presentation.CreateComponent(t.Context(), api.PresentationCreateComponentParams{}, &wire.CreateComponentBody{Intent: map[string]json.RawMessage{}})
		_, posted := client.Request(t.Context(), "POST", "/presentation/components", nil)
		_, patched := client.Request(t.Context(), "patch", "/other", nil)
		if typed == nil || posted == nil || patched == nil {
			t.Fatal(typed, posted, patched)
		}
		wantEqual(t, "posts", len(s.seen(create)), 2*c.requests)
		wantEqual(t, "patches", len(s.seen(patch)), c.requests)
	}

	s, dials := new(server), 0
	s.dialOnly(func() (net.Conn, error) { dials++; return nil, &net.OpError{Op: "dial", Err: os.ErrClosed} })
	_, err := s.client(t, noWaits()).Request(t.Context(), "PATCH", "/other", nil)
	wantEqual(t, "cause", errors.Is(coded(t, err, codes.NetworkError), os.ErrClosed), true)
	wantEqual(t, "dials", dials, 3)
}

func TestRequest(t *testing.T) {
	s := serve(t, routes{"/api/other/{id}": inTurn(reply(503, ""), func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", r.Header.Get("Content-Type"), " ")
		_, _ = io.Copy(w, r.Body)
	})})
	client := s.client(t, noWaits())
	resp := must(client.Request(t.Context(), "PUT", "/other/a%2Fb?x=1", map[string]int{"n": 1}))(t)
	wantEqual(t, "echo", string(resp.Body), `PUT /api/other/a%2Fb?x=1 application/json {"n":1}`)
	resp = must(client.Request(t.Context(), "GET", "/datasets/a/b/files/c", nil))(t)
	wantEqual(t, "redirect", resp.Status, 302)

	for _, path := range []string{"//dfo.test/x", "https://dfo.test/x", "mailto:x", "/a/../b", "/a/%2e%2E/b", `/a\b`, "/a\n", "/a#b", "/a?b c", "/%zz"} {
		_, err := client.Request(t.Context(), "GET", path, nil)
		wantCode(t, err, codes.InvalidArgument)
	}
	for method, body := range map[string]any{"GET": 1, "PUT": func() {}, "NO GOOD": nil} {
		_, err := client.Request(t.Context(), method, "/other/a", body)
		wantCode(t, err, codes.InvalidArgument)
	}
	wantEqual(t, "requests", len(s.seen("")), 3)
}

func TestAPIErrorsAreTheClients(t *testing.T) {
	s := serve(t, routes{snapshotRoute: inTurn(
		reply(503, ""),
		reply(404, `{"code":"snapshot_not_found","detail":"No such\u001b[2J version.","trace_id":"t1"}`),
		reply(200, `{}`, "X-Dfo-Trace-Id", "t2"),
	)})
	datasets := s.client(t, noWaits()).API().Datasets
	_, err := datasets.GetSnapshot(t.Context(), "a", "b")
	e := coded(t, err, codes.SnapshotNotFound)
	wantEqual(t, "message", e.Error(), "dfo: the server answered 404: No such [2J version; check the id [snapshot_not_found trace=t1]")
	wantEqual(t, "problem", e.Problem.TraceID, "t1")
	wantEqual(t, "class", errors.Is(err, dfo.ErrNotFound) && !errors.Is(err, dfo.ErrServer) && !errors.Is(err, dfo.ErrWarning), true)

	_, err = datasets.GetSnapshot(t.Context(), "a", "b")
	wantEqual(t, "trace id", coded(t, err, codes.ContractViolation).TraceID, "t2")
	_, err = datasets.GetSnapshot(t.Context(), "..", "b")
	wantCode(t, err, codes.InvalidArgument)
}

type quotingTransport struct{ http.RoundTripper }

func (q quotingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Host == storageHost || strings.HasSuffix(r.URL.Path, "resolve") {
		return nil, fmt.Errorf("cannot send %v to %v", r.Header, r.URL)
	}
	return q.RoundTripper.RoundTrip(r)
}

func TestSecretsAreNeverPrinted(t *testing.T) {
	echo := fmt.Sprintf(`{"code":"bad_%s","detail":"%[1]s is wrong %s","trace_id":%[1]q}`, key, strings.Repeat("x", 1<<16))
	failed := strings.Replace(strings.TrimSuffix(running, "}"), `"running"`, `"failed"`, 1) + `,"error":` + echo + "}"
	for name, own := range map[string]routes{
		"success":            nil,
		"quoting transport":  nil,
		"echo in a refusal":  {searchRoute: reply(400, echo, "X-Dfo-Warning", key), buildRoute: reply(500, "", "X-Dfo-Trace-Id", key)},
		"echo in a failure":  {buildRoute: reply(202, failed)},
		"echo in a warning":  {buildRoute: reply(200, strings.Replace(manifestOf(specID(1), fileOf(specID(1))), "Thin.", key+" expires soon", 1))},
		"echo in a trace id": {searchRoute: reply(200, fmt.Sprintf(`{"trace_id":%q}`, key))},
		"quoting gateway":    {filesRoute: reply(502, `{"detail":"GET \"https://`+storageHost+`/x?a=1\u0026`+signature+`\" failed"}`)},
		"echo in an event":   {searchRoute: streaming(fmt.Sprintf("event: error\ndata: {\"detail\":%q}\n\n", key))},
		"escaped echo":       {searchRoute: reply(400, `{"detail":"\u0064`+key[1:]+`"}`)},
		"storage reset":      {storageRoute: raw("", true)},
		"storage refusal":    {storageRoute: reply(403, signature)},
		"foreign location":   {filesRoute: reply(302, "", "Location", "https://other.test/x?"+signature)},
		"malformed location": {filesRoute: reply(302, "", "Location", "https://"+storageHost+"/%zz?"+signature)},
	} {
		t.Run(name, func(t *testing.T) {
			var log, printed bytes.Buffer
			s := serve(t, own)
			options := s.options(noWaits(), dfo.WithAPIKey(key), dfo.WithHeaders(http.Header{"X-Token": {key}}), dfo.WithFreshWarnings(),
				dfo.WithWarningHandler(nil), dfo.WithLogger(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))))
			if name == "quoting transport" {
				options = append(options, dfo.WithHTTPClient(&http.Client{Transport: quotingTransport{s.transport}}))
			}
			client := must(dfo.New(options...))(t)
			var show func(values ...any)
			show = func(values ...any) {
				for _, v := range values {
					fmt.Fprintf(&printed, "%v %+[1]v %#[1]v %[1]s\n", v)
					if e, ok := v.(*dfo.Error); ok {
						show(*e, e.Problem, e.Unwrap())
					}
				}
			}
			show(client, reflect.ValueOf(client).Elem(), options, client.API())
			show(client.Search(t.Context(), "aid"))
			show(client.SearchStream(t.Context(), "aid", func(e dfo.Event) { show(e) }))
			show(client.FetchSpec(t.Context(), spec(1)))
			show(client.FetchSpec(t.Context(), spec(1), dfo.Strict()))
			show(client.Mint(t.Context(), spec(1)))
			show(client.Request(t.Context(), "GET", "/datasets/a/b/files/c", nil))
			show(client.API().Datasets.GetFile(t.Context(), "a", "b", "c"))
			for _, secret := range []string{key, signature} {
				wantEqual(t, "logs "+secret, strings.Contains(log.String(), secret), false)
				wantEqual(t, "prints "+secret, strings.Contains(printed.String(), secret), false)
			}
			wantEqual(t, "the log is bounded and has requests", log.Len() < 1<<14 && strings.Contains(log.String(), "path=/api/datasets "), true)
		})
	}
}
