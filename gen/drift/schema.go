package drift

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
)

func (c *comparison) components() {
	was, now := c.was.Contract.Schemas, c.now.Contract.Schemas
	heirs := map[string]bool{}
	// Bases come first, to name the sites that they share with what extends them.
	names := keysOf(was)
	slices.SortStableFunc(names, func(a, b string) int { return min(len(was[a].AllOf), 1) - min(len(was[b].AllOf), 1) })
	for _, name := range names {
		heir := c.was.nameNow(name)
		if now[heir] == nil {
			c.removedComponent(name)
			continue
		}
		heirs[heir] = true
		t := *c.was.traffic[name]
		t.sent = t.sent && c.now.traffic[heir].sent
		p := c.open(siteKey{subject: OfSchema, was: was[name].Pointer, now: now[heir].Pointer}, name).visit(&t)
		if p.duty = c.was.duties[was[name]]; heir != name {
			p.kind = Renamed
			p.note(renames|reshapes, "renamed to %s", quote(heir))
		}
		c.schema(p, was[name], now[heir])
	}
	for _, name := range keysOf(now) {
		if !heirs[name] {
			c.open(siteKey{subject: OfSchema, now: now[name].Pointer}, name).visit(c.now.traffic[name]).note(harmless, "added")
		}
	}
}

func (c *comparison) removedComponent(name string) {
	s := c.was.Contract.Schemas[name]
	p := c.open(siteKey{subject: OfSchema, was: s.Pointer}, name).visit(c.was.traffic[name])
	if strict := c.was.strictMembers(s); strict != nil {
		p.note(reshapes|breaksClients, "removed, with the strict %s", quote(strings.Join(strict, ", ")))
	} else {
		p.note(reshapes, "removed")
	}
}

// schema compares what stands at one place. A component that both refer to has a site of its own.
func (c *comparison) schema(p place, was, now *load.Schema) {
	was, now = cmp.Or(was, anyValue), cmp.Or(now, anyValue)
	both := pair[*load.Schema]{was, now}
	if p.walk.seen[both] || was == now {
		return
	}
	p.walk.seen[both] = true
	if !p.walk.trial {
		c.locate(p.site, was.Pointer, now.Pointer)
	}
	before, after := c.was.choiceOf(was), c.now.choiceOf(now)
	keys := []func(branch) string{branch.byComponent, branch.byType}
	if len(before.branches) > 1 || len(after.branches) > 1 {
		keys = []func(branch) string{branch.byComponent, branch.byShape, branch.byTag, branch.byType}
	}
	kept, removed, added := matchInTurn(before.branches, after.branches, keys...)
	if removed != nil || added != nil {
		c.retyped(p, before, after, removed, added)
	}
	for _, b := range kept {
		c.branch(p, b.was, b.now)
	}
	c.discriminator(p, before.discriminator, after.discriminator)
	p.differs(reshapes, "the default", canonical(was.Default), canonical(now.Default))
	p.toggles("read-only", was.ReadOnly, now.ReadOnly, harmless, harmless)
	p.deprecation(was.Deprecated, now.Deprecated)
}

// retyped notes the branches that have no counterpart. What that does is found
// by a trial of what they lead to, since another name may stand for the same JSON.
func (c *comparison) retyped(p place, before, after choice, removed, added []branch) {
	trial := p
	if !p.walk.trial {
		trial = new(site).visit(p.walk.traffic)
		trial.walk.trial, trial.duty = true, p.duty
	}
	kept, lost, gained := matchInTurn(followed(removed), followed(added), branch.byComponent, branch.byTag, branch.byType)
	for _, b := range kept {
		if b.was.via == "" || b.was.byComponent() != b.now.byComponent() {
			c.replaced(trial, b.was, b.now)
		}
	}
	was, now := typesOf(followed(before.branches)), typesOf(followed(after.branches))
	e := reshapes
	for _, b := range lost {
		e |= narrows.when(!now.widerThan(b.typ)) | strays.when(c.branchedOn(p, b))
	}
	for _, b := range gained {
		// A client reads a further variant of a union as an unknown one.
		expected := was[b.typ] > 0 && (b.typ != "object" || was[b.typ] > 1 || before.discriminator.Property != "")
		e |= strays.when(!expected && !was.widerThan(b.typ))
	}
	why := ""
	if !p.walk.trial {
		if e |= trial.effects & (strays | breaksClients); trial.notes != nil && (p.duty.strict || e&breaksClients != 0) {
			why = " (" + trial.notes[0] + ")"
		}
	}
	switch {
	case removed != nil && added != nil:
		p.note(e, "now %s, was %s%s", describe(added), describe(removed), why)
	case describe(removed) == "null", describe(added) == "null":
		p.toggles("nullable", removed != nil, added != nil, e, e)
	case added != nil:
		p.note(e, "may now be %s", describe(added))
	default:
		p.note(e, "can no longer be %s", describe(removed))
	}
}

// replaced compares two branches within a trial.
func (c *comparison) replaced(trial place, was, now branch) {
	if both := (pair[*load.Schema]{was.Schema, now.Schema}); was.via == "" || now.via == "" || !trial.walk.seen[both] {
		trial.walk.seen[both] = true
		c.branch(trial, was, now)
	}
}

// branchedOn reports whether a branch holds a value that a client branches on.
func (c *comparison) branchedOn(p place, b branch) bool {
	strict := setOf(p.duty.values)
	return slices.ContainsFunc(b.values, func(v string) bool { return strict[content(v)] }) ||
		slices.ContainsFunc(valuesOf(b.Properties), func(member *load.Schema) bool { return c.was.listed[member].values != nil })
}

// types counts branches by their JSON type.
type types map[string]int

func typesOf(branches []branch) types {
	all := types{}
	for _, b := range branches {
		all[b.typ]++
	}
	return all
}

// widerThan reports whether one of the types admits every value of another, and more.
func (t types) widerThan(typ string) bool { return t[""] > 0 || typ == "integer" && t["number"] > 0 }

func (c *comparison) discriminator(p place, was, now load.Discriminator) {
	p.differs(reshapes|(narrows|strays).when(was.Property != "" && now.Property != ""), "the discriminator", was.Property, now.Property)
	tagsNow := map[string]bool{}
	for _, target := range now.Mapping {
		tagsNow[target] = true
	}
	for _, tag := range keysOf(was.Mapping) {
		target := c.was.nameNow(was.Mapping[tag])
		// A variant that is gone, or that states its own tag, has the change noted there.
		member := c.was.Contract.Schemas[was.Mapping[tag]].Properties[was.Property]
		if tagsNow[target] && now.Mapping[tag] != target && (member == nil || c.was.read.Listed(member) == nil) {
			p.note(narrows|strays, "the tag %s no longer means %s", quote(tag), quote(target))
		}
	}
}
