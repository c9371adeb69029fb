package usage

import (
	"cmp"
	"go/constant"
	"go/types"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/drift"
	"github.com/dfogen/dfogen/gen/model"
)

// names pairs the symbols of the SDK on disk with those that this dfogen gives
// the same contract. An older dfogen may have named them otherwise.
//
// A component and an operation keep their names. From them the pairing follows
// what cannot depend on the generator: JSON names, values and positions.
type names struct {
	symbols map[string]Symbol
	within  map[string][]string // for a type on disk: its constants, its variants and its list of values
	decls   map[string]*model.Decl

	ids    map[string]string // from an ID on disk to the model's
	taken  map[string]bool   // the model's IDs that are paired
	queue  []string          // paired types whose contents are still to pair
	unions []string          // paired unions, whose variants wait until all else is paired
}

func pairNames(symbols map[string]Symbol, r *drift.Report) *names {
	n := &names{symbols: symbols, within: map[string][]string{}, decls: map[string]*model.Decl{}, ids: map[string]string{}, taken: map[string]bool{}}
	ids := slices.Sorted(maps.Keys(symbols))
	for _, id := range ids {
		if !strings.HasPrefix(id, "wire.") {
			continue
		} else if typ := symbols[id].Type; typ == "variant" {
			n.within[ownerOf(id)] = append(n.within[ownerOf(id)], model.Mentions(id)[1])
		} else if mentions := model.Mentions(typ); !isMember(id) && len(mentions) == 1 && !strings.HasPrefix(typ, "type ") {
			n.within[mentions[0]] = append(n.within[mentions[0]], id)
		}
	}
	for _, d := range r.Was().Decls {
		n.decls["wire."+d.Name] = d
	}
	for _, d := range r.Was().Decls {
		if d.Component != "" {
			n.pairTypes("wire."+d.Name, "wire."+d.Name)
		}
	}
	for _, id := range ids {
		if was, _ := r.Fate(id); was != nil && strings.HasPrefix(id, "api.") {
			if onDisk, modelled := model.Mentions(symbols[id].Type), model.Mentions(was.Type); len(onDisk) == len(modelled) {
				for i := range onDisk {
					n.pairTypes(onDisk[i], modelled[i])
				}
			}
		}
	}
	for len(n.queue)+len(n.unions) > 0 {
		if len(n.queue) > 0 {
			id := n.queue[0]
			n.queue = n.queue[1:]
			n.pairContents(id, n.decls[n.ids[id]])
		} else {
			id := n.unions[0]
			n.unions = n.unions[1:]
			n.pairVariants(id, n.decls[n.ids[id]])
		}
	}
	return n
}

// inModel returns the ID that this dfogen gives a symbol on disk. It returns ""
// if the symbol has no counterpart, and its name has gone to another.
func (n *names) inModel(id string) string {
	if paired, ok := n.ids[id]; ok {
		return paired
	}
	switch checked, isCheck := strings.CutPrefix(id, "strict."); {
	case isCheck:
		return "strict." + lastName(n.inModel("wire."+checked))
	case isMember(id):
		id = model.Respell(id, n.inModel)
	}
	if n.taken[id] {
		return ""
	}
	return id
}

// pair gives a symbol on disk its counterpart, unless it has one. Several may have the same.
func (n *names) pair(onDisk, modelled string) bool {
	if n.symbols[onDisk].Type == "" || n.ids[onDisk] != "" {
		return false
	}
	n.ids[onDisk], n.taken[modelled] = modelled, true
	return true
}

func (n *names) pairTypes(onDisk, modelled string) {
	if d := n.decls[modelled]; d != nil && formOf(d) == strings.Fields(n.symbols[onDisk].Type + " none")[0] && n.pair(onDisk, modelled) {
		n.queue = append(n.queue, onDisk)
	}
}

// formOf returns the first word of a declaration's [Symbol.Type].
func formOf(d *model.Decl) string {
	switch d.Form {
	case model.Union:
		return "interface"
	case model.Enum, model.Defined:
		return "type"
	}
	return "struct"
}

// pairBases pairs the declared types under the pointers, lists, maps and Opts of two types.
func (n *names) pairBases(onDisk string, modelled model.Type) {
	if mentions := model.Mentions(onDisk); mentions != nil && modelled.Base() != nil {
		n.pairTypes(mentions[0], "wire."+modelled.Base().Name)
	}
}

func (n *names) pairContents(id string, d *model.Decl) {
	prefix := "wire." + d.Name + "."
	switch d.Form {
	case model.Union:
		n.unions = append(n.unions, id)
	case model.Defined:
		n.pairBases(n.symbols[id].Type, d.Underlying)
	case model.Enum:
		byValue := map[string]string{}
		for _, v := range d.Values {
			byValue[v.Text] = v.Name
		}
		for _, symbol := range n.within[id] {
			if value, isConstant := n.valueOf(symbol); !isConstant {
				n.pair(symbol, "wire."+d.ValuesFunc)
			} else if name, ok := byValue[value]; ok {
				n.pair(symbol, "wire."+name)
			}
		}
	default:
		onDisk := n.fields(id)
		for _, f := range d.AllFields() {
			name := cmp.Or(onDisk[f.JSON], f.Name)
			if n.pair(id+"."+name, prefix+f.Name) {
				n.pairBases(n.symbols[id+"."+name].Type, f.Type)
			}
		}
	}
}

func (n *names) valueOf(id string) (value string, isConstant bool) {
	c, isConstant := n.symbols[id].Object.(*types.Const)
	switch {
	case !isConstant:
		return "", false
	case c.Val().Kind() == constant.String:
		return constant.StringVal(c.Val()), true
	}
	return c.Val().String(), true
}

// fields returns the Go names of a struct's fields on disk, by their JSON names.
func (n *names) fields(id string) map[string]string {
	byJSON := map[string]string{}
	if s, ok := n.symbols[id].Object.Type().Underlying().(*types.Struct); ok {
		for i := range s.NumFields() {
			if name, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ","); name != "" && name != "-" {
				byJSON[name] = s.Field(i).Name()
			}
		}
	}
	return byJSON
}

// pairVariants pairs each variant that nothing else has paired with the one
// that holds the same JSON. Among several, the names must single one out.
func (n *names) pairVariants(union string, d *model.Decl) {
	byOutline := map[string][]string{}
	for _, v := range d.Variants {
		held := v.Type.Base()
		byOutline[outlineOf(held)] = append(byOutline[outlineOf(held)], "wire."+held.Name)
	}
	for _, id := range n.within[union] {
		best, most := "", -1
		for _, rival := range byOutline[n.outlineOnDisk(id)] {
			// A list of one paired type cannot be the list of another.
			if held := model.Mentions(n.symbols[id].Type); held != nil && n.ids[held[0]] != "" && n.ids[held[0]] != "wire."+n.decls[rival].Underlying.Base().Name {
				continue
			}
			shared := len(slices.DeleteFunc(model.Words(rival), func(word string) bool { return !slices.Contains(model.Words(id), word) }))
			if rival == id {
				shared = math.MaxInt
			}
			if shared > most {
				best, most = rival, shared
			} else if shared == most {
				best = ""
			}
		}
		n.pairTypes(id, best)
	}
}

// An outline is what a type holds, without the names of any types.

func unnamedType(string) string { return "" }

func outlineOf(d *model.Decl) string {
	var parts []string
	for _, f := range d.Fields {
		if d.Form == model.Struct && f.JSON != "" {
			parts = append(parts, f.JSON)
		}
	}
	for _, v := range d.Values {
		parts = append(parts, v.Text)
	}
	if d.Form == model.Defined {
		parts = []string{model.Respell(d.Underlying.Qualified(), unnamedType)}
	}
	slices.Sort(parts)
	return formOf(d) + " " + strings.Join(parts, "\x00")
}

func (n *names) outlineOnDisk(id string) string {
	form, underlying, _ := strings.Cut(n.symbols[id].Type, " ")
	parts := slices.Collect(maps.Keys(n.fields(id)))
	for _, symbol := range n.within[id] {
		if value, isConstant := n.valueOf(symbol); isConstant {
			parts = append(parts, value)
		}
	}
	if form == "type" && parts == nil {
		parts = []string{model.Respell(underlying, unnamedType)}
	}
	slices.Sort(parts)
	return form + " " + strings.Join(parts, "\x00")
}

// phrase returns words if they apply.
func phrase(applies bool, words string) string {
	if applies {
		return words
	}
	return ""
}
