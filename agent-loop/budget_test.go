package agentloop

import (
	"math"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"usher/agent-loop/internal/model"
	"usher/internal/chattest"
	"usher/internal/home"
)

func prices(input, output float64) *home.Prices { return &home.Prices{Input: &input, Output: &output} }

func TestNoCallRunsPastTheBudgetForCalls(t *testing.T) {
	see := chattest.Tool("", "see", "{}")
	f := newFixture(t, echo(0), chattest.Call(see, see, see))
	f.options.MaxCalls = 3
	equal(t, f.ends(MaxCalls, "limit of 3 tool calls; raise it with --max-calls").Calls, 3)
	equal(t, len(f.calls), 3)

	f = newFixture(t, echo(0), finish)
	f.options.MaxCalls = 1
	f.ends(Done, "")
}

func TestNoRequestIsMadeOnceTheTokensAreSpent(t *testing.T) {
	f := newFixture(t, script(9, echo)...)
	f.options.MaxTokens = 2 * (chattest.InputTokens + chattest.OutputTokens)
	f.ends(MaxTokens, "limit of 214 tokens; raise it with --max-tokens")
	equal(t, len(f.model.Requests()), 2)
}

func TestTheCostIsCountedByThePricesAndBoundsARun(t *testing.T) {
	f := newFixture(t, script(9, echo)...)
	f.configure(home.Model{Prices: prices(1800, 10_000)}) // $0.25 a turn
	f.options.MaxCost = 0.6
	equal(t, *f.ends(MaxCost, "limit of $0.6; raise it with --max-cost").Cost, 0.75)
	equal(t, [2]float64{*f.events[0].Cost, *f.events[3].Cost}, [2]float64{0.25, 0.75})
}

func TestACostBudgetWithoutPricesIsRefused(t *testing.T) {
	_, err := New(Options{Model: "openai:tiny", BaseURL: "http://localhost", MaxTurns: 1, MaxCost: 1})
	if err == nil {
		t.Fatal("it was taken")
	}
	contains(t, err.Error(), "needs the prices", `[models."openai:tiny"]`, "prices = {")
}

func TestABudgetHoldsWhenTheServerCountsNothing(t *testing.T) {
	sh := counted("sh", "{}", 0)
	for reason, budget := range map[Reason]Options{MaxTokens: {MaxTokens: 2000}, MaxCost: {MaxCost: 0.002}} {
		f := newFixture(t, sh, sh, sh, sh)
		f.configure(home.Model{Prices: prices(1, 1)})
		f.options.MaxTokens, f.options.MaxCost = budget.MaxTokens, budget.MaxCost
		summary := f.ends(reason, "by an estimate")
		if summary.InputTokens != 0 || summary.Cost != nil {
			t.Errorf("an estimate is reported as a fact: %+v", summary)
		}
	}
}

func TestCachedTokensHaveTheirOwnPricesAndAToldCostStandsWithoutAny(t *testing.T) {
	reply := model.Reply{InputTokens: 6e6, CacheReadTokens: 2e6, CacheWriteTokens: 3e6, OutputTokens: 1e6, Cost: new(7.0)}
	p := prices(2, 10)
	equal(t, *new(meter).add(model.Message{}, reply, p).Cost, 22)
	p.CacheRead, p.CacheWrite = new(0.5), new(4.0)
	equal(t, *new(meter).add(model.Message{}, reply, p).Cost, 25)
	equal(t, *new(meter).add(model.Message{}, reply, nil).Cost, 7)
}

func TestAFallbackIsPricedByItsOwnTable(t *testing.T) {
	config := home.Config{ModelNames: []string{"a", "b"}, Models: map[string]home.Model{
		"a": {Model: "openai:cheap", BaseURL: "http://localhost", Fallbacks: []string{"dear"}, Prices: prices(1, 1)},
		"b": {Model: "openai:dear", Prices: prices(9, 9)},
	}}
	c := mustChoose(t, Options{Model: "a", Config: config})
	for answered, want := range map[string]float64{"cheap": 1, "cheap-2026-08-07": 1, "dear": 9, "dear-2026-08-07": 9, "dear-20260807": 9, "dear-mini": 1} {
		if got := *c.prices(config, answered).Input; got != want {
			t.Errorf("%s costs %v, want %v", answered, got, want)
		}
	}
}

func TestTheTimeBudgetEndsARequestAndACall(t *testing.T) {
	for _, first := range []http.HandlerFunc{chattest.Hang(func() {}), echo(0)} {
		f := newFixture(t, first)
		f.options.MaxTime = 200 * time.Millisecond
		f.tool = func(r *http.Request, _ seen) any {
			<-r.Context().Done()
			return nil
		}
		f.ends(MaxTime, "limit of 200ms; raise it with --max-time")
	}
}

func TestTheClockStandsStillWhileARunWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, expired := time.Now(), make(chan error)
		c := startClock(30*time.Minute, func(err error) { expired <- err })
		time.Sleep(10 * time.Minute)
		resume := c.stop(func() time.Time { return start.Add(70 * time.Minute) })
		time.Sleep(5 * time.Hour)
		resume()
		contains(t, (<-expired).Error(), "limit of 30m")
		equal(t, [3]time.Duration{time.Since(start), c.worked(), c.waited}, [3]time.Duration{5*time.Hour + 30*time.Minute, 4*time.Hour + 30*time.Minute, time.Hour})
	})
}

func TestABudgetThatIsNoAmountIsRefused(t *testing.T) {
	for _, o := range []Options{{MaxCalls: -1}, {MaxTokens: -1}, {MaxTime: -1}, {MaxCost: math.NaN()}} {
		o.Model, o.BaseURL, o.MaxTurns = "openai:tiny", "http://localhost", 1
		if _, err := New(o); err == nil {
			t.Errorf("%+v was taken", o)
		}
	}
}
