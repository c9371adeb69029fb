package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/dfogen/dfogen/bench/internal/measure"
)

const (
	historyLength = 100
	// oasdiff takes about the same time on every pair, so it is run on each tenth.
	sampleEvery = 10
)

// log compares dfogen log over a history with oasdiff on each pair of its commits.
func (b *bench) log() error {
	repo, documents, err := b.history()
	if err != nil {
		return err
	}
	url := "file://" + filepath.ToSlash(repo)
	cache := filepath.Join(b.module, "cache")
	ours := slices.Concat([]string{"env", "DFOGEN_CACHE_DIR=" + cache}, b.tool("dfogen", "log", url+"@start", url+"@main"))
	theirs := func() (total measure.Cost, _ error) {
		for i := sampleEvery; i < len(documents); i += sampleEvery {
			cost, err := b.timed(b.tool("oasdiff", "changelog", documents[i-1], documents[i]), func() error { return nil })()
			if err != nil {
				return total, err
			}
			total.Seconds, total.Megabytes = total.Seconds+sampleEvery*cost.Seconds, max(total.Megabytes, cost.Megabytes)
		}
		return total, nil
	}
	const runs = 3
	costs, err := measure.Medians(runs, theirs, b.timed(ours, func() error { return os.RemoveAll(cache) }))
	if err != nil {
		return err
	}
	fmt.Printf("| %d commits, each with another document | Time, peak memory | Time ratio |\n| --- | --- | --- |\n", historyLength)
	fmt.Printf("| oasdiff changelog on each pair (every %dth is timed) | %s | |\n", sampleEvery, costs[0])
	fmt.Printf("| `log`, empty cache, fetch included | %s | %.2f |\n", costs[1], costs[1].Seconds/costs[0].Seconds)
	fmt.Printf("\nMedian of %d runs.\n", runs)
	return nil
}

// history makes a repository in which every commit changes a schema of the real
// document, and every tenth breaks one. It returns a copy of each commit's document too.
func (b *bench) history() (repo string, documents []string, err error) {
	repo = filepath.Join(b.module, "history")
	if err := os.CopyFS(repo, os.DirFS(b.next)); err != nil {
		return "", nil, err
	}
	var root map[string]any
	data, err := os.ReadFile(document(repo))
	if err == nil {
		err = json.Unmarshal(data, &root)
	}
	if err != nil {
		return "", nil, err
	}
	var objects []map[string]any // the properties of each schema that has any
	schemas := root["components"].(map[string]any)["schemas"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		if properties, ok := schemas[name].(map[string]any)["properties"].(map[string]any); ok {
			objects = append(objects, properties)
		}
	}
	git := []string{"git", "-C", repo, "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"}
	steps := [][]string{{"init", "--quiet", "--initial-branch=main"}}
	for i := range historyLength + 1 {
		objects[i*3%len(objects)]["added_"+strconv.Itoa(i)] = map[string]any{"type": "string"}
		if i%10 == 5 {
			delete(objects[(i-1)*3%len(objects)], "added_"+strconv.Itoa(i-1))
		}
		data, _ := json.MarshalIndent(root, "", "  ") // it came from JSON
		documents = append(documents, filepath.Join(b.module, fmt.Sprintf("document-%d.json", i)))
		for _, name := range []string{document(repo), documents[i]} {
			if err := os.WriteFile(name, data, 0o666); err != nil {
				return "", nil, err
			}
		}
		steps = append(steps, []string{"add", "."}, []string{"commit", "--quiet", "--message=Change " + strconv.Itoa(i)})
		if i == 0 {
			steps = append(steps, []string{"tag", "start"})
		}
		for _, step := range steps {
			if _, err := b.run(slices.Concat(git, step)); err != nil {
				return "", nil, err
			}
		}
		steps = nil
	}
	return repo, documents, nil
}
