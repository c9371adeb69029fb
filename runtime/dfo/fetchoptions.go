package dfo

import (
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
)

// FetchOption configures a fetch. Giving one to a call that does not take it is an invalid_argument error.
type FetchOption struct {
	name  string
	calls []string
	apply func(*fetchOptions)
}

// The calls that take a FetchOption.
const (
	answerFetch     = "Answer.Fetch"
	specFetch       = "FetchSpec"
	refFetch        = "FetchRef"
	mint            = "Mint"
	resume          = "Operation"
	operationResult = "Operation.Result"
)

var (
	buildingCalls  = []string{answerFetch, specFetch, mint}
	returningCalls = []string{answerFetch, specFetch, refFetch, operationResult}
)

type fetchOptions struct {
	partial, strict bool
	rendering       Rendering
	window          wire.ScopeInputWindow
	entities        map[string][]string // nil unbinds a role
	facets          map[string]wire.ScopeInputFacet
	onProgress      func(Progress)
}

const (
	parquet     = "parquet"
	frameLayout = "frame"
)

func readFetchOptions(call string, options []FetchOption) (fetchOptions, error) {
	o := fetchOptions{rendering: Rendering{Format: parquet, WithoutPartyTotals: true}}
	for _, option := range options {
		if option.apply == nil {
			continue
		}
		if !slices.Contains(option.calls, call) {
			return o, errorf(codes.InvalidArgument, "%s does not take %s; give it to %s", call, option.name, strings.Join(option.calls, " or "))
		}
		option.apply(&o)
	}
	for role, entities := range o.entities {
		if entities != nil && (len(entities) == 0 || slices.Contains(entities, "")) {
			return o, errorf(codes.InvalidArgument, "Entities(%q) needs one or more ids, none empty; Unbind drops a role", role)
		}
	}
	return o, nil
}

// Partial fetches the parts of an answer that have a reading, and lists the rest in [Dataset.Missing].
func Partial() FetchOption {
	return FetchOption{"Partial", []string{answerFetch}, func(o *fetchOptions) { o.partial = true }}
}

// Strict turns the first warning about the reading or the data into an error, before the download.
func Strict() FetchOption {
	return FetchOption{"Strict", returningCalls, func(o *fetchOptions) { o.strict = true }}
}

// Frame asks for the frame layout, which has codes and no labels, in place of the long one. It holds one member.
func Frame() FetchOption {
	calls := []string{answerFetch, specFetch, mint, resume}
	return FetchOption{"Frame", calls, func(o *fetchOptions) { o.rendering.Layout = frameLayout }}
}

// PartyTotals keeps the rows of group totals, such as all donors, on a role that
// the spec leaves open. They are left out by default, so that rows can be summed.
func PartyTotals() FetchOption {
	return FetchOption{"PartyTotals", buildingCalls, func(o *fetchOptions) { o.rendering.WithoutPartyTotals = false }}
}

func narrowing(name string, apply func(*fetchOptions)) FetchOption {
	return FetchOption{name, []string{specFetch}, apply}
}

// Years sets a spec's window to the years from first to last, both included.
func Years(first, last int) FetchOption {
	return narrowing("Years", func(o *fetchOptions) {
		o.window = &wire.WindowRange{StartYear: codec.Some(int64(first)), EndYear: codec.Some(int64(last))}
	})
}

// AllYears sets a spec's window to every period that has data.
func AllYears() FetchOption {
	return narrowing("AllYears", func(o *fetchOptions) { o.window = &wire.WindowAll{} })
}

// LatestYear sets a spec's window to the latest period that has data.
func LatestYear() FetchOption {
	return narrowing("LatestYear", func(o *fetchOptions) { o.window = &wire.WindowLatest{} })
}

// Entities binds one of [Spec.Roles] to other entities, such as "country/FRA". The other roles stay as they are.
func Entities(role string, ids ...string) FetchOption {
	ids = append([]string{}, ids...)
	return narrowing("Entities", func(o *fetchOptions) { put(&o.entities, role, ids) })
}

// Unbind drops a spec's entities from one of [Spec.Roles].
func Unbind(role string) FetchOption {
	return narrowing("Unbind", func(o *fetchOptions) { put(&o.entities, role, nil) })
}

// Facet binds an axis, such as "unit", to ref. An empty ref asks for the series
// that have no value on the axis. The facets of one fetch replace all of the spec's.
func Facet(axis, ref string) FetchOption {
	binding := &wire.FacetRefBinding{Ref: codec.Null[string]()}
	setText(&binding.Ref, ref)
	return narrowing("Facet", func(o *fetchOptions) { put(&o.facets, axis, wire.ScopeInputFacet(binding)) })
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// scope is nil when the options narrow nothing.
func (o *fetchOptions) scope(spec Spec) (scope *wire.ScopeInput, err error) {
	if o.window == nil && o.entities == nil && o.facets == nil {
		return nil, nil
	}
	scope = &wire.ScopeInput{Window: o.window, Facets: o.facets}
	if o.entities != nil {
		scope.Entities, err = spec.rebound(o.entities)
	}
	return scope, err
}
