package main

import (
	"cmp"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/internal/printable"
)

func lookupCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "lookup NAME...",
		Short: "Find the ids of countries, organisations and groups",
		Long: `Find the id of each name, for "fetch --entity". A pipe gets a line of name, id,
label and kind, between tabs, for each name that has one match. The candidates
of any other name go to standard error, and the exit status is then 1.`,
		Example: `  dfo lookup Kenya "World Bank"`,
		Args:    argumentCount(1, math.MaxInt, "give one or more names"),
		RunE: func(cmd *cobra.Command, names []string) error {
			client, err := c.client()
			if err != nil {
				return err
			}
			c.progress("Looking up")
			matches, err := client.Lookup(cmd.Context(), names...)
			c.progress("")
			if err != nil {
				return err
			}
			var rows [][]string
			var finding error
			for _, match := range matches {
				if match.Resolved() {
					rows = append(rows, []string{match.Name, match.Entity.ID, match.Entity.Label, match.Entity.Kind})
					continue
				}
				finding = errFinding
				c.say("%q: %s", match.Name, printable.Line(strings.ReplaceAll(match.Status, "_", " ")))
				for _, candidate := range match.Candidates {
					c.say("  %s  %s", printable.Line(candidate.ID), printable.Line(candidate.Label))
				}
			}
			if c.outScreen.isTerminal() && len(rows) > 0 {
				err = writeAligned(c.stdout, newColumns([]string{"name", "id", "label", "kind"}, rows...))
			} else {
				err = writeTabbed(c.stdout, rows)
			}
			return cmp.Or(err, finding)
		},
	}
}
