package model

import (
	"fmt"
	"slices"
)

// Use is one spot that names a type directly, in words: the type is the Role of the Spot.
type Use struct {
	Role, Spot string     // such as "the reply" and "Graph.GetNode"
	Operation  *Operation // nil for a spot in another type
}

// The roles of a [Use].
const (
	asType    = "the type"
	asElement = "an element"
	asVariant = "a variant"
	asBody    = "the request body"
	asReply   = "the reply"
	asRefusal = "the body of a refusal"
)

// MaxNamed is how many uses of a type, and how many operations that send or return it, its doc comment
// names. [Decl.Uses], [Decl.SentBy] and [Decl.ReturnedBy] hold one more, to show that there are others.
const MaxNamed = 3

// sharedFile is the file of the types that several groups use, or that none does.
const sharedFile = "shared"

// findUses tells each type what holds it, which operations carry it, and so which file it belongs in.
func (b *builder) findUses() {
	sentBy := func(d *Decl) *[]*Operation { return &d.SentBy }
	returnedBy := func(d *Decl) *[]*Operation { return &d.ReturnedBy }
	for _, op := range b.Operations() {
		carry := func(t Type, role, spot string, carriers func(*Decl) *[]*Operation) {
			record(t, Use{role, spot, op})
			descend(t, func(d *Decl) bool { return learn(carriers(d), op, MaxNamed+1) })
			descend(t, func(d *Decl) bool { return learn(&d.groups, op.Group, 2) })
		}
		for _, p := range slices.Concat(op.PathParams, op.Params) {
			carry(p.Type, asType, fmt.Sprintf("the parameter %q of %s", p.JSON, op.FullName()), sentBy)
		}
		if op.Body != nil {
			carry(op.Body.Type, asBody, op.FullName(), sentBy)
		}
		for _, o := range op.Outcomes {
			carry(o.Type, asReply, op.FullName(), returnedBy)
		}
		for _, r := range op.Source.Responses {
			if s := r.Content[jsonMedia(r.Content)]; r.Status >= "4" && s != nil && b.Components[s.Ref] != nil {
				record(named(b.Components[s.Ref]), Use{asRefusal, op.FullName(), op})
			}
		}
	}
	for _, d := range b.Decls {
		link := "[" + d.Name + "]"
		for _, f := range d.AllFields() {
			record(f.Type, Use{Role: asType, Spot: link + "." + f.Name})
		}
		record(d.Underlying, Use{Role: asVariant, Spot: link})
		for _, v := range d.Variants {
			record(v.Type, Use{Role: asVariant, Spot: link})
		}
		if d.File = sharedFile; len(d.groups) == 1 {
			d.File = d.groups[0].File
		}
	}
}

// record tells the declared type under t of a use of t.
func record(t Type, use Use) {
	d := t.Base()
	// Several statuses of one operation may have the same body.
	if d == nil || len(d.Uses) > MaxNamed || use.Role != asType && slices.Contains(d.Uses, use) {
		return
	}
	for ; t.Elem != nil; t = *t.Elem {
		if t.Kind == List || t.Kind == Map {
			if use.Role == asBody {
				use.Spot = use.Role + " of " + use.Spot
			}
			use.Role = asElement
		}
	}
	d.Uses = append(d.Uses, use)
}

// learn adds an item to a list that lacks it and has room, and reports whether it did. A walk that goes on only where a
// type has learnt something passes each type a few times in all, however many operations reach it.
func learn[T comparable](list *[]T, item T, most int) bool {
	if len(*list) == most || slices.Contains(*list, item) {
		return false
	}
	*list = append(*list, item)
	return true
}

// descend calls visit on the declared type under t, and goes on into what that holds if visit returns true.
func descend(t Type, visit func(*Decl) bool) {
	if d := t.Base(); d != nil && visit(d) {
		for _, held := range d.Holds() {
			descend(held, visit)
		}
	}
}
