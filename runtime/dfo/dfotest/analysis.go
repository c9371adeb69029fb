package dfotest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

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
	top, v := as[*node](tree), identify(result)
	c := cmp.Or(f.recipes[top.id()], &calculation{top: top})
	c.newest = &snapshot{Dataset: v.Dataset, source: v, spec: spec{id: top.id()}, id: id("ocv_", top.id()+v.id)}
	f.recipes[top.id()], f.results[[2]string{top.id(), c.newest.id}], f.expired[v.id] = c, c.newest, false
}

// calculation is a recipe that has a result.
type calculation struct {
	top     *node // as it was last posted
	newest  *snapshot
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

func (f *Fake) analyse(r request) reply {
	var body struct {
		Tree    *node
		Latest  any
		Include []string
	}
	if r.decode(&body) != nil || body.Tree == nil {
		return invalid("the analysis request has no readable tree")
	}
	top, newest := body.Tree, body.Latest == true || body.Latest == "stored"
	c, result := f.recipes[top.SpecID], f.results[[2]string{top.SpecID, top.ContentVersion}]
	switch {
	case slices.ContainsFunc(top.roots(), func(root *node) bool { return root.Ref != nil }):
		return Refusal{Status: http.StatusUnprocessableEntity, Code: "several_members"}.reply()
	case top.Verb == "" && !strings.HasPrefix(top.SpecID, "ops_"):
		return invalid("a tree starts with a step or with an earlier result")
	case top.Verb == "" && result == nil:
		return Refusal{Status: http.StatusNotFound, Code: "recipe_not_found"}.reply()
	case top.Verb == "":
		if top = c.top; !newest && result != c.newest && f.expired[result.source.id] {
			return artifactExpired
		}
	default:
		if c = f.recipes[top.id()]; c == nil {
			return f.unexpected("the fake has no result for the recipe %s: add one with Result", marshal(top.stored()))
		}
	}
	if result == nil || newest {
		result = c.newest
	}
	read := f.datasetsOf(top, newest)
	if read == nil {
		return specNotFound
	}
	if result.Slow && !c.started {
		c.started = true
		pending := jsonReply(http.StatusAccepted, object{"status": "pending", "retry_after_s": 1, "operations": []string{}})
		pending.header.Set("Retry-After", "1")
		return pending
	}
	c.top, f.expired[result.source.id] = top, false
	answer := ready(result, read)
	if slices.Contains(body.Include, "manifest") {
		answer["manifest"] = c.manifest(result, read)
	}
	if body.Latest == "stored" {
		answer["resolved_roots"] = each(read, func(s *snapshot) object {
			return object{"spec_id": s.spec.id, "content_version": s.source.id, "freshness": s.freshness()}
		})
	}
	return jsonReply(http.StatusOK, answer)
}

func frameRendering() object { return object{"format": "parquet", "bundle": false, "layout": "frame"} }

func (s *snapshot) asRoot() object {
	rendering := frameRendering()
	if s.cut {
		rendering["without_party_totals"] = true
	}
	return object{"spec_id": s.spec.id, "content_version": s.id, "rendering": rendering}
}

func hashes(result *snapshot) object {
	return object{"normal_form_hash": id("rnf_", result.spec.id), "replay_key": id("rpk_", result.spec.id+result.source.id)}
}

// ready returns the answer to a recipe that has run.
func ready(result *snapshot, read []*snapshot) object {
	return object{"status": "ready", "rows": max(result.rows(), 0), "ref": object{"format_version": 2, "members": []object{{
		"parts":              []string{},
		"sentence":           result.Sentence,
		"spec":               object{"spec_id": result.spec.id, "recipe": hashes(result)},
		"content_version":    result.id,
		"output_digest":      id("out_", result.digest()),
		"roots":              each(read, (*snapshot).asRoot),
		"execution_identity": "0.0.0|0.0.0|0.0.0",
		"resolved_periods":   []object{},
		"artifact":           object{"digest": result.digest(), "rendering": frameRendering()},
	}}}}
}

func (c *calculation) manifest(result *snapshot, read []*snapshot) object {
	roots := each(read, (*snapshot).asRoot)
	for i, s := range read {
		if s.cut {
			roots[i]["party_totals_left_out"] = s.leftOutTotals()
		}
	}
	stored := hashes(result)
	stored["tree"] = c.top.stored()
	return object{
		"spec_id":           result.spec.id,
		"content_version":   result.id,
		"retention":         retention(false),
		"citation":          result.citation(),
		"recipe":            stored,
		"roots":             roots,
		"left_out":          append([]dfo.DroppedSeries{}, result.LeftOut...),
		"left_out_complete": true,
	}
}

func (f *Fake) resultManifest(r request) reply {
	return f.ifHeld(f.results[[2]string{r.id, r.version}], "", snapshotNotFound, func(result *snapshot) reply {
		c := f.recipes[r.id]
		return jsonReply(http.StatusOK, c.manifest(result, f.datasetsOf(c.top, false)))
	})
}

func (f *Fake) resultFile(r request) reply {
	return f.ifHeld(f.results[[2]string{r.id, r.version}], r.digest, snapshotNotFound, fileReply)
}
