package dfotest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/rules"
)

// Build is what a fetch asked a [Fake] to build, whether it narrowed the spec or not.
type Build struct {
	Sentence string // Of the [Dataset] that was fetched.

	FirstYear, LastYear int                 // Each is zero when that end is open.
	LatestYear          bool                // Only the latest year was asked for.
	Entities            map[string][]string // By role key, such as "destination".
	Facets              map[string]string   // The ref of each axis.
	Currency            string
	BaseYear            int // It is zero at current prices.

	Frame, PartyTotals bool
	GroupBy, Columns   []string
	Levels             map[string]int // The depth to which GroupBy rolls up each code system.
	Pivot              []string       // The index column, then the column whose values become columns.
}

// Builds lists what fetches and mints have asked to be built so far, in order, refused ones included.
func (f *Fake) Builds() []Build {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.builds)
}

// identity has the properties of a spec's identity that a Fake reads.
type identity struct {
	Shape  struct{ ID string }
	Window struct {
		Kind  string
		First int `json:"start_year"`
		Last  int `json:"end_year"`
	} `json:"requested_window"`
	Entities map[string][]string
	Facets   map[string]struct {
		Ref     string
		Request *struct {
			Currency string
			BaseYear int `json:"base_year"`
		}
	}
}

// build describes the spec, which is v's own or narrows it.
func (s spec) build(v *version) Build {
	read := as[identity](s.identity)
	b := Build{Sentence: v.Sentence, FirstYear: read.Window.First, LastYear: read.Window.Last, LatestYear: read.Window.Kind == "latest"}
	keys := map[string]string{}
	for key, role := range rules.RoleKeys() {
		keys[role] = key
	}
	entities, facets := map[string][]string{}, map[string]string{}
	for role, ids := range read.Entities {
		entities[cmp.Or(keys[role], role)], b.Entities = ids, entities
	}
	for axis, binding := range read.Facets {
		if binding.Request != nil {
			b.Currency, b.BaseYear = binding.Request.Currency, binding.Request.BaseYear
		} else {
			facets[axis], b.Facets = binding.Ref, facets
		}
	}
	return b
}

// problem says why the server would refuse the build, or returns "".
func (b Build) problem() string {
	roles := slices.Sorted(maps.Keys(rules.RoleKeys()))
	for _, role := range slices.Sorted(maps.Keys(b.Entities)) {
		unusable := func(id string) bool { return id == "" || strings.ContainsAny(id, "+,") }
		if !slices.Contains(roles, role) {
			return fmt.Sprintf("there is no role %q; use one of %q", role, roles)
		} else if len(b.Entities[role]) == 0 || slices.ContainsFunc(b.Entities[role], unusable) {
			return fmt.Sprintf("the role %q needs one or more ids, none empty and none with a plus or a comma", role)
		}
	}
	axes := []string{"provenance", "measurementMethod", "unit"}
	for _, axis := range slices.Sorted(maps.Keys(b.Facets)) {
		if !slices.Contains(axes, axis) {
			return fmt.Sprintf("there is no facet %q; use one of %q", axis, axes)
		} else if axis == "provenance" && b.Facets[axis] == "" {
			return "the facet provenance needs a ref"
		}
	}
	for _, system := range slices.Sorted(maps.Keys(b.Levels)) {
		if !slices.Contains(b.GroupBy, system) {
			return fmt.Sprintf("%q is rolled up but not grouped by", system)
		}
	}
	switch {
	case b.LastYear != 0 && b.FirstYear > b.LastYear:
		return fmt.Sprintf("the first year, %d, is after the last, %d", b.FirstYear, b.LastYear)
	case b.Frame && b.Pivot != nil:
		return "the frame layout cannot be pivoted"
	}
	return ""
}

// options is the rendering that a build, or a read of the stored version, asks for.
type options struct {
	Layout             string
	PartyTotals        *bool `json:"party_totals"`
	WithoutPartyTotals bool  `json:"without_party_totals"`
	GroupBy, Pivot     object
	Columns            []string
}

func (o options) cut() bool { return o.WithoutPartyTotals || o.PartyTotals != nil && !*o.PartyTotals }

// form returns the options that change the table, as an artifact's rendering repeats them.
func (o options) form() object {
	form := as[object](object{"groupby": o.GroupBy, "pivot": o.Pivot, "columns": o.Columns, "without_party_totals": o.cut()})
	maps.DeleteFunc(form, func(_ string, value any) bool { return value == nil || value == false })
	return form
}

func (o options) apply(b Build) Build {
	b.Frame, b.PartyTotals, b.Columns = o.Layout == "frame", !o.cut(), o.Columns
	b.GroupBy, b.Levels = as[[]string](o.GroupBy["by"]), as[map[string]int](o.GroupBy["levels"])
	if o.Pivot != nil {
		b.Pivot = as[[]string]([]any{o.Pivot["index"], o.Pivot["columns"]})
	}
	return b
}

// scope narrows a spec. Each property that it has replaces the spec's own.
type scope struct {
	Window, Entities object
	Facets           map[string]object
}

func (s scope) apply(identity object) object {
	identity = maps.Clone(identity)
	if s.Window != nil {
		identity["requested_window"] = s.Window
	}
	if len(s.Entities) > 0 {
		identity["entities"] = s.Entities
	} else if s.Entities != nil {
		delete(identity, "entities")
	}
	facets := object{}
	for axis, binding := range s.Facets {
		if facets[axis], identity["facets"] = (object{"state": "value", "ref": binding["ref"]}), facets; binding["currency"] != nil {
			facets[axis] = object{"state": "value", "request": binding}
		}
	}
	return identity
}

func (f *Fake) build(r request) reply {
	var body struct {
		Input struct {
			SpecID     string `json:"spec_id"`
			Definition struct{ Identity object }
			Scope      *scope
		}
		Options options
	}
	if err := r.decode(&body); err != nil {
		return invalid("the build request is not readable: %v", err)
	}
	input := body.Input
	v := f.newest(input.SpecID)
	if v == nil {
		return specNotFound
	}
	s := f.specOf(v, input.SpecID)
	if s.id != v.spec.id && input.Definition.Identity != nil { // It may be from an earlier test run.
		s.identity = input.Definition.Identity
	}
	if input.Scope != nil {
		s = f.narrow(v, input.Scope.apply(s.identity))
	}
	asked := body.Options.apply(s.build(v))
	f.builds = append(f.builds, asked)
	if problem := asked.problem(); problem != "" {
		return invalid("%s", problem)
	}
	f.expired[v.id] = false
	built := f.render(v, s, body.Options)
	if built.Slow {
		return jsonReply(http.StatusAccepted, object{"operation": built.operation("pending")})
	}
	return jsonReply(http.StatusOK, built.manifest())
}

func (s *snapshot) operationID() string { return "op_" + hash([]byte(s.spec.id+s.id)) }

func (s *snapshot) operation(status string) object {
	return object{"operation_id": s.operationID(), "status": status, "retry_after_ms": 1}
}

func (f *Fake) poll(r request) reply {
	for _, s := range f.snapshots {
		if s.operationID() == r.id {
			return jsonReply(http.StatusOK, object{"operation": s.operation("done"), "manifest": s.manifest()})
		}
	}
	return Refusal{Status: http.StatusNotFound, Code: "operation_not_found"}.reply()
}
