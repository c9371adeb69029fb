package cache

import (
	"testing"

	"github.com/dfogen/dfogen/internal/upstream"
)

func TestLayoutVectors(t *testing.T) {
	for _, v := range upstream.Vectors[struct {
		Name, Entry, Digest, Path string
		SpecID                    string `json:"spec_id"`
		ContentVersion            string `json:"content_version"`
		Rendering                 struct {
			Format, Layout string
			Bundle         bool
		}
	}](t, "cache-layout") {
		got, _ := filePath(v.Digest)
		if v.Entry == "fetched" {
			got = fetchedPath(got)
		} else if r := v.Rendering; v.Entry == "manifest" {
			got, _ = Key{v.SpecID, v.ContentVersion, r.Format, r.Bundle, r.Layout == "frame"}.path()
		}
		if got != v.Path {
			t.Errorf("%s: got %q, want %q", v.Name, got, v.Path)
		}
	}
}
