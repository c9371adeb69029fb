package docs

import (
	"encoding/json"
	"fmt"

	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
)

func Example_aModelInYourOwnStruct() {
	type Bookmark struct {
		Window wire.WindowRange `json:"window"`
		Note   string           `json:"note"`
	}
	window := wire.WindowRange{StartYear: codec.Some[int64](2015)}
	data, err := json.Marshal(Bookmark{window, "the last decade"})
	check(err)
	fmt.Println(string(data))

	window.Extra.Set("note", json.RawMessage(`"the last decade"`))
	fmt.Println(window)
	// Output:
	// {"window":{"kind":"range","start_year":2015},"note":"the last decade"}
	// {"kind":"range","start_year":2015,"note":"the last decade"}
}
