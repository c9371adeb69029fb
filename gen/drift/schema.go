package drift

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// withOtherMarks returns the origins around each member whose marks differ.
func (c *comparison) withOtherMarks() map[string]bool {
	origins := map[string]bool{}
	for _, member := range keysOf(c.was.marks, c.now.marks) {
		if !reflect.DeepEqual(c.was.marks[member], c.now.marks[member]) {
			for around := range ancestry(member) {
				origins[around] = true
			}
		}
	}
	return origins
}

// components compares the component schemas. Same holds the names of those that
// both contracts spell alike. Such a component can differ only in its marks or in what
// it inherits. If it does neither, its walk is put off, which saves most of the time.
func (c *comparison) components(same, otherMarks map[string]bool) {
	was, now := c.was.Contract.Schemas, c.now.Contract.Schemas
	// Bases come first, so that an inherited member is named after its base.
	names := keysOf(was)
	slices.SortStableFunc(names, func(a, b string) int { return min(len(was[a].AllOf), 1) - min(len(was[b].AllOf), 1) })
	for _, name := range names {
		heir, t := c.was.nameNow(name), c.was.trafficOf(name)
		before, after := was[name], now[heir]
		t.sent = t.sent && (after == nil || c.now.requests[heir] != nil)
		w := c.open(siteKey{subject: OfSchema, was: before.Pointer, now: pointerOf(after)}, name, t)
		if after == nil {
			strict := strings.Join(c.was.strictMembers(before), ", ")
			w.note(reshapes|breaksClients.when(strict != ""), "removed%s", phrase(strict != "", ", with the strict "+Quote(strict)))
			continue
		}
		w.duty, w.returned = *c.was.dutyOf(before), t.returned && c.now.responses[heir] != nil
		if heir != name {
			w.site.Kind = Renamed
			w.note(renames|reshapes, "renamed to %s", Quote(heir))
		}
		if same[name] && !otherMarks[before.Pointer] && before.AllOf == nil {
			c.putOff[before.Pointer] = func() { w.schema(before, after) }
		} else {
			w.schema(before, after)
		}
	}
	for _, name := range without(keysOf(c.now.exclusive), valuesOf(c.was.renamed)) {
		c.open(siteKey{subject: OfSchema, now: now[name].Pointer}, name, c.now.trafficOf(name)).note(harmless, "added")
	}
}

// schema compares two schemas. It stops at a component that both refer to, which has a site of its own.
func (w walker) schema(was, now *load.Schema) {
	was, now = cmp.Or(was, anyValue), cmp.Or(now, anyValue)
	both := pair[*load.Schema]{was, now}
	if w.seen[both] || was == now {
		return
	}
	w.seen[both] = true
	w.locate(w.site, was.Pointer, now.Pointer)
	before, after := w.was.choiceOf(was), w.now.choiceOf(now)
	keys := []func(branch) string{branch.byComponent, branch.byType} // The slower keys matter only among branches of one type.
	if len(typesOf(before.branches)) < len(before.branches) || len(typesOf(after.branches)) < len(after.branches) {
		keys = []func(branch) string{branch.byComponent, branch.byShape, branch.byTag, branch.byType}
	}
	kept, removed, added := match(before.branches, after.branches, keys...)
	if removed != nil || added != nil {
		w.retyped(before, after, removed, added)
	}
	for _, b := range kept {
		w.branch(b.was, b.now)
	}
	if before.exclusive != after.exclusive && before.mayOverlap() && after.mayOverlap() {
		w.toggles("closed to a value that fits several variants", before.exclusive, after.exclusive, refused, harmless)
	}
	w.discriminator(before.discriminator, after.discriminator)
	w.toggles("deprecated", was.Deprecated, now.Deprecated, deprecates, harmless)
	if !w.site.isField() || w.within != "" {
		w.defaults(was, now, w.site.Subject == OfSchema)
	}
}

// defaults compares two defaults. A request that leaves the value out means
// something else once the default is another, whether or not any code names the field.
func (w walker) defaults(was, now *load.Schema, mayBeLeftOut bool) {
	changesMeaning := w.sent && mayBeLeftOut && was.Default != nil && now.Default != nil
	w.differs(reshapes|breaksClients.when(changesMeaning), "the default", canonical(was.Default), canonical(now.Default))
}

// retyped notes the branches that have no counterpart.
func (w walker) retyped(before, after choice, removed, added []branch) {
	// Another component may stand for the same JSON, so what counts is what the references lead to.
	kept, lost, gained := match(followed(removed), followed(added), branch.byComponent, branch.byTag, branch.byType)
	e, why := w.try(kept)
	offered := followed(before.branches)
	was, now := typesOf(offered), typesOf(followed(after.branches))
	isUnion := len(offered)-was["null"] > 1 || before.discriminator.Property != ""
	for _, b := range lost {
		e |= refused.when(!now.widerThan(b.typ)) | unmet.when(w.branchesOn(b))
	}
	for _, b := range gained {
		// A client reads a further variant of a union as an unknown one, and null as no value.
		expected := was[b.typ] > 0 && (b.typ != "object" || was[b.typ] > 1 || before.discriminator.Property != "")
		if !expected && !was.widerThan(b.typ) {
			e |= unmet | misread.when(b.typ != "null" && len(was) > was["null"] && (!isUnion || lost != nil))
		}
	}
	switch e |= reshapes; {
	case removed != nil && added != nil:
		w.note(e, "now %s, was %s%s", describe(added), describe(removed), why)
	case describe(removed) == "null", describe(added) == "null":
		w.toggles("nullable", removed != nil, added != nil, e, e)
	case added != nil:
		w.note(e, "may now be %s", describe(added))
	default:
		w.note(e, "can no longer be %s", describe(removed))
	}
}

// try finds out what it does to clients that some branches replace others. It
// compares them on sites that are no part of the report, and returns the harm
// that it finds there, with the first reason in brackets.
func (w walker) try(replaced []pair[branch]) (e effect, why string) {
	trial := w
	if !w.trial {
		trial = newComparison(w.was, w.now).open(siteKey{}, "", traffic{sent: w.sent, returned: w.returned})
		trial.optional, trial.duty, trial.trial = w.optional, w.duty, true
	}
	for _, b := range replaced {
		both := pair[*load.Schema]{b.was.Schema, b.now.Schema}
		if b.was.via == "" || b.now.via == "" || b.was.byComponent() != b.now.byComponent() && !trial.seen[both] {
			trial.seen[both] = true
			trial.branch(b.was, b.now)
		}
	}
	if w.trial {
		return harmless, "" // The outermost trial gathers what this one has noted.
	}
	for _, s := range trial.sites {
		harm := s.effects & (breaksClients | breaksField | unmet.when(w.duty.strict))
		if e |= harm; harm != 0 && why == "" {
			why = " (" + phrase(s.Name != "", Quote(strings.TrimLeft(s.Name, ". "))+": ") + s.harm + ")"
		}
	}
	return e, why
}

// branchesOn reports whether a client branches on one of a branch's values.
func (w walker) branchesOn(b branch) bool {
	return slices.ContainsFunc(b.values, func(v string) bool { return slices.Contains(w.duty.values, content(v)) }) ||
		slices.ContainsFunc(valuesOf(b.Properties), func(member *load.Schema) bool { return w.was.marks[member.Pointer].values != nil })
}

// discriminator compares the member that names a union's variant, and the variant that each of its values names.
func (w walker) discriminator(was, now load.Discriminator) {
	confused := refused | misread | breaksClients.when(w.returned)
	w.differs(reshapes|confused.when(was.Property != "" && now.Property != ""), "the discriminator", was.Property, now.Property)
	targets := setOf(valuesOf(now.Mapping))
	for _, tag := range keysOf(was.Mapping) {
		// A variant that is gone, or that states its own tag, has the change noted there.
		target, member := w.was.nameNow(was.Mapping[tag]), w.was.Contract.Schemas[was.Mapping[tag]].Properties[was.Property]
		if targets[target] && now.Mapping[tag] != target && (member == nil || w.was.read.Listed(member) == nil) {
			w.note(confused, "the tag %s no longer means %s", Quote(tag), Quote(target))
		}
	}
}

// branch compares two references to one component, or two schemas of one type.
func (w walker) branch(was, now branch) {
	w.limits(was, now)
	if was.Ref != "" {
		w.site.refers = append(w.site.refers, w.was.Contract.Schemas[was.Ref].Pointer)
		return
	}
	w.locate(w.site, was.Pointer, now.Pointer)
	w.values(was, now)
	switch was.typ {
	case "object":
		w.object(was.Schema, now.Schema)
	case "array":
		for i := range max(len(was.PrefixItems), len(now.PrefixItems)) {
			w.inside(fmt.Sprint("item ", i)).schema(item(was.Schema, i), item(now.Schema, i))
		}
		w.inside("items").schema(was.Items, now.Items)
	}
	if before, after := was.conditions(), now.conditions(); before != after {
		w.note(reshapes|refused.when(after != ""), "a condition on its value changed")
	}
}

// item returns the schema of one position of a list.
func item(array *load.Schema, i int) *load.Schema {
	if i < len(array.PrefixItems) {
		return array.PrefixItems[i]
	}
	return array.Items
}

// values compares the values of two enums or consts.
func (w walker) values(was, now branch) {
	if slices.Equal(was.values, now.values) {
		return
	}
	strict := setOf(w.duty.values)
	before, after := distinct(was.values), distinct(now.values)
	gone := func(value string) effect {
		return reshapes | refused | unmet.when(strict[content(value)]) | breaksClients.when(w.duty.tag && w.returned)
	}
	enter := func(key siteKey, enum branch) walker {
		at := w.enter(key, " = ")
		at.site.Pointer, w.site.parts = enum.Pointer, append(w.site.parts, at.site)
		return at
	}
	switch {
	case was.values == nil:
		w.note(reshapes|refused, "now one of %s", Quote(strings.Join(after, ", ")))
	case now.values == nil:
		w.note(reshapes|unmet.when(len(strict) > 0), "no longer limited to listed values")
	case len(was.values) == 1 && len(now.values) == 1:
		w.optional = false // The SDK fills in a const by itself.
		w.differs(gone(was.values[0])|breaksClients.when(w.duty.taken != nil && w.returned), "the value", was.values[0], now.values[0])
	default:
		for _, v := range without(before, after) {
			enter(siteKey{subject: OfValue, was: model.OfValue(was.Schema, content(v)), label: v}, was).
				note(gone(v), "removed%s", phrase(strict[content(v)], ", and it was strict"))
		}
		for _, v := range without(after, before) {
			enter(siteKey{subject: OfValue, now: model.OfValue(now.Schema, content(v)), label: v}, now).
				note(reshapes|breaksClients.when(w.duty.taken[v] && w.returned), "added%s", phrase(w.duty.taken[v], ", and it meant another variant"))
		}
	}
}

// object compares the members of two objects, each at a site of its own, and then what they say of other members.
func (w walker) object(was, now *load.Schema) {
	wasRequired, nowRequired := setOf(was.Required), setOf(now.Required)
	names := keysOf(was.Properties, now.Properties)
	if len(names) == len(was.Properties)+len(now.Properties) && len(was.Properties) > 1 && (w.duty.strict || w.trial) {
		w.note(unmet|misread, "none of the old members is left")
	}
	var gone, fresh []candidate
	for _, name := range names {
		before, after := was.Properties[name], now.Properties[name]
		at := w.enter(siteKey{OfMember, pointerOf(before), pointerOf(after), name}, ".")
		at.member(before, after, wasRequired[name], nowRequired[name])
		if after == nil {
			gone = append(gone, candidate{at, name, before.Description, before, wasRequired[name]})
		} else if before == nil {
			fresh = append(fresh, candidate{at, name, after.Description, after, nowRequired[name]})
		}
		if w.was.dutyOf(before).tag && at.site.has(reshapes) && was.Pointer != w.site.was {
			at.site.effects, w.byOrigin[was.Pointer] = at.site.effects|renames, at.site // An inline variant is named after its tag.
		}
		if len(was.Properties) == 0 || len(now.Properties) == 0 {
			w.site.parts = append(w.site.parts, at.site) // It turns a map into a struct, or the reverse.
		}
	}
	w.findSuccessors(gone, fresh)
	for _, name := range keysOf(wasRequired, nowRequired) {
		if was.Properties[name] == nil && now.Properties[name] == nil {
			w.inside(Quote(name)).toggles("required", wasRequired[name], nowRequired[name], refused, harmless)
		}
	}
	others := w.inside("values")
	if len(was.Properties) > 0 {
		others = w.inside("other members")
		others.duty = duty{}
	}
	if closed := func(s *load.Schema) bool { return s.Additional != nil && s.Additional.Never }; closed(was) || closed(now) {
		w.toggles("closed to other members", closed(was), closed(now), reshapes|refused, reshapes)
	} else {
		others.schema(was.Additional, now.Additional)
	}
	for _, pattern := range keysOf(was.PatternProperties, now.PatternProperties) {
		w.inside("members matching "+Quote(pattern)).
			schema(cmp.Or(was.PatternProperties[pattern], was.Additional), cmp.Or(now.PatternProperties[pattern], now.Additional))
	}
}

// member compares a member of an object. A client does not send one that is
// read-only, and a server does not return one that is write-only.
func (w walker) member(was, now *load.Schema, wasRequired, nowRequired bool) {
	before, after := w.was.marks[pointerOf(was)], w.now.marks[pointerOf(now)]
	if was == nil {
		w.note(reshapes|refused.when(nowRequired && !after.readOnly), "added%s", phrase(nowRequired, ", and required"))
		return
	}
	// What a server returns, a client may send back without naming any field of it.
	w.optional = !wasRequired && !nowRequired && !w.returned
	w.duty = *w.was.dutyOf(was)
	inRequests := w
	w.sent, w.returned = w.sent && !before.readOnly, w.returned && !before.writeOnly
	if now == nil {
		w.note(reshapes|refused|unmet|breaksClients.when(w.duty.tag && w.returned), "removed%s", phrase(w.duty.strict, ", and it was strict"))
		return
	}
	w.schema(was, now)
	w.defaults(was, now, !wasRequired)
	w.toggles("required", wasRequired, nowRequired, reshapes|refused.when(!after.readOnly), reshapes|unmet)
	w.toggles("write-only", before.writeOnly, after.writeOnly, reshapes|unmet, reshapes)
	inRequests.toggles("read-only", before.readOnly, after.readOnly, reshapes|refused, reshapes|refused.when(nowRequired))
	w.strictness(was, now)
}

func pointerOf(s *load.Schema) string { return cmp.Or(s, anyValue).Pointer }
