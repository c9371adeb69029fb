// This service is written from the manual of dfogen 0.1.0, and must never be edited to suit a later one.
// "store DIR" saves an answer, a ref, a table and a cache. "open DIR" prints all that they hold.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"example.com/service/internal/dfo"
	"example.com/service/internal/dfo/api"
	"example.com/service/internal/dfo/table"
	"example.com/service/internal/dfo/wire"
)

const question = "German aid to Congo, 2021 to 2022"

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	ctx, dir := context.Background(), os.Args[2]
	client := must(dfo.New(
		dfo.WithoutAPIKey(),
		dfo.WithHeaders(http.Header{"User-Agent": {"aid-dashboard/1.0"}}),
		dfo.WithConcurrency(2),
		dfo.WithTimeouts(dfo.Timeouts{Attempt: time.Minute}),
		dfo.WithCache(),
	))
	answer := must(client.Search(ctx, question))
	if os.Args[1] == "store" {
		check(os.WriteFile(filepath.Join(dir, "answer.json"), must(json.Marshal(answer)), 0o666))
		data := must(must(answer.Choose(ctx, dfo.ByLabel("Congo, Rep."))).Fetch(ctx))
		check(os.WriteFile(filepath.Join(dir, "ref.json"), must(json.Marshal(data.Ref)), 0o666))
		check(table.WriteFile(ctx, filepath.Join(dir, "table.parquet"), data))
		return
	}

	answer = must(client.RestoreAnswer(must(os.ReadFile(filepath.Join(dir, "answer.json")))))
	for _, gap := range answer.Gaps {
		for i, option := range gap.Options {
			fmt.Println("option:", gap.Kind, gap.Part, i, option.Label)
		}
	}
	_, err := answer.Fetch(ctx)
	fmt.Println("incomplete:", errors.Is(err, dfo.ErrIncompleteAnswer))
	answer = must(answer.Choose(ctx, dfo.ByLabel("Congo, Rep."), dfo.InPart(dfo.ByIndex(0))))
	fmt.Println("answer:", answer.Complete, len(answer.Specs), answer.Sentence)

	ref := must(dfo.ParseRef(must(os.ReadFile(filepath.Join(dir, "ref.json")))))
	fmt.Printf("ref: %s\n", must(json.Marshal(ref)))
	offline := must(dfo.New(dfo.WithCache(), dfo.WithOffline()))
	data := must(offline.FetchRef(ctx, ref))
	fmt.Println("cache:", data.Ref.Equal(ref), len(data.Members), data.Citation.Text, data.Licences, len(data.Warnings))
	for row := range must(table.ReadRows(ctx, data)) {
		value, ok := row.Value()
		fmt.Println("row:", row.Period(), row.Provider(), row.Recipient(), value, ok, row.Unit(), row.Cell("stat_var"))
	}
	_, err = offline.Search(ctx, question)
	if e, ok := errors.AsType[*dfo.Error](err); ok {
		fmt.Println("offline:", e.Code, e.Status, errors.Is(err, dfo.ErrNetwork))
	}

	path := filepath.Join(dir, "table.parquet")
	tbl := must(table.ReadFile(ctx, path))
	defer tbl.Release()
	providers := tbl.Column(1).Data().Chunk(0).(*array.Dictionary)
	fmt.Println("table:", tbl.NumRows(), tbl.Column(1).Name(), providers.Dictionary().(*array.String).Value(providers.GetValueIndex(0)))
	fmt.Println("its ref:", must(table.ReadRef(path)).Equal(ref))
	for row := range table.Rows(tbl) {
		fmt.Printf("saved: %s\n", must(json.Marshal(row)))
	}
	fmt.Println("fetched again:", must(answer.Fetch(ctx)).Ref.Equal(ref))
}

// The manual's other calls only have to compile.
func others(ctx context.Context, client *dfo.Client, spec dfo.Spec) {
	must(client.FetchSpec(ctx, spec, dfo.Years(2020, 2023), dfo.Entities("origin", "country/FRA"), dfo.Strict(), dfo.PartyTotals()))
	must(client.SearchStream(ctx, question, func(event dfo.Event) { log.Println(event.Kind == "step", event.Step, event.Data) }))
	op := must(client.Operation(ctx, must(client.Mint(ctx, spec, dfo.Frame())).ID))
	must(op.Result(ctx, dfo.OnProgress(func(p dfo.Progress) { log.Println(p.Stage, p.Done, "of", p.Total) })))
	node := must(client.API().Graph.GetNode(ctx, "country/DEU", api.GraphGetNodeParams{}))
	if country, ok := node.(*wire.CountryNode); ok {
		fmt.Println(country.Label)
	}
}
