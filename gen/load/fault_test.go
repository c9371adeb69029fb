package load_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/dfogen/dfogen/gen/load"
)

const inSchemas = "served/openapi.json#/components/schemas"

// faulty holds contracts with one fault each, and how its message starts.
var faulty = map[string]struct {
	files files
	want  string
}{
	"missing file":           {files{load.ActionsFile: ""}, "actions.json: file is missing"},
	"blank file":             {files{load.ActionsFile: " "}, "actions.json:1:1: invalid JSON: unexpected end"},
	"trailing comma":         {files{load.OpenAPIFile: "\uFEFF{\r\n\"é\": [1,]}"}, "served/openapi.json:2:9: invalid JSON: invalid character ']'"},
	"trailing text":          {files{load.ActionsFile: "{} x"}, "actions.json:1:4: invalid JSON"},
	"second value":           {files{load.ActionsFile: "{} {}"}, "actions.json:1:4: invalid JSON"},
	"cut second value":       {files{load.ActionsFile: "{} ["}, "actions.json:1:4: invalid JSON"},
	"comma in an object":     {files{load.ActionsFile: `{"a":1,}`}, "actions.json:1:8: invalid JSON"},
	"leading zero":           {files{load.ActionsFile: `{"a":01}`}, "actions.json:1:7: invalid JSON"},
	"line break in a string": {files{load.ActionsFile: "{\"a\":\"\n\"}"}, "actions.json:1:7: invalid JSON"},
	"UTF-16":                 {files{load.ActionsFile: "\xff\xfe{\x00}\x00"}, "actions.json:1:1: invalid UTF-8"},
	"Latin-1":                {files{load.ActionsFile: "{\n\"caf\xe9\":1}"}, "actions.json:2:5: invalid UTF-8"},
	"not an object":          {files{load.OpenAPIFile: "[]"}, "served/openapi.json: got array, want object"},
	"duplicate key":          {schemas(`"A":{},"\u0041":{}`), inSchemas + `: duplicate key "A"`},

	"newer format":       {files{load.ActionsFile: `{"format_version":2,"rows":[]}`}, "actions.json#/format_version: format_version 2 is newer than 1"},
	"newer rule":         {files{"rules/a.json": `{"format_version":3}`}, "rules/a.json#/format_version: format_version 3 is newer"},
	"newer source":       {files{load.SourceFile: `{"format_version":2}`}, "served/SOURCE.json#/format_version: format_version 2 is newer"},
	"no format":          {files{load.ActionsFile: `{"codes":[]}`}, "actions.json: missing property 'format_version'"},
	"duplicate code":     {files{load.ProxyCodesFile: codes(`{"code":"a","status":429},{"code":"a","status":502}`)}, `proxy-codes.json#/codes/1/code: duplicate code "a": the first is at /codes/0`},
	"code in two tables": {files{load.ActionsFile: codes(`{"code":"a","action":"wait"}`), load.ProxyCodesFile: codes(`{"code":"a","status":429}`)}, `proxy-codes.json#/codes: duplicate code "a": actions.json lists it too`},
	"row of wrong type":  {files{load.ActionsFile: codes(`7`)}, "actions.json#/codes/0: got number, want object"},
	"code with a space":  {files{load.ActionsFile: codes(`{"code":"a b","action":"wait"}`)}, "actions.json#/codes/0/code: 'a b' does not match"},
	"class that is code": {files{load.ClientCodesFile: codes(`{"code":"a","class":"X()","retryable":true}`)}, "client-codes.json#/codes/0/class: 'X()' does not match"},
	"success status":     {files{load.ProxyCodesFile: codes(`{"code":"a","status":200}`)}, "proxy-codes.json#/codes/0/status: minimum"},
	"vast status":        {files{load.ProxyCodesFile: codes(`{"code":"a","status":1e99999999}`)}, "proxy-codes.json#/codes/0/status: "},
	"minute version":     {files{"rules/a.json": `{"format_version":1e-99999999}`}, "rules/a.json#/format_version: "},
	"enum without values": {
		files{load.StrictFieldsFile: `{"format_version":1,"required":[],"enums":[{"pointer":"/a"}]}`},
		"strict-fields.json#/enums/0: missing property 'values'",
	},

	"OpenAPI 3.0":       {files{load.OpenAPIFile: `{"openapi":"3.0.3"}`}, `served/openapi.json#/openapi: got "3.0.3", want an OpenAPI 3.1`},
	"unknown type":      {schemas(`"A":{"type":"text"}`), inSchemas + `/A/type: unknown type "text"`},
	"wrong keyword":     {schemas(`"A":{"required":true}`), inSchemas + "/A/required: got boolean, want array"},
	"bound as text":     {schemas(`"A":{"exclusiveMinimum":"1"}`), inSchemas + "/A/exclusiveMinimum: got string, want number"},
	"schema as a list":  {schemas(`"A":[],"B":{"$ref":"#/components/schemas/A"}`), inSchemas + "/A: got array, want object"},
	"no property name":  {schemas(`"A":{"discriminator":{}}`), inSchemas + `/A/discriminator: discriminator has no "propertyName"`},
	"relative path":     {document(`"paths":{"a":{}}`), "served/openapi.json#/paths/a: a path must start with /"},
	"unknown method":    {document(`"paths":{"/a":{"propfind":{}}}`), `served/openapi.json#/paths/~1a/propfind: "propfind" is not a method`},
	"odd status":        {document(`"paths":{"/a":{"get":{"responses":{"ok":{}}}}}`), "served/openapi.json#/paths/~1a/get/responses/ok: want a status"},
	"parameter in body": {document(`"paths":{"/a":{"parameters":[{"name":"a","in":"body"}]}}`), `served/openapi.json#/paths/~1a/parameters/0/in: unknown location "body"`},

	"dangling":         {schemas(`"A":{"items":{"$ref":"#/components/schemas/B"}}`), inSchemas + `/A/items/$ref: dangling reference "#/components/schemas/B"`},
	"dangling mapping": {schemas(`"A":{"discriminator":{"propertyName":"k","mapping":{"b":"#/components/schemas/B"}}}`), inSchemas + "/A/discriminator/mapping/b: dangling"},
	"dangling name":    {schemas(`"A":{"discriminator":{"propertyName":"k","mapping":{"b":"B"}}}`), inSchemas + "/A/discriminator/mapping/b: dangling"},
	"dangling body":    {document(`"paths":{"/a":{"post":{"requestBody":{"$ref":"#/nowhere"}}}}`), "served/openapi.json#/paths/~1a/post/requestBody/$ref: dangling"},
	"into data":        {schemas(`"A":{"default":{},"$ref":"#/components/schemas/A/default"}`), inSchemas + "/A/$ref: dangling"},
	"to another kind":  {schemas(`"A":{"$ref":"#/components"}`), inSchemas + `/A/$ref: reference "#/components" leads to the wrong object: got components, want schema`},
	"remote":           {schemas(`"A":{"$ref":"https://example.invalid/a.json"}`), inSchemas + `/A/$ref: reference "https://example.invalid/a.json" leaves the document`},
	"outside":          {schemas(`"A":{"$ref":"../../a.json#/A"}`), inSchemas + `/A/$ref: reference "../../a.json#/A" leaves the document`},
	"remote by $id":    {schemas(`"A":{"$id":"https://example.invalid/a","items":{"$ref":"b"}}`), inSchemas + `/A/items/$ref: reference "b" leaves the document`},
	"loop": {
		schemas(`"C":{"$ref":"#/components/schemas/B"},"B":{"$ref":"#/components/schemas/A"},"A":{"$ref":"#/components/schemas/B"}`),
		inSchemas + "/A/$ref: reference leads back to itself",
	},
	"control characters": {schemas(`"a\n\u001b":{"type":"x"}`), inSchemas + `/a\n\u001b/type: unknown type`},
}

func TestEachFaultGivesOneLocatedMessage(t *testing.T) {
	for name, test := range faulty {
		t.Run(name, func(t *testing.T) {
			if got := faultsOf(t, test.files.folder()); len(got) != 1 || !strings.HasPrefix(got[0], test.want) {
				t.Errorf("faults = %q, want one that starts %q", got, test.want)
			}
		})
	}
}

func TestAllFaultsInOneRun(t *testing.T) {
	f := schemas(`"A":{"$ref":"#/a"},"B":{"type":1},"C":{},"C":{}`)
	f[load.ActionsFile] = codes(`{"code":"a","action":7},{"code":"a"}`)
	f[load.ClientCodesFile], f[load.ProxyCodesFile] = "{", ""
	f[load.WarningCodesFile] = codes(`{"code":"a","class":"A"}`)
	var places []string
	for _, line := range faultsOf(t, f.folder()) {
		place, _, _ := strings.Cut(line, ": ")
		places = append(places, place)
	}
	equal(t, places, []string{
		"actions.json#/codes/0/action", "actions.json#/codes/1", "actions.json#/codes/1/code",
		"client-codes.json:1:1", "proxy-codes.json", inSchemas, inSchemas + "/A/$ref", inSchemas + "/B/type",
		"warning-codes.json#/codes",
	})
}

func TestOnlyRegularFilesAreRead(t *testing.T) {
	fsys := files{}.folder()
	fsys[load.ActionsFile].Mode = fs.ModeNamedPipe
	equal(t, faultsOf(t, fsys), []string{"actions.json: cannot be read: not a regular file"})
}

func nested(open, core, end string, levels int) string {
	return strings.Repeat(open, levels) + core + strings.Repeat(end, levels)
}

// innerReferences returns a schema that refers to each of its n $defs, which are in groups of 100.
func innerReferences(n int) string {
	var groups, uses []string
	for group := 0; len(uses) < n; group++ {
		var defs []string
		for i := range min(100, n-len(uses)) {
			defs, uses = append(defs, fmt.Sprintf(`"%d":{}`, i)), append(uses, fmt.Sprintf(`{"$ref":"#/components/schemas/A/$defs/%d/$defs/%d"}`, group, i))
		}
		groups = append(groups, fmt.Sprintf(`"%d":{"$defs":{%s}}`, group, strings.Join(defs, ",")))
	}
	return `"A":{"$defs":{` + strings.Join(groups, ",") + `},"anyOf":[` + strings.Join(uses, ",") + `]}`
}

func TestLimits(t *testing.T) {
	deep := func(levels int) files { return schemas(`"A":` + nested(`{"properties":{"a":`, "{}", "}}", levels-1)) }
	mustLoad(t, deep(load.MaxSchemaDepth).folder())

	mustLoad(t, schemas(innerReferences(load.MaxInnerReferences)).folder())

	var paths strings.Builder
	for i := range 40 {
		fmt.Fprintf(&paths, `"/%d":{"$ref":"#/paths/~1big"},`, i)
	}
	long := strings.Repeat("a", load.MaxPointerBytes+1)
	for want, f := range map[string]files{
		"schemas nest deeper than the limit of 64":             deep(load.MaxSchemaDepth + 1),
		"JSON nests deeper than the limit of 256":              document(`"x-a":` + nested("[", "", "]", load.MaxJSONDepth+1)),
		"deeper than the limit of 256 levels":                  document(`"x-a":` + nested("[", "", "]", 1e5)),
		"anything but a component are past the limit of 10000": schemas(innerReferences(load.MaxInnerReferences + 1)),
		"JSON pointer longer than the limit of 4096":           schemas(`"` + long + `":{}`),
		"past the limit of 16 MiB and 32 times its size":       schemas(`"` + long[:4000] + `":{"anyOf":[{}` + strings.Repeat(",{}", 5000) + `]}`),
		"$id: longer than the limit of 4096":                   schemas(`"A":{"$id":"` + long + `"}`),
		"takes the contract past the limit of 32 MiB":          {"rules/a.json": strings.Repeat(" ", load.MaxBytes)},
		"the operations are past the limit of 32 MiB":          document(`"paths":{` + paths.String() + `"/big":{"get":{"summary":"` + strings.Repeat("a", 1<<20) + `"}}}`),
	} {
		if got := faultsOf(t, f.folder()); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("faults = %.200q, want one with %q", got, want)
		}
	}
}

func TestUnknownActionsLoad(t *testing.T) {
	c := mustLoad(t, files{load.ActionsFile: codes(`{"code":"b","action":"pray"},{"code":"a","action":"wait","gap_kind":"odd"}`)}.folder())
	equal(t, c.Actions, []load.CodeRow{{Code: "a", Action: "wait", GapKind: "odd"}, {Code: "b", Action: "pray"}})
	var got []string
	for _, f := range c.Unknown {
		head, _, _ := strings.Cut(f.Error(), ": this dfogen")
		got = append(got, head)
	}
	equal(t, got, []string{`actions.json#/codes/0/action: unknown action "pray"`, `actions.json#/codes/1/gap_kind: unknown gap kind "odd"`})
}
