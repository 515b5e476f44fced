package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"usher/client"
	"usher/internal/audit"
	"usher/protocols"
)

// exportLines writes entries as JSON lines, or with --check says what --public strips from them.
func (a *app) exportLines(ctx context.Context, f exportFlags) error {
	entries, err := a.selectEntries(ctx, f.filter)
	if err != nil {
		return err
	}
	stripper := audit.NewStripper(os.Environ())
	if f.public || f.check {
		// What was typed outside the selection can show inside it.
		all, err := a.selectEntries(ctx, client.LedgerFilter{})
		if err == nil {
			err = all.each(ctx, func(e protocols.LedgerEntry) error { stripper.Learn(e); return nil })
		}
		if err != nil {
			return err
		}
	}
	if f.proposal {
		return a.exportProposal(ctx, f, stripper)
	}
	if f.check {
		findings := []audit.Finding{}
		err := entries.each(ctx, func(e protocols.LedgerEntry) error {
			_, found := stripper.Strip(e)
			findings = append(findings, found...)
			return nil
		})
		if err == nil {
			a.report(findings, findingsTable(findings))
		}
		return err
	}
	count := 0
	write := func(w io.Writer) error {
		return entries.each(ctx, func(e protocols.LedgerEntry) error {
			count++
			var line audit.Line
			if f.public {
				line, _ = stripper.Strip(e)
			} else {
				line = audit.LineOf(e)
			}
			_, err := io.WriteString(w, safeJSON(line.String())+"\n")
			return err
		})
	}
	if f.output == "" || f.output == "-" {
		return write(a.stdout)
	}
	if err := writeWhole(f.output, write); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.output, err)
	}
	a.report(map[string]any{"entries": count, "file": f.output}, fmt.Sprintf("Wrote %d entries to %s.", count, f.output))
	return nil
}

func findingsTable(findings []audit.Finding) string {
	if len(findings) == 0 {
		return "Nothing would be stripped."
	}
	rows := [][]string{{"SEQ", "FIELD", "STRIPPED"}}
	for _, f := range findings {
		rows = append(rows, []string{fmt.Sprint(f.Seq), f.Field, f.What})
	}
	return table(rows)
}
