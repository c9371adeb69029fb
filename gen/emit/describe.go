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
func (f *file) declDoc(d *model.Decl) []string {
	if d == f.Unknown {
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
		for _, t := range f.Implementers(d) {
			links = append(links, link(t))
		}
		if more = "It holds " + series(links, "or") + "."; d.Discriminator != "" {
			more += fmt.Sprintf(" The JSON member %q tells them apart.", d.Discriminator)
		}
	}
	lead = sentences(lead, more, carriers(d, "It is sent in requests of", d.SentBy), carriers(d, "It comes in replies of", d.ReturnedBy))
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

// namedUses returns the uses that a type's doc comment names.
func namedUses(d *model.Decl) []model.Use { return d.Uses[:min(len(d.Uses), model.MaxNamed)] }

// usesOf completes the sentence "The type is ...", or returns "" if nothing uses it.
func usesOf(d *model.Decl) string {
	var phrases []string
	for i, use := range namedUses(d) {
		if i > 0 && use.Role == d.Uses[i-1].Role {
			phrases = append(phrases, "of "+use.Spot)
		} else {
			phrases = append(phrases, use.Role+" of "+use.Spot)
		}
	}
	if len(d.Uses) > model.MaxNamed {
		return series(phrases, "and") + ", among other uses"
	}
	return series(phrases, "and")
}

// carriers finishes a sentence with the operations whose requests, or whose replies,
// have a type somewhere in them. It returns "" if the type's uses have named them all.
func carriers(d *model.Decl, lead string, operations []*model.Operation) string {
	var names []string
	isNews := false
	for _, op := range operations {
		names = append(names, op.FullName())
		isNews = isNews || !slices.ContainsFunc(namedUses(d), func(use model.Use) bool { return use.Operation == op })
	}
	if !isNews {
		return ""
	}
	if len(names) > model.MaxNamed {
		names[model.MaxNamed] = "others"
	}
	return lead + " " + series(names, "and") + "."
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

// fieldDoc returns the paragraphs above a field of package wire.
func fieldDoc(d *model.Decl, f *model.Field) []string {
	switch {
	case d.Form == model.Box:
		return nil
	case f == d.Additional:
		return []string{f.Name + " holds the JSON members that have no field of their own."}
	}
	return []string{f.Schema.Description, fieldFacts(f), deprecation(f.Schema.Deprecated)}
}

// fieldFacts says what the type and the tags of a field or a parameter do not show.
func fieldFacts(f *model.Field) string {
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
	return sentences(append(facts, constraints(f.Schema))...)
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
