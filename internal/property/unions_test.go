package property

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/dfogen/dfogen/gen/emit"
	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/internal/gotypes"
	"github.com/dfogen/dfogen/internal/upstream"
)

// sample is a value that an independent validator accepts for exactly one variant of a union.
type sample struct {
	Union, Variant string
	Value          json.RawMessage
}

// Such a value must decode as that variant, with nothing left in any Extra, and encode as it was.
func TestUnionsOfOtherProjects(t *testing.T) {
	documents := filepath.Join(upstream.Dir(t), "..", "documents")
	for name, fewest := range map[string]int{"polar": 1500, "discord": 1000, "letta": 1000} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			document := must(os.ReadFile(filepath.Join(documents, name+".json")))
			m := model.Build(must(load.Load(withDocument(document))))
			samples := samplesOf(m, document)
			if t.Logf("%d values", len(samples)); len(samples) < fewest {
				t.Errorf("only %d values were valid for one variant", len(samples))
			}
			if failures := decodeAll(t, m, samples); failures != "" {
				t.Errorf("%d of %d values:\n%.20000s", strings.Count(failures, "\n"), len(samples), failures)
			}
		})
	}
}

// withDocument returns the empty contract with another OpenAPI document.
func withDocument(document []byte) fs.FS {
	empty, files := os.DirFS("../../golden/empty/contract"), fstest.MapFS{}
	for _, name := range slices.Concat(must(fs.Glob(empty, "*.json")), must(fs.Glob(empty, "*/*.json"))) {
		files[name] = &fstest.MapFile{Data: must(fs.ReadFile(empty, name))}
	}
	files[load.OpenAPIFile] = &fstest.MapFile{Data: document}
	return files
}

func samplesOf(m *model.Model, document []byte) (samples []sample) {
	const location, tries = "file:///openapi.json", 8
	compiler := jsonschema.NewCompiler()
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		if re, err := regexp.Compile(pattern); err == nil {
			return re, nil
		}
		return regexp.MustCompile(""), nil // Go cannot read this pattern, so nothing is held to it.
	})
	if err := compiler.AddResource(location, must(jsonschema.UnmarshalJSON(bytes.NewReader(document)))); err != nil {
		panic(err)
	}
	valid := func(s *load.Schema, value any) bool {
		// A schema of several types is a variant for each, and they share its pointer.
		return must(compiler.Compile(location+"#"+(&url.URL{Fragment: s.Pointer}).EscapedFragment())).Validate(value) == nil &&
			(len(s.Types) != 1 || hasType(value, s.Types[0]))
	}
	for i, union := range m.Decls {
		if slices.ContainsFunc(union.Variants, func(v model.Variant) bool { return v.Schema == nil }) {
			continue // Several of its schemas have one Go type.
		}
		random, seen := &values{Rand: rand.New(rand.NewPCG(4, uint64(i))), schemas: m.Contract.Schemas, bounded: true}, map[string]bool{}
		for n := range tries * len(union.Variants) {
			data := must(json.Marshal(random.of(union.Variants[n/tries].Schema, 5+n%5)))
			value := must(jsonschema.UnmarshalJSON(bytes.NewReader(data)))
			matches := slices.DeleteFunc(slices.Clone(union.Variants), func(v model.Variant) bool { return !valid(v.Schema, value) })
			if len(matches) == 1 && matches[0].Type == union.Variants[n/tries].Type && !seen[string(data)] {
				seen[string(data)] = true
				samples = append(samples, sample{union.Name, matches[0].Type.String(), data})
			}
		}
	}
	return samples
}

// decodeAll builds testdata/decoder with the model's package wire, and returns a line for each sample that fails.
func decodeAll(t *testing.T, m *model.Model, samples []sample) string {
	const folder, root = "testdata/decoder", "github.com/dfogen/dfogen/internal/property/testdata/decoder"
	files := must(emit.Files(m, emit.Options{Import: root, Codec: "github.com/dfogen/dfogen/runtime/codec"}))
	list := fmt.Appendf(nil, "package main\nimport (%q; %q)\nvar unions = map[string]reflect.Type{\n", "reflect", root+"/wire")
	for _, d := range m.Decls {
		if d.Form == model.Union {
			list = fmt.Appendf(list, "%q: reflect.TypeFor[wire.%[1]s](),\n", d.Name)
		}
	}
	files["unions.go"] = append(list, '}')

	replace := gotypes.Overlay(t, folder, files)
	var problems strings.Builder
	run := exec.CommandContext(t.Context(), "go", "run", "-trimpath", "-gcflags", root+"/...=-N -l", "-overlay", replace, "./"+folder)
	run.Stdin, run.Stderr = bytes.NewReader(must(json.Marshal(samples))), &problems
	failures, err := run.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &problems)
	}
	return string(failures)
}
