package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"usher/internal/eval"
)

// evalBar shows a line for each trial that ends, and on a terminal a progress bar below them.
type evalBar struct {
	app   *app
	live  bool
	start time.Time
	mu    sync.Mutex
}

const barWidth = 20

func (b *evalBar) show(p eval.Progress) {
	done := p.Passed + p.Failed + p.SetupFailed
	if t := p.Ended; t != nil {
		b.note(fmt.Sprintf("[%d/%d] %s by %s: %s", done, p.Total, t.Title(), t.Model, outcomeText(*t)))
	}
	filled := barWidth * done / max(p.Total, 1) // a shard may have no trial
	b.draw(fmt.Sprintf("%s%s %d/%d, %d passed, %d running, %v", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled),
		done, p.Total, p.Passed, p.Running, time.Since(b.start).Round(time.Second)))
}

func (b *evalBar) note(line string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.put("")
	b.app.note("%s", oneLine(line, 500))
}

func (b *evalBar) clear() { b.draw("") }

func (b *evalBar) draw(bar string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.put(bar)
}

func (b *evalBar) put(bar string) {
	if b.live {
		_, _ = io.WriteString(b.app.stderr, "\r\x1b[K"+bar)
	}
}

func outcomeText(t eval.Trial) string {
	switch t.Outcome {
	case eval.SetupFailed:
		return fmt.Sprintf("set-up failed (%s): %s", t.Stage, t.Error)
	case eval.Failed:
		return "failed: " + cmp.Or(t.Error, t.Check)
	}
	return fmt.Sprintf("passed in %.1f s", t.Seconds)
}

// evalText is the report for a terminal.
func evalText(r *eval.Report) string {
	rows := [][]string{{"MODEL", "PASSED", "SUCCESS", "95% CI", "TURNS", "TOKENS IN", "OUT", "COST", "TIME", "MODEL TIME", "SET-UP FAILED"}}
	notes := "Turns, tokens, cost and times are means of a trial. A failure of the set-up counts in no rate or mean.\n"
	for _, s := range r.Models {
		row := append([]string{s.Model, fmt.Sprintf("%d/%d", s.Passed, s.Judged)}, slices.Repeat([]string{"-"}, 8)...)
		if s.Judged > 0 {
			mean := func(format string, total float64) string { return fmt.Sprintf(format, s.Mean(total)) }
			var cost *float64
			if s.Cost != nil {
				cost = new(s.Mean(*s.Cost))
			}
			row = append(row[:2], fmt.Sprintf("%.0f%%", 100**s.Success), fmt.Sprintf("%.0f-%.0f%%", 100*s.Interval[0], 100*s.Interval[1]),
				mean("%.1f", float64(s.Turns)), mean("%.0f", float64(s.InputTokens)), mean("%.0f", float64(s.OutputTokens)), dollars(cost),
				mean("%.1f s", s.Seconds), mean("%.1f s", s.ModelSeconds))
		}
		rows = append(rows, append(row, fmt.Sprint(s.SetupFailed)))
		if s.Retries > 0 {
			notes += fmt.Sprintf("Outages of %s took %.0f s, %s and %s more.\n", s.Model, s.OutageSeconds, count(s.Retries, "attempt"), count(s.LostTokens, "token"))
		}
		if !s.IsModel() {
			notes += s.Model + " tests the tasks and the desktop, and is no model's score.\n"
		}
	}
	return fmt.Sprintf("\n%s\n%s\nPlots and replays: %s\nBeside it: report.json, report.csv", table(rows), notes, r.HTML)
}
