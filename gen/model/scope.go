package model

import (
	"cmp"
	"slices"
	"strconv"
)

// nameScope hands out identifiers, each once.
type nameScope struct {
	taken map[string]int // each name that is taken, with the last number tried after it
}

// newScope returns a scope in which the given names are taken.
func newScope(reserved ...string) *nameScope {
	s := &nameScope{taken: map[string]int{}}
	s.Reserve(reserved...)
	return s
}

// Reserve marks names as taken.
func (s *nameScope) Reserve(names ...string) {
	for _, name := range names {
		s.take(name)
	}
}

// Claim takes the first of the wished names that is free. If none is, it adds a number to the first.
func (s *nameScope) Claim(wishes ...string) string {
	for _, wish := range wishes {
		if s.take(wish) {
			return wish
		}
	}
	for {
		s.taken[wishes[0]]++
		if numbered := wishes[0] + strconv.Itoa(s.taken[wishes[0]]); s.take(numbered) {
			return numbered
		}
	}
}

func (s *nameScope) take(name string) bool {
	if s.taken[name] > 0 {
		return false
	}
	s.taken[name] = 1
	return true
}

// ClaimAll gives each of a contract's names an identifier, whatever their
// order. Every first wish that can be met is met before any second one, and
// plainly spelled names choose first.
func (s *nameScope) ClaimAll(names []string, wishes func(name string) []string) map[string]string {
	type claim struct {
		name   string
		odd    int
		wishes []string
	}
	claims := make([]claim, len(names))
	for i, name := range names {
		claims[i] = claim{name: name, wishes: wishes(name)}
		if !isPlain(name) {
			claims[i].odd = 1
		}
	}
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Or(a.odd-b.odd, cmp.Compare(a.name, b.name)) })
	ids := make(map[string]string, len(names))
	for _, c := range claims {
		if ids[c.name] == "" && s.take(c.wishes[0]) {
			ids[c.name] = c.wishes[0]
		}
	}
	for _, c := range claims {
		if ids[c.name] == "" {
			ids[c.name] = s.Claim(c.wishes...)
		}
	}
	return ids
}
