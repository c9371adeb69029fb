//dfogen:flow analysis

package dfo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/dialect"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
	"github.com/dfogen/dfogen/runtime/dfo/internal/transport"
)

// RecipeTree is a calculation that the server can run on its datasets. Package recipe builds one.
type RecipeTree interface {
	// Tree returns the calculation as the request's tree, or the mistake that was made in building it.
	Tree() (json.RawMessage, error)
}

// Tree is a recipe that is already JSON, such as one that another DFO client wrote.
type Tree json.RawMessage

// Tree implements [RecipeTree].
func (t Tree) Tree() (json.RawMessage, error) { return json.RawMessage(t), nil }

// String returns the JSON.
func (t Tree) String() string { return string(t) }

// SpecIDs returns the ids of the specs that the recipe's roots read, for a check of stored versions.
// It refuses a root that is itself the result of an analysis, which has no stored version.
func (t Tree) SpecIDs() (ids []string, err error) {
	_, err = withRoots(json.RawMessage(t), func(root node) error {
		if root["ref"] != nil {
			ref, err := ParseRef(root["ref"])
			own, _ := ref.SpecIDs()
			ids = append(ids, own...)
			return err
		}
		if root.derived() {
			return errorf(codes.InvalidArgument, "the recipe starts from the result of an analysis, which has no stored version; check that result's Ref")
		}
		ids = append(ids, as[string](root["spec_id"]))
		return nil
	})
	return ids, err
}

// node is a step or a root of a recipe's tree.
type node map[string]json.RawMessage

func (n node) derived() bool { return strings.HasPrefix(as[string](n["spec_id"]), "ops_") }

// maxRecipeDepth is far above the 64 nodes that the server runs.
const maxRecipeDepth = 256

// withRoots calls visit, which may change it, on each root of a tree. It returns the tree with those changes.
func withRoots(tree json.RawMessage, visit func(root node) error) (json.RawMessage, error) {
	var walk func(raw json.RawMessage, depth int) (json.RawMessage, error)
	walk = func(raw json.RawMessage, depth int) (_ json.RawMessage, err error) {
		n := as[node](raw)
		switch {
		case n == nil || depth > maxRecipeDepth:
			return nil, errorf(codes.InvalidArgument, "the recipe is not a tree of JSON objects, at most %d steps deep", maxRecipeDepth)
		case n["verb"] == nil:
			err = visit(n)
			return jsonOf(n), err
		}
		inputs := as[node](n["inputs"])
		for _, slot := range []string{"data", "other"} {
			input := inputs[slot]
			if slot == "other" && isNothing(input) {
				continue
			}
			if input, err = walk(input, depth+1); err != nil {
				return nil, err
			}
			inputs[slot] = input
		}
		n["inputs"] = jsonOf(inputs)
		return jsonOf(n), nil
	}
	return walk(tree, 0)
}

// Analysis is what the server says of a recipe that it has run.
type Analysis struct {
	Ref            Ref // [Client.FetchRef] downloads the result.
	Rows           int64
	StatVarsSummed []SummedStatVars
	// DerivedRoots lists, as the server sent them, the roots that were read in a form which is a version of its own.
	DerivedRoots json.RawMessage
	Freshness    Freshness       // The server states it for [Stored] only.
	LeftOut      *LeftOutSeries  // It is known only if the manifest was included.
	Summary      json.RawMessage // The engine's account of the last step, unless [Include] leaves it out.
	Warnings     []Warning

	manifest *derivedManifest
	at       location
}

// String says what was computed, and how many rows it has.
func (a Analysis) String() string {
	if len(a.Ref.Members) == 0 {
		return ""
	}
	m := a.Ref.Members[0]
	return fmt.Sprintf("%s\n  %d rows of %s at %s", line(m.Sentence), a.Rows, m.Spec.SpecID, m.ContentVersion)
}

// Include names the optional properties that [Client.Analyze] asks for, "manifest"
// and "summary". Without this option the server sends the summary, which can run to megabytes.
func Include(properties ...string) FetchOption {
	properties = distinct(append([]string{}, properties...))
	return option("Include", []string{analyze}, func(o *fetchOptions) { o.include = properties })
}

const manifestProperty = "manifest"

// Analyze has the server run a recipe exactly as it is given, and does not download
// the result. It waits for the recipe's datasets to be built as long as ctx allows.
func (c *Client) Analyze(ctx context.Context, recipe RecipeTree, options ...FetchOption) (*Analysis, error) {
	return runFetch(ctx, c, analyze, options, func(ctx context.Context, f *fetch) (*Analysis, error) {
		tree, err := treeOf(recipe, exactVersion)
		if err != nil {
			return nil, err
		}
		return f.analyze(ctx, tree)
	})
}

// FetchRecipe has the server run a recipe, and downloads the result in the frame
// layout. The recipe reads the versions that its roots name, unless the option is
// [Newest] or [Stored]. It waits for those datasets to be built as long as ctx allows.
func (c *Client) FetchRecipe(ctx context.Context, recipe RecipeTree, options ...FetchOption) (*Dataset, error) {
	return runFetch(ctx, c, recipeFetch, options, func(ctx context.Context, f *fetch) (*Dataset, error) {
		tree, err := treeOf(recipe, f.version)
		if err != nil {
			return nil, err
		}
		return f.gather(ctx, 1, func(ctx context.Context, f *fetch, _ int) (*fetched, error) { return f.compute(ctx, tree) })
	})
}

// treeOf returns a recipe's tree. To read stored versions, a dataset root names
// only its spec, so that it still works if its own version is gone or is of another deployment.
func treeOf(recipe RecipeTree, version versionChoice) (json.RawMessage, error) {
	if recipe == nil {
		return nil, errorf(codes.InvalidArgument, "the recipe is nil; build one with package recipe")
	}
	tree, err := recipe.Tree()
	if err != nil {
		return nil, err
	}
	if top := as[node](tree); top != nil && top["verb"] == nil && !top.derived() {
		return nil, errorf(codes.InvalidArgument, "the recipe has no step; add one, or fetch its dataset directly")
	}
	return withRoots(tree, func(root node) error {
		if version == storedVersion && !root.derived() {
			delete(root, "content_version")
		}
		if dialect.RootCutRefused != "" {
			root.respellCuts(dialect.RootCutRefused)
		}
		return nil
	})
}

// respellCuts replaces a spelling of the party-totals cut that the contract refuses,
// in a root and in its ref. Stored refs and other clients' recipes outlive a spelling.
func (n node) respellCuts(refused string) {
	n.respellCut(refused, "rendering")
	n.respellCut(refused, "ref", "members", "artifact", "rendering")
}

// respellCut does so in the rendering at a path, which leads through every item
// of a list. Two spellings that disagree are left for the server to refuse.
func (n node) respellCut(refused string, path ...string) {
	if len(path) == 0 {
		opposite := map[string]string{"true": "false", "false": "true"}[string(n[refused])]
		if own := n[dialect.RootCutMember]; opposite != "" && (own == nil || string(own) == opposite) {
			n[dialect.RootCutMember] = json.RawMessage(opposite)
			delete(n, refused)
		}
	} else if inner := as[node](n[path[0]]); inner != nil {
		inner.respellCut(refused, path[1:]...)
		n[path[0]] = jsonOf(inner)
	} else if items := as[[]node](n[path[0]]); items != nil {
		for _, item := range items {
			item.respellCut(refused, path[1:]...)
		}
		n[path[0]] = jsonOf(items)
	}
}

// compute runs a recipe and downloads its result.
func (f *fetch) compute(ctx context.Context, tree json.RawMessage) (*fetched, error) {
	if f.version != newestVersion {
		f.include = []string{manifestProperty}
	}
	analysis, err := f.analyzeToFetch(ctx, tree)
	if err != nil {
		return nil, err
	}
	return f.downloadResult(ctx, analysis)
}

// analyzeToFetch runs a recipe whose rows will be downloaded. A request that names no
// properties gets the summary too, which grows with the rows and which a fetch does not
// read. If that makes the answer too large, it asks for the stored answer without it.
func (f *fetch) analyzeToFetch(ctx context.Context, tree json.RawMessage) (*Analysis, error) {
	analysis, err := f.analyze(ctx, tree)
	if f.include == nil && hasCode(err, codes.ResponseTooLarge) {
		f.include = []string{}
		return f.analyze(ctx, tree)
	}
	return analysis, err
}

func (f *fetch) downloadResult(ctx context.Context, a *Analysis) (*fetched, error) {
	member, err := (&refFetcher{fetch: f, ref: a.Ref.Members[0]}).readDerived(ctx, a.manifest, a.at)
	if errors.Is(err, errOtherFile) {
		return nil, errorf(codes.DigestMismatch, "the file of the analysis does not hash to the digest that the server gave; try again, or report it")
	} else if err != nil {
		return nil, err
	}
	member.member.Rows, member.summed, member.freshness = a.Rows, a.StatVarsSummed, a.Freshness
	return member, nil
}

// recompute implements [recomputer]. At the ref's own version, the recipe must give that version again.
func (r *refFetcher) recompute(ctx context.Context) (*fetched, error) {
	if r.version != exactVersion {
		return r.compute(ctx, derivedRoot(r.ref))
	}
	analysis, err := r.analyzeToFetch(ctx, derivedRoot(r.ref))
	var member *fetched
	if err == nil {
		if again := analysis.Ref.Members[0]; again.Spec.SpecID != r.ref.Spec.SpecID || again.ContentVersion != r.ref.ContentVersion {
			return nil, r.unavailable(again.ContentVersion)
		}
		member, err = r.downloadResult(ctx, analysis)
	}
	if hasCode(err, codes.SnapshotNotFound, codes.ArtifactExpired, codes.RecipeNotFound, codes.RenderingNotRecorded) {
		r.note(err)
		return nil, r.unavailable("")
	}
	return r.compareDigest(member, err)
}

// analyze posts a recipe, and posts it again for as long as the server says that its datasets are being built.
func (f *fetch) analyze(ctx context.Context, tree json.RawMessage) (*Analysis, error) {
	var req *wire.AnalysisRequest
	put(&req, analysisBody(tree, &f.fetchOptions))
	for s := f.sender(f.limits.Build); ; {
		result, err := s.api().Datasets.PostAnalysis(ctx, req)
		if err != nil {
			return nil, err
		}
		if s.last.Status == http.StatusOK {
			return f.readAnalysis(s.last)
		}
		wait, paced := transport.RetryAfter(s.last.Header, f.clock.Now())
		if !paced {
			wait = transport.Seconds(result.AnalysisPendingBody.GetRetryAfterS())
		}
		if wait = pollWait(wait); !f.transport.Fits(ctx, wait) {
			return nil, errorf(codes.DeadlineExceeded, "the datasets of the analysis will not be built by the deadline; ask again in %v", wait.Round(time.Second))
		}
		f.report(Progress{Stage: Building})
		if err := f.pause(ctx, Wait{Reason: WaitAnalysis, Duration: wait}); err != nil {
			return nil, err
		}
	}
}

// maxResultRefBytes is far above the size of a ref with the 64 roots that the server allows.
// Checking a ref can take sixty times its size in memory.
const maxResultRefBytes = 1 << 20

// readAnalysis checks an answer by the contract's rules. They tell a value of the
// wrong type from one that is absent, at every depth, so it reads the body as plain JSON.
func (f *fetch) readAnalysis(at location) (*Analysis, error) {
	body := as[node](json.RawMessage(at.Body))
	maps.DeleteFunc(body, func(_ string, value json.RawMessage) bool { return isNothing(value) })
	a := &Analysis{DerivedRoots: body["derived_roots"], Summary: body["summary"], Warnings: f.warnings, at: at.member(manifestProperty)}
	if len(body["ref"]) > maxResultRefBytes {
		return nil, errorf(codes.ResponseTooLarge, "the ref of the analysis is larger than the client reads; report it").describing(at)
	}
	var err error
	if a.Ref, err = ParseRef(body["ref"]); err != nil || len(a.Ref.Members) != 1 || !a.Ref.Members[0].derived() {
		return nil, at.violation("/ref", "is not a ref of one derived member")
	}
	if a.Rows = as[codec.Opt[int64]](body["rows"]).Or(-1); a.Rows < 0 {
		return nil, at.violation("/rows", "is not a count")
	}
	summed, fault := versionEntries(body, "stat_vars_summed", at, func(entry node) bool { return as[int64](entry["count"]) >= 2 })
	if fault != nil {
		return nil, fault
	}
	for _, entry := range summed {
		a.StatVarsSummed = append(a.StatVarsSummed, SummedStatVars{as[string](entry["spec_id"]), as[string](entry["content_version"]), as[int64](entry["count"])})
	}
	if _, fault := versionEntries(body, "derived_roots", at, func(entry node) bool {
		return isNothing(entry["base_content_version"]) || isString(entry["base_content_version"])
	}); fault != nil {
		return nil, fault
	}

	var states []Freshness
	for _, root := range as[[]json.RawMessage](body["resolved_roots"]) {
		states = append(states, as[Freshness](as[node](root)["freshness"]))
	}
	if f.version == storedVersion {
		a.Freshness = worst(states)
	}
	if slices.Contains(f.include, manifestProperty) {
		a.manifest = as[*derivedManifest](body[manifestProperty])
		if fault := a.manifest.check(a.Ref.Members[0], a.at); fault != nil {
			return nil, fault
		}
		a.LeftOut = a.manifest.leftOut()
	}
	return a, nil
}

// versionEntries reads a list, which may be absent, whose entries each name a spec and a version and pass a further check.
func versionEntries(body node, name string, at location, valid func(entry node) bool) (entries []node, fault *Error) {
	items := as[[]json.RawMessage](body[name])
	if items == nil && body[name] != nil {
		return nil, at.violation("/"+name, "is not a list")
	}
	for i, item := range items {
		entry := as[node](item)
		if !isString(entry["spec_id"]) || !isString(entry["content_version"]) || !valid(entry) {
			return nil, at.violation(fmt.Sprintf("/%s/%d", name, i), "is not an entry of that list")
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func isString(value json.RawMessage) bool { return len(value) > 0 && value[0] == '"' }
