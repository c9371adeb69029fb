package model

// breakCycles puts a pointer on every field through which a struct would hold
// itself by value. Those are the fields that stay within one strongly
// connected component, which Tarjan's algorithm finds.
func (b *builder) breakCycles() {
	var (
		order     = map[*Decl]int{}
		component = map[*Decl]*Decl{}
		stack     []*Decl
		visit     func(d *Decl) int
	)
	visit = func(d *Decl) (lowest int) {
		order[d] = len(order) + 1
		lowest, depth := order[d], len(stack)
		stack = append(stack, d)
		for _, f := range d.Fields {
			switch held := f.Type.Decl; {
			case !f.Type.IsStruct():
			case order[held] == 0:
				lowest = min(lowest, visit(held))
			case component[held] == nil:
				lowest = min(lowest, order[held])
			}
		}
		if lowest == order[d] {
			for _, member := range stack[depth:] {
				component[member] = d
			}
			stack = stack[:depth]
		}
		return lowest
	}
	for _, d := range b.Decls {
		if order[d] == 0 {
			visit(d)
		}
	}
	for _, d := range b.Decls {
		for _, f := range d.Fields {
			if f.Type.IsStruct() && component[f.Type.Decl] == component[d] {
				f.Type = f.Type.in(Pointer)
			}
		}
	}
}
