package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// tenfold writes the contract with nine renamed copies of each schema and operation.
func (b *bench) tenfold() (string, error) {
	dir := filepath.Join(b.module, "tenfold")
	if err := os.CopyFS(dir, os.DirFS(b.upstream)); err != nil {
		return "", err
	}
	text, err := os.ReadFile(document(dir))
	if err != nil {
		return "", err
	}
	type openAPI struct {
		Version    string                     `json:"openapi"`
		Info       json.RawMessage            `json:"info"`
		Paths      map[string]json.RawMessage `json:"paths"`
		Components struct {
			Schemas map[string]json.RawMessage `json:"schemas"`
		} `json:"components"`
	}
	var all openAPI
	if err := json.Unmarshal(text, &all); err != nil {
		return "", err
	}
	for i := range 9 {
		prefix, renamed := fmt.Sprintf("Copy%d", i), text
		for _, before := range []string{`"#/components/schemas/`, `"operationId": "`, `"$id": "https://`} {
			renamed = bytes.ReplaceAll(renamed, []byte(before), []byte(before+prefix))
		}
		var one openAPI
		if err := json.Unmarshal(renamed, &one); err != nil {
			return "", err
		}
		for path, item := range one.Paths {
			all.Paths["/api/"+prefix+path] = item
		}
		for name, schema := range one.Components.Schemas {
			all.Components.Schemas[prefix+name] = schema
		}
	}
	if text, err = json.MarshalIndent(all, "", "  "); err != nil {
		return "", err
	}
	return dir, os.WriteFile(document(dir), text, 0o666)
}
