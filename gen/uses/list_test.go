package uses

import (
	"flag"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/packages"

	"github.com/dfogen/dfogen/gen/surface"
	"github.com/dfogen/dfogen/internal/gotypes"
)

var update = flag.Bool("update", false, "rewrite symbols.txt")

const module = "github.com/dfogen/dfogen"

func TestList(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, module+"/out/...", module+"/runtime/dfo/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("the runtime does not compile against out/:", err)
	}
	var generated []*types.Package
	var client, table []*packages.Package
	for _, p := range loaded {
		switch {
		case strings.HasPrefix(p.PkgPath, module+"/out/"):
			generated = append(generated, p.Types)
		case strings.HasPrefix(p.PkgPath, module+"/runtime/dfo/table"):
			table = append(table, p)
		default:
			client = append(client, p)
		}
	}
	symbols := gotypes.Symbols(generated)
	always, used := usedBy(client, symbols), usedBy(slices.Concat(client, table), symbols)
	want := "# The generated symbols that the runtime uses. `make generate` rewrites this file.\n"
	for _, id := range slices.Sorted(maps.Keys(used)) {
		user := tableOnly
		if _, ok := always[id]; ok {
			user = "dfo"
		}
		columns := []string{user, id, symbols[id].Type}
		if _, isType := symbols[id].Object.(*types.TypeName); isType && !used[id] {
			columns = append(columns, anyName)
		}
		want += strings.Join(columns, "\t") + "\n"
	}
	if *update {
		if err := os.WriteFile("symbols.txt", []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, list); diff != "" {
		t.Errorf("symbols.txt is stale, and make generate rewrites it (-sources +list):\n%s", diff)
	}
}

// usedBy returns the symbols that some packages name, as true. With them come,
// as false, the types in those, and each variant whose union and type are both there.
func usedBy(users []*packages.Package, symbols map[string]gotypes.Symbol) map[string]bool {
	ids := map[types.Object]string{}
	for id, s := range symbols {
		ids[s.Object] = id
	}
	mentions := func(id string) []string { return surface.Mentions(id + " " + symbols[id].Type) }
	used := map[string]bool{}
	lacks := func(id string) bool { _, ok := used[id]; return !ok }
	var use func(id string, byName bool)
	use = func(id string, byName bool) {
		if _, generated := symbols[id]; generated && (lacks(id) || byName) {
			used[id] = byName
			for _, mentioned := range mentions(id) {
				use(mentioned, false)
			}
		}
	}
	for _, p := range users {
		for _, o := range p.TypesInfo.Uses {
			use(ids[o], true)
		}
		for expr := range p.TypesInfo.Types {
			if b, ok := expr.(*ast.BinaryExpr); ok && (b.Op == token.EQL || b.Op == token.NEQ) {
				use(types.TypeString(p.TypesInfo.TypeOf(b.X), (*types.Package).Name)+".(==)", false)
			}
		}
	}
	for id, s := range symbols {
		if s.Type == "variant" && !slices.ContainsFunc(mentions(id), lacks) {
			use(id, false)
		}
	}
	return used
}
