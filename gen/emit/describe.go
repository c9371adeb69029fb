package emit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dfogen/dfogen/gen/load"
	"github.com/dfogen/dfogen/gen/model"
)

// declDoc says what the model knows of a type, and then what the contract says.
func declDoc(d *model.Decl) []string {
	what := "is an inline schema"
	switch {
	case d.Component == d.Name:
		what = "is the contract's schema of that name"
	case d.Component != "":
		what = fmt.Sprintf("is the contract's schema %q", d.Component)
	case d.Site != "" && d.Form == model.Enum:
		what = "lists the values of " + d.Site
	case d.Site != "":
		what = "is a value of " + d.Site
	}
	lead := d.Name + " " + what + "."
	if d.Component == "" {
		return []string{lead}
	}
	return []string{sentences(lead, carriers("Sent by", d.SentBy), carriers("Returned by", d.ReturnedBy)),
		d.Schema.Description, deprecation(d.Schema.Deprecated)}
}

func carriers(verb string, ops []*model.Operation) string {
	const most = 4
	if len(ops) == 0 {
		return ""
	}
	var names []string
	for _, op := range ops[:min(len(ops), most)] {
		names = append(names, op.FullName())
	}
	if len(ops) > most {
		names[most-1] = fmt.Sprintf("%d more", len(ops)-most+1)
	}
	return verb + " " + series(names, "and") + "."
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
		return "Deprecated: the contract marks it so."
	}
	return ""
}

// fieldDoc gives the contract's words for a field, and the facts that its type and tags do not show.
func fieldDoc(f *model.Field, description string, deprecated bool) []string {
	var facts []string
	if f.Strict {
		facts = append(facts, "Strict: a client cannot act without it.")
	}
	if f.Const != nil {
		facts = append(facts, "Filled in when left zero.")
	} else if f.Schema.Default != nil && string(f.Schema.Default) != "null" {
		facts = append(facts, "Default: "+string(f.Schema.Default)+".")
	}
	if f.Schema.ReadOnly {
		facts = append(facts, "Read-only.")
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
