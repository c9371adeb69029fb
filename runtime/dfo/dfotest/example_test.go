package dfotest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/dfotest"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// exampleT stands for a test's *testing.T.
type exampleT struct{ cleanups []func() }

func (*exampleT) Helper()                           {}
func (t *exampleT) Cleanup(f func())                { t.cleanups = append(t.cleanups, f) }
func (*exampleT) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
func (*exampleT) Fatalf(format string, args ...any) { log.Panicf(format, args...) }
func (*exampleT) Fatal(args ...any)                 { log.Panic(args...) }
func (*exampleT) Context() context.Context          { return context.Background() }

func (t *exampleT) end() {
	for _, cleanup := range t.cleanups {
		cleanup()
	}
}

func Example() {
	t := new(exampleT)
	defer t.end()

	parquet, err := table.Encode([]string{"time_period", "value"},
		[]any{2022, 5.3},
		[]any{2021, 4.8},
	)
	if err != nil {
		t.Fatal(err)
	}
	fake := dfotest.NewFake(t)
	fake.Answer("aid to Kenya", dfotest.Dataset{
		Sentence: "Aid to Kenya, 2021 to 2022.",
		Parquet:  parquet,
		Citation: dfo.Citation{Text: "Sample Aid Statistics"},
	})
	client := fake.Client()

	// From here on it is the code under test.
	answer, err := client.Search(t.Context(), "aid to Kenya")
	if err != nil {
		t.Fatal(err)
	}
	data, err := answer.Fetch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	rows, err := table.ReadRows(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	for row := range rows {
		value, _ := row.Value()
		fmt.Println(row.Period(), value)
	}
	fmt.Println(data.Citation)
	// Output:
	// 2021 4.8
	// 2022 5.3
	// Sample Aid Statistics
}

func ExampleChoice() {
	t := new(exampleT)
	defer t.end()
	fake := dfotest.NewFake(t)

	fake.Answer("aid to Congo", dfotest.Choice{Options: []dfotest.Option{
		{Label: "Congo, Dem. Rep.", Part: dfotest.NoData{}},
		{Label: "Congo, Rep.", Part: dfotest.Dataset{Sentence: "Aid to Congo, Rep."}},
	}})

	answer, err := fake.Client().Search(t.Context(), "aid to Congo")
	if err != nil {
		t.Fatal(err)
	}
	fmt.Println(answer.Gaps[0].Kind, len(answer.Gaps[0].Options))
	answer, err = answer.Choose(t.Context(), dfo.ByLabel("Congo, Rep."))
	if err != nil {
		t.Fatal(err)
	}
	fmt.Println(answer.Complete, answer.Sentence)
	// Output:
	// choice 2
	// true Aid to Congo, Rep.
}

func ExampleFake_Refuse() {
	t := new(exampleT)
	defer t.end()
	fake := dfotest.NewFake(t)

	fake.Decline("is aid good?")
	fake.Refuse("aid to Peru", dfotest.Refusal{Status: http.StatusTooManyRequests, RetryAfter: 5 * time.Second})

	answer, err := fake.Client().Search(t.Context(), "is aid good?")
	if err != nil {
		t.Fatal(err)
	}
	fmt.Println(answer.Kind)
	_, err = fake.Client().Search(t.Context(), "aid to Peru")
	fmt.Println(errors.Is(err, dfo.ErrRateLimit))
	// Output:
	// declined
	// true
}

func ExampleFake_Expire() {
	t := new(exampleT)
	defer t.end()
	fake := dfotest.NewFake(t)
	client := fake.Client()

	january := dfotest.Dataset{Sentence: "Aid to Kenya.", Parquet: []byte("January's file")}
	data, err := client.FetchSpec(t.Context(), fake.Add(january))
	if err != nil {
		t.Fatal(err)
	}
	stored, err := json.Marshal(data.Ref)
	if err != nil {
		t.Fatal(err)
	}

	ref, err := dfo.ParseRef(stored)
	if err != nil {
		t.Fatal(err)
	}
	fake.Add(dfotest.Dataset{Sentence: "Aid to Kenya.", Parquet: []byte("February's file")})
	data, err = client.FetchRef(t.Context(), ref)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Printf("%s\n", data.Members[0].Parquet)

	fake.Expire(january)
	_, err = client.FetchRef(t.Context(), ref)
	fmt.Println(errors.Is(err, dfo.ErrVersionUnavailable))
	// Output:
	// January's file
	// true
}

func ExampleServe() {
	t := new(exampleT)
	defer t.end()
	const folder = "../../../contract/scenarios"

	server := dfotest.Serve(t, os.DirFS(folder), "search-and-fetch")
	answer, err := server.Client().Search(t.Context(), "German aid to Nigeria for basic health, 2020 to 2023")
	if err != nil {
		t.Fatal(err)
	}
	data, err := answer.Fetch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	fmt.Println(data.Citation, data.Licences)
	// Output: Sample Aid Statistics (made-up figures) [CC0 1.0]
}

func ExampleFake_Builds() {
	t := new(exampleT)
	defer t.end()
	fake := dfotest.NewFake(t)

	spec := fake.Add(dfotest.Dataset{
		Sentence: "Aid to Kenya.",
		Entities: map[string][]string{"destination": {"country/KEN"}},
		Vary: func(asked dfotest.Build, served *dfotest.Dataset) {
			served.Empty = asked.FirstYear > 2024
		},
	})
	_, err := fake.Client().FetchSpec(t.Context(), spec, dfo.Years(2020, 2022), dfo.Entities("origin", "country/FRA"))
	if err != nil {
		t.Fatal(err)
	}
	asked := fake.Builds()[0]
	fmt.Println(asked.FirstYear, asked.LastYear, asked.Entities["origin"]) // 2020 2022 [country/FRA]
	// Output: 2020 2022 [country/FRA]
}
