// Package fit tells whether the hand-written client works with a contract, and
// settles for it what differs between revisions of the contract.
//
// It needs no compiler and no server. Tests derive three lists from the
// runtime, and `make generate` rewrites them: symbols.txt, the generated symbols
// that each flow uses; requests.txt, samples of what each flow sends; and
// reaches.txt, the operations behind each exported function.
package fit

import (
	"bytes"
	_ "embed" // for the lists
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/model"
)

// Tables is the flow of package table, which an output may do without.
const Tables = "tables"

// optionalFlows lists the flows that are left out of a contract without their operation, which is one of [knownRoutes].
var optionalFlows = []struct{ name, operation string }{
	{"analysis", "datasets_post_analysis"},
	{"stored versions", "datasets_read_heads"},
	{"lookup", "graph_resolve"},
	{"pin", "datasets_post_pin"},
}

// Report says how the client fits a contract.
type Report struct {
	Dialect *Dialect // nil if the contract lacks something that a dialect names
	LeftOut []string // the optional flows whose operations the contract lacks
	Misfits []Misfit // of the other flows; the client works only if there is none
}

// Misfit is one reason why a flow of the client cannot work with a contract.
type Misfit struct {
	Flow   string // such as "fetch" or "analysis"
	Reason string // a clause that can follow the flow's name and a colon
	Symbol string // the ID of the generated symbol that is the cause, if one is
}

func (m Misfit) String() string { return m.Flow + ": " + m.Reason }

// Plan is the quick part of holding a model against all that the client needs, and decides what
// to generate. Its misfits are only those that leave the contract without a dialect.
func Plan(m *model.Model) (r Report) {
	for _, flow := range optionalFlows {
		known := knownRoutes[slices.IndexFunc(knownRoutes, func(k knownRoute) bool { return k.operation == flow.operation })]
		if findOperation(m, known.operation, known.route) == nil {
			r.LeftOut = append(r.LeftOut, flow.name)
		}
	}
	r.Dialect, r.Misfits = settle(m)
	return r
}

// Verify is the rest of the check: it adds the misfits of symbols and of requests to the model's [Plan].
func (r *Report) Verify(m *model.Model) {
	r.VerifySymbols(m)
	if r.Dialect != nil {
		r.Misfits = append(r.Misfits, r.checkRequests(m)...)
	}
}

// VerifySymbols is [Report.Verify] without the requests, which take the longest.
func (r *Report) VerifySymbols(m *model.Model) { r.Misfits = append(r.Misfits, r.checkSymbols(m)...) }

func (r Report) keeps(flow string) bool { return !slices.Contains(r.LeftOut, flow) }

// Keeps reports whether a source file of the runtime belongs in the output. The
// name is the file's slash-separated path in this module.
func (r Report) Keeps(name string, src []byte) bool { return r.keeps(FlowOfFile(name, src)) }

// FlowOfFile returns the optional flow that a source file of the runtime belongs
// to, or "". A file names its flow in its first line, as "//dfogen:flow NAME".
func FlowOfFile(name string, src []byte) string {
	if strings.HasPrefix(name, "runtime/dfo/recipe/") {
		return "analysis"
	}
	first, _, _ := bytes.Cut(src, []byte("\n"))
	if flow, marked := bytes.CutPrefix(first, []byte("//dfogen:flow ")); marked {
		return string(bytes.TrimSpace(flow))
	}
	return ""
}

// reachesList has a row for each exported declaration of the runtime that is in
// an optional flow or makes requests: its ID, that flow, and the operationIds.
//
//go:embed reaches.txt
var reachesList string

// FlowOf returns the optional flow of an exported function, method or type of
// the runtime, such as "dfo.Client.Pin". It returns "" for one that every output has.
func FlowOf(id string) string { return cell(reachesList, id, 1) }

// Reaches returns the operations of a model that an exported function or method
// of the runtime may call, such as "dfo.Client.FetchRef".
func Reaches(m *model.Model, id string) (operations []*model.Operation) {
	for operation := range strings.FieldsSeq(cell(reachesList, id, 2)) {
		if op := findOperation(m, operation, ""); op != nil {
			operations = append(operations, op)
		}
	}
	return operations
}

// rows returns the tab-separated columns of each line of a list, after the comment in its first line.
func rows(list string) (all [][]string) {
	for _, line := range strings.Split(strings.TrimSuffix(list, "\n"), "\n")[1:] {
		all = append(all, strings.Split(line, "\t"))
	}
	return all
}

// cell returns column 1 or 2 of the row of a list whose column 0 is id, or "" if there is none.
func cell(list, id string, column int) string {
	_, rest, _ := strings.Cut(list, "\n"+id+"\t")
	rest, _, _ = strings.Cut(rest, "\n")
	return strings.Split(rest+"\t", "\t")[column-1]
}
