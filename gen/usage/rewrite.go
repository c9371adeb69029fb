package usage

import (
	"bytes"
	"cmp"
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

// rewriter decides what happens to each reference that breaks. Every edit
// replaces one identifier, so no two edits can overlap.
type rewriter struct {
	*assessment
	edits map[ast.Node]Edit
	tasks map[ast.Node]Task
	decls map[string]*model.Decl // of NEW, by ID
}

func newRewriter(a *assessment) *rewriter {
	w := &rewriter{a, map[ast.Node]Edit{}, map[ast.Node]Task{}, map[string]*model.Decl{}}
	for _, d := range a.report.Now().Decls {
		w.decls["wire."+d.Name] = d
	}
	return w
}

// settle reports whether a reference breaks. If it does, settle records an edit or a task for it.
func (w *rewriter) settle(ref reference, f *fate) (breaks bool) {
	id := ref.use.What
	retyped := f.now != nil && f.oldType != f.now.Type && ref.kind != embedded && !w.onlyCallsGetter(ref, f)
	moved := f.now != nil && isMember(id) && ownerOf(f.now.ID) != w.idNow(ownerOf(id))
	if f.now != nil && !retyped && !moved && ownName(f.now.ID) == ownName(id) {
		return false
	}
	_, isEdited := w.edits[ref.node]
	switch {
	case isEdited && ref.kind == named: // The reference before it has turned it into a getter.
	case f.now == nil:
		w.leaveUnlessSettled(ref, drift.Quote(id)+" is gone"+w.replacementOf(f))
	case ref.kind == guessed:
		w.leaveUnlessSettled(ref, fmt.Sprintf("build constraints keep this file from being checked, and it may use %s, which %s", drift.Quote(id), becomes(id, f)))
	case ref.kind == mirrored:
		w.leave(ref, fmt.Sprintf("this interface method stands for %s, which %s", drift.Quote(id), becomes(id, f)))
	case w.isDerived(ref.node.Pos()):
		w.leave(ref, fmt.Sprintf("files that use cgo are not rewritten, and %s %s", drift.Quote(id), becomes(id, f)))
	case retyped:
		if !w.readThroughGetter(ref, f) {
			w.leave(ref, drift.Quote(id)+" "+becomes(id, f)+w.hint(ref, f)+w.replacementOf(f))
		}
	default:
		if obstacle := cmp.Or(w.clash(ref, ownName(f.now.ID)), w.regroup(ref, f, moved)); obstacle != "" {
			w.leave(ref, fmt.Sprintf("%s %s, but %s", drift.Quote(id), becomes(id, f), obstacle))
		} else {
			w.edit(ref.node.(*ast.Ident), id, ownName(f.now.ID))
		}
	}
	return true
}

// onlyCallsGetter reports whether a reference is to a struct that becomes a
// pointer, and only leads to one of its getters. Those are safe on nil.
func (w *rewriter) onlyCallsGetter(ref reference, f *fate) bool {
	if ref.kind != named || f.now.Type != "*"+f.oldType || selectorOf(ref.cursor) == nil {
		return false
	}
	next, ok := ref.cursor.Parent().Parent().Node().(*ast.SelectorExpr)
	if !ok {
		return false
	}
	method := w.fateOf(w.ids[ref.pkg.TypesInfo.Uses[next.Sel]]).was
	return method != nil && method.Role == model.RoleGetter
}

// becomes completes a sentence about a symbol that is not gone.
func becomes(id string, f *fate) string {
	if f.oldType == f.now.Type {
		return "is now " + drift.Quote(f.now.ID)
	}
	return fmt.Sprintf("%shas the type %s, and had %s",
		phrase(ownName(f.now.ID) != ownName(id), "is now "+drift.Quote(f.now.ID)+", "), drift.Quote(f.now.Type), drift.Quote(f.diskType))
}

// hint says how to set a field that became optional.
func (w *rewriter) hint(ref reference, f *fate) string {
	role, _ := ref.cursor.ParentEdge()
	outer, _ := ref.cursor.Parent().ParentEdge()
	isSet := role == edge.KeyValueExpr_Key || outer == edge.AssignStmt_Lhs
	return phrase(isSet && f.now.Type == optional(f.oldType), "; set it with `codec.Some(value)`")
}

func optional(typ string) string { return "codec.Opt[" + typ + "]" }

// replacementOf names the method that likely does the work of one that is gone or changed.
func (w *rewriter) replacementOf(f *fate) string {
	for _, c := range w.report.Changes {
		if f.was == nil || c.Replacements == nil || f.was.Role != model.RoleCall || !slices.Contains(c.Reach.Broken, f.was.ID) {
			continue
		}
		for _, op := range w.report.Now().Operations() {
			if drift.OperationOf(op.Source) == c.Replacements[0] {
				return "; the likely replacement is " + drift.Quote(op.FullName())
			}
		}
	}
	return ""
}

func (w *rewriter) edit(ident *ast.Ident, id, text string) {
	if delete(w.tasks, ident); text != ident.Name {
		w.edits[ident] = Edit{w.useAt(ident.Pos(), id), ident.Name, text}
	}
}

func (w *rewriter) leave(ref reference, why string) { w.tasks[ref.node] = Task{ref.use, why} }

// leaveUnlessSettled keeps the first task of a reference, since that says the most.
func (w *rewriter) leaveUnlessSettled(ref reference, why string) {
	if _, hasTask := w.tasks[ref.node]; !hasTask {
		w.leave(ref, why)
	}
}

// selectorOf returns the expression x.name of which a reference is the name, or nil.
func selectorOf(cursor inspector.Cursor) *ast.SelectorExpr {
	if role, _ := cursor.ParentEdge(); role == edge.SelectorExpr_Sel {
		return cursor.Parent().Node().(*ast.SelectorExpr)
	}
	return nil
}

// clash says why a reference cannot simply take another name, or returns "".
func (w *rewriter) clash(ref reference, name string) string {
	info, ident, selector := ref.pkg.TypesInfo, ref.node.(*ast.Ident), selectorOf(ref.cursor)
	const taken = "the service already uses that name here"
	var holder types.Type // the type in which the name must be free
	switch role, _ := ref.cursor.ParentEdge(); {
	case info.Defs[ident] != nil: // A struct embeds the type.
		for enclosing := range ref.cursor.Enclosing((*ast.StructType)(nil)) {
			holder = info.TypeOf(enclosing.Node().(ast.Expr))
			if spec, ok := enclosing.Parent().Node().(*ast.TypeSpec); ok {
				holder = info.TypeOf(spec.Name)
			}
			break
		}
		for field := range ref.cursor.Enclosing((*ast.Field)(nil)) {
			if w.symbols[ref.use.What].Type != "struct" && field.Node().(*ast.Field).Tag == nil {
				return "this struct embeds it without a tag, so its name is the name of a JSON member"
			}
			break
		}
	case info.Selections[selector] != nil && (ref.kind == embedded || w.typeID(deref(info.Selections[selector].Recv())) == ""):
		holder = info.Selections[selector].Recv()
	case ref.kind == embedded && role == edge.KeyValueExpr_Key:
		holder = info.TypeOf(ref.cursor.Parent().Parent().Node().(ast.Expr))
	}
	if holder != nil && name != ident.Name {
		// A sibling in the SDK's own struct gives its name up in NEW. The index is set for an ambiguous name too.
		other, index, _ := types.LookupFieldOrMethod(holder, true, ref.pkg.Types, name)
		if index != nil && (!isMember(ref.use.What) || ownerOf(w.ids[other]) != ownerOf(ref.use.What)) {
			return taken
		}
	}
	if selector == nil && ref.kind == named && !isMember(ref.use.What) { // It comes from a dot import.
		if _, other := ref.pkg.Types.Scope().Innermost(ident.Pos()).LookupParent(name, ident.Pos()); other != nil && other.Pkg() != info.Uses[ident].Pkg() {
			return taken
		}
	}
	return ""
}

// regroup turns client.Old.Method into client.New.Method for an operation that
// moved to another tag. If it cannot, it says why.
func (w *rewriter) regroup(ref reference, f *fate, moved bool) (obstacle string) {
	if !moved {
		return ""
	}
	if method := selectorOf(ref.cursor); method != nil {
		if group, ok := ast.Unparen(method.X).(*ast.SelectorExpr); ok && w.typeID(deref(ref.pkg.TypesInfo.TypeOf(group.X))) == "api.Client" {
			for _, g := range w.report.Now().Groups {
				if "api."+g.TypeName == ownerOf(f.now.ID) {
					w.edit(group.Sel, "api.Client."+group.Sel.Name, g.Name)
					return ""
				}
			}
		}
	}
	return "it is called on a value of its old service"
}

// getterOf returns the name of a field's getter in NEW, and the type that it returns.
func (w *rewriter) getterOf(field *model.Symbol) (name, typ string) {
	if d := w.decls[ownerOf(field.ID)]; d != nil {
		for _, f := range d.AllFields() {
			if f.Name == lastName(field.ID) && f.Getter != nil {
				return f.Getter.Name, f.Getter.Type.Qualified()
			}
		}
	}
	return "", ""
}

// readThroughGetter turns a read of a field that became optional into a call of
// its getter. It returns false if the reference is anything but such a read.
func (w *rewriter) readThroughGetter(ref reference, f *fate) bool {
	info, selector := ref.pkg.TypesInfo, selectorOf(ref.cursor)
	if info.Selections[selector] == nil || info.Selections[selector].Kind() != types.FieldVal || needsVariable(info, ref.cursor.Parent()) {
		return false
	}
	getter, returns := w.getterOf(f.now)
	callable := getter != "" && w.hasMethods(info, selector) && w.clash(ref, getter) == ""
	switch {
	case callable && returns == f.oldType:
		w.edit(selector.Sel, ref.use.What, getter+"()")
	case f.now.Type == optional(f.oldType) && w.clash(ref, lastName(f.now.ID)) == "":
		w.edit(selector.Sel, ref.use.What, lastName(f.now.ID)+".Value()")
	case callable && returns == "*"+f.oldType && w.readOnThroughGetters(info, ref.cursor.Parent()):
		w.edit(selector.Sel, ref.use.What, getter+"()")
	case f.now.Type == "*"+f.oldType && w.clash(ref, lastName(f.now.ID)) == "" && w.readOnThroughGetters(info, ref.cursor.Parent()):
		w.edit(selector.Sel, ref.use.What, lastName(f.now.ID)) // The getters that follow are safe on nil.
	default:
		return false
	}
	return true
}

// readOnThroughGetters rewrites what follows a struct that may now be nil, as
// in x.GetPlace().GetVillage(). That keeps the meaning only if it ends in a
// getter that returns what the field held. Otherwise it changes nothing and returns false.
func (w *rewriter) readOnThroughGetters(info *types.Info, value inspector.Cursor) bool {
	selector, ok := value.Parent().Node().(*ast.SelectorExpr)
	if !ok {
		return false
	}
	id := w.ids[info.Uses[selector.Sel]]
	f := w.fateOf(id)
	if f.now == nil || info.Selections[selector].Kind() != types.FieldVal {
		return false
	}
	getter, returns := w.getterOf(f.now)
	isPointer := strings.HasPrefix(f.oldType, "*") // Its getter gives the same pointer, nil or not.
	if returns == f.oldType || !isPointer && returns == "*"+f.oldType && w.readOnThroughGetters(info, value.Parent()) {
		w.edit(selector.Sel, id, getter+"()")
		return true
	}
	return false
}

// hasMethods reports whether the pointer methods of a selected field's struct can be called where the field is read.
func (w *rewriter) hasMethods(info *types.Info, selector *ast.SelectorExpr) bool {
	selection := info.Selections[selector]
	owner, path := selection.Recv(), selection.Index()
	for _, i := range path[:len(path)-1] {
		owner = deref(owner).Underlying().(*types.Struct).Field(i).Type()
	}
	// A type that is defined from a model, or from a pointer to one, has its fields and none of its methods.
	_, isDefined := types.Unalias(selection.Recv()).(*types.Named)
	if w.typeID(deref(owner)) == "" || isDefined && deref(selection.Recv()) != selection.Recv() {
		return false
	}
	return selection.Indirect() || info.Types[selector.X].Addressable()
}

// needsVariable reports whether an expression, or a part of it, is written to or has its address taken.
func needsVariable(info *types.Info, expr inspector.Cursor) bool {
	parent := expr.Parent()
	_, isArray := info.TypeOf(expr.Node().(ast.Expr)).Underlying().(*types.Array)
	switch role, _ := expr.ParentEdge(); role {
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
func (w *rewriter) plan() Plan {
	p := Plan{Files: map[string][]byte{}, Sources: w.sources, Left: slices.SortedFunc(maps.Values(w.tasks), func(a, b Task) int { return compareUses(a.Use, b.Use) })}
	done := map[string]int{} // how much of each source is copied
	for _, node := range slices.SortedFunc(maps.Keys(w.edits), func(a, b ast.Node) int { return int(a.Pos() - b.Pos()) }) {
		file, edit := w.fset.File(node.Pos()), w.edits[node]
		name, at := file.Name(), file.Offset(node.Pos())
		p.Files[name] = append(append(p.Files[name], w.sources[name][done[name]:at]...), edit.New...)
		done[name], p.Edits = at+len(edit.Old), append(p.Edits, edit)
	}
	for name, at := range done {
		p.Files[name] = append(p.Files[name], w.sources[name][at:]...)
		// A name of another length upsets alignment. A file that gofmt would change keeps its own style.
		if before, err := format.Source(w.sources[name]); err == nil && bytes.Equal(before, w.sources[name]) {
			if after, err := format.Source(p.Files[name]); err == nil {
				p.Files[name] = after
			}
		}
	}
	slices.SortFunc(p.Edits, func(a, b Edit) int { return compareUses(a.Use, b.Use) })
	return p
}
