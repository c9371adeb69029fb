package emit_test

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/dfogen/dfogen/gen/load"
)

type object = map[string]any

// contracts makes valid OpenAPI documents that are as awkward as it can.
type contracts struct {
	*rand.Rand
	components []string
}

var (
	componentNames = strings.Fields(`A AB A_B AValue AValues AItem a String Int Unknown Extra Client codec cmp init _ 1st
		pkg__A pkg__x__A A-Input StringList AKind AKindA DefaultGetResponse`)
	awkwardNames = append(strings.Fields(`a b a_b a-b _a A kind type func extra Extra MarshalJSON value values 1st + - é 名
		a,b "q" new nil ctx params wire cursor next_cursor dcid status known item0 format`), "", " ", "`", "*/", "\n", "\ufeff")
)

func one[T any](c *contracts, all ...T) T { return all[c.IntN(len(all))] }

func some[T any](c *contracts, most int, next func() T) []T {
	all := make([]T, 1+c.IntN(most))
	for i := range all {
		all[i] = next()
	}
	return all
}

func (c *contracts) name() string { return one(c, awkwardNames...) }

func (c *contracts) ref() string { return "#/components/schemas/" + one(c, c.components...) }

func (c *contracts) scalar() any {
	return one[any](c, c.name(), c.name(), 1, -1, 1.5, true, nil, json.Number("1e400"), json.Number("1.0"), json.Number("-0.0"), []int{1}, object{})
}

func (c *contracts) object(depth int) object {
	properties := object{}
	for range c.IntN(4) {
		properties[c.name()] = c.schema(depth + 1)
	}
	names := slices.Sorted(maps.Keys(properties))
	return object{"type": "object", "properties": properties, "required": append([]string{}, names[:c.IntN(len(names)+1)]...)}
}

func (c *contracts) schema(depth int) any {
	inner := func() any { return c.schema(depth + 1) }
	typeName := func() string { return one(c, "string", "integer", "number", "boolean", "null", "object", "array") }
	kinds := 16
	if depth > 2 {
		kinds = 6
	}
	switch c.IntN(kinds) {
	case 0, 1:
		return object{"$ref": c.ref(), "description": c.name()}
	case 2:
		return object{"type": typeName(), "format": one(c, "date", "date-time", "other"), "default": c.scalar()}
	case 3:
		return object{"type": slices.Compact(slices.Sorted(slices.Values(some(c, 3, typeName))))}
	case 4:
		return one(c, object{"enum": some(c, 4, c.scalar)}, object{"const": c.scalar()}, object{"type": typeName(), "const": c.scalar()})
	case 5:
		return one[any](c, true, false, object{}, object{"not": object{"type": "string"}}, object{"type": "string"})
	case 6:
		return object{"type": "array", "items": inner(), "minItems": c.IntN(2)}
	case 7:
		return object{"type": "array", "prefixItems": some(c, 2, inner), "minItems": c.IntN(3), "maxItems": 2}
	case 8:
		return one(c, object{"additionalProperties": inner()}, object{"patternProperties": object{"^a": inner(), "^b": inner()}})
	case 9:
		return object{"anyOf": []any{inner(), object{"type": "null"}}}
	case 10:
		return object{one(c, "anyOf", "oneOf", "allOf"): some(c, 3, inner)}
	case 11:
		return object{"oneOf": some(c, 3, inner), "discriminator": object{"propertyName": one(c, "kind", "a")}}
	case 12:
		o := c.object(depth)
		o[one(c, "allOf", "anyOf")], o["additionalProperties"] = some(c, 2, inner), inner()
		return o
	case 13:
		o := c.object(depth)
		o["discriminator"] = object{"propertyName": "kind", "mapping": object{"a": c.ref(), "b": c.ref()}}
		return o
	}
	return c.object(depth)
}

func (c *contracts) operation(pathValue string) object {
	const form = "application/x-www-form-urlencoded"
	content := func() object {
		return object{one(c, "application/json", "application/json", "application/x+json", "text/csv", form): object{"schema": c.schema(1)}}
	}
	parameters := map[string]any{"path": object{"name": pathValue, "in": "path", "required": true, "schema": c.schema(2)}}
	for range c.IntN(3) {
		name, in := one(c, "a", "a-b", "a_b", "cursor", "type"), one(c, "query", "query", "header", "cookie")
		parameters[in+name] = object{"name": name, "in": in, "required": c.IntN(2) == 0, "schema": c.schema(2)}
	}
	responses := object{}
	for range 1 + c.IntN(2) {
		responses[one(c, "200", "200", "201", "204", "2XX", "302", "304", "404", "default")] = object{"description": "", "content": content()}
	}
	op := object{"tags": []string{c.name()}, "responses": responses, "parameters": []any{}}
	for _, key := range slices.Sorted(maps.Keys(parameters)) {
		op["parameters"] = append(op["parameters"].([]any), parameters[key])
	}
	if c.IntN(2) == 0 {
		op["requestBody"] = object{"required": c.IntN(2) == 0, "content": content()}
	}
	return op
}

// files returns a document, and a strict entry for every member that has one.
func (c *contracts) files() map[string][]byte {
	c.components = some(c, 8, func() string { return one(c, componentNames...) })
	schemas, paths, strict := object{}, object{}, []object{}
	for _, name := range c.components {
		schemas[name] = one(c, c.schema(0), any(c.object(0)))
		if s, ok := schemas[name].(object); ok && s["$ref"] != nil {
			schemas[name] = object{"allOf": []any{s}} // a loop of bare references is not valid
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		s, _ := schemas[name].(object)
		required, _ := s["required"].([]string)
		for _, member := range required {
			strict = append(strict, object{"pointer": "/components/schemas/" + name + "/properties/" + strings.ReplaceAll(member, "/", "~1")})
		}
	}
	for i := range c.IntN(4) {
		value := one(c, "id", "type", "ctx", "wire", "new", "dcid", "a-b", "名")
		op := c.operation(value)
		if c.IntN(3) > 0 {
			op["operationId"] = c.name() + strings.Repeat("_", i)
		}
		paths[fmt.Sprintf("/api/r%d/{%s}", i, value)] = object{one(c, "get", "post", "patch"): op}
	}
	return map[string][]byte{
		load.OpenAPIFile: must(json.Marshal(object{
			"openapi": "3.1.0", "info": object{"title": "", "version": ""}, "paths": paths, "components": object{"schemas": schemas},
		})),
		load.StrictFieldsFile: must(json.Marshal(object{"format_version": 1, "required": strict, "enums": []any{}})),
	}
}

// compiled imports the standard library and package codec from the build cache.
var compiled = sync.OnceValue(func() types.Importer {
	exports := map[string]string{}
	list := must(exec.Command("go", "list", "-trimpath", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", codecPath+"/rest", codecPath+"/codecimpl").Output())
	for line := range strings.Lines(string(list)) {
		pkg, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[pkg] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(pkg string) (io.ReadCloser, error) { return os.Open(exports[pkg]) })
})

type packages map[string]*types.Package

func (p packages) Import(pkg string) (*types.Package, error) {
	if p[pkg] != nil {
		return p[pkg], nil
	}
	return compiled().Import(pkg)
}

const sdk = "example.com/sdk"

func typeCheck(files map[string][]byte) (err error) {
	fset, done := token.NewFileSet(), packages{}
	for _, pkg := range []string{"wire", "strict", "api", "codes", "rules"} {
		var parsed []*ast.File
		for name, src := range files {
			if path.Dir(name) == pkg {
				parsed = append(parsed, must(parser.ParseFile(fset, name, src, 0)))
			}
		}
		if done[sdk+"/"+pkg], err = (&types.Config{Importer: done}).Check(sdk+"/"+pkg, fset, parsed, nil); err != nil {
			return err
		}
	}
	return nil
}

func TestRandomContractsCompile(t *testing.T) {
	seeds, _ := strconv.Atoi(os.Getenv("DFOGEN_SEEDS"))
	for seed := range uint64(max(seeds, 150)) {
		contract := (&contracts{Rand: rand.New(rand.NewPCG(seed, 0))}).files()
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			_, files := generate(t, overEmpty(contract), sdk)
			if err := typeCheck(files); err != nil {
				t.Fatalf("%v\n%s", err, contract[load.OpenAPIFile])
			}
		})
	}
}
