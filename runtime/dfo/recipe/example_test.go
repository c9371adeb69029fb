package recipe_test

import (
	"fmt"
	"testing"

	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/dfotest"
	"github.com/dfogen/dfogen/runtime/dfo/recipe"
)

func Example() {
	growth := recipe.From(dfo.Spec{SpecID: "spec_1"}).Growth(recipe.Growth{
		Window: recipe.Window{Start: recipe.Year(2015), End: recipe.LatestYear(0)},
		By:     []string{"origin"},
	})
	tree, err := growth.Tree()
	fmt.Println(len(tree) > 0, err)

	_, err = growth.Rank(recipe.Rank{By: []string{"origin"}, Limit: new(5000)}).Tree()
	fmt.Println(err)
	// Output:
	// true <nil>
	// dfo: Rank takes a Limit from 1 to 1000, not 5000 [invalid_argument]
}

// This runs the code of docs/recipes.md.
func TestManual(t *testing.T) {
	fake := dfotest.NewFake(t)
	ctx, client := t.Context(), fake.Client()
	aid, population := fake.Add(dfotest.Dataset{Sentence: "Aid."}), fake.Add(dfotest.Dataset{Sentence: "Population."})

	perPerson := recipe.From(aid).
		Aggregate(recipe.Aggregate{By: []string{"destination"}}).
		QuotientOf(recipe.From(population), recipe.Pair("destination", "place"))
	topTen := perPerson.Rank(recipe.Rank{By: []string{"destination"}, Window: recipe.Years(2020, 2022), Limit: new(10)})

	fake.Result(topTen, dfotest.Dataset{Sentence: "The top ten.", Parquet: []byte("ten")})

	data, err := client.FetchRecipe(ctx, topTen)
	if err != nil || data.Sentence != "The top ten." || len(data.Steps) != 3 {
		t.Fatalf("got %v, %v", data, err)
	}
	built, err := client.StoredVersions(ctx, topTen)
	if err != nil {
		t.Fatal(err)
	}
	fake.Add(dfotest.Dataset{Sentence: "Aid.", Parquet: []byte("newer")})

	now, err := client.StoredVersions(ctx, topTen)
	if err == nil && len(now.ChangedSince(built)) > 0 {
		data, err = client.FetchRecipe(ctx, topTen, dfo.Stored())
	}
	if err != nil || data.Freshness != dfo.FreshnessCurrent {
		t.Errorf("got %v, %v", data, err)
	}
}
