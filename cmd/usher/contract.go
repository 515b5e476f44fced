package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"usher/client"
	"usher/protocols"
)

func init() { register(contractCommand) }

func contractCommand(a *app) *cobra.Command {
	var seat string
	command := &cobra.Command{
		Use:     "contract",
		GroupID: groupAgents,
		Short:   "Say what an agent here may and may not do",
		Long: `Say what an agent here may and may not do, from the policy in force: the configuration, the caps
that this machine can enforce, the broker's candidates, and what the seat was given.`,
		Example: "  usher contract\n  usher contract --seat a --json",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := a.config()
			if err != nil {
				return err
			}
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			contract, err := a.contractOf(command.Context(), c, seat)
			if err != nil {
				return err
			}
			limits := new(budgetFlags).inForce(config)
			a.report(struct {
				protocols.Contract
				Budgets budgets `json:"budgets"`
			}{contract, limits}, describeContract(contract, limits))
			return nil
		},
	}
	command.Flags().StringVar(&seat, "seat", "", "for the seat `NAME` (default: a new seat, made without flags)")
	return command
}

func (a *app) contractOf(ctx context.Context, c *client.Client, seat string) (protocols.Contract, error) {
	if seat != "" {
		return c.Contract(ctx, seat)
	}
	request, err := a.seatRequest(&seatFlags{})
	if err != nil {
		return protocols.Contract{}, err
	}
	request.Name = ""
	return c.PlanSeat(ctx, request)
}

func describeContract(c protocols.Contract, b budgets) string {
	var text strings.Builder
	where := "a new seat"
	if c.Exists {
		where = "the seat " + c.Seat
	}
	bullets := func(heading string, lines []string) {
		fmt.Fprintln(&text, heading)
		for _, line := range lines {
			fmt.Fprintln(&text, "  - "+unbroken(line))
		}
	}
	bullets("An agent in "+where+" may", c.May)
	bullets("\nIt may not", c.MayNot)
	fmt.Fprintf(&text, "\n%-16s decided by\n", "It may ask for")
	for _, ask := range c.Asks {
		fmt.Fprintf(&text, "  %-14s %-11s %s\n", ask.For, ask.DecidedBy, unbroken(strings.TrimSuffix(ask.Text+": "+strings.Join(ask.Choices, "; "), ": ")))
	}
	bullets("\nIt is held to", []string{"in the seat: " + describeCaps(c), "in a run, unless its flags say otherwise: " + b.String()})
	return text.String()
}

// unbroken keeps text on one line, and whole.
func unbroken(text string) string { return oneLine(text, len(text)) }

func describeCaps(c protocols.Contract) string {
	size := func(n int64) string { return humanize.IBytes(uint64(n)) }
	text := limitsText(
		limit{c.Caps.Memory > 0, size(c.Caps.Memory) + " of memory"},
		limit{c.Caps.Processes > 0, fmt.Sprint(c.Caps.Processes, " processes")},
		limit{c.Caps.CPUs > 0, fmt.Sprint(c.Caps.CPUs, " CPUs")},
		limit{c.Caps.Tmp > 0, size(c.Caps.Tmp) + " in /tmp"},
		limit{c.Caps.Disk > 0, size(c.Caps.Disk) + " of files (soft)"})
	if len(c.Unenforced) > 0 {
		text += "; not enforced here: " + strings.Join(c.Unenforced, ", ") + " (`usher doctor` has the cure)"
	}
	return text
}

type limit struct {
	isSet bool
	words string
}

func limitsText(limits ...limit) string {
	var set []string
	for _, l := range limits {
		if l.isSet {
			set = append(set, l.words)
		}
	}
	return strings.Join(set, ", ")
}
