package usage

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dfogen/dfogen/gen/model"
)

// catalogue holds the symbols of one SDK, with what belongs to each type of package wire.
type catalogue struct {
	symbols  map[string]Symbol
	parts    map[string][]string // its fields, or its constants and the function that lists them
	variants map[string][]string // the types that a union can hold
}

func newCatalogue(symbols map[string]Symbol) catalogue {
	c := catalogue{symbols, map[string][]string{}, map[string][]string{}}
	for _, id := range slices.Sorted(maps.Keys(symbols)) {
		switch typ, owner := symbols[id].Type, ownerOf(id); {
		case !strings.HasPrefix(id, "wire.") || c.form(id) != "":
		case typ == "variant":
			c.variants[owner] = append(c.variants[owner], model.Mentions(id)[1])
		case !isMember(id):
			enum := strings.Join(model.Mentions(typ), "")
			c.parts[enum] = append(c.parts[enum], id)
		case !strings.HasPrefix(typ, "func("):
			c.parts[owner] = append(c.parts[owner], id)
		}
	}
	return c
}

// modelled returns what [Symbols] would find in the SDK that this dfogen writes for a model.
func modelled(m *model.Model) map[string]Symbol {
	all := map[string]Symbol{}
	for id, s := range m.Symbols() {
		all[id] = Symbol{Type: s.Type, Key: phrase(s.Role == model.RoleConstant, strconv.Quote(s.Value))}
	}
	for _, d := range m.Decls {
		for _, f := range d.Fields {
			field := Symbol{Type: f.Type.Qualified()}
			switch d.Form {
			case model.Struct:
				field.Key = strconv.Quote(f.JSON)
			case model.Tuple:
				field.Key = strconv.Quote(f.Name) // as in its json tag
			}
			all["wire."+d.Name+"."+f.Name] = field
		}
	}
	return all
}

// form returns "struct", "interface" or "type" for a type, and "" for any other symbol.
func (c catalogue) form(id string) string {
	word, _, _ := strings.Cut(c.symbols[id].Type, " ")
	return phrase(word == "struct" || word == "interface" || word == "type", word)
}

// key tells a part from the others of its type. A field that holds no JSON member is known by its Go name.
func (c catalogue) key(part string) string {
	return cmp.Or(c.symbols[part].Key, strings.TrimPrefix(part, ownerOf(part)))
}

// outline says what JSON a type holds, without the names of any types.
func (c catalogue) outline(id string) string {
	var keys []string
	for _, part := range c.parts[id] {
		keys = append(keys, c.symbols[part].Key)
	}
	slices.Sort(keys)
	return model.Respell(c.symbols[id].Type, func(string) string { return "" }) + strings.Join(keys, "")
}

// names pairs the symbols of the SDK on disk with those that this dfogen gives
// the same contract. An older dfogen may have named them otherwise.
//
// Components and package api keep their names. From them the pairing follows
// what cannot depend on the generator: JSON names, values and positions.
type names struct {
	disk, model catalogue

	ids    map[string]string // from an ID on disk to the model's
	taken  map[string]bool   // the model's IDs that are paired
	paired []string          // the IDs on disk, in the order of their pairing
}

func pairNames(symbols map[string]Symbol, m *model.Model) *names {
	n := &names{disk: newCatalogue(symbols), model: newCatalogue(modelled(m)), ids: map[string]string{}, taken: map[string]bool{}}
	for _, d := range m.Decls {
		if d.Component != "" {
			n.pair("wire."+d.Name, "wire."+d.Name)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(symbols)) {
		if strings.HasPrefix(id, "api.") {
			n.pair(id, id)
		}
	}
	// Pairing variants takes a guess, so each union waits until all that is certain is paired.
	for next, followed := 0, 0; next < len(n.paired); next++ {
		for ; followed < len(n.paired); followed++ {
			n.follow(n.paired[followed])
		}
		n.pairVariants(n.paired[next])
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
	return phrase(!n.taken[id], id)
}

// pair gives a symbol on disk its counterpart, unless it has one or the two are unlike. Several may have the same.
func (n *names) pair(onDisk, inModel string) {
	exist := n.disk.symbols[onDisk].Type != "" && n.model.symbols[inModel].Type != ""
	if exist && n.ids[onDisk] == "" && n.disk.form(onDisk) == n.model.form(inModel) {
		n.ids[onDisk], n.taken[inModel] = inModel, true
		n.paired = append(n.paired, onDisk)
	}
}

// follow pairs the types that two paired symbols mention, and the parts of two paired types.
func (n *names) follow(id string) {
	onDisk, inModel := model.Mentions(n.disk.symbols[id].Type), model.Mentions(n.model.symbols[n.ids[id]].Type)
	if len(onDisk) == len(inModel) {
		for i := range onDisk {
			n.pair(onDisk[i], inModel[i])
		}
	}
	byKey := map[string]string{}
	for _, part := range n.model.parts[n.ids[id]] {
		byKey[n.model.key(part)] = part
	}
	for _, part := range n.disk.parts[id] {
		n.pair(part, byKey[n.disk.key(part)])
	}
}

// pairVariants pairs each variant of a union with the one that holds the same
// JSON. Among several, the names must single one out.
func (n *names) pairVariants(union string) {
	byOutline := map[string][]string{}
	for _, id := range n.model.variants[n.ids[union]] {
		byOutline[n.model.outline(id)] = append(byOutline[n.model.outline(id)], id)
	}
	for _, id := range n.disk.variants[union] {
		best, most := "", -1
		for _, rival := range byOutline[n.disk.outline(id)] {
			// A list of one paired type cannot be the list of another.
			held := model.Mentions(n.disk.symbols[id].Type)
			if held != nil && n.ids[held[0]] != "" && !slices.Contains(model.Mentions(n.model.symbols[rival].Type), n.ids[held[0]]) {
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
		n.pair(id, best)
	}
}

// phrase returns words if they apply.
func phrase(applies bool, words string) string {
	if applies {
		return words
	}
	return ""
}
