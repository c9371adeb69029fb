package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// documents makes a contract of each shared document, with empty tables, and returns their folders.
func (b *bench) documents() (contracts []string) {
	for _, name := range must(filepath.Glob(filepath.Join(filepath.Dir(b.next), "documents", "*.json"))) {
		dir := filepath.Join(b.module, "documents", strings.TrimSuffix(filepath.Base(name), ".json"))
		check(os.CopyFS(dir, os.DirFS("../golden/empty/contract")))
		check(os.WriteFile(document(dir), must(os.ReadFile(name)), 0o666))
		contracts = append(contracts, dir)
	}
	return contracts
}

// copies writes a contract that has each schema and operation n times, under different names.
func (b *bench) copies(n int) string {
	dir := filepath.Join(b.module, fmt.Sprint("copies", n))
	check(os.CopyFS(dir, os.DirFS(b.next)))
	text := must(os.ReadFile(document(dir)))
	type openAPI struct {
		Version    string                     `json:"openapi"`
		Info       json.RawMessage            `json:"info"`
		Paths      map[string]json.RawMessage `json:"paths"`
		Components struct {
			Schemas map[string]json.RawMessage `json:"schemas"`
		} `json:"components"`
	}
	var all openAPI
	check(json.Unmarshal(text, &all))
	for i := range n - 1 {
		prefix, renamed := fmt.Sprintf("Copy%d", i), text
		for _, before := range []string{`"#/components/schemas/`, `"operationId": "`, `"$id": "https://`} {
			renamed = bytes.ReplaceAll(renamed, []byte(before), []byte(before+prefix))
		}
		var one openAPI
		check(json.Unmarshal(renamed, &one))
		for path, item := range one.Paths {
			all.Paths["/api/"+prefix+path] = item
		}
		for name, schema := range one.Components.Schemas {
			all.Components.Schemas[prefix+name] = schema
		}
	}
	check(os.WriteFile(document(dir), must(json.Marshal(all)), 0o666))
	return dir
}

// history makes a repository in which each of n commits after the tag "start"
// changes a schema of the real document, and every tenth breaks one. It returns
// the repository's URL, and a copy of each commit's document.
func (b *bench) history(n int) (url string, documents []string) {
	repo := filepath.Join(b.module, "history")
	git := func(args ...string) {
		b.run(append([]string{"git", "-C", repo, "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"}, args...)...)
	}
	check(os.CopyFS(repo, os.DirFS(b.next)))
	git("init", "--quiet", "--initial-branch=main")

	var root map[string]any
	check(json.Unmarshal(must(os.ReadFile(document(repo))), &root))
	var objects []map[string]any // the properties of each schema that has any
	schemas := root["components"].(map[string]any)["schemas"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		if properties, ok := schemas[name].(map[string]any)["properties"].(map[string]any); ok {
			objects = append(objects, properties)
		}
	}
	for i := range n + 1 {
		objects[i*3%len(objects)]["added_"+strconv.Itoa(i)] = map[string]any{"type": "string"}
		if i%10 == 5 {
			delete(objects[(i-1)*3%len(objects)], "added_"+strconv.Itoa(i-1))
		}
		data := must(json.MarshalIndent(root, "", "  "))
		documents = append(documents, filepath.Join(b.module, fmt.Sprintf("document-%d.json", i)))
		check(os.WriteFile(documents[i], data, 0o666))
		check(os.WriteFile(document(repo), data, 0o666))
		git("add", ".")
		git("commit", "--quiet", "--message=Change "+strconv.Itoa(i))
	}
	git("tag", "start", "HEAD~"+strconv.Itoa(n))
	return "file://" + filepath.ToSlash(repo), documents
}
