package table_test

import (
	"context"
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
	return &dfo.Dataset{Members: []dfo.Member{{Parquet: file}}, Ref: refOf("aid")}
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
	ref, err := table.ReadRef(path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ref.Equal(data.Ref))

	os.RemoveAll(dir)
	// Output: true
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
	if _, err := client.FetchSpec(ctx, spec); !errors.Is(err, dfo.ErrNetwork) {
		t.Errorf("a spec while offline: got %v", err)
	}
}
