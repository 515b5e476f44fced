package wake

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zones of its own
	"unicode"

	"usher/internal/lazy"
	"usher/internal/suggest"
	"usher/protocols"
)

// The kinds of trigger, each named by its first word.
const (
	At           = "at"
	Cron         = "cron"
	Appears      = "appears"
	Gone         = "gone"
	Notification = "notification"
	File         = "file"
	Decided      = "decided"
)

const (
	maxWhen  = 1000
	farthest = 5 * 366 * 24 * time.Hour
)

// Forms shows each way to say when.
const Forms = `  in 90m                       after a while: s, m, h and d
  at 2027-03-01 09:00 [ZONE]   at a time; without a date, the next such
  cron 0 9 * * 1-5 [ZONE]      again and again: minute, hour, day, month, weekday
  appears button:Download      when a target is on the screen
  gone progressbar             when it no longer is
  notification [WORDS]         at a desktop notification
  file report.pdf              when a file or a folder's listing changes
  decided q7                   when a request in the inbox is decided
A ZONE is a name such as Europe/Berlin, and is the seat's if left out.`

// Trigger says when a wake-up is due. Parse leaves nothing in it that depends on
// when or where it was read.
type Trigger struct {
	Kind, Operand string
}

func (t Trigger) String() string { return strings.TrimSpace(t.Kind + " " + t.Operand) }

func (t Trigger) isTimed() bool { return t.Kind == At || t.Kind == Cron }

// Parse reads one of the Forms. A time without a zone is in the zone of now.
func Parse(when string, now time.Time) (Trigger, error) {
	t, err := parse(strings.TrimSpace(when), now)
	if err != nil {
		return t, protocols.Errorf(protocols.BadRequest, "%s\nThese work:\n%s", err, Forms)
	}
	return t, nil
}

func parse(when string, now time.Time) (t Trigger, err error) {
	if when == "" || len(when) > maxWhen || strings.ContainsFunc(when, func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
		return t, fmt.Errorf("say when in one line of at most %d bytes", maxWhen)
	}
	first := strings.Fields(when)[0]
	t = Trigger{Kind: strings.ToLower(first), Operand: strings.TrimSpace(when[len(first):])}
	switch t.Kind {
	case "in":
		return after(t.Operand, now)
	case At:
		return at(t.Operand, now)
	case Cron:
		s, err := parseSchedule(t.Operand, now.Location())
		if err == nil && s.next(now).IsZero() {
			err = fmt.Errorf("the schedule %q never comes", t.Operand)
		}
		return Trigger{Cron, s.text}, err
	case Notification:
		return t, nil
	case Appears, Gone, File, Decided:
		if t.Operand == "" {
			err = fmt.Errorf("%q needs something after it", t.Kind)
		}
		return t, err
	}
	return t, errors.New(suggest.Unknown("first word of a wake-up", first, []string{"in", At, Cron, Appears, Gone, Notification, File, Decided}))
}

var leadingDays = lazy.Regexp(`^(\d{1,4})d(.*)$`)

func after(operand string, now time.Time) (Trigger, error) {
	text, days := strings.Join(strings.Fields(operand), ""), 0
	if m := leadingDays().FindStringSubmatch(text); m != nil {
		days, _ = strconv.Atoi(m[1])
		text = "0s" + m[2]
	}
	wait, err := time.ParseDuration(text)
	if err != nil {
		return Trigger{}, fmt.Errorf("%q is no length of time", operand)
	}
	return moment(now.Add(time.Duration(days)*24*time.Hour).Add(wait), now)
}

func at(operand string, now time.Time) (Trigger, error) {
	words, zone, err := cutZone(operand, 1, now.Location())
	if err != nil {
		return Trigger{}, err
	}
	text := strings.Replace(strings.Join(words, " "), " ", "T", 1)
	for _, clock := range []string{"15:04", "15:04:05"} {
		if t, err := time.Parse("2006-01-02T"+clock+"Z07:00", text); err == nil {
			return moment(t, now)
		}
		if wall, err := time.Parse("2006-01-02T"+clock, text); err == nil {
			return moment(firstAt(wall, zone), now)
		}
		if wall, err := time.Parse(clock, text); err == nil {
			year, month, day := now.In(zone).Date()
			if wall = wall.AddDate(year, int(month)-1, day-1); !firstAt(wall, zone).After(now) {
				wall = wall.AddDate(0, 0, 1)
			}
			return moment(firstAt(wall, zone), now)
		}
	}
	return Trigger{}, fmt.Errorf("%q is no time", operand)
}

func moment(t, now time.Time) (Trigger, error) {
	switch {
	case !t.After(now):
		return Trigger{}, fmt.Errorf("%s has passed: it is %s", t.Format(time.RFC3339), now.Format(time.RFC3339))
	case t.Sub(now) > farthest:
		return Trigger{}, fmt.Errorf("%s is over five years away", t.Format(time.RFC3339))
	}
	return Trigger{At, t.Add(time.Second - 1).Format(time.RFC3339)}, nil // rounded up, so that it is never early
}

// cutZone splits off a last word that names a time zone. Any word that starts with a
// letter does, if at least so many come before it.
func cutZone(text string, before int, usual *time.Location) ([]string, *time.Location, error) {
	words := strings.Fields(text)
	last := len(words) - 1
	if last < before || !unicode.IsLetter(rune(words[last][0])) {
		return words, usual, nil
	}
	zone, err := time.LoadLocation(words[last])
	if err != nil || words[last] == "Local" {
		return nil, nil, fmt.Errorf("there is no time zone %q", words[last])
	}
	return words[:last], zone, nil
}

// next returns when a timed trigger is first due after now. A time that has passed is still due.
func (t Trigger) next(now time.Time) (time.Time, error) {
	if t.Kind == At {
		return time.Parse(time.RFC3339, t.Operand)
	}
	s, err := parseSchedule(t.Operand, time.UTC)
	if err != nil {
		return time.Time{}, err
	}
	return s.next(now), nil
}
