package usage

import (
	"go/types"
	"slices"
)

// Symbol is an exported symbol of compiled code, with its type spelled as the model spells it.
type Symbol struct {
	Type   string
	Object types.Object // nil for a variant and for comparability
}

// Symbols returns the exported symbols of an SDK's packages, by ID.
func Symbols(sdk []*types.Package) map[string]Symbol {
	all := map[string]Symbol{}
	for _, p := range sdk {
		var named []*types.Named
		for _, name := range p.Scope().Names() {
			if o := p.Scope().Lookup(name); o.Exported() {
				all[p.Name()+"."+name] = symbol(o)
				if t, ok := o.Type().(*types.Named); ok && t.Obj() == o {
					named = append(named, t)
				}
			}
		}
		for _, t := range named {
			attached(t, named, func(name string, s Symbol) { all[spell(t)+"."+name] = s })
		}
	}
	return all
}

// attached yields the fields, methods and properties of one of a package's types.
func attached(t *types.Named, others []*types.Named, yield func(name string, s Symbol)) {
	var members []types.Object
	for method := range t.Methods() {
		members = append(members, method)
	}
	switch u := t.Underlying().(type) {
	case *types.Struct:
		for field := range u.Fields() {
			members = append(members, field)
		}
		if types.Comparable(t) {
			yield("(==)", Symbol{Type: "comparable"})
		}
	case *types.Interface:
		for method := range u.Methods() {
			members = append(members, method)
		}
		for _, other := range others {
			forms := []types.Type{other, types.NewPointer(other)}
			if i := slices.IndexFunc(forms, func(v types.Type) bool { return types.Implements(v, u) }); i >= 0 && other != t {
				yield("("+spell(forms[i])+")", Symbol{Type: "variant"})
			}
		}
	}
	for _, o := range members {
		if o.Exported() {
			yield(o.Name(), symbol(o))
		}
	}
}

func symbol(o types.Object) Symbol {
	switch o := o.(type) {
	case *types.Const:
		return Symbol{"const " + spell(o.Type()), o}
	case *types.TypeName:
		if alias, ok := o.Type().(*types.Alias); ok {
			return Symbol{"type = " + spell(alias.Rhs()), o}
		}
		switch o.Type().Underlying().(type) {
		case *types.Struct:
			return Symbol{"struct", o}
		case *types.Interface:
			return Symbol{"interface", o}
		}
		return Symbol{"type " + spell(o.Type().Underlying()), o}
	}
	return Symbol{spell(o.Type()), o}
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
