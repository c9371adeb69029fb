package dfotest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dfogen/dfogen/out/codes"
	"github.com/dfogen/dfogen/runtime/dfo"
)

// Part is one part of an answer: a [Dataset], which is a definite reading, a
// [Choice] or a [NoData]. A part without a Text takes that of the choice which
// leads to it, or else "data".
type Part interface {
	// register makes what the part leads to known to f, and returns it as
	// Search gives it. text is its variable text unless it has one.
	register(f *Fake, text string) object
}

// Choice is a gap that the caller settles by choosing an option.
type Choice struct {
	Text    string // the part's variable text
	Mention string // the ambiguous word, which also names the part
	Message string
	Options []Option
}

// Option is one way to settle a [Choice].
type Option struct {
	Label string
	Part  Part // what the part becomes: usually a Dataset, and NoData when it is nil
}

// NoData is a gap with nothing to choose.
type NoData struct {
	Text    string     // the part's variable text
	Reason  codes.Code // decides the gap's kind; "no_observations" when it is empty
	Message string
}

const defaultText = "data"

// Answer makes a search for exactly this question give these parts. The
// datasets among them and behind their options can then be fetched.
func (f *Fake) Answer(question string, first Part, more ...Part) {
	f.mu.Lock()
	defer f.mu.Unlock()
	parts := each(append([]Part{first}, more...), func(p Part) object { return p.register(f, defaultText) })
	f.questions[question] = resolution(parts)
}

// Decline makes a search for the question give a declined answer.
func (f *Fake) Decline(question string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.questions[question] = jsonReply(http.StatusOK, object{"kind": "declined", "reason": "out_of_scope"})
}

func (d Dataset) register(f *Fake, text string) object {
	v := f.store(d)
	return definitePart(cmp.Or(d.Text, text), v.Dataset, v.spec)
}

func (c Choice) register(f *Fake, text string) object {
	text = cmp.Or(c.Text, text)
	mentions := []string{}
	if c.Mention != "" {
		mentions = []string{c.Mention}
	}
	var options []object
	for _, option := range c.Options {
		if option.Part == nil {
			option.Part = NoData{}
		}
		part := option.Part.register(f, text)
		options = append(options, object{
			"label":      option.Label,
			"mentions":   mentions,
			"data_query": object{"kind": "parsed", "parts": []object{f.restate(part)}},
		})
	}
	return f.gap(text, object{"reason": "entity_ambiguous", "message": c.Message, "options": options})
}

func (n NoData) register(f *Fake, text string) object {
	return f.gap(cmp.Or(n.Text, text), object{"reason": cmp.Or(n.Reason, "no_observations"), "message": n.Message})
}

func (f *Fake) gap(text string, noData object) object {
	part := object{"status": "no_data", "variable_text": text, "rendered_sentence": noData["message"], "no_data": noData}
	part["restatement"] = f.restate(part)
	return part
}

// restate returns a parsed part that resolves to part. A client posts a parsed
// part back unchanged, so its source code can be the key under which part is kept.
func (f *Fake) restate(part object) object {
	key := hash(marshal(part))
	f.parts[key] = part
	return object{"variable_text": part["variable_text"], "source_code": key}
}

func resolution(parts []object) reply {
	status := parts[0]["status"]
	var sentences []string
	for _, part := range parts {
		if part["status"] != status {
			status = "mixed"
		}
		if sentence, _ := part["rendered_sentence"].(string); sentence != "" {
			sentences = append(sentences, sentence)
		}
	}
	return jsonReply(http.StatusOK, object{"kind": "resolution", "status": status, "parts": parts, "rendered_sentence": strings.Join(sentences, " ")})
}

type parsedPart struct {
	Key string `json:"source_code"`
}

// entry is a part of an earlier answer that a client posts back.
type entry struct {
	Text     string     `json:"variable_text"`
	Part     parsedPart `json:"part"`
	Identity object     `json:"identity"`
}

func (f *Fake) search(r request) reply {
	var body struct {
		Input struct {
			Query   string       `json:"query"`
			Parts   []parsedPart `json:"parts"`
			Entries []entry      `json:"entries"`
		} `json:"input"`
	}
	if err := r.decode(&body); err != nil {
		return f.unexpected("a search request is not readable: %v", err)
	}
	entries := body.Input.Entries
	for _, part := range body.Input.Parts {
		entries = append(entries, entry{Part: part})
	}
	answer, known := f.questions[body.Input.Query]
	if len(entries) > 0 {
		answer = f.resolve(entries)
	} else if !known {
		return f.unexpected("the fake has no answer to %q; it knows %q", body.Input.Query, slices.Sorted(maps.Keys(f.questions)))
	}
	if answer.status == http.StatusOK && strings.Contains(r.Header.Get("Accept"), eventStream) {
		return streamed(answer)
	}
	return answer
}

// resolve answers the parts that a client posts back: unchanged, chosen, narrowed or converted.
func (f *Fake) resolve(entries []entry) reply {
	parts := make([]object, len(entries))
	for i, e := range entries {
		if parts[i] = f.parts[e.Part.Key]; parts[i] != nil {
			continue
		}
		v := f.newest(as[identity](e.Identity).Shape.ID)
		if v == nil {
			return f.unexpected("part %d of a search request is from no answer of the fake", i)
		}
		s := f.narrow(v, e.Identity)
		build := s.build(v)
		if problem := build.problem(); problem != "" {
			return invalid("%s", problem)
		}
		if d := v.vary(build); d.Empty {
			parts[i] = NoData{Message: d.Sentence}.register(f, e.Text)
		} else {
			parts[i] = definitePart(e.Text, d, s)
		}
	}
	return resolution(parts)
}

func definitePart(text string, d Dataset, s spec) object {
	warnings := each(d.Caveats, func(caveat string) object { return object{"code": "caveat", "severity": "warn", "message": caveat} })
	return object{
		"status":            "definite",
		"variable_text":     text,
		"rendered_sentence": d.Sentence,
		"warnings":          warnings,
		"spec":              object{"spec_id": s.id, "definition": s.definition(), "resolved": object{"rendered_sentence": d.Sentence}},
	}
}

const eventStream = "text/event-stream"

// streamed returns an answer as the events of a search: a step for each stage, the answer, and the end.
func streamed(answer reply) reply {
	var events []object
	for _, step := range []string{"extract", "recall", "shape", "bind", "materialise", "answer"} {
		if events = append(events, object{"kind": "step", "step": step, "ran": true, "ms": 0}); step == "extract" {
			events = append(events, object{"kind": "interpretation", "variables": []any{}, "entities": []any{}, "dates": []any{}})
		}
	}
	events = append(events,
		object{"kind": "response", "response": json.RawMessage(answer.body)},
		object{"kind": "done", "elapsed_ms": 0, "timed_out": false, "trace_id": TraceID},
	)
	var stream []byte
	for _, event := range events {
		stream = fmt.Appendf(stream, "event: %s\ndata: %s\n\n", event["kind"], marshal(event))
	}
	return newReply(http.StatusOK, eventStream, stream)
}

// Name makes a lookup of the name, in any letter case, find these entities. One
// entity resolves it, and several make it ambiguous. Any other name is not found.
func (f *Fake) Name(name string, entities ...dfo.Entity) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.names[strings.ToLower(name)] = slices.Clone(entities)
}

func (f *Fake) lookup(r request) reply {
	var body struct{ Texts []string }
	if r.decode(&body) != nil || len(body.Texts) == 0 || len(body.Texts) > 25 {
		return invalid("a lookup takes 1 to 25 texts")
	}
	var results []object
	for _, text := range body.Texts {
		if text == "" || utf8.RuneCountInString(text) > 200 {
			return invalid("a text to look up has 1 to 200 characters")
		}
		found := each(f.names[strings.ToLower(text)], func(e dfo.Entity) object { return object{"ref": e.ID, "label": e.Label, "kind": e.Kind} })
		switch len(found) {
		case 0:
			results = append(results, object{"input": text, "status": "not_found"})
		case 1:
			results = append(results, object{"input": text, "status": "resolved", "entity": found[0]})
		default:
			results = append(results, object{"input": text, "status": "ambiguous", "candidates": found})
		}
	}
	return jsonReply(http.StatusOK, object{"results": results})
}
