package wake

import (
	"errors"
	"strings"
	"testing"
	"time"

	"usher/protocols"
)

const noon = "2027-06-01T12:00:00+02:00"

func TestADailyScheduleFiresOnceOnEachDayThatTheClockChanges(t *testing.T) {
	inWorld(t, "2027-03-26T12:00:00+01:00", func(w *world) {
		w.add("cron 30 2 * * *")
		w.passes(3*day, "Mar 27 02:30 CET", "Mar 28 03:00 CEST", "Mar 29 02:30 CEST")
	})
	inWorld(t, "2027-10-29T12:00:00+02:00", func(w *world) {
		w.add("cron 30 2 * * *")
		w.passes(3*day, "Oct 30 02:30 CEST", "Oct 31 02:30 CEST", "Nov 1 02:30 CET")
	})
}

func TestAnHourlyScheduleFiresInEachHourThatPasses(t *testing.T) {
	inWorld(t, "2027-03-28T01:00:00+01:00", func(w *world) {
		w.add("cron 30 * * * *")
		w.passes(3*time.Hour, "Mar 28 01:30 CET", "Mar 28 03:30 CEST", "Mar 28 04:30 CEST")
	})
	inWorld(t, "2027-10-31T02:00:00+02:00", func(w *world) {
		w.add("cron 30 * * * *")
		w.passes(3*time.Hour, "Oct 31 02:30 CEST", "Oct 31 02:30 CET", "Oct 31 03:30 CET")
	})
}

func TestAScheduleKeepsItsOwnZoneAndTakesEitherKindOfDay(t *testing.T) {
	inWorld(t, "2027-03-11T20:00:00+01:00", func(w *world) {
		w.add("cron 0 9 15 * FRI America/New_York") // whose clocks change two weeks before Berlin's
		w.passes(5*day, "Mar 12 15:00 CET", "Mar 15 14:00 CET")
	})
}

func TestWhatWasMissedWhileTheDaemonWasDownFiresOnce(t *testing.T) {
	inWorld(t, noon, func(w *world) {
		w.add("cron 0 9 * * *")
		w.add("in 2h")
		w.add("in 30d")
		w.stop()
		w.passes(7 * day)
		w.start()
		w.passes(day, "Jun 8 12:00 CEST", "Jun 8 12:00 CEST", "Jun 9 09:00 CEST")
		w.equal(w.states(), []protocols.WakeState{"waiting", "waiting"})
	})
}

func TestAFiringWaitsForARunAPersonAndAnotherFiring(t *testing.T) {
	inWorld(t, noon, func(w *world) {
		leave := w.Attend(Run{ID: "run-0", SeatID: seatID})
		w.change(func() { w.held, w.takes = true, 10*time.Minute })
		w.add("in 1m")
		w.add("in 2m")
		w.passes(time.Hour)
		w.equal(w.states(), []protocols.WakeState{"due", "due"})
		leave()
		w.passes(time.Hour)
		w.change(func() { w.held = false })
		w.passes(time.Hour, "Jun 1 14:00 CEST", "Jun 1 14:10 CEST")
		w.equal(len(w.states()), 0)
	})
}

func TestASeatsFiringsStayUnderTheDailyLimitOverARestart(t *testing.T) {
	inWorld(t, noon, func(w *world) {
		w.change(func() { w.perDay = 2 })
		w.add("cron 30 * * * *")
		w.passes(5*time.Hour, "Jun 1 12:30 CEST", "Jun 1 13:30 CEST")
		w.stop()
		w.start()
		w.passes(day, "Jun 2 12:30 CEST", "Jun 2 13:30 CEST")
		w.toldOf("put off until 2027-06-02T12:30:00+02:00")
		w.change(func() { w.perDay, w.status["q1"] = 3, protocols.StatusApproved })
		w.passes(0, "Jun 2 17:00 CEST")
	})
}

func (w *world) toldOf(words ...string) {
	w.t.Helper()
	w.change(func() {
		w.equal(len(w.told), len(words))
		for i, text := range w.told[:min(len(w.told), len(words))] {
			if !strings.Contains(text, words[i]) {
				w.t.Errorf("%q is not in %q", words[i], text)
			}
		}
	})
}

func TestAPersonDecidesWhetherAFailedFiringIsTriedAgain(t *testing.T) {
	inWorld(t, noon, func(w *world) {
		w.change(func() { w.failure = errors.New("no key") })
		w.add("in 1h")
		w.passes(day, "Jun 1 13:00 CEST")
		w.stop()
		w.start()
		w.equal(w.states(), []protocols.WakeState{"failed"})
		w.change(func() { w.status["q1"] = protocols.StatusApproved })
		w.passes(day, "Jun 2 12:00 CEST")
		w.toldOf("failed: no key", "failed: no key")
		w.change(func() { w.status["q2"] = protocols.StatusDenied })
		w.passes(day)
		w.equal(len(w.states()), 0)
	})
}

func TestAScheduleThatKeepsFailingGoesOnAndTellsOnce(t *testing.T) {
	inWorld(t, noon, func(w *world) {
		w.change(func() { w.failure = errors.New("no key") })
		w.add("cron 0 9 * * *")
		w.passes(2*day, "Jun 2 09:00 CEST", "Jun 3 09:00 CEST")
		w.toldOf("Its schedule goes on")
	})
}

func TestAFiringThatTheDaemonsEndCutShortIsMadeKnownAndNotRepeated(t *testing.T) {
	inWorld(t, noon, func(w *world) {
		w.change(func() { w.takes = time.Hour })
		w.add("in 1m")
		w.passes(10*time.Minute, "Jun 1 12:01 CEST")
		w.stop()
		w.start()
		w.passes(day)
		w.toldOf("the daemon stopped while it ran\n`usher runs attach run-1`")
	})
}

func TestRemovingAScheduleLetsItsFiringFinish(t *testing.T) {
	inWorld(t, noon, func(w *world) {
		w.change(func() { w.takes, w.failure = time.Hour, errors.New("its own end") })
		id := w.add("cron 1 12 * * *")
		w.passes(10*time.Minute, "Jun 1 12:01 CEST")
		w.check(w.Remove(id))
		w.passes(3 * day)
		w.toldOf("its own end\n`usher runs attach run-1` shows what it did. It has been removed")
	})
}

func TestAnAgentsFiringHasTheModelAndBudgetsThatAPersonGaveItsRun(t *testing.T) {
	inWorld(t, noon, func(w *world) {
		request := protocols.RunRequest{Task: "Look", Model: "m", Settings: protocols.RunSettings{MaxTurns: 3}}
		defer w.Attend(Run{RunRequest: request, ID: "by-driver", SeatID: "seat-2"})()
		leave := w.Attend(Run{RunRequest: request, ID: "by-person", SeatID: seatID, Owner: owner, ByPerson: true})
		for _, refused := range [][2]string{{"seat-2", "by-driver"}, {"seat-2", "by-person"}, {seatID, ""}} {
			if _, err := w.Resumable(refused[0], refused[1]); err == nil {
				t.Errorf("%q can set a wake-up", refused)
			}
		}
		run := must(w.Resumable(seatID, "by-person"))
		for _, note := range []string{"first", "second"} {
			w.equal(must(w.Sleep(t.Context(), run, "cron 0 9 * * *", note)).ID, "w1")
		}
		leave()
		w.passes(day, "Jun 2 09:00 CEST")
		w.equal([]any{w.last.Model, w.last.Settings, w.last.Resumes, w.last.Note}, []any{"m", request.Settings, "by-person", "second"})
		if _, err := w.Get(owner+1, "w1"); err == nil {
			t.Error("another user has the wake-up")
		}
	})
}

func TestAnAgentCannotTakeTheRoomOfAPersonsWakeUps(t *testing.T) {
	inWorld(t, noon, func(w *world) {
		run := Run{RunRequest: protocols.RunRequest{Task: "Look", Model: "m"}, ID: "run-0", SeatID: seatID, Owner: owner}
		for i := range MaxWakes + 1 {
			_, err := w.Sleep(t.Context(), run, "file "+strings.Repeat("a", i+1), "")
			w.equal(err != nil, i == MaxWakes)
		}
		id := w.add("in 1h")
		w.check(w.WithdrawRun("run-0"))
		w.equal(len(w.states()), 1)
		w.equal(must(w.Get(owner, id)).When, "at 2027-06-01T13:00:00+02:00")
	})
}

func TestOnlyAnApprovalTriesAgainAndARemovalEndsTheQuestion(t *testing.T) {
	inWorld(t, noon, func(w *world) {
		w.change(func() { w.failure = errors.New("no key") })
		id := w.add("in 1h")
		w.passes(day, "Jun 1 13:00 CEST")
		w.change(func() { w.status["q1"] = protocols.StatusDone })
		w.passes(day)
		w.toldOf("no key", "no answer in words")
		w.check(w.Remove(id))
		w.equal(isPending(w, "q2"), false)
	})
}

func TestAnAgentThatWakesItselfAgainAndAgainStaysUnderTheDailyLimit(t *testing.T) {
	inWorld(t, noon, func(w *world) {
		w.change(func() { w.perDay = 3 })
		for i := range MaxWakes { // each by a new run, and the first three are used up at once
			run := Run{RunRequest: protocols.RunRequest{Task: "Look", Model: "m"}, ID: strings.Repeat("r", i+1), SeatID: seatID, Owner: owner}
			must(w.Sleep(t.Context(), run, "in 1s", ""))
			time.Sleep(time.Minute)
		}
		w.passes(day-time.Hour, "Jun 1 12:00 CEST", "Jun 1 12:01 CEST", "Jun 1 12:02 CEST")
		w.passes(day, "Jun 2 12:00 CEST", "Jun 2 12:01 CEST", "Jun 2 12:02 CEST")
	})
}
