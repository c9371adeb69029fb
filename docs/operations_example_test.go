package docs

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/dfogen/dfogen/out/api"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/dfo"
)

func Example_items() {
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
	for node, err := range client.API().Graph.ListMembersItems(ctx, "africa", params) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(node.GetRef())
	}
	// Output:
	// country/DZA
	// country/AGO
	// country/BEN
}
