package golden

import (
	"errors"
	"fmt"
	"testing"

	"github.com/dfogen/dfogen/golden/strict/out/strict"
	"github.com/dfogen/dfogen/golden/strict/out/wire"
	"github.com/dfogen/dfogen/golden/tables/out/codes"
	"github.com/dfogen/dfogen/golden/tables/out/rules"
	"github.com/dfogen/dfogen/runtime/codec"
)

func TestStrictReportsTheFirstViolation(t *testing.T) {
	const hit, rest = `{"status":"hit","doc":{"a/b":1.0}}`, `,"index":{"none":null},"labels":[]}`
	for text, want := range map[string]string{
		`{"items":[` + hit + `,{"status":"miss"},{"status":"new"}],"related":{}` + rest: "",
		`{}`:                                    "/items",
		`{"items":null` + rest:                  "/items",
		`{"items":{}` + rest:                    "/items",
		`{"items":[]` + rest:                    "/items",
		`{"items":[7]` + rest:                   "/items/0",
		`{"items":[` + hit + `,null,{}]` + rest: "/items/1",
		`{"items":[{},null]` + rest:             "/items/0/status",
		`{"items":[{"status":1}]` + rest:        "/items/0/status",
		`{"items":[{"status":"hit"}]` + rest:    "/items/0/doc",
		`{"items":[{"status":"hit","doc":{"a/b":1.5}}]` + rest:   "/items/0/doc/a~1b",
		`{"items":[` + hit + `],"index":{"x~":{}},"labels":[]}`:  "/index/x~0/a~1b",
		`{"items":[` + hit + `],"index":{"x":1},"labels":[]}`:    "/index/x",
		`{"items":[` + hit + `],"index":{},"labels":["a",null]}`: "/labels/1",
	} {
		got := ""
		if v, ok := errors.AsType[*codec.Violation](strict.Reply(decode[wire.Reply](t, text))); ok {
			got = v.Pointer
		}
		if got != want {
			t.Errorf("%s: violation at %q, want %q", text, got, want)
		}
	}
}

func TestCodes(t *testing.T) {
	for status, want := range map[int]codes.Class{
		400: codes.ClassInvalidRequest, 401: codes.ClassAuthentication, 403: codes.ClassPermissionDenied, 404: codes.ClassNotFound,
		408: codes.ClassTimeout, 410: codes.ClassNotFound, 418: codes.ClassInvalidRequest, 429: codes.ClassRateLimit, 524: codes.ClassServer,
	} {
		// Only a row of actions.json outranks the status.
		for _, code := range []codes.Code{"new", codes.SlowDown, codes.BadZip} {
			equal(t, codes.RefusalClass(code, status), want)
		}
		equal(t, codes.RefusalClass(codes.Spent, status), codes.ClassQuotaExceeded)
		equal(t, codes.Bare.Retryable(status), status == 408 || status == 429)
	}
	equal(t, fmt.Sprintln(codes.BadZip.Class()), "ArchiveError true\n")
	equal(t, fmt.Sprintln(codes.Bare.Class()), " false\n")
	equal(t, fmt.Sprintln(codes.CodeClass.Action()), "fix_request true\n")
	equal(t, fmt.Sprint(codes.SlowDown.ProxyStatus()), "429 true")
	equal(t, []bool{codes.Spent.Retryable(429), codes.BadZip.Retryable(503), codes.Unplugged.Retryable(0)}, []bool{false, false, true})
	equal(t, []codes.GapKind{codes.Vague.GapKind(), codes.Code("new").GapKind()}, []codes.GapKind{codes.GapChoice, codes.GapNoData})
}

func TestRules(t *testing.T) {
	equal(t, rules.PageSizeDefault, 50)
	equal(t, rules.PageSizeByRoute(), map[string][]int64{"search": {10, 20}})
	equal(t, rules.PageSizeShares(), []float64{0.5, 1})
	equal(t, string(rules.PageSizeMixed()), `[1,"a"]`)
}
