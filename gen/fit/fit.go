// Package fit tells whether the hand-written client works with a contract, and
// settles for it what differs between revisions of the contract.
package fit

// Misfit is one reason why a flow of the client cannot work with a contract.
type Misfit struct {
	Flow   string // such as "fetch" or "analysis"
	Reason string // a clause that can follow the flow's name and a colon
	Symbol string // the ID of the generated symbol that is the cause, if one is
}

func (m Misfit) String() string { return m.Flow + ": " + m.Reason }
