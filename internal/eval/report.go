package eval

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
)

const (
	reportName    = "report.json"
	reportVersion = 1
)

// Report is the result of an evaluation.
type Report struct {
	Version int    `json:"version"`
	Suite   string `json:"suite"`
	// Shard is set if the report is that of one shard, and all else in it then speaks of that alone.
	Shard *Part `json:"shard,omitempty"`
	// Planned is more than the number of Trials if it was interrupted.
	Planned int     `json:"planned"`
	Models  []Score `json:"models"`
	Trials  []Trial `json:"trials"`
	// Folder holds the report as JSON, CSV and HTML.
	Folder string `json:"folder"`
	JSON   string `json:"json"`
	CSV    string `json:"csv"`
	HTML   string `json:"html"`
}

// Score sums up a model's trials. But for SetupFailed and Outages, it covers those that were judged.
type Score struct {
	Model       string `json:"model"`
	Judged      int    `json:"judged"`
	Passed      int    `json:"passed"`
	SetupFailed int    `json:"setup_failed"`
	// Success is the share that passed, and Interval its 95% confidence interval. Both are nil if none was judged.
	Success  *float64    `json:"success"`
	Interval *[2]float64 `json:"interval"`

	// These are totals. Cost is nil unless that of every trial is known.
	Turns        int      `json:"turns"`
	InputTokens  int      `json:"input_tokens"`
	OutputTokens int      `json:"output_tokens"`
	Cost         *float64 `json:"cost,omitempty"`
	Seconds      float64  `json:"seconds"`
	ModelSeconds float64  `json:"model_seconds"`
	Outages
}

// Mean returns a total's share for one trial.
func (s Score) Mean(total float64) float64 { return total / float64(max(s.Judged, 1)) }

// IsModel is false for the agents that only test the tasks.
func (s Score) IsModel() bool { return s.Model != Reference && s.Model != Nothing }

func (e *Evaluation) report() *Report {
	dir := e.journal.dir
	r := &Report{
		Version: reportVersion, Suite: e.Suite, Shard: e.part, Planned: len(e.jobs), Trials: []Trial{}, Folder: dir,
		JSON: filepath.Join(dir, reportName), CSV: filepath.Join(dir, "report.csv"), HTML: filepath.Join(dir, "report.html"),
	}
	for _, j := range e.jobs {
		if j.Outcome != "" {
			r.Trials = append(r.Trials, j.Trial)
		}
	}
	for _, model := range e.Models {
		r.Models = append(r.Models, scoreOf(model, r.Trials))
	}
	return r
}

func scoreOf(model string, trials []Trial) Score {
	s := Score{Model: model}
	cost, priced := 0.0, true
	for _, t := range trials {
		if t.Model != model {
			continue
		}
		s.Outages = Outages{s.Retries + t.Retries, s.OutageSeconds + t.OutageSeconds, s.LostTokens + t.LostTokens, s.LostCost + t.LostCost}
		if t.Outcome == SetupFailed {
			s.SetupFailed++
			continue
		}
		if s.Judged++; t.Passed {
			s.Passed++
		}
		s.Turns, s.InputTokens, s.OutputTokens = s.Turns+t.Turns, s.InputTokens+t.InputTokens, s.OutputTokens+t.OutputTokens
		s.Seconds, s.ModelSeconds = s.Seconds+t.Seconds, s.ModelSeconds+t.ModelSeconds
		if priced = priced && t.Cost != nil; priced {
			cost += *t.Cost
		}
	}
	if s.Judged > 0 {
		s.Success, s.Interval = new(s.Mean(float64(s.Passed))), new(wilson(s.Passed, s.Judged))
		if priced {
			s.Cost = &cost
		}
	}
	return s
}

// wilson returns Wilson's 95% score interval, which stays honest for few trials and at 0% or 100%.
func wilson(passed, of int) [2]float64 {
	const z = 1.959964
	k, n := float64(passed), float64(of)
	centre, spread := (k+z*z/2)/(n+z*z), z/(n+z*z)*math.Sqrt(k*(n-k)/n+z*z/4)
	round := func(x float64) float64 { return math.Abs(math.Round(x*1e4) / 1e4) }
	return [2]float64{round(centre - spread), round(centre + spread)}
}

// Disproves reports whether a trial shows its task to be wrong.
func (t Trial) Disproves() bool {
	return (t.Model == Reference && t.Outcome == Failed) || (t.Model == Nothing && t.Passed)
}

func (r *Report) write(j *journal) error {
	return errors.Join(
		j.keep(filepath.Base(r.JSON), func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "  ")
			return encoder.Encode(r)
		}),
		j.keep(filepath.Base(r.CSV), r.writeCSV),
		j.keep(filepath.Base(r.HTML), r.writePage),
	)
}

func (r *Report) writeCSV(w io.Writer) error {
	rows := [][]string{strings.Fields(`task model seed repeat passed outcome stage reason turns calls input_tokens output_tokens cost
		seconds model_seconds retries outage_seconds lost_tokens lost_cost reward run answer check error`)}
	for _, t := range r.Trials {
		rows = append(rows, []string{
			asText(t.Task), asText(t.Model), t.seedText(), strconv.Itoa(t.Repeat), strconv.FormatBool(t.Passed), t.Outcome, t.Stage, t.Reason,
			strconv.Itoa(t.Turns), strconv.Itoa(t.Calls), strconv.Itoa(t.InputTokens), strconv.Itoa(t.OutputTokens), number(t.Cost),
			number(&t.Seconds), number(&t.ModelSeconds), strconv.Itoa(t.Retries), number(&t.OutageSeconds), strconv.Itoa(t.LostTokens), number(&t.LostCost),
			number(t.Reward), t.Run, asText(t.Answer), asText(t.Check), asText(t.Error),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func (t Trial) seedText() string {
	if t.Seed == nil {
		return ""
	}
	return strconv.FormatInt(*t.Seed, 10)
}

// Title names a trial among those of its model.
func (t Trial) Title() string {
	title := t.Task
	if t.Seed != nil {
		title += ", seed " + t.seedText()
	}
	if t.Repeat > 1 {
		title += ", repeat " + strconv.Itoa(t.Repeat)
	}
	return title
}

func number(x *float64) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(math.Round(*x*1e8)/1e8, 'f', -1, 64)
}

// asText keeps a spreadsheet from taking a cell for a formula, and a terminal from obeying it.
func asText(cell string) string {
	cell = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, cell)
	if strings.IndexAny(strings.TrimSpace(cell), "=+-@＝＋－＠") == 0 {
		return "'" + cell
	}
	return cell
}
