package codec_test

import (
	"encoding/json"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/codec/codecimpl"
)

type (
	either interface{ isEither() }
	other  struct {
		Value json.RawMessage `wire:"value"`
		Extra codec.Extra
	}
	words  []word
	counts []int64
	word   string
)

func (*other) isEither() {}
func (words) isEither()  {}
func (counts) isEither() {}

func (w word) Known() bool { return w == "a" }

func init() { codecimpl.Union[either, other]("", codecimpl.Case[words](), codecimpl.Case[counts]()) }

func TestDecodingKeepsToItsBudget(t *testing.T) {
	type holder struct {
		Nodes  []node                       `json:"nodes"`
		Texts  []string                     `json:"texts"`
		Counts []int64                      `json:"counts"`
		Grid   [][]string                   `json:"grid"`
		Open   []map[string]json.RawMessage `json:"open"`
		Maps   []map[string]node            `json:"maps"`
		Either either                       `json:"either"`
		Extra  codec.Extra
	}
	for _, c := range []struct {
		member, item string
		mebibytes    int
		want         error
	}{
		{"nodes", `{}`, 1, nil},
		{"nodes", `{"":0}`, 1, nil},
		{"nodes", `{}`, 4, codec.ErrTooLarge},
		{"nodes", `{"":0,"":0,"":0,"":0,"":0}`, 1, nil},
		{"texts", `0`, 1, codec.ErrTooLarge},
		{"counts", `0`, 1, nil},
		{"grid", `[0]`, 1, codec.ErrTooLarge},
		{"open", `{"":0}`, 1, nil},
		{"maps", `{"":{}}`, 1, codec.ErrTooLarge},
		{"maps", `{"":0}`, 2, codec.ErrTooLarge},
		{"either", `0`, 1, nil},
		{"either", `"a"`, 1, nil},
		{"either", `[]`, 1, nil},
	} {
		data := []byte(`{"` + c.member + `":[` + strings.Repeat(c.item+",", c.mebibytes<<20/(len(c.item)+1)) + c.item + `]}`)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := codec.Unmarshal(data, new(holder))
		runtime.ReadMemStats(&after)
		if used, limit := after.TotalAlloc-before.TotalAlloc, uint64(64<<20+32*len(data)); !errors.Is(err, c.want) || used > limit {
			t.Errorf("%s of %s: took %d MiB of %d, with error %v, want %v", c.member, c.item, used>>20, limit>>20, err, c.want)
		}
	}
}

func TestALongListKeepsEveryItem(t *testing.T) {
	const n = 20000
	text := `{"grid":[[` + strings.Repeat(`"a",1,`, n) + `"z"],[` + strings.Repeat(`"b",`, n) + `2]]}`
	var v struct {
		Grid  [][]string `json:"grid"`
		Extra codec.Extra
	}
	if err := codec.Unmarshal([]byte(text), &v); err != nil || len(v.Grid[0]) != n+1 || len(v.Grid[1]) != n {
		t.Fatalf("got %v, or lists of other lengths", err)
	}
	if got, err := codec.Marshal(v); string(got) != text {
		t.Errorf("it encodes differently, with error %v", err)
	}
	if err := codec.Unmarshal([]byte(text[:len(text)/3]), &v); err == nil || !strings.Contains(err.Error(), "unexpected end") {
		t.Errorf("a list that is cut short gave %v", err)
	}
}
