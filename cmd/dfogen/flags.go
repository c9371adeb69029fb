package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// nonEmpty is the value of a flag that names a folder, a source or the like. It refuses an
// empty one, which is an unset shell variable more often than a wish for the default.
type nonEmpty struct {
	value *string
	kind  string
}

func (p nonEmpty) String() string { return *p.value }
func (p nonEmpty) Type() string   { return p.kind }

func (p nonEmpty) Set(value string) error {
	if value == "" {
		return errors.New("it is empty")
	}
	*p.value = value
	return nil
}

// folderFlag declares a flag whose default is what value holds. Kind is DIR or SRC.
func folderFlag(cmd *cobra.Command, value *string, name, kind, usage string) {
	cmd.Flags().Var(nonEmpty{value, kind}, name, usage)
	cobra.CheckErr(cmd.MarkFlagDirname(name))
}

// outFlag declares the flag that chooses among a module's outputs.
func outFlag(cmd *cobra.Command, value *string) {
	folderFlag(cmd, value, "out", "DIR", "the output folder (default: the module's one output)")
}

// word is the value of a flag that takes one of a few words.
type word struct {
	value   *string
	choices []string
}

func (w word) String() string { return *w.value }
func (w word) Type() string   { return strings.Join(w.choices, "|") }

func (w word) Set(value string) error {
	if !slices.Contains(w.choices, value) {
		return errors.New("it must be one of " + strings.Join(w.choices, ", "))
	}
	*w.value = value
	return nil
}

// wordFlag declares a flag whose default is its first choice.
func wordFlag(cmd *cobra.Command, value *string, name string, choices []string, usage string) {
	*value = choices[0]
	cmd.Flags().Var(word{value, choices}, name, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// sides returns the optional arguments OLD and NEW. Like a flag, neither may be empty.
func sides(args []string) (was, now string, err error) {
	if i := slices.Index(args, ""); i >= 0 {
		return "", "", errors.New([]string{"OLD", "NEW"}[i] + " is empty")
	}
	args = append(args, "", "")
	return args[0], args[1], nil
}

// given returns a flag's value if the command line has that flag, and else nil.
func given[T any](cmd *cobra.Command, name string, value *T) *T {
	if cmd.Flags().Changed(name) {
		return value
	}
	return nil
}
