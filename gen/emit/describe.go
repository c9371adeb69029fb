package emit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// declDoc says what a type is, where it is used and which operations carry it, and then what the contract says of it.
func (e *emitter) declDoc(d *model.Decl) []string {
	if d == e.Unknown {
		return []string{d.Name + ` holds the JSON of a variant that the contract did not have when this package was
			generated. Every union can hold one, and its getters decode that JSON at each call.`}
	}
	var lead, more string
	switch uses := usesOf(d); {
	case d.Form == model.Defined:
		return []string{d.Name + " lets a union hold a value of type " + d.Underlying.String() + "."}
	case d.Form == model.Box:
		lead = d.Name + " wraps a value of type " + link(d.Fields[0].Type) + ", so that it can be encoded and decoded by itself."
		if uses != "" {
			lead += " It is " + uses + "."
		}
	case uses == "":
		lead = d.Name + " is declared by the contract, though no operation and no other type names it."
	default:
		lead = d.Name + " is " + uses + "."
	}
	if d.Form == model.Union {
		var links []string
		for _, t := range e.Implementers(d) {
			links = append(links, link(t))
		}
		if more = "It holds " + series(links, "or") + "."; d.Discriminator != "" {
			more += fmt.Sprintf(" The JSON member %q tells them apart.", d.Discriminator)
		}
	}
	lead = sentences(lead, more, carriers(d, model.AsBody), carriers(d, model.AsReply))
	if d.Component == "" {
		return []string{lead}
	}
	if d.Component != d.Name {
		lead += fmt.Sprintf(" The contract calls it %q.", d.Component)
	}
	return []string{lead, d.Schema.Description, deprecation(d.Schema.Deprecated)}
}

// link spells a type, as a doc link if it is one of package wire.
func link(t model.Type) string {
	if t.Kind == model.Named || t.Kind == model.Pointer {
		return "[" + t.String() + "]"
	}
	return t.String()
}

// namedUses is how many of a type's uses its doc comment names.
const namedUses = 3

// usesOf completes the sentence "The type is ...", or returns "" if nothing uses it.
func usesOf(d *model.Decl) string {
	var phrases []string
	for i, use := range d.Uses[:min(len(d.Uses), namedUses)] {
		role, of := describeUse(use)
		if i > 0 {
			if before, _ := describeUse(d.Uses[i-1]); before == role {
				role = "of"
			}
		}
		phrases = append(phrases, role+" "+of)
	}
	if len(d.Uses) > namedUses {
		return series(phrases, "and") + ", among other uses"
	}
	return series(phrases, "and")
}

// describeUse returns what a type is at one spot, such as "an item of", and that spot.
func describeUse(use model.Use) (role, of string) {
	switch use.As {
	case model.AsField:
		role, of = "the type of", "["+use.Owner.Name+"]."+use.Field.Name
	case model.AsPart:
		role, of = "a variant of", "["+use.Owner.Name+"]"
	case model.AsParameter:
		role, of = "the type of", fmt.Sprintf("the parameter %q of %s", use.Field.JSON, use.Operation.FullName())
	case model.AsBody:
		role, of = "the request body of", use.Operation.FullName()
	case model.AsReply:
		role, of = "the reply of", use.Operation.FullName()
	case model.AsRefusal:
		role, of = "the body of a refusal of", use.Operation.FullName()
	}
	for t := use.Type; t.Elem != nil; t = *t.Elem {
		if t.Kind == model.List || t.Kind == model.Map {
			if use.As == model.AsBody || use.As == model.AsReply {
				of = role + " " + of
			}
			return "an element of", of
		}
	}
	return role, of
}

// carriers names the operations whose requests, or whose replies, have a type
// somewhere in them. It returns "" if the type's uses have named them all.
func carriers(d *model.Decl, as model.UseKind) string {
	where, ops := "It is sent in requests of ", d.SentBy
	if as == model.AsReply {
		where, ops = "It comes in replies of ", d.ReturnedBy
	}
	var names []string
	isNews := false
	for _, op := range ops {
		names = append(names, op.FullName())
		isNews = isNews || !slices.ContainsFunc(d.Uses[:min(len(d.Uses), namedUses)], func(use model.Use) bool { return use.Operation == op })
	}
	if !isNews {
		return ""
	}
	if len(names) > model.MaxCarriers {
		names[model.MaxCarriers] = "others"
	}
	return where + series(names, "and") + "."
}

func series(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + conjunction + " " + items[len(items)-1]
}

func sentences(all ...string) string { return strings.TrimSpace(strings.Join(all, " ")) }

func deprecation(deprecated bool) string {
	if deprecated {
		return "Deprecated: the contract marks this as deprecated."
	}
	return ""
}

// fieldDoc gives the contract's words for a field, and the facts that its type and tags do not show.
func fieldDoc(f *model.Field, description string, deprecated bool) []string {
	var facts []string
	if f.Strict {
		facts = append(facts, "Strict: a reply that lacks it is a contract violation.")
	}
	if f.Const != nil {
		facts = append(facts, "A constant: encoding fills it in if it is left zero.")
	} else if f.Schema.Default != nil && string(f.Schema.Default) != "null" {
		facts = append(facts, "Default: "+string(f.Schema.Default)+".")
	}
	if f.ReadOnly {
		facts = append(facts, "Read-only: requests leave it out.")
	}
	if f.WriteOnly {
		facts = append(facts, "Write-only: responses do not have it.")
	}
	facts = append(facts, constraints(f.Schema))
	return []string{description, sentences(facts...), deprecation(deprecated)}
}

// constraints lists those of a schema, or of its one branch beside null.
func constraints(s *load.Schema) string {
	all := s.Constraints
	if len(all) == 0 && len(s.AnyOf) == 2 && slices.Equal(s.AnyOf[1].Types, []string{"null"}) {
		all = s.AnyOf[0].Constraints
	}
	if len(all) == 0 {
		return ""
	}
	var terms []string
	for _, keyword := range slices.Sorted(maps.Keys(all)) {
		terms = append(terms, keyword+" "+string(all[keyword]))
	}
	return "Constraints: " + strings.Join(terms, ", ") + "."
}
