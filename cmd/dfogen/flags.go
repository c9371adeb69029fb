package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dfogen/dfogen/gen"
)

// text is the value of a flag that takes any text, or one of a few words. It refuses an
// empty value, which is an unset shell variable more often than a wish for the default.
type text struct {
	value   *string
	kind    string   // stands for the value in the help, such as DIR
	choices []string // nil for any text
}

func (t text) String() string { return *t.value }
func (t text) Type() string   { return t.kind }

func (t text) Set(value string) error {
	switch {
	case t.choices != nil && !slices.Contains(t.choices, value):
		return errors.New("it must be one of " + strings.Join(t.choices, ", "))
	case value == "":
		return errors.New("it is empty")
	}
	*t.value = value
	return nil
}

// folderFlag declares a flag whose default is what value holds. Kind is DIR or SRC.
func folderFlag(cmd *cobra.Command, value *string, name, kind, usage string) {
	cmd.Flags().Var(text{value: value, kind: kind}, name, usage)
	cobra.CheckErr(cmd.MarkFlagDirname(name))
}

// outFlag declares the flag that chooses among a module's outputs.
func outFlag(cmd *cobra.Command, value *string) {
	folderFlag(cmd, value, "out", "DIR", "the output folder (default: the module's one output)")
}

// wordFlag declares a flag whose default is its first choice.
func wordFlag(cmd *cobra.Command, value *string, name string, choices []string, usage string) {
	*value = choices[0]
	cmd.Flags().Var(text{value, strings.Join(choices, "|"), choices}, name, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// sides stores the optional arguments OLD and NEW. Like a flag, neither may be empty.
func sides(was, now *string) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		if i := slices.Index(args, ""); i >= 0 {
			return errors.New([]string{"OLD", "NEW"}[i] + " is empty")
		}
		args = append(args, "", "")
		*was, *now = args[0], args[1]
		return nil
	}
}

// given returns a flag's value if the command line has that flag, and else nil.
func given[T any](cmd *cobra.Command, name string, value *T) *T {
	if cmd.Flags().Changed(name) {
		return value
	}
	return nil
}

// scenarioNames completes the names of the scenarios in the folder that a flag gives.
func scenarioNames(dir *string) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		_, names, _ := gen.Scenarios(*dir) // a bad folder has nothing to offer
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
