package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"usher/client"
	"usher/internal/audit"
)

// exportProposal writes a seat's proposal as JSON lines, or with --check says what --public strips from it.
func (a *app) exportProposal(ctx context.Context, f exportFlags, stripper *audit.Stripper) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	p, err := a.proposalToRead(ctx, c.Seat(f.filter.Seat), client.ProposalOptions{})
	if err != nil {
		return err
	}
	spots, rows := []audit.Spot{}, [][]string{{"PATH", "LINE", "STRIPPED"}}
	for i, change := range p.Changes {
		public, found := stripper.StripChange(change)
		if spots = append(spots, found...); f.public {
			p.Changes[i] = public
		}
	}
	if f.check {
		for _, spot := range spots {
			rows = append(rows, []string{spot.Path, spot.Line, spot.What})
		}
		if len(spots) == 0 {
			rows = [][]string{{"Nothing would be stripped."}}
		}
		a.report(spots, table(rows))
		return nil
	}
	write := func(w io.Writer) error {
		for _, change := range p.Changes {
			var line audit.Line
			data, _ := json.Marshal(change) // it came as JSON
			_ = json.Unmarshal(data, &line)
			if _, err := io.WriteString(w, safeJSON(line.String())+"\n"); err != nil {
				return err
			}
		}
		return nil
	}
	if f.output == "" || f.output == "-" {
		return write(a.stdout)
	}
	if err := writeWhole(f.output, write); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.output, err)
	}
	a.report(map[string]any{"paths": len(p.Changes), "file": f.output}, fmt.Sprintf("Wrote %s to %s.", count(len(p.Changes), "path"), f.output))
	return nil
}
