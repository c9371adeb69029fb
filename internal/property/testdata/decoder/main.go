// Command decoder decodes values as unions, for TestUnionsOfOtherProjects. The
// test adds the models, and the file that declares the map unions.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"reflect"
	"strings"

	"github.com/dfogen/dfogen/internal/jsonvalue"
	"github.com/dfogen/dfogen/internal/property"
	"github.com/dfogen/dfogen/runtime/codec"
)

func main() {
	var samples []struct {
		Union, Variant string
		Value          json.RawMessage
	}
	if err := json.NewDecoder(os.Stdin).Decode(&samples); err != nil {
		log.Fatal(err)
	}
	for _, s := range samples {
		held := reflect.New(unions[s.Union])
		err := codec.Unmarshal(s.Value, held.Interface())
		got := strings.Replace(fmt.Sprintf("%T", held.Elem().Interface()), "wire.", "", 1)
		again, _ := codec.Marshal(held.Interface())
		if untyped, diff := property.Untyped(held), jsonvalue.Diff(s.Value, again); err != nil || got != s.Variant || untyped+diff != "" {
			fmt.Printf("%s: got %s, want %s (error: %v; untyped: %.200q; changed: %.200q) for %.600s\n", s.Union, got, s.Variant, err, untyped, diff, s.Value)
		}
	}
}
