package dfo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/dialect"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec/rest"
	"github.com/dfogen/dfogen/runtime/dfo/internal/bounded"
	"github.com/dfogen/dfogen/runtime/dfo/internal/cache"
)

// fetch is a call that takes fetch options.
type fetch struct {
	*call
	fetchOptions
}

// runFetch is [run] for the call of that name, with its options.
func runFetch[T any](ctx context.Context, c *Client, name string, options []FetchOption, flow func(context.Context, *fetch) (*T, error)) (*T, error) {
	o, err := readFetchOptions(name, options)
	if err != nil {
		return nil, err
	}
	return run(ctx, c, c.limits.Call, func(ctx context.Context, c *call) (*T, error) { return flow(ctx, &fetch{c, o}) })
}

// Fetch builds and downloads each distinct reading of the answer. An answer with
// a gap fails with [ErrIncompleteAnswer], unless the fetch is [Partial]. It waits
// for a long build as long as ctx allows.
func (a *Answer) Fetch(ctx context.Context, options ...FetchOption) (*Dataset, error) {
	if err := a.usable(); err != nil {
		return nil, err
	}
	return runFetch(ctx, a.client, answerFetch, options, func(ctx context.Context, f *fetch) (*Dataset, error) {
		parts := a.definiteParts()
		warning, differs := a.searchWarning()
		switch {
		case len(a.parts) == 0:
			return nil, a.about(errorf(codes.AnswerDeclined, "there is no data to fetch: %s", a.whyNoData()))
		case len(parts) == 0 || len(parts) < len(a.parts) && !f.partial:
			return nil, a.about(a.incomplete(len(parts) > 0))
		case differs && f.strict:
			return nil, a.about(warning.raised())
		case f.rendering.Layout == frameLayout && slices.ContainsFunc(parts, func(p part) bool { return p.spec.SpecID != parts[0].spec.SpecID }):
			return nil, errorf(codes.InvalidArgument, "a frame holds one reading and the answer has several; fetch each of its Specs with FetchSpec")
		case differs:
			f.warn(warning)
		}
		data, err := f.fetchParts(ctx, parts)
		if err == nil {
			a.explain(data)
			f.redactNotes(data)
		}
		return data, err
	})
}

func (a *Answer) incomplete(partlyAnswered bool) *Error {
	var gaps []Gap
	var described []string
	next := "ask the question another way"
	for _, p := range a.parts {
		if p.gap == nil {
			continue
		}
		gaps, described = append(gaps, p.gap.forCaller()), append(described, strings.TrimSuffix(p.gap.String(), "."))
		if len(p.gap.Options) > 0 {
			next = "pick an option with Choose"
		}
	}
	if partlyAnswered {
		next += ", or fetch the rest with Partial"
	}
	e := errorf(codes.AnswerIncomplete, "the answer has no single reading for %s; %s", strings.Join(described, "; "), next)
	e.Gaps = gaps
	return e
}

// FetchSpec builds and downloads the newest version of a spec. It waits for a long
// build as long as ctx allows. An offline client gives the newest version in its
// cache, if no option changes the spec.
func (c *Client) FetchSpec(ctx context.Context, spec Spec, options ...FetchOption) (*Dataset, error) {
	return runFetch(ctx, c, specFetch, options, func(ctx context.Context, f *fetch) (*Dataset, error) {
		return f.fetchParts(ctx, []part{{spec: spec}})
	})
}

// reading is a spec to fetch, with the variable text of the parts that it answers.
type reading struct {
	spec  Spec
	parts []string
	scope *wire.ScopeInput // It is nil unless the options narrow the spec.
}

// readingsOf folds the parts that share a spec, and checks the options against each before any is built.
func (f *fetch) readingsOf(ctx context.Context, parts []part) (readings []reading, err error) {
	if parts, err = f.convert(ctx, parts); err != nil {
		return nil, err
	}
	for _, p := range parts {
		i := slices.IndexFunc(readings, func(r reading) bool { return r.spec.SpecID == p.spec.SpecID })
		if i < 0 {
			scope, err := scopeOf(p.spec, &f.fetchOptions)
			if err != nil {
				return nil, err
			}
			i, readings = len(readings), append(readings, reading{spec: p.spec, scope: scope})
		}
		if p.text != "" {
			readings[i].parts = append(readings[i].parts, p.text)
		}
	}
	return readings, nil
}

func (f *fetch) fetchParts(ctx context.Context, parts []part) (*Dataset, error) {
	readings, err := f.readingsOf(ctx, parts)
	if err != nil {
		return nil, err
	}
	return f.gather(ctx, len(readings), func(ctx context.Context, f *fetch, i int) (*fetched, error) { return f.fetchReading(ctx, readings[i]) })
}

// convert has Search restate each part's spec in the currency that the options name, if they name one.
func (f *fetch) convert(ctx context.Context, parts []part) ([]part, error) {
	if f.currency == "" {
		return parts, nil
	}
	req, err := conversionRequest(parts, &f.fetchOptions)
	if err != nil {
		return nil, err
	}
	answer, err := f.sender(f.limits.Attempt).ask(ctx, req, "")
	if err != nil {
		return nil, err
	}
	if len(answer.parts) != len(parts) {
		return nil, answer.about(violation("/parts", "does not have one part for each that was to be converted"))
	}
	converted := slices.Clone(parts)
	for i, p := range answer.parts {
		if p.gap != nil {
			code := cmp.Or(codes.Code(p.gap.Reason), codes.AnswerIncomplete)
			message := "Search cannot give the data in " + f.currency + " at " + f.unit().Prices + " prices: " + p.gap.String()
			return nil, answer.about(&Error{Class: codes.RefusalClass(code, http.StatusBadRequest), Code: code, Message: message, Gaps: answer.Gaps})
		}
		var unit struct{ Request unitRequest }
		_ = json.Unmarshal(jsonOf(p.spec.identity().GetFacets()[unitAxis]), &unit) // Any other binding leaves it zero.
		if unit.Request != f.unit() {
			return nil, answer.about(violation("/parts", "holds a spec that is not in the currency and the prices that were asked for"))
		}
		converted[i].spec = p.spec
	}
	return converted, nil
}

// gather fetches n members, as many at once as the client allows. It keeps their order and that of their warnings.
func (f *fetch) gather(ctx context.Context, n int, get func(context.Context, *fetch, int) (*fetched, error)) (*Dataset, error) {
	results, warnings := make([]*fetched, n), make([][]Warning, n)
	err := bounded.Each(ctx, n, f.concurrency, func(ctx context.Context, i int) (err error) {
		own := &fetch{&call{Client: f.Client}, f.fetchOptions}
		results[i], err = get(ctx, own, i)
		warnings[i] = own.warnings
		return err
	})
	if err != nil {
		return nil, err
	}
	f.warnings = append(f.warnings, slices.Concat(warnings...)...)
	data := newDataset(foldSameSpec(results))
	if data.LeftOut.any() {
		f.warn(seriesLeftOut())
	}
	data.Warnings, data.Stale = f.warnings, f.isOffline()
	f.redactNotes(data)
	return data, nil
}

// redactNotes keeps the key out of the server's warnings, which are saved with a table.
func (c *Client) redactNotes(data *Dataset) {
	for i, note := range data.Notes {
		data.Notes[i].Message = c.transport.Redact(note.Message)
	}
}

// foldSameSpec joins readings that the server built as one spec, which a ref may name only once.
func foldSameSpec(results []*fetched) []*fetched {
	first := map[string]*fetched{}
	return slices.DeleteFunc(results, func(r *fetched) bool {
		earlier, again := first[r.ref.Spec.SpecID]
		if again {
			earlier.ref.Parts = slices.Concat(earlier.ref.Parts, r.ref.Parts)
		} else {
			first[r.ref.Spec.SpecID] = r
		}
		return again
	})
}

// fetchReading builds one member and downloads it.
func (f *fetch) fetchReading(ctx context.Context, r reading) (*fetched, error) {
	if member, err := f.newestCached(ctx, r); member != nil || err != nil {
		return member, err
	}
	m, err := f.build(ctx, r)
	if err != nil {
		return nil, err
	}
	return f.finish(ctx, r, m)
}

// finish makes a member of a built version: it applies Strict, finds the sentence, and downloads the file.
func (f *fetch) finish(ctx context.Context, r reading, m *manifest) (*fetched, error) {
	if err := f.accept(m); err != nil {
		return nil, err
	}
	index := m.artifactIn(f.rendering, f.reshaping)
	if index < 0 {
		return nil, m.violation("/artifacts", "lists no Parquet file in the "+cmp.Or(f.rendering.Layout, "long")+" layout")
	}
	file, err := f.fileAt(m, index)
	if err != nil {
		return nil, err
	}
	ref := m.refMember(r, file.digest, f.rendering)
	if ref.Sentence == "" || ref.Spec.SpecID != r.spec.SpecID {
		if ref.Sentence, err = f.lookUpSentence(ctx, r, m); err != nil {
			return nil, err
		}
	}
	got, err := f.download(ctx, ref.Spec.SpecID, file)
	if err != nil {
		return nil, err
	}
	member := f.member(ref, m, got)
	if member.reshaped = len(f.reshaping) > 0; !member.reshaped { // The cache has no key for a reshaped table's manifest.
		f.cacheManifest(ref, m.Manifest)
	}
	if slices.Contains(f.reshaping, pivotOption) {
		member.member.Rows = -1 // The manifest counts the rows before the pivot.
		// An Operation does not keep the option, so there only the artifact names the index.
		member.member.PivotIndex = cmp.Or(f.pivot.index, as[map[string]string](m.rendering(index)[pivotOption])["index"])
	}
	return member, nil
}

// lookUpSentence asks Search to put the identity that was built into words.
func (f *fetch) lookUpSentence(ctx context.Context, r reading, m *manifest) (string, error) {
	var asking part
	if len(r.parts) > 0 {
		asking.text = r.parts[0]
	}
	identity := jsonOf(m.GetDefinition().GetIdentity())
	answer, err := f.sender(f.limits.Attempt).ask(ctx, resubmitRequest(asking.identityEntry(identity, r.spec.groupsKeptBy(identity), nil)), "")
	if err != nil {
		return "", err
	}
	var sentence string
	if len(answer.parts) == 1 {
		p := answer.parts[0]
		if _, noData := p.wire.(*wire.NoDataPart); noData && m.rows() == 0 {
			// The server builds an empty version for a narrowing that holds no data, and Search has no spec for that.
			sentence = cmp.Or(p.sentence, p.gap.Message, answer.Sentence)
		} else if p.spec.SpecID == m.GetDefinition().GetSpecID() {
			sentence = p.spec.Sentence
		}
	}
	if sentence == "" {
		return "", answer.about(violation("/parts", "is not one definite part, with a sentence, of the spec that was built"))
	}
	return sentence, nil
}

// file is something to download.
type file struct {
	route  *rest.Request // It serves the file or redirects to it.
	digest string
	size   int64 // It is 0 when unknown.
}

// download returns the file's verified bytes, from the cache if that holds them.
func (f *fetch) download(ctx context.Context, specID string, file file) (cache.Artifact, error) {
	s := f.sender(f.limits.Attempt)
	s.Size, s.OnBytes = file.size, func(n int64) {
		f.report(Progress{Stage: Downloading, SpecID: specID, Done: n, Total: file.size})
	}
	got, err := f.cache.Fetch(ctx, file.digest, func(ctx context.Context) (cache.Artifact, error) {
		data, err := f.transport.Download(ctx, file.route, file.digest, s.Policy)
		return cache.Artifact{Data: data, FetchedAt: f.clock.Now().UTC().Truncate(time.Second)}, publicError(ctx, err)
	})
	if got.Cached {
		f.announceHit(ctx, dialect.Route{Operation: file.route.Operation, Path: file.route.Route})
	}
	// A call that was waiting for another call's download ends with its context's bare error.
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) && !errors.As(err, new(*Error)) {
		err = interrupted(ctx)
	}
	return got, err
}

// announceHit tells the hooks that the cache served a file in place of a route.
func (c *Client) announceHit(ctx context.Context, route dialect.Route) {
	if c.hooks.Request != nil {
		c.hooks.Request(ctx, Exchange{Operation: route.Operation, Route: route.Path, Method: http.MethodGet, CacheHit: true})
	}
}
