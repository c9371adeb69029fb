package dfo

import (
	"fmt"
	"slices"
	"strings"
)

// Dataset is what a fetch returns: verified Parquet files and what to say about
// them. It is all in memory and needs no Close. Package table reads its rows.
type Dataset struct {
	Members  []Member // one for each distinct reading, in part order
	Ref      Ref      // fetches these exact versions again
	Sentence string   // the members' sentences
	Citation Citation // covers every member
	Licences []string // each distinct licence of the sources
	Complete bool     // false when a partial fetch left parts out
	Missing  []Gap    // the parts that a partial fetch left out
	Warnings []Warning
}

// Member is one table of a [Dataset].
type Member struct {
	Parts          []string // variable text of each answer part that it answers
	Sentence       string   // what the table holds, in words
	SpecID         string
	ContentVersion string
	Digest         string // "sha256:" and the hash of Parquet
	Citation       Citation
	Parquet        []byte // the server's file; concurrent fetches may share it, so do not modify it
}

// String names the version and gives the file's size, so that logging a dataset does not print its bytes.
func (m Member) String() string {
	return fmt.Sprintf("dfo.Member(%s at %s, %d bytes)", m.SpecID, m.ContentVersion, len(m.Parquet))
}

// Part returns the value of the part column on the member's rows, when members are stacked.
func (m Member) Part() string {
	if len(m.Parts) == 0 {
		return m.Sentence
	}
	return strings.Join(m.Parts, "; ")
}

// Citation credits the sources of some data.
type Citation struct {
	Text    string   `json:"text"`
	Sources []Source `json:"sources"`
}

// String returns the citation's text.
func (c Citation) String() string { return c.Text }

// Source is one publisher's dataset in a [Citation].
type Source struct {
	Ref        string `json:"ref"`
	Label      string `json:"label"`
	Licence    string `json:"licence,omitempty"`
	LicenceURL string `json:"licence_url,omitempty"`
	URL        string `json:"url,omitempty"`
}

// newDataset gathers what the members have in common, each distinct value once.
func newDataset(results []*fetched) *Dataset {
	data := &Dataset{Complete: true}
	var sentences, citations, licences []string
	var sources []Source
	for _, r := range results {
		r.ref.Parts = append([]string{}, r.ref.Parts...)
		m := Member{
			Parts:          slices.Clone(r.ref.Parts),
			Sentence:       r.ref.Sentence,
			SpecID:         r.ref.Spec.SpecID,
			ContentVersion: r.ref.ContentVersion,
			Digest:         r.ref.Artifact.Digest,
			Citation:       r.citation,
			Parquet:        r.parquet,
		}
		data.Members, data.Ref.Members = append(data.Members, m), append(data.Ref.Members, r.ref)
		sentences, citations = append(sentences, m.Sentence), append(citations, m.Citation.Text)
		sources = append(sources, m.Citation.Sources...)
	}
	for _, source := range sources {
		licences = append(licences, source.Licence)
	}
	data.Sentence = strings.Join(distinct(sentences), " ")
	data.Citation = Citation{Text: strings.Join(distinct(citations), " "), Sources: distinct(sources)}
	data.Licences = distinct(licences)
	return data
}

// distinct keeps the first of each item that is not zero.
func distinct[T comparable](items []T) []T {
	var zero T
	seen := map[T]bool{zero: true}
	return slices.DeleteFunc(items, func(item T) bool {
		again := seen[item]
		seen[item] = true
		return again
	})
}
