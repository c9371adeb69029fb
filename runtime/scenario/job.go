package scenario

import "encoding/json"

// Job is what the dfogen command asks of the program that it builds from an SDK and package replay.
type Job struct {
	Document   json.RawMessage `json:"document"`              // the contract's OpenAPI document
	WrittenFor json.RawMessage `json:"written_for,omitempty"` // the document of the scenarios, if it is another one

	Scenarios string   `json:"scenarios"` // the path of their folder
	Names     []string `json:"names"`     // those to replay
	// Contract is the path of a contract folder whose rule vectors and examples are run too, or "".
	Contract string `json:"contract,omitempty"`
}

// Result is that program's verdict on one scenario, vector or example. It
// passed if both Failure and Skipped are empty.
type Result struct {
	Name    string `json:"name"`
	Failure string `json:"failure,omitempty"` // where the client parted from it
	Skipped string `json:"skipped,omitempty"` // why it does not apply
}
