package emit_test

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/gen/emit"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// growth is a shape of contract. Its texts are repeated for each N from 0 up, with NEXT as a reference to the next link.
type growth struct {
	link     string // the component LN
	last     string // the link after the last; "{}" if empty
	root     string // the component Root, in which ALL lists a reference to each link, MEMBERS a member for each, and NUMBERS each N
	reply    string // of an operation for each N; none if empty
	explodes bool   // the output cannot grow in proportion, so a large contract is refused
}

const rootRef = `{"$ref":"#/components/schemas/Root"}`

var growths = map[string]growth{
	"aliases":                {link: `NEXT`, last: `{"const":"a"}`, root: `{"properties":{MEMBERS}}`, reply: `NEXT`},
	"aliases by allOf":       {link: `{"allOf":[NEXT]}`, root: `{"properties":{MEMBERS}}`, reply: `NEXT`},
	"nullable aliases":       {link: `{"anyOf":[NEXT,{"type":"null"}]}`, last: `{"type":"string"}`, reply: `NEXT`},
	"lists":                  {link: `{"items":NEXT}`, root: `{"properties":{MEMBERS}}`, reply: `NEXT`},
	"maps of nullable lists": {link: `{"additionalProperties":{"anyOf":[{"items":NEXT},{"type":"null"}]}}`},
	"lists in unions":        {link: `{"anyOf":[{"items":NEXT},{"type":"string"}]}`},
	"structs in structs":     {link: `{"properties":{"next":NEXT},"required":["next"]}`, reply: `NEXT`},
	"operations of a struct": {link: `{"properties":{"aN":{}}}`, root: `{"properties":{MEMBERS}}`, reply: rootRef},
	"operations of a union":  {link: `{"properties":{"kind":{"const":"N"}}}`, root: `{"oneOf":[ALL],"discriminator":{"propertyName":"kind"}}`, reply: rootRef},
	"uses of a wide enum":    {link: `{"anyOf":[{"properties":{"a":` + rootRef + `,"b":{}}},{"properties":{"a":` + rootRef + `}}]}`, root: `{"enum":[NUMBERS]}`},
	"one class of all":       {link: `{"properties":{"aN":{}}}`, root: `{"allOf":[ALL]}`},

	"subclasses":            {link: `{"allOf":[NEXT,{"properties":{"aN":{}}}]}`, explodes: true},
	"empty subclasses":      {link: `{"allOf":[NEXT,{"type":"object"}]}`, explodes: true},
	"heirs of a wide class": {link: `{"allOf":[` + rootRef + `,{"properties":{"own":{}}}]}`, root: `{"properties":{MEMBERS}}`, explodes: true},
	"unions in unions":      {link: `{"anyOf":[NEXT,{"properties":{"aN":{}}}]}`, last: `{"type":"string"}`, explodes: true},
	"unions of a wide one":  {link: `{"properties":{"a":{"anyOf":[` + rootRef + `,{"type":"string"}]}}}`, root: `{"anyOf":[ALL]}`, explodes: true},
}

func (g growth) contract(n int) *load.Contract {
	var schemas, paths, all, members, numbers []string
	ref := func(i int) string { return fmt.Sprintf(`{"$ref":"#/components/schemas/L%d"}`, i) }
	for i := range n {
		fill := strings.NewReplacer("NEXT", ref(i+1), "N", fmt.Sprint(i)).Replace
		schemas = append(schemas, fill(`"LN":`+g.link))
		all, members = append(all, ref(i)), append(members, fmt.Sprintf(`"m%d":%s`, i, ref(i)))
		numbers = append(numbers, fmt.Sprint(i))
		if g.reply != "" {
			paths = append(paths, fill(`"/api/rN":{"get":{"responses":{"200":{"content":{"application/json":{"schema":`+g.reply+`}}}}}}`))
		}
	}
	root := strings.NewReplacer("ALL", strings.Join(all, ","), "MEMBERS", strings.Join(members, ","), "NUMBERS", strings.Join(numbers, ",")).Replace(cmp.Or(g.root, "{}"))
	document := fmt.Sprintf(`{"openapi":"3.1.0","paths":{%s},"components":{"schemas":{%s,"L%d":%s,"Root":%s}}}`,
		strings.Join(paths, ","), strings.Join(schemas, ","), n, cmp.Or(g.last, "{}"), root)
	return must(load.Load(overEmpty(map[string][]byte{load.OpenAPIFile: []byte(document)})))
}

// allocated returns the bytes that it takes to model a contract, list its symbols and emit it.
func allocated(c *load.Contract) (bytes uint64, refusal error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m := model.Build(c)
	if m.Refusal == nil {
		m.Symbols()
		must(emit.Files(m, emit.Options{Import: sdk, Codec: codecPath}))
	}
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, m.Refusal
}

func TestNoShapeCostsMoreThanItsSize(t *testing.T) {
	for name, g := range growths {
		t.Run(name, func(t *testing.T) {
			if g.explodes {
				if refusal := model.Build(g.contract(100)).Refusal; refusal != nil {
					t.Errorf("100 links: %v", refusal)
				}
				const most = 100 << 20
				if bytes, refusal := allocated(g.contract(1500)); bytes > most || !strings.Contains(fmt.Sprint(refusal), "/components/schemas/L") {
					t.Errorf("1500 links take %d bytes, and give %v; want a located refusal within %d", bytes, refusal, most)
				}
				return
			}
			small, _ := allocated(g.contract(150))
			if large, refusal := allocated(g.contract(1200)); refusal != nil || large > 10*small {
				t.Errorf("eight times the contract takes %.1f times the memory, and gives %v", float64(large)/float64(small), refusal)
			}
		})
	}
}

func TestLongChainsOfListsCompile(t *testing.T) {
	for _, name := range []string{"lists", "maps of nullable lists"} {
		if err := typeCheck(must(emit.Files(model.Build(growths[name].contract(40)), emit.Options{Import: sdk, Codec: codecPath}))); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
