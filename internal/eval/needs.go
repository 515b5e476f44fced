package eval

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"usher/client"
	"usher/protocols"
)

// needs has the programs that a task cannot do without, each with the packages that bring it.
type needs map[string]string

// check looks in a seat, which has a PATH of its own and does not see all of the machine.
func (n needs) check(ctx context.Context, seat *client.Seat) error {
	lacking := needs{}
	for program, packages := range n {
		reply, err := seat.Sh(ctx, protocols.ShRequest{Command: "type -P -- '" + strings.ReplaceAll(program, "'", `'\''`) + "'"})
		if err != nil {
			return err
		} else if reply.Exit != 0 {
			lacking[program] = packages
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return fmt.Errorf("the task needs %s, which a seat does not find; %s", strings.Join(slices.Sorted(maps.Keys(lacking)), " and "), lacking.cure())
}

// explain adds the packages to an application's failure to start, as one of them may be a part that it lacks.
func (n needs) explain(err error) error {
	if err == nil || len(n) == 0 {
		return err
	}
	return fmt.Errorf("%w; if a part of the application is missing, %s", err, n.cure())
}

func (n needs) cure() string {
	packages := strings.Fields(strings.Join(slices.Collect(maps.Values(n)), " "))
	slices.Sort(packages)
	return "on Debian, run sudo apt-get install " + strings.Join(slices.Compact(packages), " ")
}
