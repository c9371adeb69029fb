package dfo

import (
	"fmt"

	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
)

type entry = wire.DatasetResubmitInputEntry

// choiceInput is what Search is asked once an option of one part is chosen.
func (a *Answer) choiceInput(index, option int) (wire.SearchResolveRequestInput, error) {
	var chosen entry
	switch p := a.parts[index]; w := p.wire.(type) {
	case *wire.CandidatesPart:
		candidate := &w.Candidates.Specs[option]
		chosen = p.identityEntry(candidate, w.ReadingAssumptions[candidate.SpecID])
	case *wire.NoDataPart:
		query := &w.NoData.Options[option].DataQuery
		if len(query.Parts) != 1 {
			pointer := fmt.Sprintf("/parts/%d/no_data/options/%d/data_query", index, option)
			return nil, a.about(violation(pointer, "is not a query of one part"))
		}
		if len(a.parts) == 1 {
			return query, nil
		}
		chosen = &wire.ResubmitParsedEntry{Part: query.Parts[0]}
	}
	entries := make([]entry, len(a.parts))
	for i, p := range a.parts {
		if entries[i] = chosen; i != index {
			if j := repeatedCandidate(p.wire); j >= 0 {
				return nil, a.about(violation(fmt.Sprintf("/parts/%d/candidates/specs/%d/spec_id", i, j), "repeats an earlier candidate's"))
			}
			entries[i] = p.entry()
		}
		if entries[i] == nil {
			return nil, choiceInvalid("part %d is of a kind that this SDK cannot post back; ask for the parts one at a time", i)
		}
		if _, parsed := entries[i].(*wire.ResubmitParsedEntry); !parsed && p.text == "" {
			return nil, choiceInvalid("part %d has no variable text to post back; ask the question again", i)
		}
	}
	return &wire.DatasetResubmitInput{Entries: entries}, nil
}

// repeatedCandidate returns the index of a candidate whose assumptions an earlier
// one already posts, or -1. Many such would make a request far larger than the answer.
func repeatedCandidate(p wire.ResolutionPart) int {
	w, ok := p.(*wire.CandidatesPart)
	if !ok {
		return -1
	}
	posted := map[string]bool{}
	for i := range w.Candidates.Specs {
		id := w.Candidates.Specs[i].SpecID
		if posted[id] {
			return i
		}
		posted[id] = len(w.ReadingAssumptions[id]) > 0
	}
	return -1
}

// entry posts back a part that the choice leaves alone. It is nil if nothing can.
func (p part) entry() entry {
	switch w := p.wire.(type) {
	case *wire.DefinitePart:
		return p.identityEntry(&w.Spec, w.Assumptions)
	case *wire.CandidatesPart:
		return p.candidatesEntry(w)
	}
	if p.restatement != nil {
		return &wire.ResubmitParsedEntry{Part: *p.restatement}
	}
	placeholder := &wire.ResubmitPlaceholderEntry{VariableText: p.text, Separate: whenTrue(p.separate), Operations: p.operations}
	switch w := p.wire.(type) {
	case *wire.NoDataPart:
		placeholder.Status = "no_data"
		setText(&placeholder.Reason, string(w.NoData.Reason))
	case *wire.UnsupportedPart:
		placeholder.Status, placeholder.Code = "unsupported", codec.Some(w.Unsupported.Code)
	default:
		return nil
	}
	return placeholder
}

func (p part) identityEntry(spec *wire.Spec, assumptions []wire.Assumption) entry {
	return &wire.ResubmitIdentityEntry{
		VariableText: p.text,
		Separate:     whenTrue(p.separate),
		Operations:   p.operations,
		Identity:     spec.Definition.Identity,
		EntityGroups: entityGroups(spec),
		Assumptions:  readAssumptions(assumptions),
	}
}

func (p part) candidatesEntry(w *wire.CandidatesPart) entry {
	e := &wire.ResubmitCandidatesEntry{
		VariableText: p.text,
		Separate:     whenTrue(p.separate),
		Operations:   p.operations,
		Ordering:     wire.ResubmitCandidatesEntryOrdering(w.Candidates.Ordering),
		Truncated:    w.Candidates.Truncated,
	}
	for i := range w.Candidates.Specs {
		spec := &w.Candidates.Specs[i]
		e.Candidates = append(e.Candidates, wire.ResubmitCandidate{
			Identity:     spec.Definition.Identity,
			EntityGroups: entityGroups(spec),
			Assumptions:  readAssumptions(w.ReadingAssumptions[spec.SpecID]),
		})
	}
	return e
}
