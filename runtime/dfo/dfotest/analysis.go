package dfotest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dfogen/dfogen/runtime/dfo"
)

// Recipe is a recipe.Recipe or a dfo.Tree.
type Recipe interface {
	Tree() (json.RawMessage, error)
}

// Result makes a fetch of exactly this recipe give the dataset, whichever versions
// the recipe reads. The fake must know the datasets that the recipe starts from.
// Another result for the same recipe is its newer version.
func (f *Fake) Result(of Recipe, result Dataset) {
	f.t.Helper()
	tree, err := of.Tree()
	if err != nil {
		f.t.Errorf("dfotest: %v", err)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	top := as[*node](tree)
	if f.recipes[top.id()] == nil {
		f.recipes[top.id()] = &calculation{id: top.id(), top: top}
	}
	r := f.recipes[top.id()]
	r.results = f.putFirst(r.results, identify(result))
}

// calculation is a recipe and its results, newest first.
type calculation struct {
	id      string
	top     *node // as it was last posted
	results []*version
	started bool // a slow result has been pending once
}

// node is a step or a root of a recipe's tree.
type node struct {
	Verb      string
	Arguments object
	Inputs    map[string]*node

	SpecID         string `json:"spec_id"`
	ContentVersion string `json:"content_version"`
	Rendering      options
	Ref            json.RawMessage
}

// id names the calculation, whichever versions it reads.
func (n *node) id() string {
	if n == nil {
		return ""
	}
	return id("ops_", string(marshal([]any{n.Verb, n.Arguments, n.SpecID, n.Rendering.form(), n.Inputs["data"].id(), n.Inputs["other"].id()})))
}

// roots lists the nodes that are not steps, from left to right.
func (n *node) roots() []*node {
	switch {
	case n == nil:
		return nil
	case n.Verb == "":
		return []*node{n}
	}
	return append(n.Inputs["data"].roots(), n.Inputs["other"].roots()...)
}

// stored returns the tree as a manifest has it.
func (n *node) stored() object {
	if n.Verb == "" {
		return object{"spec_id": n.SpecID}
	}
	inputs := object{}
	slots := map[string]string{"data": "frame_ref", "other": "right_frame_ref"}
	if n.Verb == "compare" { // The server stores a comparison with its sides swapped.
		slots["data"], slots["other"] = slots["other"], slots["data"]
	}
	for side, slot := range slots {
		if input := n.Inputs[side]; input != nil {
			inputs[slot] = input.stored()
		}
	}
	return object{"op_spec": object{"verb": n.Verb, "parameters": n.Arguments}, "inputs": inputs}
}

func (r *calculation) versionOf(result *version) string { return id("ocv_", r.id+result.id) }

// findResult returns a result by its two ids, or nil.
func (f *Fake) findResult(specID, contentVersion string) (*calculation, *version) {
	if r := f.recipes[specID]; r != nil {
		if i := slices.IndexFunc(r.results, func(v *version) bool { return r.versionOf(v) == contentVersion }); i >= 0 {
			return r, r.results[i]
		}
	}
	return nil, nil
}

// datasetsOf returns the datasets that a tree reads, those under an earlier result
// included. newest replaces the versions that the tree names. It returns nil if one is unknown.
func (f *Fake) datasetsOf(top *node, newest bool) (read []*snapshot) {
	for _, root := range top.roots() {
		var found []*snapshot
		v := f.newest(root.SpecID)
		switch earlier := f.recipes[root.SpecID]; {
		case earlier != nil:
			found = f.datasetsOf(earlier.top, newest)
		case v != nil && (newest || root.ContentVersion == ""):
			found = append(found, f.render(v, f.specOf(v, root.SpecID), options{WithoutPartyTotals: root.Rendering.cut()}))
		case f.find(root.SpecID, root.ContentVersion) != nil:
			found = append(found, f.find(root.SpecID, root.ContentVersion))
		}
		if found == nil {
			return nil
		}
		for _, s := range found {
			if !slices.ContainsFunc(read, func(other *snapshot) bool { return other.spec.id == s.spec.id && other.id == s.id }) {
				read = append(read, s)
			}
		}
	}
	return read
}

func (f *Fake) analyse(req *http.Request, _ ...string) reply {
	var request struct {
		Tree    *node
		Latest  any
		Include []string
	}
	if err := json.NewDecoder(req.Body).Decode(&request); err != nil || request.Tree == nil {
		return invalid("the analysis request has no readable tree")
	}
	top, newest := request.Tree, request.Latest == true || request.Latest == "stored"
	r, result := f.findResult(top.SpecID, top.ContentVersion)
	switch {
	case slices.ContainsFunc(top.roots(), func(root *node) bool { return root.Ref != nil }):
		return Refusal{Status: http.StatusUnprocessableEntity, Code: "several_members"}.reply()
	case top.Verb == "" && !strings.HasPrefix(top.SpecID, "ops_"):
		return invalid("a tree starts with a step or with an earlier result")
	case top.Verb == "" && r == nil:
		return Refusal{Status: http.StatusNotFound, Code: "recipe_not_found"}.reply()
	case top.Verb == "":
		if top = r.top; !newest && result != r.results[0] && f.expired[result.id] {
			return artifactExpired
		}
	default:
		if r = f.recipes[top.id()]; r == nil {
			return f.unexpected("the fake has no result for the recipe %s: add one with Result", marshal(top.stored()))
		}
	}
	if result == nil || newest {
		result = r.results[0]
	}
	read := f.datasetsOf(top, newest)
	if read == nil {
		return specNotFound
	}
	if result.Slow && !r.started {
		r.started = true
		pending := jsonReply(http.StatusAccepted, object{"status": "pending", "retry_after_s": 1, "operations": []string{}})
		pending.retryAfter = time.Second
		return pending
	}
	r.top, f.expired[result.id] = top, false
	body := r.ready(result, read)
	if slices.Contains(request.Include, "manifest") {
		body["manifest"] = r.manifest(result, read)
	}
	if request.Latest == "stored" {
		var resolved []object
		for _, s := range read {
			resolved = append(resolved, object{"spec_id": s.spec.id, "content_version": s.source.id, "freshness": s.freshness()})
		}
		body["resolved_roots"] = resolved
	}
	return jsonReply(http.StatusOK, body)
}

func frameRendering() object { return object{"format": "parquet", "bundle": false, "layout": "frame"} }

func (s *snapshot) asRoot() object {
	rendering := frameRendering()
	if s.cut {
		rendering["without_party_totals"] = true
	}
	return object{"spec_id": s.spec.id, "content_version": s.id, "rendering": rendering}
}

func (r *calculation) hashes(result *version) object {
	return object{"normal_form_hash": id("rnf_", r.id), "replay_key": id("rpk_", r.id+result.id)}
}

// ready returns the answer to a recipe that has run.
func (r *calculation) ready(result *version, read []*snapshot) object {
	var roots []object
	for _, s := range read {
		roots = append(roots, s.asRoot())
	}
	return object{"status": "ready", "rows": max(result.rows(), 0), "ref": object{"format_version": 2, "members": []object{{
		"parts":              []string{},
		"sentence":           result.Sentence,
		"spec":               object{"spec_id": r.id, "recipe": r.hashes(result)},
		"content_version":    r.versionOf(result),
		"output_digest":      id("out_", result.digest()),
		"roots":              roots,
		"execution_identity": "0.0.0|0.0.0|0.0.0",
		"resolved_periods":   []object{},
		"artifact":           object{"digest": result.digest(), "rendering": frameRendering()},
	}}}}
}

func (r *calculation) manifest(result *version, read []*snapshot) object {
	roots := []object{}
	for _, s := range read {
		root := s.asRoot()
		if roots = append(roots, root); s.cut {
			root["party_totals_left_out"] = s.leftOutTotals()
		}
	}
	stored := r.hashes(result)
	stored["tree"] = r.top.stored()
	return object{
		"spec_id":           r.id,
		"content_version":   r.versionOf(result),
		"retention":         retention(false),
		"citation":          result.citation(),
		"recipe":            stored,
		"roots":             roots,
		"left_out":          append([]dfo.DroppedSeries{}, result.LeftOut...),
		"left_out_complete": true,
	}
}

func (f *Fake) resultManifest(_ *http.Request, values ...string) reply {
	r, result := f.findResult(values[0], values[1])
	switch {
	case r == nil:
		return snapshotNotFound
	case f.expired[result.id]:
		return artifactExpired
	}
	return jsonReply(http.StatusOK, r.manifest(result, f.datasetsOf(r.top, false)))
}

// resultFile serves a result's file, which a third value names by its digest.
func (f *Fake) resultFile(_ *http.Request, values ...string) reply {
	r, result := f.findResult(values[0], values[1])
	switch {
	case r == nil:
		return snapshotNotFound
	case len(values) > 2 && values[2] != result.digest():
		return artifactNotFound
	case f.expired[result.id]:
		return artifactExpired
	}
	return fileReply(result.Parquet)
}
