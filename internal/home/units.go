package home

import (
	"fmt"
	"slices"

	"usher/internal/lazy"
)

// unitName has what systemd allows in one, less a dash at its start. A pattern is not a name.
var unitName = lazy.Regexp(`^[\w:][\w:.@\\-]{0,254}$`)

func (c *Config) checkUnits() error {
	for _, name := range slices.Concat(c.InspectUnits, c.Share.InspectUnits) {
		if !unitName().MatchString(name) {
			return fmt.Errorf(`inspect_units takes exact names, such as "nginx.service", and no patterns; not %.64q`, name)
		}
	}
	return nil
}
