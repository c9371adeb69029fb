// The service asks a question at a base URL and fetches the answer.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"example.com/service/internal/dfo"
)

func main() {
	ctx := context.Background()
	client, err := dfo.New(dfo.WithBaseURL(os.Args[1]), dfo.WithoutAPIKey())
	if err != nil {
		log.Fatal(err)
	}
	answer, err := client.Search(ctx, os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	data, err := answer.Fetch(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d member, starting %s\n", len(data.Members), data.Members[0].Parquet[:4])
}
