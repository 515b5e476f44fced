package wake

import (
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// schedule is a crontab line in a time zone.
//
// The library is asked only about a clock that is never reset. Given a zone, go-cron 0.15
// has 02:30 twice in a repeated hour, and drops a day where midnight or half an hour is skipped.
type schedule struct {
	// text ends in the zone's name.
	text string
	spec *cron.SpecSchedule
	zone *time.Location
}

// As in crontab(5), a line that names both days and weekdays is due on either.
var crontab = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom)

func parseSchedule(text string, usual *time.Location) (schedule, error) {
	wanted := 5
	if strings.HasPrefix(text, "@") {
		wanted = 1
	}
	fields, zone, err := cutZone(text, wanted, usual)
	if err != nil {
		return schedule{}, err
	}
	line := strings.Join(fields, " ")
	if len(fields) != wanted {
		return schedule{}, fmt.Errorf("a schedule has five fields, or is one such as @daily, and %q is neither", line)
	}
	parsed, err := crontab.Parse("CRON_TZ=UTC " + line)
	if err != nil {
		return schedule{}, fmt.Errorf("%q is no schedule: %w", line, err)
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return schedule{}, fmt.Errorf("%q is no schedule", line)
	}
	return schedule{text: line + " " + zone.String(), spec: spec, zone: zone}, nil
}

// next returns the first time after now, or zero if there is none in the next years.
//
// A schedule for every hour goes by time that passes. Any other is due once for each
// time of day: at the first of two, and at once after the clock has skipped it.
func (s schedule) next(now time.Time) time.Time {
	const everyHour = 1<<24 - 1
	now = now.In(s.zone)
	if s.spec.Hour&everyHour == everyHour {
		return s.nextShown(now)
	}
	for wall := wallOf(now); ; {
		if wall = s.spec.Next(wall); wall.IsZero() {
			return wall
		}
		if t := firstAt(wall, s.zone); t.After(now) {
			return t
		}
	}
}

// nextShown returns when the zone's clock next shows a time of the schedule.
func (s schedule) nextShown(now time.Time) time.Time {
	for from, wall := now, wallOf(now); ; wall = wallOf(from).Add(-time.Second) {
		if wall = s.spec.Next(wall); wall.IsZero() {
			return wall
		}
		t := from.Add(wall.Sub(wallOf(from)))
		if _, from = from.ZoneBounds(); from.IsZero() || t.Before(from) {
			return t
		}
	}
}

// wallOf returns what the clock shows at t, as a time in UTC.
func wallOf(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// firstAt returns when a zone's clock first shows wall or later. time.Date promises
// neither choice for a time that is skipped or repeated.
func firstAt(wall time.Time, zone *time.Location) time.Time {
	for from := wall.Add(-24 * time.Hour).In(zone); ; {
		t := from.Add(max(wall.Sub(wallOf(from)), 0))
		if _, from = from.ZoneBounds(); from.IsZero() || t.Before(from) {
			return t
		}
	}
}
