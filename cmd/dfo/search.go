package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/internal/printable"
	"github.com/dfogen/dfogen/runtime/dfo"
)

func searchCommand(c *console) *cobra.Command {
	var choices []string
	cmd := &cobra.Command{
		Use:   "search QUESTION",
		Short: "Show how a question is understood, without fetching data",
		Long: `Show how a question is understood, without fetching data. Each reading has a
spec id, a sentence, and the roles that "fetch --entity" takes. A pipe gets
them on one line, between tabs.`,
		Example: `  dfo search "German aid to Congo, 2021 to 2022" --choose "Congo, Rep."`,
		Args:    argumentCount(1, 1, "give one question, in quotes"),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := c.client()
			if err != nil {
				return err
			}
			answer, err := c.search(cmd.Context(), client, args[0], choices)
			if err != nil {
				return err
			}
			return cmp.Or(c.showReadings(answer), c.requireReadings(answer, false))
		},
	}
	chooseFlag(cmd, &choices)
	return cmd
}

func chooseFlag(cmd *cobra.Command, choices *[]string) {
	cmd.Flags().StringArrayVar(choices, "choose", nil, "settle an ambiguity with this `OPTION`, a label or a number; repeat it for each")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("choose", cobra.NoFileCompletions))
}

// search asks the question and makes the given choices. On a terminal it then asks the user for any that remain.
func (c *console) search(ctx context.Context, client *dfo.Client, question string, choices []string) (*dfo.Answer, error) {
	defer c.progress("")
	var report func(dfo.Event)
	if c.errScreen.isTerminal() {
		report = func(e dfo.Event) {
			if e.Step != "" {
				c.progress("Searching: " + e.Step)
			}
		}
	}
	c.progress("Searching")
	answer, err := client.SearchStream(ctx, question, report)
	for err == nil {
		open := slices.DeleteFunc(slices.Clone(answer.Gaps), func(g dfo.Gap) bool { return len(g.Options) == 0 })
		var chosen *choice
		switch {
		case len(choices) > 0 && (len(open) > 0 || answer.Complete && len(answer.Specs) > 0):
			chosen, err = c.findChoice(open, choices[0])
			choices = choices[1:]
		case len(open) > 0 && c.canAsk:
			chosen, err = c.askChoice(ctx, open[0])
		}
		if chosen == nil {
			break
		}
		c.progress("Searching")
		answer, err = answer.Choose(ctx, dfo.ByIndex(chosen.option), dfo.InPart(dfo.ByIndex(chosen.part)))
	}
	return answer, err
}

// choice is one option of one part of an answer.
type choice struct{ part, option int }

// findChoice reads the value of --choose: a label of any open gap, or else a number of the first.
func (c *console) findChoice(open []dfo.Gap, text string) (*choice, error) {
	if len(open) == 0 {
		return nil, fmt.Errorf("the question leaves nothing to choose; remove --choose %q", text)
	}
	for _, gap := range open {
		if found := labelled(gap, text); len(found) == 1 {
			return &choice{gap.Part, found[0]}, nil
		} else if len(found) > 1 {
			c.showGaps(open)
			return nil, fmt.Errorf("several options are labelled %q; choose one by its number", text)
		}
	}
	if chosen := numbered(open[0], text); chosen != nil {
		return chosen, nil
	}
	c.showGaps(open)
	return nil, fmt.Errorf("there is no option %q", text)
}

// labelled returns the indexes of the options that have a label.
func labelled(gap dfo.Gap, label string) (found []int) {
	for i, option := range gap.Options {
		if option.Label == label && label != "" {
			found = append(found, i)
		}
	}
	return found
}

// numbered returns the option that a menu shows under a number, or nil.
func numbered(gap dfo.Gap, number string) *choice {
	if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= len(gap.Options) {
		return &choice{gap.Part, n - 1}
	}
	return nil
}

// askChoice shows a numbered menu. It returns nil if the user makes no choice.
func (c *console) askChoice(ctx context.Context, gap dfo.Gap) (*choice, error) {
	c.say("%s", describe(gap))
	for i, option := range gap.Options {
		c.say("%3d. %s%s", i+1, printable.Line(option.Label), settles(gap, option))
	}
	for {
		typed, err := c.ask(ctx, fmt.Sprintf("Choose 1 to %d, or Enter for none: ", len(gap.Options)))
		if errors.Is(err, io.EOF) || err == nil && typed == "" {
			return nil, nil
		}
		if chosen := numbered(gap, typed); err != nil || chosen != nil {
			return chosen, err
		}
	}
}

// settles names the words of the question that an option is for, if the gap has options for other words too.
func settles(gap dfo.Gap, option dfo.Choice) string {
	forOthers := func(other dfo.Choice) bool { return !slices.Equal(other.Mentions, option.Mentions) }
	if len(option.Mentions) == 0 || !slices.ContainsFunc(gap.Options, forOthers) {
		return ""
	}
	return printable.Line(` (for "` + strings.Join(option.Mentions, `", "`) + `")`)
}

func describe(gap dfo.Gap) string {
	problem := cmp.Or(gap.Message, strings.ReplaceAll(cmp.Or(gap.Reason, string(gap.Kind)), "_", " "))
	if gap.VariableText != "" {
		problem = `"` + gap.VariableText + `": ` + problem
	}
	return printable.Line(problem)
}

// showGaps says what is wrong with each part, and gives the flag for each of its options.
func (c *console) showGaps(gaps []dfo.Gap) {
	for _, gap := range gaps {
		c.say("%s", describe(gap))
		if len(gap.Options) > 0 {
			c.say("Add one of:")
		}
		for i, option := range gap.Options {
			// A label is offered only if a shell passes it on unchanged, between double quotes.
			label := printable.Line(option.Label)
			if len(labelled(gap, label)) == 1 && !strings.ContainsAny(label, "\"\\$`!%“”„") {
				c.say(`  --choose "%s"%s`, label, strings.Replace(settles(gap, option), " ", "  # ", 1))
			} else {
				c.say("  --choose %d  # %s%s", i+1, label, settles(gap, option))
			}
		}
	}
}

// requireReadings returns errFinding, after saying why, unless the answer can be fetched.
func (c *console) requireReadings(answer *dfo.Answer, partial bool) error {
	if len(answer.Specs) == 0 && len(answer.Gaps) == 0 {
		c.say("%v", answer)
		return errFinding
	}
	c.showGaps(answer.Gaps)
	if len(answer.Gaps) == 0 || partial && len(answer.Specs) > 0 {
		return nil
	}
	if len(answer.Specs) > 0 {
		c.say("fetch --partial gives the other parts of the question.")
	}
	return errFinding
}

func (c *console) showReadings(answer *dfo.Answer) error {
	var rows [][]string
	for _, spec := range answer.Specs {
		var roles []string
		for role, ids := range spec.Roles() {
			roles = append(roles, role+"="+strings.Join(ids, ","))
		}
		slices.Sort(roles)
		rows = append(rows, []string{spec.SpecID, spec.Sentence, strings.Join(roles, " ")})
	}
	if !c.outScreen.isTerminal() {
		return writeTabbed(c.stdout, rows)
	}
	for _, row := range rows { // A sentence is too long for a column.
		if _, err := fmt.Fprintf(c.stdout, "%s\n  %s\n", printable.Line(row[1]), printable.Line(strings.TrimSpace(row[0]+" "+row[2]))); err != nil {
			return err
		}
	}
	return nil
}
