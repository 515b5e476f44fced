package eval

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"
	"slices"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("").Funcs(template.FuncMap{
	"percent": func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
	"minus":   func(a, b float64) float64 { return a - b },
}).Parse(pageSource))

// page is a report as the template reads it.
type page struct{ *Report }

func (r *Report) writePage(w io.Writer) error { return pageTemplate.Execute(w, page{r}) }

// Replay returns a trial's replay, or "". They are read one at a time, as together they can be large.
func (p page) Replay(t Trial) string {
	if t.Run == "" {
		return ""
	}
	data, _ := os.ReadFile(filepath.Join(p.Folder, replayName(t.Key))) // its loss was told of
	return string(data)
}

// plot has a bar for each model.
type plot struct {
	Title, Legend string
	Bars          []bar
}

// bar has its length, and that of its dark part, as shares of the longest.
type bar struct {
	Model, Label string
	Length, Part float64
}

// Plots returns the means of a trial.
func (p page) Plots() []plot {
	whole := func(format string, total func(Score) float64) func(Score) bar {
		return func(s Score) bar {
			mean := s.Mean(total(s))
			return bar{Label: fmt.Sprintf(format, mean), Length: mean, Part: mean}
		}
	}
	return []plot{
		p.plot("Time", "dark: waiting for the model", func(s Score) bar {
			all, model := s.Mean(s.Seconds), s.Mean(s.ModelSeconds)
			return bar{Label: fmt.Sprintf("%.1f s (%.1f s)", all, model), Length: all, Part: model}
		}),
		p.plot("Cost", "", func(s Score) bar {
			if s.Cost == nil {
				return bar{Label: "no price"}
			}
			return whole("$%.4f", func(s Score) float64 { return *s.Cost })(s)
		}),
		p.plot("Turns", "", whole("%.1f", func(s Score) float64 { return float64(s.Turns) })),
		p.plot("Tokens", "dark: output", func(s Score) bar {
			all, output := s.Mean(float64(s.InputTokens+s.OutputTokens)), s.Mean(float64(s.OutputTokens))
			return bar{Label: fmt.Sprintf("%.0f (%.0f)", all, output), Length: all, Part: output}
		}),
	}
}

func (p page) plot(title, legend string, measure func(Score) bar) plot {
	made, longest := plot{Title: title, Legend: legend}, 1e-9
	for _, s := range p.Models {
		b := bar{Label: "none judged"}
		if s.Judged > 0 {
			b = measure(s)
		}
		b.Model, longest = s.Model, max(longest, b.Length)
		made.Bars = append(made.Bars, b)
	}
	for i := range made.Bars {
		made.Bars[i].Length /= longest
		made.Bars[i].Part /= longest
	}
	return made
}

// row is a task's trials, by model.
type row struct {
	Task  string
	Cells [][]Trial
}

// Rows returns the table of tasks and models.
func (p page) Rows() (rows []row) {
	index := map[string]int{}
	for _, t := range p.Trials {
		if _, ok := index[t.Task]; !ok {
			index[t.Task] = len(rows)
			rows = append(rows, row{Task: t.Task, Cells: make([][]Trial, len(p.Models))})
		}
		cell := &rows[index[t.Task]].Cells[slices.IndexFunc(p.Models, func(s Score) bool { return s.Model == t.Model })]
		*cell = append(*cell, t)
	}
	return rows
}
