package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/surface"
)

// branch compares two references to one component, or two schemas of one type.
func (c *comparison) branch(p place, was, now branch) {
	p.limits(was, now)
	if was.Ref != "" {
		p.refers = append(p.refers, c.was.Contract.Schemas[was.Ref].Pointer)
		return
	}
	if !p.walk.trial {
		c.locate(p.site, was.Pointer, now.Pointer)
	}
	c.values(p, was, now)
	switch was.typ {
	case "object":
		c.object(p, was.Schema, now.Schema)
	case "array":
		c.array(p, was.Schema, now.Schema)
	}
	if before, after := was.conditions(), now.conditions(); before != after {
		p.note(reshapes|narrows.when(after != ""), "a condition on its value changed")
	}
}

// conditions digests the keywords that a comparison cannot look into. It is empty when there are none.
func (b branch) conditions() string {
	all := slices.Clone(b.Unsupported)
	for _, s := range slices.Concat(b.AllOf, b.AnyOf, b.OneOf, []*load.Schema{b.PropertyNames}) {
		all = append(all, b.side.shape(s))
	}
	slices.Sort(all)
	return strings.Join(all, "")
}

func (c *comparison) values(p place, was, now branch) {
	strict := setOf(p.duty.values)
	_, removed, added := match(keysOf(setOf(was.values)), keysOf(setOf(now.values)), func(v string) string { return v })
	gone := func(value string) effect { return reshapes | narrows | strays.when(strict[content(value)]) }
	switch {
	case was.values == nil && now.values != nil:
		p.note(reshapes|narrows, "now one of %s", quote(strings.Join(added, ", ")))
	case was.values != nil && now.values == nil:
		p.note(reshapes|strays.when(len(strict) > 0), "no longer limited to listed values")
	case len(was.values) == 1 && len(now.values) == 1:
		p.differs(gone(was.values[0]), "the value", was.values[0], now.values[0])
	default:
		enter := func(key siteKey, enum *load.Schema) place {
			at := c.enter(p, key, " = ")
			if !p.walk.trial {
				at.pointer, p.parts = enum.Pointer, append(p.parts, at.site)
			}
			return at
		}
		for _, v := range removed {
			at := enter(siteKey{subject: OfValue, was: surface.OfValue(was.Schema, content(v)), label: v}, was.Schema)
			at.note(gone(v), "removed%s", phrase(strict[content(v)], ", and it was strict"))
		}
		for _, v := range added {
			enter(siteKey{subject: OfValue, now: surface.OfValue(now.Schema, content(v)), label: v}, now.Schema).note(reshapes, "added")
		}
	}
}

func (c *comparison) object(p place, was, now *load.Schema) {
	wasRequired, nowRequired := setOf(was.Required), setOf(now.Required)
	shared := 0
	for _, name := range keysOf(was.Properties, now.Properties) {
		before, after := was.Properties[name], now.Properties[name]
		if before != nil && after != nil {
			shared++
		}
		at := c.enter(p, siteKey{OfMember, pointerOf(before), pointerOf(after), name}, ".")
		at.duty = c.was.duties[before]
		c.member(at, before, after, wasRequired[name], nowRequired[name])
		if len(was.Properties) == 0 || len(now.Properties) == 0 {
			p.parts = append(p.parts, at.site) // it turns a map into a struct, or the reverse
		}
	}
	for _, name := range keysOf(wasRequired, nowRequired) {
		if was.Properties[name] == nil && now.Properties[name] == nil {
			p.inside(quote(name)).toggles("required", wasRequired[name], nowRequired[name], narrows, harmless)
		}
	}
	if shared == 0 && len(was.Properties) > 1 && p.duty.strict {
		p.note(strays, "none of the old members is left")
	}
	others := p.inside("values")
	if len(was.Properties) > 0 {
		others = p.inside("other members")
		others.duty = duty{}
	}
	if closed := func(s *load.Schema) bool { return s.Additional != nil && s.Additional.Never }; closed(was) || closed(now) {
		p.toggles("closed to other members", closed(was), closed(now), reshapes|narrows, reshapes)
	} else {
		c.schema(others, was.Additional, now.Additional)
	}
	for _, pattern := range keysOf(was.PatternProperties, now.PatternProperties) {
		c.schema(p.inside("members matching "+quote(pattern)),
			cmp.Or(was.PatternProperties[pattern], was.Additional), cmp.Or(now.PatternProperties[pattern], now.Additional))
	}
}

func (c *comparison) member(p place, was, now *load.Schema, wasRequired, nowRequired bool) {
	switch {
	case was == nil:
		p.note(reshapes|narrows.when(nowRequired && !now.ReadOnly), "added%s", phrase(nowRequired, ", and required"))
	case now == nil:
		p.note(reshapes|narrows.when(!was.ReadOnly)|strays, "removed%s", phrase(p.duty.strict, ", and it was strict"))
	default:
		c.schema(p, was, now)
		p.toggles("required", wasRequired, nowRequired, reshapes|narrows.when(!now.ReadOnly), reshapes|strays)
		if !p.walk.trial {
			c.strictness(p, was, now)
		}
	}
}

func (c *comparison) array(p place, was, now *load.Schema) {
	item := func(s *load.Schema, i int) *load.Schema {
		if i < len(s.PrefixItems) {
			return s.PrefixItems[i]
		}
		return s.Items
	}
	for i := range max(len(was.PrefixItems), len(now.PrefixItems)) {
		c.schema(p.inside(fmt.Sprint("item ", i)), item(was, i), item(now, i))
	}
	c.schema(p.inside("items"), was.Items, now.Items)
}

func pointerOf(s *load.Schema) string { return cmp.Or(s, anyValue).Pointer }

// phrase returns words if they apply.
func phrase(applies bool, words string) string {
	if applies {
		return words
	}
	return ""
}
