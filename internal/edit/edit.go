// Package edit makes altered copies of a contract, for tests.
package edit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
	"github.com/dfogen/dfogen/internal/jsonvalue"
	"github.com/dfogen/dfogen/runtime/codec/jsonpointer"
)

// Contract holds the JSON value of each file of a contract, by slash path.
type Contract map[string]any

// Edit alters a contract. It panics if what it should alter is not there.
type Edit func(Contract)

// Read returns the facts of a contract.
func Read(t testing.TB, fsys fs.FS) Contract {
	t.Helper()
	return decode(encode(mustLoad(t, fsys).Facts)).(map[string]any)
}

func mustLoad(t testing.TB, fsys fs.FS) *load.Contract {
	t.Helper()
	loaded, err := load.Load(fsys)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// With returns a copy with the edits made.
func (c Contract) With(edits ...Edit) Contract {
	c = decode(encode(c)).(map[string]any)
	for _, edit := range edits {
		edit(c)
	}
	return c
}

// FS returns the contract as a folder.
func (c Contract) FS() fs.FS {
	fsys := fstest.MapFS{}
	for name, value := range c {
		fsys[name] = &fstest.MapFile{Data: []byte(encode(value))}
	}
	return fsys
}

// Model loads and models the contract.
func (c Contract) Model(t testing.TB) *model.Model {
	t.Helper()
	return model.Build(mustLoad(t, c.FS()))
}

// Set puts JSON at a place, which is FILE or FILE#POINTER. The token - appends to a list.
func Set(place, value string) Edit {
	return func(c Contract) { alter(map[string]any(c), tokens(place), decode(value), false) }
}

// Remove takes away the file, member or item at a place.
func Remove(place string) Edit {
	return func(c Contract) { alter(map[string]any(c), tokens(place), nil, true) }
}

// Replace replaces text wherever it occurs in the files, which are compact and have sorted keys.
func Replace(text, with string) Edit {
	return func(c Contract) {
		before := encode(c)
		if !strings.Contains(before, text) {
			panic("the contract lacks " + text)
		}
		maps.Copy(c, decode(strings.ReplaceAll(before, text, with)).(map[string]any))
	}
}

// Rename renames a component, in references and strict pointers too.
func Rename(component, to string) Edit {
	return func(c Contract) {
		text := strings.NewReplacer(`/schemas/`+component+`"`, `/schemas/`+to+`"`, `/schemas/`+component+`/`, `/schemas/`+to+`/`).Replace(encode(c))
		maps.Copy(c, decode(text).(map[string]any))
		schemas := c.Schemas()
		schemas[to] = schemas[component]
		Remove(load.OpenAPIFile + "#/components/schemas/" + component)(c)
	}
}

// Schemas returns the components, to alter in place.
func (c Contract) Schemas() map[string]any {
	return c[load.OpenAPIFile].(map[string]any)["components"].(map[string]any)["schemas"].(map[string]any)
}

func tokens(place string) []string {
	file, pointer, _ := strings.Cut(place, "#")
	all := []string{file}
	for _, token := range strings.Split(pointer, "/")[1:] {
		all = append(all, jsonpointer.Unescape(token))
	}
	return all
}

func alter(holder any, path []string, value any, remove bool) any {
	if len(path) == 0 {
		return value
	}
	here := remove && len(path) == 1
	if items, isList := holder.([]any); isList {
		i, err := strconv.Atoi(path[0])
		switch {
		case err != nil:
			return append(items, value)
		case here:
			return slices.Delete(items, i, i+1)
		}
		items[i] = alter(items[i], path[1:], value, remove)
		return items
	}
	members, _ := holder.(map[string]any)
	switch member, has := members[path[0]]; {
	case !has && (remove || len(path) > 1):
		panic(fmt.Sprintf("the contract lacks %q", path))
	case here:
		delete(members, path[0])
	default:
		members[path[0]] = alter(member, path[1:], value, remove)
	}
	return members
}

func encode(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return out.String()
}

func decode(text string) any {
	value, err := jsonvalue.Parse([]byte(text))
	if err != nil {
		panic(fmt.Errorf("%w: %.200s", err, text))
	}
	return value
}
