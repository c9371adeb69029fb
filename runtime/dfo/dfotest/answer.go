package dfotest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/out/codes"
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
	parts := []object{first.register(f, defaultText)}
	for _, part := range more {
		parts = append(parts, part.register(f, defaultText))
	}
	f.questions[question] = resolution(parts)
}

// Decline makes a search for the question give a declined answer.
func (f *Fake) Decline(question string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.questions[question] = jsonReply(http.StatusOK, object{"kind": "declined", "reason": "out_of_scope"})
}

func (d Dataset) register(f *Fake, text string) object {
	return f.store(d).part(cmp.Or(d.Text, text))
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

// restate gives a parsed part that resolves to part. A client posts it back
// untouched, so it can carry the key to look part up by.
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
	Identity struct {
		Shape struct {
			SpecID string `json:"id"`
		} `json:"shape"`
	} `json:"identity"`
}

func (f *Fake) search(r *http.Request) reply {
	var request struct {
		Input struct {
			Query   string       `json:"query"`
			Parts   []parsedPart `json:"parts"`
			Entries []entry      `json:"entries"`
		} `json:"input"`
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return f.unexpected("a search request is not readable: %v", err)
	}
	entries := request.Input.Entries
	for _, part := range request.Input.Parts {
		entries = append(entries, entry{Part: part})
	}
	if len(entries) == 0 {
		if known, ok := f.questions[request.Input.Query]; ok {
			return known
		}
		return f.unexpected("the fake has no answer to %q; it knows %q", request.Input.Query, slices.Sorted(maps.Keys(f.questions)))
	}
	parts := make([]object, len(entries))
	for i, e := range entries {
		if parts[i] = f.resolve(e); parts[i] == nil {
			return f.unexpected("part %d of a search request is from no answer of the fake", i)
		}
	}
	return resolution(parts)
}

func (f *Fake) resolve(e entry) object {
	if versions := f.versions[e.Identity.Shape.SpecID]; len(versions) > 0 {
		return versions[0].part(e.Text)
	}
	return f.parts[e.Part.Key]
}
