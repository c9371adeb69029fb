package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dfogen/dfogen/bench/internal/measure"
)

// generate times generate against oapi-codegen, on the contract and on other projects' documents.
func (b *bench) generate() error {
	others, err := b.documents()
	if err != nil {
		return err
	}
	fmt.Println("| Document | `generate` | oapi-codegen | Time ratio |\n| --- | --- | --- | --- |")
	for _, contract := range append([]string{b.next}, others...) {
		name, ours := filepath.Base(contract), b.dfogen(contract, fresh)
		if contract != b.next {
			name, ours = name+", `--no-runtime`", append(ours, "--no-runtime")
		}
		trials := []measure.Trial{b.timed(ours, b.empty), b.timed(b.oapi(contract, fresh), b.empty)}
		if _, err := trials[1](); err != nil {
			trials = trials[:1]
		}
		costs, err := measure.Medians(5, trials...)
		switch {
		case err != nil:
			return err
		case len(costs) == 1:
			fmt.Printf("| %s | %s | fails | |\n", name, costs[0])
		default:
			fmt.Printf("| %s | %s | %s | %.2f |\n", name, costs[0], costs[1], costs[0].Seconds/costs[1].Seconds)
		}
	}
	fmt.Println("\nMedian of 5 runs.")
	return nil
}

// documents makes a contract of each shared document, with empty tables, and returns their folders.
func (b *bench) documents() (contracts []string, err error) {
	names, err := filepath.Glob(filepath.Join(filepath.Dir(b.next), "documents", "*.json"))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		dir := filepath.Join(b.module, "documents", strings.TrimSuffix(filepath.Base(name), ".json"))
		text, err := os.ReadFile(name)
		if err == nil {
			err = os.CopyFS(dir, os.DirFS("../golden/empty/contract"))
		}
		if err == nil {
			err = os.WriteFile(document(dir), text, 0o666)
		}
		if err != nil {
			return nil, err
		}
		contracts = append(contracts, dir)
	}
	return contracts, nil
}

// scale times generate on thirty copies of the contract against one. It leaves
// out the runtime, whose fixed cost would flatter the ratio.
//
// Making the copies raises the peak memory of this process, and a child's peak
// starts from its parent's. So this part runs last, and gives no memory.
func (b *bench) scale() error {
	counts := []int{1, 30}
	var trials []measure.Trial
	for _, n := range counts {
		contract, err := b.copies(n)
		if err != nil {
			return err
		}
		trials = append(trials, b.timed(b.dfogen(contract, fresh, "--no-runtime"), b.empty))
	}
	costs, err := measure.Medians(3, trials...)
	if err != nil {
		return err
	}
	fmt.Println("| Copies of the contract | `generate --no-runtime` | Time ratio |\n| --- | --- | --- |")
	for i, n := range counts {
		fmt.Printf("| %d | %.0f ms | %.1f |\n", n, costs[i].Seconds*1000, costs[i].Seconds/costs[0].Seconds)
	}
	fmt.Println("\nMedian of 3 runs.")
	return nil
}

// copies writes a contract that has each schema and operation n times, under different names.
func (b *bench) copies(n int) (string, error) {
	dir := filepath.Join(b.module, fmt.Sprint("copies", n))
	if err := os.CopyFS(dir, os.DirFS(b.next)); err != nil {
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
	for i := range n - 1 {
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
	if text, err = json.Marshal(all); err != nil {
		return "", err
	}
	return dir, os.WriteFile(document(dir), text, 0o666)
}
