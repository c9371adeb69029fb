package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/dfogen/dfogen/internal/printable"
	"github.com/dfogen/dfogen/runtime/dfo"
	"github.com/dfogen/dfogen/runtime/dfo/table"
)

// fetchFlags holds the command line of fetch.
type fetchFlags struct {
	choices, entities, facets            []string
	years, currency, ref                 string
	baseYear                             int
	partial, strict, partyTotals, newest bool
	output                               output
}

func fetchCommand(c *console) *cobra.Command {
	var f fetchFlags
	cmd := &cobra.Command{
		Use:   "fetch {QUESTION | --ref FILE}",
		Short: "Fetch the data that answers a question, or that a ref names",
		Long: `Fetch the data that answers a question, or the exact data that a ref names.

The format is that of --format, else of the extension of -o, else a table on a
terminal and CSV in a pipe. A file appears whole or not at all.`,
		Example: `  dfo fetch "German aid to Congo, 2021 to 2022" --choose "Congo, Rep."
  dfo fetch "aid to Kenya" --currency EUR --constant-prices 2022 -o aid.csv
  dfo fetch "aid to Kenya" --entity destination=country/UGA --save-ref aid.json
  dfo fetch --ref aid.json --format jsonl`,
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := f.options(cmd.Flags(), len(args))
			if err == nil {
				err = f.output.settle(c.outScreen)
			}
			if err != nil {
				return usageError(cmd, err)
			}
			data, err := f.fetch(cmd.Context(), c, args, append(options, dfo.OnProgress(c.fetchProgress)))
			if err != nil {
				return err
			}
			c.say("%s", printable.Line(data.Sentence))
			if err := f.output.write(cmd.Context(), c, data); err != nil {
				return err
			}
			if data.Citation.Text != "" {
				c.say("Source: %s", printable.Line(data.Citation.Text))
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	chooseFlag(cmd, &f.choices)
	flags.StringVar(&f.years, "years", "", "other `YEARS`: 2020, 2015-2020, latest or all")
	flags.StringArrayVar(&f.entities, "entity", nil, "other entities in a role, as `ROLE=ID,ID`; ROLE= drops the role")
	flags.StringArrayVar(&f.facets, "facet", nil, "only the series with this `AXIS=REF`")
	flags.StringVar(&f.currency, "currency", "", "convert to the currency with this `CODE`, such as EUR")
	flags.IntVar(&f.baseYear, "constant-prices", 0, "with --currency, the prices of this `YEAR` in place of current ones")
	flags.BoolVar(&f.partyTotals, "party-totals", false, "keep the rows of group totals, such as all donors")
	flags.BoolVar(&f.partial, "partial", false, "fetch the parts of the question that were understood")
	flags.BoolVar(&f.strict, "strict", false, "fail at a warning about the reading or the data")
	flags.StringVar(&f.ref, "ref", "", "fetch the ref in this `FILE`: JSON, a saved Parquet file, or - for stdin")
	flags.BoolVar(&f.newest, "newest", false, "with --ref, fetch the newest version of the same data")
	flags.StringVar(&f.output.format, "format", "", "the `FORMAT`: "+strings.Join(formats, ", "))
	flags.StringVarP(&f.output.path, "output", "o", "", "write the data to this `FILE`")
	flags.StringVar(&f.output.refPath, "save-ref", "", "write a ref to this `FILE`, to fetch the same data again")
	for name, words := range map[string][]string{
		"format": formats, "years": {"latest", "all"}, "entity": nil, "facet": nil, "currency": nil, "constant-prices": nil,
	} {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
	}
	return cmd
}

// options checks how the flags go together, and turns them into the SDK's options, which check their values.
func (f *fetchFlags) options(flags *pflag.FlagSet, questions int) (options []dfo.FetchOption, err error) {
	flags.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "ref", "newest", "strict", "format", "output", "save-ref":
		default:
			if f.ref != "" {
				err = fmt.Errorf("a ref names exact data, so --ref does not go with --%s", flag.Name)
			}
		}
		if flag.Value.String() == "" { // more often an unset shell variable than a wish for the default
			err = fmt.Errorf("--%s is empty", flag.Name)
		}
	})
	switch {
	case err != nil:
		return nil, err
	case f.ref == "" && questions != 1 || f.ref != "" && questions != 0:
		return nil, errors.New("give one question, in quotes, or else --ref")
	case f.newest && f.ref == "":
		return nil, errors.New("--newest needs --ref; a question always gives the newest data")
	case flags.Changed("constant-prices") && f.currency == "":
		return nil, errors.New("--constant-prices needs --currency")
	}
	add := func(wanted bool, option dfo.FetchOption) {
		if wanted {
			options = append(options, option)
		}
	}
	add(f.partial, dfo.Partial())
	add(f.strict, dfo.Strict())
	add(f.partyTotals, dfo.PartyTotals())
	add(f.newest, dfo.Newest())
	add(f.currency != "", dfo.Currency(f.currency))
	add(flags.Changed("constant-prices"), dfo.ConstantPrices(f.baseYear))
	if f.years != "" {
		years, err := yearsOption(f.years)
		if err != nil {
			return nil, err
		}
		options = append(options, years)
	}
	idsByRole := map[string][]string{} // A role that is given twice gets the ids of both.
	for _, text := range f.entities {
		role, ids, ok := strings.Cut(text, "=")
		if !ok {
			return nil, fmt.Errorf("--entity takes ROLE=ID, such as destination=country/KEN, not %q; dfo lookup finds ids", text)
		}
		if ids != "" {
			idsByRole[role] = append(idsByRole[role], strings.Split(ids, ",")...)
		}
		add(ids == "", dfo.Unbind(role))
		add(ids != "", dfo.Entities(role, idsByRole[role]...))
	}
	for _, text := range f.facets {
		axis, ref, ok := strings.Cut(text, "=")
		if !ok {
			return nil, fmt.Errorf("--facet takes AXIS=REF, not %q", text)
		}
		options = append(options, dfo.Facet(axis, ref))
	}
	for _, option := range options { // A wrong value is refused now, and not after a search and a menu.
		if err := option.Err(); err != nil {
			return nil, err
		}
	}
	return options, nil
}

func yearsOption(text string) (dfo.FetchOption, error) {
	switch text {
	case "all":
		return dfo.AllYears(), nil
	case "latest":
		return dfo.LatestYear(), nil
	}
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, badFirst := strconv.Atoi(from)
	last, badLast := strconv.Atoi(to)
	if badFirst != nil || badLast != nil {
		return dfo.FetchOption{}, fmt.Errorf("--years takes 2020, 2015-2020, latest or all, not %q", text)
	}
	return dfo.Years(first, last), nil
}

func (f *fetchFlags) fetch(ctx context.Context, c *console, args []string, options []dfo.FetchOption) (*dfo.Dataset, error) {
	client, err := c.client()
	if err != nil {
		return nil, err
	}
	if f.ref != "" {
		ref, err := untilInterrupted(ctx, func() (dfo.Ref, error) { return readRef(f.ref, c.stdin) })
		if err != nil {
			return nil, err
		}
		c.progress("Fetching")
		return client.FetchRef(ctx, ref, options...)
	}
	answer, err := c.search(ctx, client, args[0], f.choices)
	if err != nil {
		return nil, err
	}
	if err := c.requireReadings(answer, f.partial); err != nil {
		return nil, err
	}
	c.progress("Building")
	return answer.Fetch(ctx, options...)
}

// maxRefBytes is far above the size of any ref. It bounds the read of a wrong file.
const maxRefBytes = 64 << 20

func readRef(path string, stdin io.Reader) (dfo.Ref, error) {
	if formatOf(path) == "parquet" {
		return table.ReadRef(path)
	}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return dfo.Ref{}, err
		}
		defer file.Close()
		stdin = file
	}
	text, err := io.ReadAll(io.LimitReader(stdin, maxRefBytes))
	if err != nil {
		return dfo.Ref{}, err
	}
	return dfo.ParseRef(text)
}

func writeRef(path string, ref dfo.Ref) error {
	return table.ReplaceFile(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(ref)
	})
}

func (c *console) fetchProgress(p dfo.Progress) {
	const megabyte = 1e6
	status := fmt.Sprintf("Downloading: %.1f MB", float64(p.Done)/megabyte)
	if p.Stage == dfo.Building && p.Done == 0 {
		status = "Building"
	} else if p.Stage == dfo.Building {
		status = fmt.Sprintf("Building: %d rows", p.Done)
	}
	if p.Total > 0 {
		status += fmt.Sprintf(" (%d%%)", min(100, 100*p.Done/p.Total))
	}
	c.progress(status)
}
