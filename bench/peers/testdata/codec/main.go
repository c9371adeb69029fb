// Command codec times each tool's generated models on recorded bodies.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-faster/jx"

	"generated/oapi"
	"generated/ogen"
	"generated/ours/codec"
	"generated/ours/strict"
	"generated/ours/wire"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// body returns the JSON of a scenario's nth response, as compact as the server sends it.
func body(scenario string, n int) []byte {
	text, err := os.ReadFile(filepath.Join(os.Args[1], scenario+".json"))
	check(err)
	var record struct {
		Exchanges []struct {
			Response struct{ JSON json.RawMessage }
		}
	}
	check(json.Unmarshal(text, &record))
	var compact bytes.Buffer
	check(json.Compact(&compact, record.Exchanges[n].Response.JSON))
	return compact.Bytes()
}

type timing struct{ micros, allocations float64 }

func (t timing) String() string { return fmt.Sprintf("%.1f µs, %.0f", t.micros, t.allocations) }

// medians times the jobs in turn, in slices long enough to include their garbage collection.
func medians(jobs ...func()) []timing {
	const rounds, slice = 15, 60 * time.Millisecond
	micros := make([][]float64, len(jobs))
	for range rounds {
		for i, job := range jobs {
			n, start := 0, time.Now()
			for ; time.Since(start) < slice; n++ {
				job()
			}
			micros[i] = append(micros[i], time.Since(start).Seconds()*1e6/float64(n))
		}
	}
	timings := make([]timing, len(jobs))
	for i, job := range jobs {
		slices.Sort(micros[i])
		timings[i] = timing{micros[i][rounds/2], testing.AllocsPerRun(10, job)}
	}
	return timings
}

type ogenModel interface {
	Decode(*jx.Decoder) error
	MarshalJSON() ([]byte, error)
}

func compare[Ours, Ogen, Oapi any](title string, data []byte, strictCheck func(Ours) error) {
	var (
		ours   Ours
		theirs *Ogen
		third  *Oapi
	)
	encode := func(f func() ([]byte, error)) { _, err := f(); check(err) }
	t := medians(
		func() { check(codec.Unmarshal(data, &ours)) },
		func() { theirs = new(Ogen); check(any(theirs).(ogenModel).Decode(jx.DecodeBytes(data))) },
		func() { third = new(Oapi); check(json.Unmarshal(data, third)) },
		func() { check(strictCheck(ours)) },
		func() { encode(func() ([]byte, error) { return codec.Marshal(ours) }) },
		func() { encode(any(theirs).(ogenModel).MarshalJSON) },
		func() { check(jx.DecodeBytes(data).Skip()) },
	)
	title = fmt.Sprintf("%s, %.0f KB", title, float64(len(data))/1000)
	fmt.Printf("| Decode %s | %v | %v | %.2f | %v | %.1f%% | %.1f µs |\n",
		title, t[0], t[1], t[0].micros/t[1].micros, t[2], 100*t[3].micros/t[0].micros, t[6].micros)
	fmt.Printf("| Encode %s | %v | %v | %.2f | | | |\n", title, t[4], t[5], t[4].micros/t[5].micros)
}

func main() {
	fmt.Println("| Work (time, allocations) | dfogen | ogen | Time ÷ ogen | oapi-codegen, unions left raw | Strict check adds | jx skip |")
	fmt.Println("| --- | --- | --- | --- | --- | --- | --- |")
	answer := compare[wire.SearchResolveResponse, ogen.SearchResolveOKApplicationJSON, oapi.Resolution]
	answer("an answer", body("answer-definite-fetch", 0), strict.SearchResolveResponse)
	compare[*wire.Manifest, ogen.Manifest, oapi.Manifest]("its manifest", body("answer-definite-fetch", 1), strict.Manifest)
	answer("a small answer", body("search-place-ambiguous", 0), strict.SearchResolveResponse)
	answer("a large answer", body("answer-several-readings-folded", 0), strict.SearchResolveResponse)
}
