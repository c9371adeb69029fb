package dfo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
)

// fetch is a call that ends in a dataset.
type fetch struct {
	*call
	fetchOptions
}

func (c *Client) newFetch(name string, options []FetchOption) (*fetch, error) {
	o, err := readFetchOptions(name, options)
	return &fetch{c.newCall(), o}, err
}

// Fetch builds and downloads each distinct reading of the answer. An answer with
// a gap fails with [ErrIncompleteAnswer], unless the fetch is [Partial]. It waits
// for a long build as long as ctx allows.
func (a *Answer) Fetch(ctx context.Context, options ...FetchOption) (*Dataset, error) {
	if err := a.usable(); err != nil {
		return nil, err
	}
	f, err := a.client.newFetch(answerFetch, options)
	if err != nil {
		return nil, err
	}
	readings, gaps := a.readings()
	warning, differs := a.searchWarning()
	switch {
	case len(a.parts) == 0:
		return nil, a.about(errorf(codes.AnswerDeclined, "a %s answer has no data; ask for a measure, a place and a time", a.Kind))
	case len(readings) == 0 || len(gaps) > 0 && !f.partial:
		return nil, a.about(incomplete(gaps, len(readings) > 0))
	case differs && f.strict:
		return nil, a.about(warning.raised())
	case len(readings) > 1 && f.rendering.Layout == frameLayout:
		return nil, errorf(codes.InvalidArgument, "a frame holds one reading and the answer has %d; fetch each of its Specs with FetchSpec", len(readings))
	case differs:
		f.warn(warning)
	}
	data, err := f.gather(ctx, len(readings), func(ctx context.Context, f *fetch, i int) (*fetched, error) {
		return f.fetchReading(ctx, readings[i])
	})
	if err != nil {
		return nil, err
	}
	data.Complete, data.Missing = len(gaps) == 0, gaps
	return data, nil
}

// wanted is a spec to fetch, with the variable text of the parts that it answers.
type wanted struct {
	spec  Spec
	parts []string
}

// readings folds the parts that share a spec.
func (a *Answer) readings() (readings []wanted, gaps []Gap) {
	index := map[string]int{}
	for _, p := range a.parts {
		if p.gap != nil {
			gaps = append(gaps, *p.gap)
			continue
		}
		i, seen := index[p.spec.SpecID]
		if !seen {
			i, index[p.spec.SpecID] = len(readings), len(readings)
			readings = append(readings, wanted{spec: p.spec})
		}
		if p.text != "" {
			readings[i].parts = append(readings[i].parts, p.text)
		}
	}
	return readings, gaps
}

func incomplete(gaps []Gap, partlyAnswered bool) *Error {
	described := make([]string, len(gaps))
	for i, gap := range gaps {
		described[i] = fmt.Sprintf("part %d %q (%s)", gap.Part, oneLine(gap.VariableText, maxQuoted), gap.Kind)
	}
	next := "ask the question another way"
	if slices.ContainsFunc(gaps, func(g Gap) bool { return len(g.Options) > 0 }) {
		next = "pick an option with Choose"
	}
	if partlyAnswered {
		next += ", or fetch the rest with Partial"
	}
	e := errorf(codes.AnswerIncomplete, "the answer has no reading for %s; %s", strings.Join(described, ", "), next)
	e.Gaps = gaps
	return e
}

// FetchSpec builds and downloads the newest version of a spec, narrowed by
// [Years], [Entities] or [Facet]. It waits for a long build as long as ctx allows.
func (c *Client) FetchSpec(ctx context.Context, spec Spec, options ...FetchOption) (*Dataset, error) {
	f, err := c.newFetch(specFetch, options)
	if err != nil {
		return nil, err
	}
	return f.gather(ctx, 1, func(ctx context.Context, f *fetch, _ int) (*fetched, error) {
		return f.fetchReading(ctx, wanted{spec: spec})
	})
}

func (f *fetch) fetchReading(ctx context.Context, want wanted) (*fetched, error) {
	scope, err := f.scope(want.spec)
	if err != nil {
		return nil, err
	}
	m, err := f.build(ctx, want.spec, scope, f.rendering)
	if err != nil {
		return nil, err
	}
	return f.finish(ctx, want, m, f.rendering)
}
