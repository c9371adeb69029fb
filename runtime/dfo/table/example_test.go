package table_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/dfotest"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// fetched stands for the result of a fetch.
func fetched() *dfo.Dataset {
	file, err := table.Encode(
		[]string{"stat_var", "financingProvider_label", "financingRecipient_label", "time_period", "value", "unit_label"},
		[]any{"aid", "Norway", "Peru", 2022, 7.5, "US dollar"},
		[]any{"aid", "Japan", "Peru", 2022, 9.0, "US dollar"},
		[]any{"aid", "Japan", "Peru", 2021, 8.25, "US dollar"},
	)
	if err != nil {
		log.Fatal(err)
	}
	return &dfo.Dataset{
		Members: []dfo.Member{{Parquet: file}}, Ref: refOf("aid"), Complete: true,
		Question: "aid to Peru", Citation: dfo.Citation{Text: "A made-up source (2026)"},
	}
}

func ExampleReadRows() {
	ctx, data := context.Background(), fetched()

	rows, err := table.ReadRows(ctx, data)
	if err != nil {
		log.Fatal(err)
	}
	for row := range rows {
		if value, ok := row.Value(); ok {
			fmt.Println(row.Period(), row.Provider(), row.Recipient(), value, row.Unit(), row.Cell("stat_var"))
		}
	}
	// Output:
	// 2021 Japan Peru 8.25 US dollar aid
	// 2022 Japan Peru 9 US dollar aid
	// 2022 Norway Peru 7.5 US dollar aid
}

func ExampleRead() {
	ctx, data := context.Background(), fetched()

	tbl, err := table.Read(ctx, data)
	if err != nil {
		log.Fatal(err)
	}
	defer tbl.Release()

	providers := tbl.Column(1).Data().Chunk(0).(*array.Dictionary)
	labels := providers.Dictionary().(*array.String)
	fmt.Println(tbl.NumRows(), tbl.Column(1).Name(), labels.Value(providers.GetValueIndex(0)))
	// Output: 3 financingProvider_label Japan
}

func ExampleWriteFile() {
	ctx, data := context.Background(), fetched()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(dir, "aid.parquet")

	if err := table.WriteFile(ctx, path, data); err != nil {
		log.Fatal(err)
	}
	saved, err := table.Load(ctx, path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(saved.Citation, saved.Ref.Equal(data.Ref))

	os.RemoveAll(dir)
	// Output: A made-up source (2026) true
}

func ExampleWriteCSV() {
	ctx, data := context.Background(), fetched()

	if err := table.WriteCSV(ctx, os.Stdout, data); err != nil {
		log.Fatal(err)
	}
	// Output:
	// time_period,financingProvider_label,financingRecipient_label,value,unit_label,stat_var
	// 2021,Japan,Peru,8.25,US dollar,aid
	// 2022,Japan,Peru,9,US dollar,aid
	// 2022,Norway,Peru,7.5,US dollar,aid
}

func Example_provenance() {
	data := fetched()

	record, err := json.Marshal(data.Provenance())
	if err != nil {
		log.Fatal(err)
	}
	origin, err := dfo.ParseProvenance(record)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(origin.Question, len(origin.Members))
	// Output: aid to Peru 1
}

// A fetch fills many fields that the format has rules for, so a fetched dataset must save and load.
func TestFetchedDatasetLoadsBack(t *testing.T) {
	ctx, fake := t.Context(), dfotest.NewFake(t)
	aid := dfotest.Dataset{
		Sentence: "Aid to Peru.", Text: "aid", Parquet: fetched().Members[0].Parquet, Caveats: []string{"Only grants."},
		Citation:    dfo.Citation{Text: "Ours.", Sources: []dfo.Source{{Ref: "provenance/Ours", Label: "Ours", Licence: "CC0"}}},
		PartyTotals: []dfo.LeftOutTotals{{Role: "financingProvider", Entities: []string{"AllDonors"}}},
	}
	debt := aid
	debt.Sentence, debt.Text = "Debt of Peru.", "debt"
	fake.Answer("question", aid, debt, dfotest.NoData{Text: "tea"},
		dfotest.Choice{Text: "loans", Mention: "Congo", Options: []dfotest.Option{{Label: "Congo, Rep."}}})
	client := fake.Client(dfo.WithWarningHandler(func(dfo.Warning) {}))
	answer, err := client.Search(ctx, "question")
	must(t, err)
	partial, err := answer.Fetch(ctx, dfo.Partial())
	must(t, err)
	grouped, err := client.FetchSpec(ctx, fake.Add(aid), dfo.GroupBy("time_period"))
	must(t, err)

	for _, data := range []*dfo.Dataset{partial, grouped} {
		loaded, err := table.Load(ctx, save(t, data))
		must(t, err)
		wantGrid(t, read(t, loaded), read(t, data))
		facts := func(d *dfo.Dataset) string {
			text, err := json.Marshal([]any{d.Provenance(), d.PartyTotalsLeftOut, d.Licences, d.Departures, d.LayoutVersion})
			must(t, err)
			return string(text)
		}
		if got, want := facts(loaded), facts(data); got != want || len(loaded.PartyTotalsLeftOut) == 0 {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestCachedRefReadsOffline(t *testing.T) {
	ctx, dir, fake := t.Context(), t.TempDir(), dfotest.NewFake(t)
	spec := fake.Add(dfotest.Dataset{Sentence: "Aid to Peru.", Parquet: fetched().Members[0].Parquet})
	online, err := fake.Client(dfo.WithCacheDir(dir)).FetchSpec(ctx, spec)
	must(t, err)
	ref := online.Ref
	t.Setenv("DFO_BASE_URL", fake.URL)
	t.Setenv("DFO_API_KEY", "")
	t.Setenv("DFO_CREDENTIALS_FILE", filepath.Join(dir, "none"))

	client, err := dfo.New(dfo.WithCacheDir(dir), dfo.WithOffline())
	if err != nil {
		log.Fatal(err)
	}
	data, err := client.FetchRef(ctx, ref)

	must(t, err)
	wantGrid(t, read(t, data), read(t, online))
	if _, err := client.Search(ctx, "aid"); !errors.Is(err, dfo.ErrNetwork) {
		t.Errorf("a search while offline: got %v", err)
	}
}
