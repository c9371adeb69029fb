package load_test

import (
	"encoding/json"
	"errors"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dfogen/dfogen/gen/load"
)

// FuzzLoad checks that any file gives faults or a contract, and that a contract's facts load as the same facts.
func FuzzLoad(f *testing.F) {
	names := append(slices.Sorted(maps.Keys(files{}.folder())), load.SourceFile, "rules/a.json")
	seeds := []files{document(operations)}
	for _, name := range slices.Sorted(maps.Keys(faulty)) {
		seeds = append(seeds, faulty[name].files)
	}
	for _, name := range slices.Sorted(maps.Keys(sound)) {
		seeds = append(seeds, schemas(sound[name].members))
	}
	for _, seed := range seeds {
		for name, text := range seed {
			f.Add(uint8(slices.Index(names, name)), text)
		}
	}
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		c, err := load.Load(files{names[int(index)%len(names)]: text}.folder())
		if err != nil {
			if faults, _ := errors.AsType[load.Faults](err); len(faults) == 0 {
				t.Fatalf("error = %#v, want faults", err)
			}
			return
		}
		facts := files{}
		for name, value := range c.Facts {
			facts[name] = string(value)
		}
		if again := mustLoad(t, facts.folder()); !reflect.DeepEqual(again.Facts, c.Facts) {
			t.Errorf("facts %s load as %s", c.Facts, again.Facts)
		}
	})
}

func TestSyntaxIsJudgedAsEncodingJSONDoes(t *testing.T) {
	const text, alphabet = `{"openapi":"3.1.0","x-a":[-1.5e+3,0,true,false,null,{"a\u00e9\n":[]},{}]}`, "{}[],:\"\\01-+.eEu tn\t\n\x00\x7f/"
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		data := []byte(text)
		for range 1 + random.IntN(2) {
			at := random.IntN(len(data))
			data = slices.Replace(data, at, at+random.IntN(2), []byte{alphabet[random.IntN(len(alphabet))]}[:random.IntN(2)]...)
		}
		_, err := load.Load(fstest.MapFS{load.OpenAPIFile: {Data: data}})
		if refused := strings.Contains(err.Error(), "invalid JSON"); refused == json.Valid(data) {
			t.Errorf("%q: %v", data, err)
		}
	}
}

// Whatever value stands anywhere in a document, it gives a contract or faults with their location.
func TestAnyValueAnywhere(t *testing.T) {
	texts := []string{document(operations)[load.OpenAPIFile]}
	for _, name := range slices.Sorted(maps.Keys(sound)) {
		texts = append(texts, schemas(sound[name].members)[load.OpenAPIFile])
	}
	values := []string{"null", "true", "1", `"a"`, `"#"`, "[]", "[true]", "{}", `{"$ref":"#"}`, `{"$ref":"#/components/schemas/A"}`, `{"$id":"a"}`}
	for _, text := range texts {
		for at := range text {
			var old json.RawMessage
			decoder := json.NewDecoder(strings.NewReader(text[at+1:]))
			if text[at] != ':' || text[at-1] != '"' || decoder.Decode(&old) != nil {
				continue
			}
			for _, value := range values {
				edited := text[:at+1] + value + text[at+1+int(decoder.InputOffset()):]
				_, err := load.Load(files{load.OpenAPIFile: edited}.folder())
				faults, _ := errors.AsType[load.Faults](err)
				if err != nil && (len(faults) == 0 || faults[0].Pointer == "" || strings.Contains(faults[0].Message, "build")) {
					t.Errorf("%s: %v", edited, err)
				}
			}
		}
	}
}
