package rest

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// basePrefix starts the contract's paths. The base URL takes its place.
const basePrefix = "/api"

// A route's path has {} for a value, and {...} for one that keeps its slashes.
var placeholder = regexp.MustCompile(`\{(?:\.\.\.)?\}`)

// Routes is every route of an API. It guards against a value that would make
// one route's path into another's.
type Routes struct {
	patterns map[string]pattern
}

// pattern matches the unescaped requests of one route. Its fixed ends rule out
// most requests, so few of the expressions are ever compiled.
type pattern struct {
	start, end string
	whole      func() *regexp.Regexp
}

func (p pattern) matches(request string) bool {
	return strings.HasPrefix(request, p.start) && strings.HasSuffix(request, p.end) && p.whole().MatchString(request)
}

// NewRoutes takes routes such as "GET /api/datasets/{}".
func NewRoutes(routes ...string) *Routes {
	r := &Routes{patterns: make(map[string]pattern, len(routes))}
	for _, route := range routes {
		start, _, _ := strings.Cut(route, "{")
		r.patterns[route] = pattern{start, route[strings.LastIndex(route, "}")+1:], sync.OnceValue(func() *regexp.Regexp {
			return regexp.MustCompile("^" + fill(route, regexp.QuoteMeta, func(_ int, slashes bool) string {
				if slashes {
					return ".+"
				}
				return "[^/]+"
			}) + "$")
		})}
	}
	return r
}

// Once reports whether a request, by its unescaped path under the base URL, must
// not be repeated: it is for one of the given routes, or it is a POST or a
// PATCH of which r knows nothing.
func (r *Routes) Once(method, path string, once ...string) bool {
	known, request := false, method+" "+basePrefix+path
	for route, pattern := range r.patterns {
		if pattern.matches(request) {
			if known = true; slices.Contains(once, route) {
				return true
			}
		}
	}
	return !known && (method == http.MethodPost || method == http.MethodPatch)
}

// fill rewrites the fixed parts and the placeholders of a route.
func fill(route string, fixed func(string) string, value func(i int, slashes bool) string) string {
	var b strings.Builder
	end := 0
	for i, at := range placeholder.FindAllStringIndex(route, -1) {
		b.WriteString(fixed(route[end:at[0]]))
		b.WriteString(value(i, at[1]-at[0] > len("{}")))
		end = at[1]
	}
	return b.String() + fixed(route[end:])
}

func escapeSegments(path string) string {
	segments := strings.Split(path, "/")
	for i, s := range segments {
		segments[i] = url.PathEscape(s)
	}
	return strings.Join(segments, "/")
}

// path returns the escaped path of a route with its values.
func (r *Routes) path(method, template string, values []string) (string, error) {
	for _, v := range values {
		if err := checkPathValue(v); err != nil {
			return "", fmt.Errorf("path value %q %w", v, err)
		}
	}
	if len(values) > 0 {
		// The server unescapes a path before it looks for the route.
		own := method + " " + template
		decoded := fill(own, strings.Clone, func(i int, _ bool) string { return values[i] })
		fitsOwn := r.patterns[own].matches(decoded)
		for _, pattern := range r.patterns {
			// A pattern that matches the placeholders too is this route, or a
			// more general one, which the server must try after it.
			if pattern.matches(decoded) && (!fitsOwn || !pattern.matches(own)) {
				return "", fmt.Errorf("path values %q would reach another route", values)
			}
		}
	}
	return fill(template, escapeSegments, func(i int, slashes bool) string {
		if slashes {
			return escapeSegments(values[i])
		}
		return url.PathEscape(values[i])
	}), nil
}

func checkPathValue(v string) error {
	segments := strings.Split(strings.ReplaceAll(v, `\`, "/"), "/")
	switch {
	case slices.Contains(segments, ""):
		return errors.New("is empty or has an empty segment")
	case slices.Contains(segments, ".") || slices.Contains(segments, ".."):
		return errors.New("has a dot segment")
	case !utf8.ValidString(v) || strings.ContainsFunc(v, unicode.IsControl):
		return errors.New("has a control character or is not UTF-8")
	}
	return nil
}
