package fit_test

import (
	"cmp"
	"flag"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"golang.org/x/tools/go/packages"

	"github.com/dfogen/dfogen"
	"github.com/dfogen/dfogen/contract"
	"github.com/dfogen/dfogen/gen/fit"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/gen/usage"
	"github.com/dfogen/dfogen/internal/edit"
)

var update = flag.Bool("update", false, "rewrite the lists")

// wantList holds one of the package's lists against its rows, or rewrites it.
func wantList(t *testing.T, name, subject string, rows [][]string) {
	t.Helper()
	want := "# " + subject + " `make generate` rewrites this file.\n"
	for _, row := range rows {
		want += strings.TrimRight(strings.Join(row, "\t"), "\t") + "\n"
	}
	if *update {
		if err := os.WriteFile(name, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if got, _ := os.ReadFile(name); string(got) != want {
		t.Errorf("%s is stale, and make generate rewrites it (-runtime +list):\n%s", name, gocmp.Diff(want, string(got)))
	}
}

// entries gives each flow that every output has the methods that start it.
var entries = map[string][]string{
	"search": {"dfo.Client.Search", "dfo.Client.SearchStream", "dfo.Answer.Choose"},
	"fetch":  {"dfo.Answer.Fetch", "dfo.Client.FetchSpec", "dfo.Client.Mint", "dfo.Client.Operation", "dfo.Operation.Result"},
	"refs":   {"dfo.Client.FetchRef", "dfo.Client.NewestVersion"},
}

// flowOrder ranks the flows that use a symbol: a misfit names the first that is kept.
var flowOrder = slices.Concat([]string{"search", "fetch", "refs", "client", "dfotest"}, fit.OptionalFlows(), []string{fit.Tables})

// named gives an operation the one whose URL its reply holds.
var named = map[string]string{"datasets_mint": "datasets_get_file", "datasets_get_operation": "datasets_get_file"}

// declaration is a function, method, type or variable of the runtime.
type declaration struct {
	id       string
	exported bool
	optional string // the flow of its file
	flows    []string
	mentions []types.Object
	needs    map[string]string // by the ID of a generated symbol: fit.AnyType, fit.AnyText, or "" for its own type
}

// runtimeSource is the runtime, type-checked against out/.
type runtimeSource struct {
	symbols      map[string]usage.Symbol
	ids          map[types.Object]string
	declarations map[types.Object]*declaration
}

func TestListsOfTheSource(t *testing.T) {
	r := readRuntime(t)
	for object, d := range r.declarations {
		makesOption := d.optional == "" && strings.HasSuffix(object.Type().String(), "/dfo.FetchOption")
		for flow, ids := range entries {
			if slices.Contains(ids, d.id) || flow == "fetch" && makesOption {
				for _, reached := range r.reach(d) {
					reached.flows = append(reached.flows, flow)
				}
			}
		}
	}
	wantList(t, "symbols.txt", "The generated symbols that the runtime uses.", r.symbolRows())
	wantList(t, "reaches.txt", "The flows and operations behind the runtime's exported names.", r.reachRows(t))
}

func readRuntime(t *testing.T) *runtimeSource {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, dfogen.Module+"/out/...", dfogen.Module+"/runtime/dfo/...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("the runtime does not compile against out/:", err)
	}
	r := &runtimeSource{ids: map[types.Object]string{}, declarations: map[types.Object]*declaration{}}
	var generated []*types.Package
	loaded = slices.DeleteFunc(loaded, func(p *packages.Package) bool {
		isGenerated := strings.HasPrefix(p.PkgPath, dfogen.Module+"/out/")
		if isGenerated && p.Name != "dialect" { // which has the same symbols under every contract
			generated = append(generated, p.Types)
		}
		return isGenerated || p.Name == "vectors" // which only replay copies
	})
	r.symbols = usage.Symbols(generated)
	for id, s := range r.symbols {
		if s.Object != nil {
			r.ids[s.Object] = id
		}
	}
	for _, p := range loaded {
		for _, file := range p.Syntax {
			name := p.Fset.Position(file.Pos()).Filename
			src, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			flow := fit.FlowOfFile(path.Join(strings.TrimPrefix(p.PkgPath, dfogen.Module+"/"), filepath.Base(name)), src)
			if flow != "" && !slices.Contains(fit.OptionalFlows(), flow) {
				t.Errorf("%s is of the flow %q, which optionalFlows lacks", name, flow)
			}
			r.readFile(p, file, flow)
		}
	}
	return r
}

func (r *runtimeSource) readFile(p *packages.Package, file *ast.File, flow string) {
	declare := func(name *ast.Ident, owner string, body ast.Node) {
		d := &declaration{id: p.Name + "." + owner + name.Name, optional: flow, needs: map[string]string{}}
		d.exported = name.IsExported() && (owner == "" || token.IsExported(owner)) && !strings.Contains(p.PkgPath, "/internal/")
		switch {
		case flow != "":
		case strings.Contains(p.PkgPath, "/table"):
			d.flows = []string{fit.Tables}
		case p.Name == "dfotest":
			d.flows = []string{"dfotest"}
		}
		r.readUses(d, p.TypesInfo, body)
		r.declarations[p.TypesInfo.Defs[name]] = d
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			owner := ""
			if n.Recv != nil {
				owner = strings.TrimPrefix(types.ExprString(n.Recv.List[0].Type), "*") + "."
			}
			declare(n.Name, owner, n)
		case *ast.TypeSpec:
			declare(n.Name, "", n)
		case *ast.ValueSpec:
			for _, name := range n.Names {
				declare(name, "", n)
			}
		default:
			return true
		}
		return false
	})
}

// strictness orders what may be needed of a symbol.
var strictness = []string{fit.AnyType, fit.AnyText, ""}

func need(needs map[string]string, id, needed string) {
	if old, known := needs[id]; !known || slices.Index(strictness, needed) > slices.Index(strictness, old) {
		needs[id] = needed
	}
}

func (r *runtimeSource) readUses(d *declaration, info *types.Info, body ast.Node) {
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.BinaryExpr:
			if id := types.TypeString(info.TypeOf(n.X), (*types.Package).Name) + ".(==)"; r.symbols[id].Type != "" {
				need(d.needs, id, "")
			}
		case *ast.Ident:
			object := info.Uses[n]
			if f, ok := object.(*types.Func); ok {
				object = f.Origin()
			}
			if id := r.ids[object]; id != "" {
				need(d.needs, id, needed(info, object, stack))
			}
			if object != nil {
				d.mentions = append(d.mentions, object)
			}
		}
		return true
	})
}

// needed tells what one use of a field or a getter asks of its type. The stack holds the nodes around the name.
func needed(info *types.Info, object types.Object, stack []ast.Node) string {
	n := len(stack)
	if _, selected := stack[n-1].(*ast.SelectorExpr); !selected {
		return ""
	}
	value, holder := stack[n-1], stack[n-2]
	_, isField := object.(*types.Var)
	call, called := holder.(*ast.CallExpr)
	address, taken := holder.(*ast.UnaryExpr)
	switch {
	case !isField && called && call.Fun == value && len(call.Args) == 0, isField && taken && address.Op == token.AND:
		value, holder = holder, stack[n-3]
	case !isField:
		return ""
	}
	text := func(t types.Type) string {
		if !isField && types.Identical(t.Underlying(), types.Typ[types.String]) {
			return fit.AnyText
		}
		return ""
	}
	switch holder := holder.(type) {
	case *ast.BinaryExpr:
		if _, literal := holder.Y.(*ast.BasicLit); literal && holder.Op != token.ADD {
			return text(info.TypeOf(holder.X))
		}
	case *ast.CallExpr:
		i := slices.IndexFunc(holder.Args, func(arg ast.Expr) bool { return arg == value })
		switch {
		case i >= 0 && info.Types[holder.Fun].IsType():
			return text(info.TypeOf(holder))
		case i >= 0 && takesAnything(info, holder, i):
			return fit.AnyType
		}
	}
	return ""
}

// takesAnything reports whether a call compiles whatever the type of one of its arguments.
func takesAnything(info *types.Info, call *ast.CallExpr, arg int) bool {
	fun := call.Fun
	if instance, ok := fun.(*ast.IndexExpr); ok {
		fun = instance.X
	}
	if selector, ok := fun.(*ast.SelectorExpr); ok {
		fun = selector.Sel
	}
	name, _ := fun.(*ast.Ident)
	callee, ok := info.Uses[name].(*types.Func)
	if !ok {
		return false
	}
	signature := callee.Origin().Signature()
	params := slices.Collect(signature.Params().Variables())
	param := params[min(arg, len(params)-1)]
	t := param.Type()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	} else if list, ok := t.(*types.Slice); ok && signature.Variadic() {
		t = list.Elem()
	}
	if constraint, ok := t.Underlying().(*types.Interface); !ok || !constraint.Empty() {
		return false
	}
	// A type parameter must not come back in another parameter or a result.
	tied := func(other *types.Var) bool {
		words := strings.FieldsFunc(other.Type().String(), func(r rune) bool { return strings.ContainsRune("*[](), ", r) })
		return other != param && slices.Contains(words, t.String())
	}
	_, generic := t.(*types.TypeParam)
	return !generic || !slices.ContainsFunc(slices.AppendSeq(params, signature.Results().Variables()), tied)
}

// reach returns a declaration and all those that it mentions, however indirectly.
func (r *runtimeSource) reach(from *declaration) []*declaration {
	reached, seen := []*declaration{from}, map[*declaration]bool{from: true, nil: true}
	for i := 0; i < len(reached); i++ {
		for _, object := range reached[i].mentions {
			if d := r.declarations[object]; !seen[d] {
				reached, seen[d] = append(reached, d), true
			}
		}
	}
	return reached
}

// symbolRows lists the symbols that the runtime names, the types in those, and
// each variant that it names of a union that it uses.
func (r *runtimeSource) symbolRows() (rows [][]string) {
	needs, byName, flows := map[string]string{}, map[string]bool{}, map[string]map[string]bool{}
	var use func(id, needed, flow string)
	use = func(id, needed, flow string) {
		if _, generated := r.symbols[id]; !generated {
			return
		}
		need(needs, id, needed)
		if flows[id] == nil {
			flows[id] = map[string]bool{}
		}
		flows[id][flow] = true
		text := id
		if needed == "" {
			text += " " + r.symbols[id].Type
		}
		for _, mentioned := range model.Mentions(text) {
			if !flows[mentioned][flow] {
				use(mentioned, "", flow)
			}
		}
	}
	for _, d := range r.declarations {
		if d.optional != "" || d.flows == nil {
			d.flows = []string{cmp.Or(d.optional, "client")}
		}
		for id, needed := range d.needs {
			byName[id] = true
			for _, flow := range d.flows {
				use(id, needed, flow)
			}
		}
	}
	rank := func(id string) int {
		return slices.IndexFunc(flowOrder, func(flow string) bool { return flows[id][flow] })
	}
	for id, s := range r.symbols {
		if ends := model.Mentions(id); s.Type == "variant" && flows[ends[0]] != nil && byName[ends[1]] {
			needs[id], flows[id] = "", map[string]bool{flowOrder[max(rank(ends[0]), rank(ends[1]))]: true}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(needs)) {
		users := slices.DeleteFunc(slices.Clone(flowOrder), func(flow string) bool { return !flows[id][flow] })
		if !slices.Contains(fit.OptionalFlows(), users[0]) {
			users = users[:1] // a flow that is always kept hides those after it
		}
		row := []string{id, cmp.Or(needs[id], r.symbols[id].Type), strings.Join(users, ",")}
		if _, isType := r.symbols[id].Object.(*types.TypeName); isType && !byName[id] {
			row = append(row, fit.AnyName)
		}
		rows = append(rows, row)
	}
	return rows
}

func (r *runtimeSource) reachRows(t *testing.T) (rows [][]string) {
	m := edit.Read(t, contract.FS).Model(t)
	operations := map[string]string{} // by the ID of what calls it
	for _, op := range m.Operations() {
		service := "api." + op.Group.TypeName + "."
		for _, method := range op.Funcs() {
			operations[service+method.Name] = op.Source.ID
		}
	}
	for _, route := range fit.Plan(m).Dialect.Routes {
		if route.Flow != "" { // the client names the others only to recognise them
			operations["dialect."+route.Name] = route.Operation
		}
	}
	for object, d := range r.declarations {
		called := map[string]bool{}
		if _, isFunc := object.(*types.Func); isFunc && !strings.HasPrefix(d.id, "dfotest.") {
			for _, reached := range r.reach(d) {
				for _, mentioned := range reached.mentions {
					id := r.ids[mentioned]
					if mentioned.Pkg() != nil && mentioned.Pkg().Name() == "dialect" {
						id = "dialect." + mentioned.Name()
					}
					called[operations[id]], called[named[operations[id]]] = true, true
				}
			}
		}
		delete(called, "")
		if d.exported && (d.optional != "" || len(called) > 0) {
			rows = append(rows, []string{d.id, d.optional, strings.Join(slices.Sorted(maps.Keys(called)), " ")})
		}
	}
	slices.SortFunc(rows, slices.Compare)
	for _, ids := range entries {
		for _, id := range ids {
			if !slices.ContainsFunc(rows, func(row []string) bool { return row[0] == id }) {
				t.Errorf("%s starts a flow, and makes no request", id)
			}
		}
	}
	return rows
}
