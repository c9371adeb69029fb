package dfo

import (
	"cmp"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/out/wire"
	"github.com/dfogen/dfogen/runtime/codec"
)

// part is one part of an answer: it has a spec or a gap. Its fields are those that parts of every status share.
type part struct {
	wire        wire.ResolutionPart
	text        string
	separate    bool
	restatement *wire.ParsedPart
	operations  []wire.Operation

	spec Spec
	gap  *Gap
}

func readPart(index int, raw wire.ResolutionPart) (p part, fault *Error) {
	share := func(text codec.Opt[string], separate codec.Opt[bool], restatement *wire.ParsedPart, operations []wire.Operation) {
		p = part{wire: raw, text: text.Value(), separate: separate.Value(), restatement: restatement, operations: readOperations(operations)}
	}
	var gap Gap
	switch r := raw.(type) {
	case *wire.DefinitePart:
		share(r.VariableText, r.Separate, r.Restatement, r.Operations)
		p.spec, fault = readSpec(&r.Spec, "/parts/%d/spec", index)
		return p, fault
	case *wire.CandidatesPart:
		share(r.VariableText, r.Separate, r.Restatement, r.Operations)
		gap = Gap{Kind: codes.GapChoice, Message: r.RenderedSentence.Value()}
		gap.Options, fault = candidateChoices(index, r.Candidates.Specs)
	case *wire.NoDataPart:
		share(r.VariableText, r.Separate, r.Restatement, r.Operations)
		gap = noDataGap(r)
	case *wire.UnsupportedPart:
		share(r.VariableText, r.Separate, r.Restatement, r.Operations)
		gap = Gap{Kind: codes.GapUnsupported, Reason: r.Unsupported.Code, Message: r.Unsupported.Detail}
	default:
		var shared wire.UnsupportedPart // read for the members that every part has
		_ = recode(raw, &shared)        // the strict check saw an object
		share(shared.VariableText, shared.Separate, shared.Restatement, shared.Operations)
		gap = Gap{Kind: codes.GapUnknown, Message: shared.RenderedSentence.Value()}
	}
	gap.Part, gap.VariableText = index, p.text
	p.gap = &gap
	return p, fault
}

func noDataGap(p *wire.NoDataPart) Gap {
	gap := Gap{
		Kind:    codes.Code(p.NoData.Reason).GapKind(),
		Reason:  string(p.NoData.Reason),
		Message: cmp.Or(p.NoData.Message.Value(), p.RenderedSentence.Value()),
	}
	for _, option := range p.NoData.Options {
		gap.Options = append(gap.Options, Choice{Label: option.Label, Mentions: option.Mentions, Group: int(option.EntityChoice.Or(-1))})
	}
	return gap
}

func candidateChoices(index int, candidates []wire.Spec) ([]Choice, *Error) {
	var choices []Choice
	for i := range candidates {
		spec, fault := readSpec(&candidates[i], "/parts/%d/candidates/specs/%d", index, i)
		if fault != nil {
			return nil, fault
		}
		choices = append(choices, Choice{Label: cmp.Or(heading(candidates[i].Resolved.SentencePlan), spec.Sentence), Group: -1, Spec: &spec})
	}
	return choices, nil
}

// heading is the part of a sentence that tells one candidate from another.
func heading(plan []wire.SentenceToken) string {
	var text strings.Builder
	for _, token := range plan {
		if segment, named := token.Segment.Get(); !named || segment == "heading" {
			text.WriteString(token.Text)
		}
	}
	return strings.TrimSpace(text.String())
}

// readOperations keeps the items that read, each with the members that read.
func readOperations(items []wire.Operation) (read []wire.Operation) {
	for _, item := range items {
		if present(&item, &item.Verb) && present(&item, &item.Phrase) {
			item.Extra = codec.Extra{}
			read = append(read, item)
		}
	}
	return read
}

// readAssumptions is the same for assumptions, where an empty list says something that no list does not.
func readAssumptions(items []wire.Assumption) []wire.Assumption {
	if items == nil {
		return nil
	}
	read := []wire.Assumption{}
	for _, item := range items {
		if present(&item, &item.Kind) && present(&item, &item.BindingRef) && present(&item, &item.Text) {
			item.Extra = codec.Extra{}
			read = append(read, item)
		}
	}
	return read
}
