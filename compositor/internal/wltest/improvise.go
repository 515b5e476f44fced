package wltest

import (
	"maps"
	"slices"
)

// Improvise sends one well-formed request that the start of script picks, with
// fd for any descriptor, and returns the rest of the script.
func (c *Client) Improvise(script []byte, fd FD) []byte {
	pick := func(n int) (choice int) {
		if len(script) > 0 {
			choice, script = int(script[0])%n, script[1:]
		}
		return choice
	}
	targets := c.find(func(o *Object) bool { return o != c.registry && len(o.Requests) > 0 })
	target := targets[pick(len(targets))]
	request := target.Requests[pick(len(target.Requests))]
	if request.Since > target.Version {
		return script
	}
	var args []any
	for _, a := range request.Args {
		switch {
		case a.Type == "new_id":
		case a.Type == "fd":
			args = append(args, fd)
		case a.Type == "string":
			args = append(args, "text/plain")
		case a.Type == "object":
			fitting := c.find(func(o *Object) bool { return o.Name == a.Interface })
			if len(fitting) == 0 || a.Nullable && pick(3) == 0 {
				args = append(args, nil)
			} else {
				args = append(args, fitting[pick(len(fitting))])
			}
		case a.Name == "serial":
			args = append(args, target.Serial)
		default:
			numbers := []int{0, 1, 1, 1, 2, 2, 4, 4, 8, 16, 256, 512, 1024, -1, 1<<31 - 1, -1 << 31}
			args = append(args, numbers[pick(len(numbers))])
		}
	}
	target.Do(request.Name, args...)
	target.destroyed = request.Type == "destructor"
	return script
}

func (c *Client) find(match func(*Object) bool) (found []*Object) {
	for _, id := range slices.Sorted(maps.Keys(c.objects)) {
		if o := c.objects[id]; !o.destroyed && match(o) {
			found = append(found, o)
		}
	}
	return found
}
