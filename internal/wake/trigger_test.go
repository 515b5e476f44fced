package wake

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var berlin = must(time.LoadLocation("Europe/Berlin"))

// saturday is the day before Berlin's clocks go forward.
var saturday = time.Date(2027, 3, 27, 12, 0, 0, 0, berlin)

func TestATriggerIsSpelledOutSoThatItMeansTheSameLater(t *testing.T) {
	for when, want := range map[string]string{
		"in 90m":                               "at 2027-03-27T13:30:00+01:00",
		" IN 1d 2h\r\n":                        "at 2027-03-28T15:00:00+02:00",
		"in 1ms":                               "at 2027-03-27T12:00:01+01:00",
		"at 18:00":                             "at 2027-03-27T18:00:00+01:00",
		"at 9:00":                              "at 2027-03-28T09:00:00+02:00",
		"at 02:30":                             "at 2027-03-28T03:00:00+02:00",
		"at 2027-10-31 02:30":                  "at 2027-10-31T02:30:00+02:00",
		"at 2027-11-07 01:30 America/New_York": "at 2027-11-07T01:30:00-04:00",
		"at 2027-04-01T09:00:05Z":              "at 2027-04-01T09:00:05Z",
		"at 12:30 UTC":                         "at 2027-03-27T12:30:00Z",
		"cron 0  9 * * MON-FRI":                "cron 0 9 * * MON-FRI Europe/Berlin",
		"cron @daily Asia/Tokyo":               "cron @daily Asia/Tokyo",
		"cron 0 0 29 2 *":                      "cron 0 0 29 2 * Europe/Berlin",
		"notification":                         "notification",
		"file\tmy  report.pdf":                 "file my  report.pdf",
	} {
		if got, err := Parse(when, saturday); err != nil || got.String() != want {
			t.Errorf("%q: got %q and %v, want %q", when, got, err, want)
		}
	}
}

func TestAWrongTriggerIsRefusedWithTheRightForms(t *testing.T) {
	for when, want := range map[string]string{
		"":                            "say when",
		"file a\nb":                   "one line",
		"tomorrow":                    "tomorrow",
		"apears button:OK":            "appears",
		"gone":                        "needs something",
		"in two hours":                "no length of time",
		"in -5m":                      "has passed",
		"in 9999d":                    "over five years",
		"at 25:00":                    "no time",
		"at 2027-02-30 09:00":         "no time",
		"at 2027-03-01 09:00":         "has passed",
		"at 9:00 Europe/Atlantis":     "no time zone",
		"at 9:00 Local":               "no time zone",
		"cron":                        "five fields",
		"cron 0 9 * *":                "five fields",
		"cron 0 0 9 * * *":            "five fields",
		"cron 61 * * * *":             "61",
		"cron @every 1s":              "five fields",
		"cron 0 0 30 2 *":             "never comes",
		"cron * * 30 2 *":             "never comes",
		"cron TZ=Asia/Tokyo 0 9 * *":  "no schedule",
		"cron 0 9 * * * ../../passwd": "five fields",
	} {
		if _, err := Parse(when, saturday); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), Forms) {
			t.Errorf("%q: got %v, want %q and the forms", when, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"in 1d2h", "at 2027-10-31 02:30 UTC", "cron */5 1-3 L * FRI Asia/Tokyo", "cron @weekly", "file a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, when string) {
		first, err := Parse(when, saturday)
		if err != nil || len(first.String()) > maxWhen {
			return
		}
		if again, err := Parse(first.String(), saturday.UTC()); err != nil || again != first {
			t.Fatalf("%q became %q, and then %q, %v", when, first, again, err)
		}
	})
}

// The twin walks the minutes, and keeps the latest time that the clock has shown.
func TestAScheduleAgreesWithAWalkOverEachChangeOfTheClock(t *testing.T) {
	zones := []string{"Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "America/Havana", "Antarctica/Troll"}
	rapid.Check(t, func(t *rapid.T) {
		zone := must(time.LoadLocation(rapid.SampledFrom(zones).Draw(t, "zone")))
		hours := rapid.SampledFrom([]string{"*", "0", "1", "2", "23", "0-3", "*/2"}).Draw(t, "hours")
		s := must(parseSchedule(rapid.SampledFrom([]string{"0", "15", "*/20", "59"}).Draw(t, "minutes")+" "+hours+" * * *", zone))
		_, change := time.Date(2027, time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0, zone).ZoneBounds()
		matches := func(wall time.Time) bool {
			return s.spec.Hour&(1<<wall.Hour()) != 0 && s.spec.Minute&(1<<wall.Minute()) != 0
		}
		now := change.Add(-30 * time.Hour)
		for shown, next := wallOf(now), s.next(now); now.Before(change.Add(30 * time.Hour)); {
			now = now.Add(time.Minute)
			due := false
			for ; shown.Before(wallOf(now)); shown = shown.Add(time.Minute) {
				due = due || matches(shown.Add(time.Minute))
			}
			if hours == "*" {
				due = matches(wallOf(now))
			}
			if due != next.Equal(now) {
				t.Fatalf("at %v it is due: %v, but next is %v", now, due, next)
			}
			if due || now.Minute()%7 == 0 {
				next = s.next(now)
			}
		}
	})
}

func TestAnAlarmRingsByTheWallClockUnlessItIsCancelled(t *testing.T) {
	for _, offset := range []time.Duration{-time.Hour, 5 * time.Millisecond} {
		at := time.Now().Add(offset).Round(0)
		if err := Alarm(t.Context(), at); err != nil || time.Now().Before(at) {
			t.Errorf("%v: %v at %v", at, err, time.Now())
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if err := Alarm(ctx, time.Now().Add(time.Hour)); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
