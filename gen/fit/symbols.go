package fit

import (
	"cmp"
	_ "embed" // for the list
	"fmt"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/model"
)

// symbolList has a row for each generated symbol that the runtime uses: its ID,
// the type that the runtime needs it to have, the flows that use it with commas
// between, and perhaps [anyName].
//
//go:embed symbols.txt
var symbolList string

// The marks in [symbolList].
const (
	anyType = "any type" // in place of a type: the runtime only passes the symbol to a generic function
	anyText = "any text" // in place of a getter's type: the runtime takes any type that is a string underneath
	anyName = "any name" // of a type whose values the runtime handles without naming it
)

// checkSymbols finds what would keep the kept flows from compiling. A type that is gone stands for its members too.
func (r Report) checkSymbols(m *model.Model) (misfits []Misfit) {
	symbols := m.Symbols()
	narrowed := map[string]*model.Symbol{}
	for _, call := range narrowedCalls(m) {
		narrowed[methodID(call.Operation)] = &model.Symbol{Type: call.Func.Type()}
	}
	var uses []Misfit
	needs, names := map[string]string{}, renames{}
	for _, row := range rows(symbolList) {
		flows := strings.Split(row[2], ",")
		if i := slices.IndexFunc(flows, r.keeps); i >= 0 {
			uses, needs[row[0]] = append(uses, Misfit{Flow: flows[i], Symbol: row[0]}), row[1]
			if row[len(row)-1] == anyName {
				names[row[0]] = ""
			}
		}
	}
	named := func(id string) *model.Symbol { return cmp.Or(narrowed[id], symbols[id]) }
	if !slices.ContainsFunc(uses, func(use Misfit) bool { return !serves(named(use.Symbol), needs[use.Symbol], symbols) }) {
		return nil // This is the common case, and following renames takes far longer.
	}
	find := func(id string) *model.Symbol { return named(names.apply(id)) }
	for learnt := true; learnt; {
		learnt = false
		for _, use := range uses {
			learnt = names.learn(needs[use.Symbol], find(use.Symbol)) || learnt
		}
	}
	gone := map[string]bool{}
	for _, use := range uses {
		owner, need, found := model.Mentions(use.Symbol), names.apply(needs[use.Symbol]), find(use.Symbol)
		switch {
		case owner != nil && gone[owner[0]]:
			continue
		case found == nil:
			gone[use.Symbol], use.Reason = true, use.Symbol+" is gone"
		case serves(found, need, symbols):
			continue
		default:
			use.Reason = fmt.Sprintf("%s is %s, and the client needs %s", use.Symbol, found.Type, need)
		}
		misfits = append(misfits, use)
	}
	return misfits
}

func methodID(op *model.Operation) string { return "api." + op.Group.TypeName + "." + op.Name }

// narrowedCalls finds the methods that take parameters, and that the runtime calls without any.
// If one of the parameters is required, the samples of the requests show it.
func narrowedCalls(m *model.Model) (calls []Call) {
	for _, op := range m.Operations() {
		if need := cell(symbolList, methodID(op), 1); op.ParamsType != "" && need != "" && !strings.Contains(need, op.ParamsType) {
			call := Call{op, op.Funcs()[0]}
			call.Func.Params = slices.DeleteFunc(call.Func.Params, func(v model.Var) bool { return v.Name == "params" })
			calls = append(calls, call)
		}
	}
	return calls
}

// serves reports whether a symbol exists, and has the type that the runtime needs.
func serves(found *model.Symbol, need string, symbols model.Symbols) bool {
	return found != nil && (found.Type == need || need == anyType || need == anyText && givesText(found, symbols))
}

func givesText(getter *model.Symbol, symbols model.Symbols) bool {
	result := strings.TrimPrefix(getter.Type, "func() ")
	return slices.Contains([]string{"string", "codec.Date", "codec.DateTime"}, result) || symbols[result] != nil && symbols[result].Type == "type string"
}

// renames gives each type that may have any name the one that it has, or "" until that is known.
type renames map[string]string

func (r renames) apply(text string) string {
	return model.Respell(text, func(id string) string { return cmp.Or(r[id], id) })
}

// learn takes the names of such types from a symbol whose type holds them, and reports whether it found any.
func (r renames) learn(need string, found *model.Symbol) (learnt bool) {
	expected := model.Mentions(need)
	if found == nil || expected == nil {
		return false
	}
	if given := model.Mentions(found.Type); len(given) == len(expected) {
		for i, id := range given {
			if name, free := r[expected[i]]; free && name == "" {
				r[expected[i]], learnt = id, true
			}
		}
	}
	return learnt
}
