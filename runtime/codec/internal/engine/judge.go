package engine

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/go-faster/jx"
)

// fit is how well a value of an outline suits a type.
type fit struct {
	// These are about the value itself.
	wrongType    bool  // decoding would leave it out
	contradicted bool  // a const member holds another value
	vouched      bool  // a const member holds its value
	refuted      bool  // a required member is contradicted or refuted, or is an unknown variant
	missing      int32 // required members that are absent or of the wrong type

	// These count all the way down.
	faults    int32 // breaches of the schema; a value without any is valid
	lapses    int32 // what only a request may do: lack a readOnly member, or have a writeOnly one
	constants int32 // const members that hold their value
	strays    int32 // members and items that no field would hold, or that their enum does not list
	named     int32 // members that a field would hold
	narrow    int32 // integers, and twice the values that their enum lists
}

var misfit = fit{wrongType: true, faults: 1, strays: 1}

// add counts a member or an item.
func (f *fit) add(part fit) {
	f.faults += part.faults
	f.lapses += part.lapses
	f.constants += part.constants
	f.strays += part.strays
	f.named += part.named
	f.narrow += part.narrow
}

// rank lists what decides between two variants, the weightiest first. More is better.
func (f *fit) rank() [10]int32 {
	valid := f.faults == 0
	holdsAll := valid && f.strays == 0 && f.named+f.constants > 0 // in fields, since a map would hold anything
	return [...]int32{
		count(valid), count(valid && f.lapses == 0), count(holdsAll), count(f.missing == 0), count(!f.refuted),
		f.constants, -f.faults, -f.strays, f.named, f.narrow,
	}
}

func count(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

// verdict is the variant that a value decodes as, and its fit. The variant is nil for a scalar that none holds.
type verdict struct {
	variant *Variant
	fit
}

// judgement names the judging of one node, as a union or as a struct.
type judgement struct {
	as   any
	node int
}

// once remembers the verdicts on nodes of at least the given height. Several
// variants, and the unions around them, ask about the same nodes, which would
// otherwise take exponential time. A lower node is cheaper to judge again.
func (d *decoder) once(as any, i int, height uint8, judge func() verdict) verdict {
	if d.nodes[i].height < height {
		return judge()
	}
	v, ok := d.judged[judgement{as, i}]
	if !ok {
		v = judge()
		store(d, &d.judged, judgement{as, i}, v)
	}
	return v
}

// The heights from which verdicts are remembered. Only unions multiply the work, so structs can wait longer.
const (
	unionHeight  = 3
	structHeight = 8
)

func (d *decoder) verdict(u *union, i int) verdict {
	return d.once(u, i, unionHeight, func() verdict { return d.choose(u, i) })
}

// choose judges each variant that the discriminator allows. The best wins, and
// the first of equals. If even the best is in doubt, the variant is unknown.
func (d *decoder) choose(u *union, i int) verdict {
	unknown := verdict{&u.unknown, fit{refuted: true, faults: 1, strays: d.nodes[i].end - int32(i)}}
	if !isContainer(d.kindOf(i)) {
		unknown = verdict{nil, misfit}
	}
	discriminated, tag := u.discriminator != "" && d.kindOf(i) == jx.Object, 0
	if discriminated {
		if tag = d.child(i, u.discriminator); tag == 0 && u.needsTag || tag != 0 && d.kindOf(tag) != jx.String {
			return unknown
		}
	}
	best := verdict{}
	var valid, vouched, refuted int32 // numbers of variants
	for n := range u.variants {
		v := &u.variants[n]
		if tag != 0 && !slices.Contains(v.Tags, d.textOf(tag)) {
			continue
		}
		f := d.fit(v.plan, v.limits, i)
		if tag != 0 && u.byTag(d.textOf(tag)) == v {
			return verdict{v, f}
		}
		if f.wrongType || f.contradicted {
			continue
		}
		f.vouched = f.vouched || tag != 0
		valid, vouched, refuted = valid+count(f.faults == 0), vouched+count(f.vouched), refuted+count(f.refuted && f.missing == 0)
		if now, was := f.rank(), best.rank(); best.variant == nil || slices.Compare(now[:], was[:]) > 0 {
			best = verdict{v, f}
		}
	}
	switch {
	case best.variant == nil, discriminated && tag == 0 && valid != 1:
		return unknown
	case best.vouched && vouched == 1:
		return best
	case best.missing > 0, best.refuted && refuted > 1:
		return unknown
	}
	return best
}

// fit judges the node at i as the plan's type, within the limits, which may be nil.
func (d *decoder) fit(p *plan, l *limits, i int) (f fit) {
	switch kind := d.kindOf(i); {
	case !p.admits(kind):
		return misfit
	case kind == jx.Null || p.op == opRaw || p.op == opForeign:
		return f
	case p.op == opOpt || p.op == opPointer:
		return d.fit(p.elem, l, i)
	case p.op == opUnion:
		return d.verdict(p.union, i).fit
	case p.op == opObject || p.op == opTuple || p.op == opBox:
		f = d.once(p, i, structHeight, func() verdict { return verdict{fit: d.fitStruct(p, i)} }).fit
	case isContainer(kind):
		f = d.fitItems(p, l, i)
	default:
		f = d.fitScalar(p, d.textOf(i))
	}
	f.faults += count(l != nil && !f.wrongType && !d.within(l, i))
	return f
}

func (d *decoder) fitScalar(p *plan, token string) (f fit) {
	var known bool
	switch p.op {
	case opString:
		known = p.enum && listed(p, &d.scalar.text, token)
	case opInt:
		n, whole := parseInt(token)
		if !whole {
			return misfit
		}
		known, f.narrow = p.enum && listed(p, &d.scalar.whole, n), 1
	case opFloat:
		n, err := strconv.ParseFloat(token, 64)
		if err != nil {
			return misfit
		}
		known = p.enum && listed(p, &d.scalar.number, n)
	}
	if p.enum && !known {
		return fit{faults: 1, strays: 1}
	}
	f.narrow += 2 * count(known)
	return f
}

// listed reports whether the plan's enum lists the value. Asking through the decoder's own variable saves an allocation.
func listed[T any](p *plan, variable *T, value T) bool {
	*variable = value
	return addrOf(reflect.ValueOf(variable)).value(p).Addr().Interface().(enum).Known()
}

func (d *decoder) fitItems(p *plan, l *limits, i int) (f fit) {
	n, whole := 0, true
	for c := range d.children(i) {
		item := d.fit(p.elem, l.ofItems(), c)
		f.add(item)
		n, whole = n+1, whole && !item.wrongType
	}
	if p.op == opArray && (n != p.typ.Len() || !whole) {
		return misfit
	}
	return f
}

func (d *decoder) fitStruct(p *plan, i int) (f fit) {
	if p.op == opBox {
		return d.fit(p.members[0].plan, p.members[0].limits, i)
	}
	// This finds the node of each field first, so that a const can rule the type out before any deep work.
	var few [32]int32
	nodes := slices.Grow(few[:0], len(p.members))[:len(p.members)]
	position := 0
	for c := range d.children(i) {
		if p.op == opTuple && position < len(nodes) {
			nodes[position] = int32(c)
		} else if m := p.byName.find(d.nameOf(c)); p.op == opObject && m != nil {
			nodes[m.index] = int32(c)
		} else if p.additional != nil {
			f.add(d.fit(p.additional.plan.elem, p.additional.limits.ofItems(), c))
		} else {
			f.add(fit{strays: 1, faults: count(p.closed)})
		}
		position++
	}
	for n, c := range nodes {
		m := &p.members[n]
		if c != 0 && m.constant != nil && m.plan.kind == d.kindOf(int(c)) && !m.holdsConstant(d.textOf(int(c))) {
			return fit{contradicted: true, faults: 1, strays: d.nodes[i].end - int32(i)}
		}
	}
	for n, c := range nodes {
		d.fitMember(&f, &p.members[n], int(c))
	}
	return f
}

// fitMember adds to f the member at node c, which is zero if the member is absent.
func (d *decoder) fitMember(f *fit, m *member, c int) {
	var part fit
	switch {
	case c == 0 && (m.optional || m.writeOnly):
		return
	case c == 0 && m.readOnly:
		f.lapses++
		return
	case c == 0:
		part = fit{wrongType: true, faults: 1}
	case d.kindOf(c) == jx.Null && m.nullable:
	case d.kindOf(c) == jx.Null && m.plan.op == opOpt:
		part = misfit
	default:
		part = d.fit(m.plan, m.limits, c)
	}
	f.add(part)
	f.lapses += count(m.writeOnly)
	f.refuted = f.refuted || !m.optional && (part.contradicted || part.refuted)
	switch {
	case part.wrongType:
		f.missing += count(!m.optional)
	case m.constant != nil:
		f.constants, f.vouched = f.constants+1, true
	default:
		f.named++
	}
}

func (m *member) holdsConstant(token string) bool {
	return token == m.constText || m.plan.kind == jx.Number && parseDecimal(token) == parseDecimal(m.constText)
}
