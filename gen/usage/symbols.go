package usage

import (
	"fmt"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Symbol is an exported symbol of compiled code, with its type spelled as the model spells it.
type Symbol struct {
	Type   string
	Key    string       // a field's JSON name or a constant's value, quoted; empty for any other symbol
	Object types.Object // nil for a variant and for comparability
}

// Symbols returns the exported symbols of an SDK's packages, by ID.
func Symbols(sdk []*types.Package) map[string]Symbol {
	all := symbolTable{}
	for _, p := range sdk {
		var named []*types.Named
		for _, name := range p.Scope().Names() {
			o := p.Scope().Lookup(name)
			all.add(p.Name(), o, "")
			if t, ok := o.Type().(*types.Named); ok && t.Obj() == o && o.Exported() {
				named = append(named, t)
			}
		}
		for _, t := range named {
			all.attach(t, named)
		}
	}
	return all
}

type symbolTable map[string]Symbol

// attach adds the fields, methods and properties of one of a package's types.
func (all symbolTable) attach(t *types.Named, others []*types.Named) {
	id := spell(t)
	for method := range t.Methods() {
		all.add(id, method, "")
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for i := range u.NumFields() {
			all.add(id, u.Field(i), fieldKey(reflect.StructTag(u.Tag(i))))
		}
		if types.Comparable(t) {
			all[id+".(==)"] = Symbol{Type: "comparable"}
		}
	case *types.Interface:
		for method := range u.Methods() {
			all.add(id, method, "")
		}
		for _, other := range others {
			forms := []types.Type{other, types.NewPointer(other)}
			if i := slices.IndexFunc(forms, func(v types.Type) bool { return types.Implements(v, u) }); i >= 0 && other != t {
				all[id+".("+spell(forms[i])+")"] = Symbol{Type: "variant"}
			}
		}
	}
}

// add adds an object of a package or of a type, if it is exported.
func (all symbolTable) add(owner string, o types.Object, key string) {
	typ := spell(o.Type())
	switch o := o.(type) {
	case *types.Const:
		typ, key = "const "+typ, constantKey(o.Val())
	case *types.TypeName:
		typ = definition(o.Type())
	}
	if o.Exported() {
		all[owner+"."+o.Name()] = Symbol{typ, key, o}
	}
}

// fieldKey returns the [Symbol.Key] of a field. A name that a json tag cannot spell is in a member tag.
func fieldKey(tag reflect.StructTag) string {
	if name, ok := tag.Lookup("member"); ok {
		return strconv.Quote(name)
	}
	name, _, _ := strings.Cut(tag.Get("json"), ",")
	return phrase(name != "" && name != "-", strconv.Quote(name))
}

// constantKey returns the [Symbol.Key] of a constant. It spells a float as the model does.
func constantKey(v constant.Value) string {
	if v.Kind() == constant.Float {
		f, _ := constant.Float64Val(v)
		return strconv.Quote(strconv.FormatFloat(f, 'g', -1, 64))
	}
	return strconv.Quote(fmt.Sprint(constant.Val(v)))
}

// definition spells what a type is declared as.
func definition(t types.Type) string {
	if alias, ok := t.(*types.Alias); ok {
		return "type = " + spell(alias.Rhs())
	}
	switch t.Underlying().(type) {
	case *types.Struct:
		return "struct"
	case *types.Interface:
		return "interface"
	}
	return "type " + spell(t.Underlying())
}

// spell writes a type with package names for paths, and without the names of parameters.
func spell(t types.Type) string {
	if f, ok := t.(*types.Signature); ok {
		t = types.NewSignatureType(nil, nil, nil, unnamed(f.Params()), unnamed(f.Results()), f.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var all []*types.Var
	for v := range tuple.Variables() {
		all = append(all, types.NewParam(v.Pos(), v.Pkg(), "", v.Type()))
	}
	return types.NewTuple(all...)
}
