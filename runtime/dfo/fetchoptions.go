package dfo

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
)

// FetchOption configures a fetch. Giving one to a call that does not take it is an invalid_argument error.
type FetchOption struct {
	name    string
	calls   []string
	apply   func(*fetchOptions)
	lacking string // What its arguments should have been, if they are wrong.
}

// Err returns the error that a fetch would give for the option's own arguments, or nil.
// With it, a program can refuse its user's input before it searches.
func (option FetchOption) Err() error {
	if option.lacking == "" {
		return nil
	}
	return errorf(codes.InvalidArgument, "%s needs %s", option.name, option.lacking)
}

// option makes an option that the named calls take.
func option(name string, calls []string, apply func(*fetchOptions)) FetchOption {
	return FetchOption{name: name, calls: calls, apply: apply}
}

// needs has the option refused, as one that needs something, unless its arguments are valid.
func (option FetchOption) needs(valid bool, something string) FetchOption {
	if !valid {
		option.lacking = something
	}
	return option
}

// The calls that take a FetchOption.
const (
	answerFetch     = "Answer.Fetch"
	specFetch       = "FetchSpec"
	refFetch        = "FetchRef"
	recipeFetch     = "FetchRecipe"
	analyze         = "Analyze"
	mint            = "Mint"
	resume          = "Operation"
	operationResult = "Operation.Result"
)

var (
	buildingCalls  = []string{answerFetch, specFetch, mint}
	returningCalls = []string{answerFetch, specFetch, refFetch, recipeFetch, operationResult}
	versionCalls   = []string{refFetch, recipeFetch, analyze}
)

type fetchOptions struct {
	partial, strict bool
	rendering       Rendering
	version         versionChoice
	include         []string
	report          func(Progress)

	// These narrow each reading. Without a window, it keeps its own years.
	window   wire.ScopeInputWindow
	entities map[string][]string // A nil list unbinds its role.
	facets   map[string]string

	currency string
	baseYear int // It is 0 for current prices.

	// These reshape the table. reshaping holds the sorted names of the build options that they make.
	groupBy, columns []string
	levels           map[string]int
	pivot            struct{ index, columns string }
	reshaping        []string
}

const (
	parquet     = string(wire.MintOptionsFormatParquet)
	frameLayout = "frame"
)

func readFetchOptions(call string, options []FetchOption) (fetchOptions, error) {
	o := fetchOptions{
		rendering: Rendering{Format: parquet, WithoutPartyTotals: true}, report: func(Progress) {},
		entities: map[string][]string{}, facets: map[string]string{}, levels: map[string]int{},
	}
	for _, option := range options {
		switch {
		case option.apply == nil: // The zero option does nothing.
		case !slices.Contains(option.calls, call):
			return o, errorf(codes.InvalidArgument, "%s does not take %s; give it to %s", call, option.name, strings.Join(option.calls, " or "))
		case option.Err() != nil:
			return o, option.Err()
		default:
			option.apply(&o)
		}
	}
	switch _, unitFacet := o.facets[unitAxis]; {
	case o.baseYear != 0 && o.currency == "":
		return o, errorf(codes.InvalidArgument, `ConstantPrices needs a currency; add Currency("USD") or another`)
	case o.currency != "" && unitFacet:
		return o, errorf(codes.InvalidArgument, "Currency sets the unit, so it cannot go with a Facet on that axis")
	case len(o.levels) > 0 && o.groupBy == nil:
		return o, errorf(codes.InvalidArgument, "RollUp needs GroupBy")
	}
	o.reshaping = slices.Sorted(maps.Keys(o.reshapeOptions()))
	return o, nil
}

// Partial fetches the parts of an answer that have a reading, and lists the rest in [Dataset.Missing].
func Partial() FetchOption {
	return option("Partial", []string{answerFetch}, func(o *fetchOptions) { o.partial = true })
}

// Strict turns the first warning about the reading or the data into an error, before the download.
func Strict() FetchOption {
	return option("Strict", returningCalls, func(o *fetchOptions) { o.strict = true })
}

// Frame asks for the frame layout, which has codes and no labels, in place of the
// long one, which has both. An answer with several readings cannot be fetched as a frame.
func Frame() FetchOption {
	return option("Frame", []string{answerFetch, specFetch, mint, resume}, func(o *fetchOptions) { o.rendering.Layout = frameLayout })
}

// PartyTotals keeps the rows of group totals, such as all donors, on a role that the spec
// leaves open. By default they are left out, so that rows can be summed, and [Dataset.PartyTotalsLeftOut] lists them.
func PartyTotals() FetchOption {
	return option("PartyTotals", buildingCalls, func(o *fetchOptions) { o.rendering.WithoutPartyTotals = false })
}

func isYear(year int) bool { return year >= 1000 && year <= 2200 }

// Years narrows each reading to the years from first to last, both included.
func Years(first, last int) FetchOption {
	return option("Years", buildingCalls, func(o *fetchOptions) { o.window = yearsWindow(first, last) }).
		needs(isYear(first) && isYear(last) && first <= last, "two years from 1000 to 2200, the earlier one first")
}

// AllYears asks for every period that has data.
func AllYears() FetchOption {
	return option("AllYears", buildingCalls, func(o *fetchOptions) { o.window = new(wire.WindowAll) })
}

// LatestYear asks for the latest period that has data.
func LatestYear() FetchOption {
	return option("LatestYear", buildingCalls, func(o *fetchOptions) { o.window = new(wire.WindowLatest) })
}

// names returns a copy of a list without spaces around its items. It reports whether there are items, none of them blank.
func names(list ...string) (trimmed []string, ok bool) {
	for _, name := range list {
		trimmed = append(trimmed, strings.TrimSpace(name))
	}
	return trimmed, trimmed != nil && !slices.Contains(trimmed, "")
}

// Entities binds one of [Spec.Roles] to other entities, by ids such as "country/FRA".
// The other roles stay as they are. Every reading of an answer must have the role.
func Entities(role string, ids ...string) FetchOption {
	ids, ok := names(ids...)
	return option("Entities", buildingCalls, func(o *fetchOptions) { o.entities[role] = ids }).
		needs(ok, "one or more ids for "+phrase(role)+", none of them empty; Unbind drops a role")
}

// Unbind drops the entities from one of [Spec.Roles].
func Unbind(role string) FetchOption {
	return option("Unbind", buildingCalls, func(o *fetchOptions) { o.entities[role] = nil })
}

// Facet binds an axis, such as "unit", to ref. An empty ref asks for the series
// that have no value on the axis. The facets of one fetch replace all of the spec's.
func Facet(axis, ref string) FetchOption {
	return option("Facet", buildingCalls, func(o *fetchOptions) { o.facets[axis] = ref }).needs(axis != "", "the name of an axis")
}

// narrows reports whether a build posts a scope. It does not after a conversion, whose spec is already narrowed.
func (o *fetchOptions) narrows() bool {
	return o.currency == "" && (o.window != nil || len(o.entities) > 0 || len(o.facets) > 0)
}

var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

// Currency converts the amounts to a currency, named by its ISO 4217 code. They
// are in current prices unless [ConstantPrices] is given too. It costs one more search.
// If Search has no such amounts, the fetch fails with its reason, and the error's Gaps say more.
func Currency(code string) FetchOption {
	return option("Currency", buildingCalls, func(o *fetchOptions) { o.currency = code }).
		needs(currencyCode.MatchString(code), `a code of three capital letters, such as "EUR"`)
}

// ConstantPrices gives the amounts in the prices of a base year, so that years can be compared. It needs [Currency].
func ConstantPrices(baseYear int) FetchOption {
	return option("ConstantPrices", buildingCalls, func(o *fetchOptions) { o.baseYear = baseYear }).
		needs(isYear(baseYear), "a base year from 1000 to 2200")
}

const columnNames = "the names of columns, none of them empty"

// GroupBy has the server sum the values over every column but these. The dataset has no [Ref].
func GroupBy(columns ...string) FetchOption {
	columns, ok := names(columns...)
	return option("GroupBy", buildingCalls, func(o *fetchOptions) { o.groupBy = columns }).needs(ok, columnNames)
}

// RollUp makes [GroupBy] replace each code of a system, such as "crsPurpose", by its ancestor at a depth. Depth 0 is the top.
func RollUp(system string, depth int) FetchOption {
	return option("RollUp", buildingCalls, func(o *fetchOptions) { o.levels[system] = depth }).
		needs(system != "" && depth >= 0, "a code system and a depth of 0 or more")
}

// Pivot has the server write a row for each value of the column index, and a
// column for each value of the column columns. The dataset has no [Ref].
func Pivot(index, columns string) FetchOption {
	pair, ok := names(index, columns)
	return option("Pivot", buildingCalls, func(o *fetchOptions) { o.pivot.index, o.pivot.columns = pair[0], pair[1] }).needs(ok, columnNames)
}

// Columns has the server choose the table's columns. It can add some that a plain
// fetch lacks, such as "financingRecipient_iso3". The dataset has no [Ref].
func Columns(columns ...string) FetchOption {
	columns, ok := names(columns...)
	return option("Columns", buildingCalls, func(o *fetchOptions) { o.columns = columns }).needs(ok, columnNames)
}

// versionChoice says which version of a ref, or of a recipe's roots, is read.
type versionChoice int

const (
	exactVersion versionChoice = iota
	newestVersion
	storedVersion
)

// Newest reads the newest data in place of the versions that a ref or a recipe names. The server may have to build it.
func Newest() FetchOption {
	return option("Newest", versionCalls, func(o *fetchOptions) { o.version = newestVersion })
}

// Stored reads the versions that the server has ready in place of those that a
// ref or a recipe names. It is quicker than [Newest], and [Dataset.Freshness] says how recent they are.
func Stored() FetchOption {
	return option("Stored", versionCalls, func(o *fetchOptions) { o.version = storedVersion })
}

// Stage is what a fetch is waiting for.
type Stage string

// The stages of a [Progress].
const (
	Building    Stage = "building"    // The server runs a long build. The counts are rows.
	Downloading Stage = "downloading" // The counts are bytes, and start again if the file is fetched again.
)

// Progress says how far one member of a fetch has come.
type Progress struct {
	Stage       Stage
	SpecID      string // It is empty while a resumed operation or an analysis is building.
	OperationID string // The id of a long build.
	Done, Total int64  // Total is an estimate, and is 0 when unknown.
}

// OnProgress calls report as a long build is polled and as a file arrives, one call at a time.
func OnProgress(report func(Progress)) FetchOption {
	return option("OnProgress", returningCalls, func(o *fetchOptions) {
		var mu sync.Mutex
		if report != nil {
			o.report = func(p Progress) {
				mu.Lock()
				defer mu.Unlock()
				report(p)
			}
		}
	})
}
