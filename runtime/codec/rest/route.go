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

// placeholder matches the name of a path value, and what the route says of it.
var placeholder = regexp.MustCompile(`\{([^{}]*?)(\.\.\.|:int)?\}`)

// valuePatterns gives what the server takes for a value, by what the route says of it.
var valuePatterns = map[string]string{"": "[^/]+", "...": ".+", ":int": "[0-9]+"}

// anonymous returns a route without the names of its values.
func anonymous(route string) string { return placeholder.ReplaceAllString(route, "{$2}") }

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

// NewRoutes takes routes such as "GET /api/datasets/{id}". The value for
// {name...} keeps its slashes, and {name:int} matches digits alone. Names are
// optional, and two routes that differ only in them are the same.
func NewRoutes(routes ...string) *Routes {
	r := &Routes{patterns: make(map[string]pattern, len(routes))}
	for _, route := range routes {
		start, _, _ := strings.Cut(route, "{")
		r.patterns[anonymous(route)] = pattern{start, route[strings.LastIndex(route, "}")+1:], sync.OnceValue(func() *regexp.Regexp {
			return regexp.MustCompile("^" + fill(route, regexp.QuoteMeta, func(_ int, kind string) string { return valuePatterns[kind] }) + "$")
		})}
	}
	return r
}

// Once reports whether a request must not be repeated. That is so if it is for
// one of the given routes, or if it is a POST or a PATCH for no route of r. The
// path is unescaped, and under the base URL.
func (r *Routes) Once(method, path string, once ...string) bool {
	known, request := false, method+" "+basePrefix+path
	for route, pattern := range r.patterns {
		if pattern.matches(request) {
			if known = true; slices.ContainsFunc(once, func(o string) bool { return anonymous(o) == route }) {
				return true
			}
		}
	}
	return !known && (method == http.MethodPost || method == http.MethodPatch)
}

// fill rewrites the fixed parts and the placeholders of a route.
func fill(route string, fixed func(string) string, value func(i int, kind string) string) string {
	var b strings.Builder
	end := 0
	for i, at := range placeholder.FindAllStringSubmatchIndex(route, -1) {
		b.WriteString(fixed(route[end:at[0]]))
		b.WriteString(value(i, route[at[3]:at[1]-1]))
		end = at[1]
	}
	return b.String() + fixed(route[end:])
}

// keepSlashes undoes the escaping of slashes.
func keepSlashes(escaped string) string { return strings.ReplaceAll(escaped, "%2F", "/") }

// path returns the escaped path of a route with its escaped values.
func (r *Routes) path(method, template string, escaped []string) (string, error) {
	values := make([]string, len(escaped)) // the server unescapes a path before it looks for the route
	for i := range values {
		values[i], _ = url.PathUnescape(escaped[i])
		if err := checkPathValue(values[i]); err != nil {
			return "", fmt.Errorf("path value %q %w", values[i], err)
		}
	}
	if len(values) > 0 {
		own := anonymous(method + " " + template)
		request := fill(own, strings.Clone, func(i int, _ string) string { return values[i] })
		fitsOwn := r.patterns[own].matches(request)
		for route, pattern := range r.patterns {
			// A pattern that matches the placeholders too is a more general
			// route, which the server must try after this one.
			if route != own && pattern.matches(request) && (!fitsOwn || !pattern.matches(own)) {
				return "", fmt.Errorf("path values %q would reach another route", values)
			}
		}
	}
	return fill(template, func(fixed string) string { return keepSlashes(url.PathEscape(fixed)) }, func(i int, kind string) string {
		if kind == "..." {
			return keepSlashes(escaped[i])
		}
		return escaped[i]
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
