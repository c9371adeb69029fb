package model

import (
	"slices"
	"strings"
)

// Use is one spot that names a type directly: in another type, or in an operation.
type Use struct {
	As        UseKind
	Type      Type       // the type as that spot has it, such as a list of it
	Owner     *Decl      // of AsField and AsPart
	Field     *Field     // of AsField and AsParameter
	Operation *Operation // of the kinds from AsParameter on
}

// UseKind says what a type is used as.
type UseKind uint8

// The kinds of [Use].
const (
	AsField UseKind = iota
	AsPart          // a variant of a union, or an item of a variant that is a list or a map
	AsParameter
	AsBody
	AsReply
	AsRefusal // the body of a response with a status of 400 or more
)

// MaxCarriers is how many operations are named as sending or returning a type.
// [Decl.SentBy] and [Decl.ReturnedBy] hold one more, to show that there are others.
const MaxCarriers = 3

// SharedFile is the file of the types that several groups use, or that none does.
const SharedFile = "shared"

// findUses tells each type what holds it, which operations carry it, and so which file it belongs in.
func (b *builder) findUses() {
	b.nameFiles()
	for _, op := range b.Operations() {
		for _, p := range slices.Concat(op.PathParams, op.Params) {
			carry(Use{As: AsParameter, Type: p.Type, Field: &p.Field, Operation: op})
		}
		if op.Body != nil {
			carry(Use{As: AsBody, Type: op.Body.Type, Operation: op})
		}
		for _, o := range op.Outcomes {
			carry(Use{As: AsReply, Type: o.Type, Operation: op})
		}
		for _, r := range op.Source.Responses {
			if s := r.Content[jsonMedia(r.Content)]; r.Status >= "4" && s != nil && b.Components[s.Ref] != nil {
				record(Use{As: AsRefusal, Type: named(b.Components[s.Ref]), Operation: op})
			}
		}
	}
	for _, d := range b.Decls {
		for _, f := range d.AllFields() {
			record(Use{As: AsField, Type: f.Type, Owner: d, Field: f})
		}
		record(Use{As: AsPart, Type: d.Underlying, Owner: d})
		for _, v := range d.Variants {
			record(Use{As: AsPart, Type: v.Type, Owner: d})
		}
		if d.File == "" {
			d.File = SharedFile
		}
	}
}

func record(use Use) {
	d := use.Type.Base()
	if d == nil {
		return
	}
	// Several statuses of one operation may have the same body.
	if n := len(d.Uses); n == 0 || use.As < AsReply || d.Uses[n-1].As != use.As || d.Uses[n-1].Operation != use.Operation {
		d.Uses = append(d.Uses, use)
	}
}

// carry records an operation's use of a type, and tells every type inside that
// one. A type learns something new only a few times, and the walk stops where
// it learns nothing, so the work does not grow with operations times types.
func carry(use Use) {
	record(use)
	op := use.Operation
	descend(use.Type, func(d *Decl) bool {
		carriers := &d.SentBy
		if use.As == AsReply {
			carriers = &d.ReturnedBy
		}
		isNew := len(*carriers) <= MaxCarriers && !slices.Contains(*carriers, op)
		if isNew {
			*carriers = append(*carriers, op)
		}
		return isNew
	})
	descend(use.Type, func(d *Decl) bool {
		switch d.File {
		case op.Group.File, SharedFile:
			return false
		case "":
			d.File = op.Group.File
		default:
			d.File = SharedFile
		}
		return true
	})
}

// descend calls visit on the declared type under t, and goes on into what that holds if visit returns true.
func descend(t Type, visit func(*Decl) bool) {
	if d := t.Base(); d != nil && visit(d) {
		for _, held := range d.Holds() {
			descend(held, visit)
		}
	}
}

// nameFiles names the source file of each group. The names are lower-case
// ASCII without underscores, so that no tag makes a test file or a file for one
// platform, and none is a device on Windows.
func (b *builder) nameFiles() {
	const longest = 40
	scope := newScope("", "doc", "client", SharedFile, "con", "prn", "aux", "nul", "com", "lpt")
	for _, g := range b.Groups {
		name := strings.Map(func(r rune) rune {
			if r < 'a' || r > 'z' {
				return -1
			}
			return r
		}, strings.ToLower(g.Name))
		name = name[:min(len(name), longest)]
		if g.File = name; !scope.take(name) {
			g.File = scope.Claim(name + "group")
		}
	}
}
