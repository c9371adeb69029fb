package docs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/strict"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
	"github.com/dfogen/dfogen/runtime/scenario"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example_readme() {
	record, err := scenario.Load(os.DirFS("../contract/scenarios"), "search-and-fetch")
	check(err)
	server := httptest.NewServer(scenario.NewMock(record, func(_ *http.Request, err error) { check(err) }))
	defer server.Close()
	os.Clearenv() // of the user's key, cache and home
	check(os.Setenv("DFO_BASE_URL", record.BaseURLAt(server.URL)))
	ctx := context.Background()

	client, err := dfo.New()
	if err != nil {
		log.Fatal(err)
	}
	answer, err := client.Search(ctx, "German aid to Nigeria for basic health, 2020 to 2023")
	if err != nil {
		log.Fatal(err)
	}
	data, err := answer.Fetch(ctx)
	if err != nil {
		log.Fatal(err)
	}
	rows, err := table.ReadRows(ctx, data)
	if err != nil {
		log.Fatal(err)
	}
	for row := range rows {
		value, _ := row.Value()
		fmt.Printf("%s %s %.0f %s\n", row.Period(), row.Recipient(), value, row.Unit())
	}
	fmt.Println(data.Citation)
	// Output:
	// 2020 Nigeria 4120000 US Dollar
	// 2021 Nigeria 4875000 US Dollar
	// 2022 Nigeria 5310000 US Dollar
	// 2023 Nigeria 6045000 US Dollar
	// Sample Aid Statistics (made-up figures)
}

func Example_buildingARequest() {
	request := wire.MintRequest{
		Input: &wire.SpecIDInput{
			SpecID: "spec_1",
			Scope:  &wire.ScopeInput{Window: &wire.WindowRange{StartYear: codec.Some[int64](2020)}},
		},
		Options: &wire.MintOptions{Format: codec.Some(wire.MintOptionsFormatParquet), Bundle: codec.Some(false)},
	}
	body, err := json.Marshal(request)
	fmt.Println(string(body), err)
	// Output:
	// {"schema_version":1,"input":{"kind":"spec_id","scope":{"window":{"kind":"range","start_year":2020}},"spec_id":"spec_1"},"options":{"bundle":false,"format":"parquet"}} <nil>
}

func Example_unions() {
	var answer wire.Resolution
	check(json.Unmarshal([]byte(`{"parts": [{"status": "no_data", "no_data": {"reason": "lost"}}, {"status": "later"}]}`), &answer))
	for _, part := range answer.Parts {
		switch part := part.(type) {
		case *wire.NoDataPart:
			fmt.Println("no data:", part.NoData.Reason, part.NoData.Reason.Known())
		case *wire.Unknown:
			fmt.Println("newer than this SDK:", string(part.Value))
		}
	}
	// Output:
	// no data: lost false
	// newer than this SDK: {"status": "later"}
}

func Example_strictChecks() {
	var manifest wire.Manifest
	check(json.Unmarshal([]byte(`{"definition": {"schema_version": 1.5}}`), &manifest))
	err := strict.Manifest(&manifest)
	if violation, ok := errors.AsType[*codec.Violation](err); ok {
		fmt.Println(violation.Pointer, violation.Problem)
	}
	// Output: /definition/schema_version is of the wrong type
}

func Example_pages() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{
			"":     `{"items": [{"ref": "country/DZA", "label": null}, {"ref": "country/AGO", "label": null}], "next_cursor": "more"}`,
			"more": `{"items": [{"ref": "country/BEN", "label": null}], "next_cursor": null}`,
		}[r.URL.Query().Get("cursor")])
	}))
	defer server.Close()
	client, err := dfo.New(dfo.WithBaseURL(server.URL), dfo.WithEnv(func(string) string { return "" }))
	check(err)
	ctx := context.Background()

	params := api.GraphListMembersParams{Relation: wire.GraphListMembersRelationChildren}
	for page, err := range client.API().Graph.ListMembersPages(ctx, "africa", params) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(len(page.Items), "members")
	}
	// Output:
	// 2 members
	// 1 members
}
