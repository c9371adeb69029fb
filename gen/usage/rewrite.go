package usage

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/model"
)

// Plan says what it takes to carry a service over to NEW. Nothing of it is written yet.
type Plan struct {
	Files map[string][]byte // the new content of each file that has an edit, by absolute path
	// Sources holds the content from which each of Files was made.
	Sources map[string][]byte
	Edits   []Edit
	Left    []Task
}

// Edit is one rewrite that keeps the meaning of the code. Its position is in the file before any edit.
type Edit struct {
	drift.Use
	Old, New string
}

// Task is a line that a person has to look at.
type Task struct {
	drift.Use
	Why string // Untrusted text in it has been through [drift.Quote].
}

// settle reports whether a reference breaks. If it does, settle records an edit or a task for it.
func (a *assessment) settle(ref reference, f *fate) (breaks bool) {
	retyped := f.now != nil && f.oldType != f.now.Type && ref.kind != embedded && !a.onlyCallsGetter(ref, f)
	moved := f.now != nil && isMember(f.id) && ownerOf(f.now.ID) != a.idNow(ownerOf(f.id))
	if f.now != nil && !retyped && !moved && ownName(f.now.ID) == ownName(f.id) {
		return false
	}
	_, isEdited := a.edits[ref.Node()]
	switch id := drift.Quote(f.id); {
	case isEdited && ref.kind == named: // The reference before it has turned it into a getter.
	case f.now == nil:
		a.leave(ref, "%s is gone%s", id, a.replacementOf(f))
	case ref.kind == guessed:
		a.leave(ref, "build constraints keep this file from being checked, and it may use %s, which %s", id, f.becomes())
	case ref.kind == mirrored:
		a.leave(ref, "this interface method stands for %s, which %s", id, f.becomes())
	case a.isDerived(ref.Node().Pos()):
		a.leave(ref, "files that use cgo are not rewritten, and %s %s", id, f.becomes())
	case retyped:
		if !a.readThroughGetter(ref, f) {
			a.leave(ref, "%s %s%s%s", id, f.becomes(), hint(ref, f), a.replacementOf(f))
		}
	case a.clash(ref, ownName(f.now.ID)) != "":
		a.leave(ref, "%s %s, but %s", id, f.becomes(), a.clash(ref, ownName(f.now.ID)))
	case moved && !a.regroup(ref, f):
		a.leave(ref, "%s %s, but it is called on a value of its old service", id, f.becomes())
	default:
		a.edit(ref.Node().(*ast.Ident), f.id, ownName(f.now.ID))
	}
	return true
}

// onlyCallsGetter reports whether a reference is to a struct that becomes a
// pointer, and only leads to one of its getters. Those are safe on nil.
func (a *assessment) onlyCallsGetter(ref reference, f *fate) bool {
	if ref.kind != named || f.now.Type != "*"+f.oldType || ref.selector() == nil {
		return false
	}
	next, ok := ref.Parent().Parent().Node().(*ast.SelectorExpr)
	if !ok {
		return false
	}
	method := a.fateOf(a.ids[ref.pkg.TypesInfo.Uses[next.Sel]]).was
	return method != nil && method.Role == model.RoleGetter
}

// hint says how to set a field that became optional.
func hint(ref reference, f *fate) string {
	isSet := ref.ParentEdgeKind() == edge.KeyValueExpr_Key || ref.Parent().ParentEdgeKind() == edge.AssignStmt_Lhs
	return phrase(isSet && f.now.Type == optional(f.oldType), "; set it with `codec.Some(value)`")
}

func optional(typ string) string { return "codec.Opt[" + typ + "]" }

// replacementOf names the method that likely does the work of one that is gone or changed.
func (a *assessment) replacementOf(f *fate) string {
	for _, c := range a.report.Changes {
		if c.Replacements != nil && f.was != nil && f.was.Role == model.RoleCall && slices.Contains(c.Reach.Broken, f.was.ID) {
			return "; the likely replacement is " + drift.Quote(c.Reach.Replacement)
		}
	}
	return ""
}

func (a *assessment) edit(ident *ast.Ident, id, text string) {
	if delete(a.tasks, ident); text != ident.Name {
		a.edits[ident] = Edit{a.useAt(ident.Pos(), id), ident.Name, text}
	}
}

// leave gives a person a task. A reference keeps its first, since that says the most.
func (a *assessment) leave(ref reference, format string, args ...any) {
	if _, hasTask := a.tasks[ref.Node()]; !hasTask {
		a.tasks[ref.Node()] = Task{ref.Use, fmt.Sprintf(format, args...)}
	}
}

// selector returns the expression x.name of which a reference is the name, or nil.
func (ref reference) selector() *ast.SelectorExpr {
	if ref.ParentEdgeKind() == edge.SelectorExpr_Sel {
		return ref.Parent().Node().(*ast.SelectorExpr)
	}
	return nil
}

// clash says why a reference cannot simply take another name, or returns "".
func (a *assessment) clash(ref reference, name string) string {
	info, ident, selector := ref.pkg.TypesInfo, ref.Node().(*ast.Ident), ref.selector()
	const taken = "the service already uses that name here"
	var holder types.Type // the type in which the name must be free
	switch {
	case info.Defs[ident] != nil: // A struct embeds the type.
		field := slices.Collect(ref.Enclosing((*ast.Field)(nil)))[0]
		if a.symbols[ref.What].Type != "struct" && field.Node().(*ast.Field).Tag == nil {
			return "this struct embeds it without a tag, so its name is the name of a JSON member"
		}
		structure := field.Parent().Parent()
		holder = info.TypeOf(structure.Node().(ast.Expr))
		if spec, ok := structure.Parent().Node().(*ast.TypeSpec); ok {
			holder = info.TypeOf(spec.Name)
		}
	case info.Selections[selector] != nil && (ref.kind == embedded || a.typeID(deref(info.Selections[selector].Recv())) == ""):
		holder = info.Selections[selector].Recv()
	case ref.kind == embedded && ref.ParentEdgeKind() == edge.KeyValueExpr_Key:
		holder = info.TypeOf(ref.Parent().Parent().Node().(ast.Expr))
	}
	if holder != nil && name != ident.Name {
		// A sibling in the SDK's own struct gives its name up in NEW. The index is set for an ambiguous name too.
		other, index, _ := types.LookupFieldOrMethod(holder, true, ref.pkg.Types, name)
		if index != nil && (!isMember(ref.What) || ownerOf(a.ids[other]) != ownerOf(ref.What)) {
			return taken
		}
	}
	if selector == nil && ref.kind == named && !isMember(ref.What) { // It comes from a dot import.
		if _, other := ref.pkg.Types.Scope().Innermost(ident.Pos()).LookupParent(name, ident.Pos()); other != nil && other.Pkg() != info.Uses[ident].Pkg() {
			return taken
		}
	}
	return ""
}

// regroup turns client.Old.Method into client.New.Method for an operation that
// moved to another tag. It returns false if the reference has no such form.
func (a *assessment) regroup(ref reference, f *fate) bool {
	if method := ref.selector(); method != nil {
		if group, ok := ast.Unparen(method.X).(*ast.SelectorExpr); ok && a.typeID(deref(ref.pkg.TypesInfo.TypeOf(group.X))) == "api.Client" {
			for _, g := range a.report.Now().Groups {
				if "api."+g.TypeName == ownerOf(f.now.ID) {
					a.edit(group.Sel, "api.Client."+group.Sel.Name, g.Name)
					return true
				}
			}
		}
	}
	return false
}

// getterOf returns the name of a field's getter, and the type that it returns. Both are empty if it has none.
func getterOf(field *model.Symbol) (name, typ string) {
	if field.Getter == nil {
		return "", ""
	}
	return lastName(field.Getter.ID), strings.TrimPrefix(field.Getter.Type, "func() ")
}

// readThroughGetter turns a read of a field that became optional into a call of
// its getter. It returns false if the reference is anything but such a read.
func (a *assessment) readThroughGetter(ref reference, f *fate) bool {
	info, selector := ref.pkg.TypesInfo, ref.selector()
	if info.Selections[selector] == nil || info.Selections[selector].Kind() != types.FieldVal || needsVariable(info, ref.Parent()) {
		return false
	}
	getter, returns := getterOf(f.now)
	field := lastName(f.now.ID)
	callable := getter != "" && a.hasMethods(info, selector) && a.clash(ref, getter) == ""
	switch {
	case callable && returns == f.oldType:
		a.edit(selector.Sel, f.id, getter+"()")
	case f.now.Type == optional(f.oldType) && a.clash(ref, field) == "":
		a.edit(selector.Sel, f.id, field+".Value()")
	case callable && returns == "*"+f.oldType && a.readOnThroughGetters(info, ref.Parent()):
		a.edit(selector.Sel, f.id, getter+"()")
	case f.now.Type == "*"+f.oldType && a.clash(ref, field) == "" && a.readOnThroughGetters(info, ref.Parent()):
		a.edit(selector.Sel, f.id, field) // The getters that follow are safe on nil.
	default:
		return false
	}
	return true
}

// readOnThroughGetters rewrites what follows a struct that may now be nil, as
// in x.GetPlace().GetVillage(). That keeps the meaning only if it ends in a
// getter that returns what the field held. Otherwise it changes nothing and returns false.
func (a *assessment) readOnThroughGetters(info *types.Info, value inspector.Cursor) bool {
	selector, ok := value.Parent().Node().(*ast.SelectorExpr)
	if !ok {
		return false
	}
	f := a.fateOf(a.ids[info.Uses[selector.Sel]])
	if f.now == nil || info.Selections[selector].Kind() != types.FieldVal {
		return false
	}
	getter, returns := getterOf(f.now)
	isPointer := strings.HasPrefix(f.oldType, "*") // Its getter gives the same pointer, nil or not.
	if returns == f.oldType || !isPointer && returns == "*"+f.oldType && a.readOnThroughGetters(info, value.Parent()) {
		a.edit(selector.Sel, f.id, getter+"()")
		return true
	}
	return false
}

// hasMethods reports whether the pointer methods of a selected field's struct can be called where the field is read.
func (a *assessment) hasMethods(info *types.Info, selector *ast.SelectorExpr) bool {
	selection := info.Selections[selector]
	owner, path := selection.Recv(), selection.Index()
	for _, i := range path[:len(path)-1] {
		owner = deref(owner).Underlying().(*types.Struct).Field(i).Type()
	}
	// A type that is defined from a model, or from a pointer to one, has its fields and none of its methods.
	_, isDefined := types.Unalias(selection.Recv()).(*types.Named)
	if a.typeID(deref(owner)) == "" || isDefined && deref(selection.Recv()) != selection.Recv() {
		return false
	}
	return selection.Indirect() || info.Types[selector.X].Addressable()
}

// needsVariable reports whether an expression, or a part of it, is written to or has its address taken.
func needsVariable(info *types.Info, expr inspector.Cursor) bool {
	parent := expr.Parent()
	_, isArray := info.TypeOf(expr.Node().(ast.Expr)).Underlying().(*types.Array)
	switch expr.ParentEdgeKind() {
	case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
		return true
	case edge.UnaryExpr_X:
		return parent.Node().(*ast.UnaryExpr).Op == token.AND
	case edge.SliceExpr_X:
		return isArray
	case edge.IndexExpr_X, edge.ParenExpr_X:
		return needsVariable(info, parent)
	case edge.SelectorExpr_X:
		selection := info.Selections[parent.Node().(*ast.SelectorExpr)]
		if method, ok := selection.Obj().(*types.Func); ok {
			receiver := method.Signature().Recv().Type()
			return deref(receiver) != receiver && deref(selection.Recv()) == selection.Recv()
		}
		return needsVariable(info, parent)
	}
	return false
}

// plan applies the edits to the files as they were parsed.
func (a *assessment) plan() Plan {
	p := Plan{Files: map[string][]byte{}, Sources: a.sources, Left: slices.SortedFunc(maps.Values(a.tasks), func(x, y Task) int { return compareUses(x.Use, y.Use) })}
	done := map[string]int{} // how much of each source is copied
	for _, node := range slices.SortedFunc(maps.Keys(a.edits), func(x, y ast.Node) int { return int(x.Pos() - y.Pos()) }) {
		file, edit := a.fset.File(node.Pos()), a.edits[node]
		name, at := file.Name(), file.Offset(node.Pos())
		p.Files[name] = append(append(p.Files[name], a.sources[name][done[name]:at]...), edit.New...)
		done[name], p.Edits = at+len(edit.Old), append(p.Edits, edit)
	}
	for name, at := range done {
		p.Files[name] = append(p.Files[name], a.sources[name][at:]...)
		// A name of another length upsets alignment. A file that gofmt would change keeps its own style.
		if before, err := format.Source(a.sources[name]); err == nil && bytes.Equal(before, a.sources[name]) {
			if after, err := format.Source(p.Files[name]); err == nil {
				p.Files[name] = after
			}
		}
	}
	slices.SortFunc(p.Edits, func(x, y Edit) int { return compareUses(x.Use, y.Use) })
	return p
}
