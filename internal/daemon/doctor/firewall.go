package doctor

import (
	"context"
	"fmt"

	"usher/internal/firewall"
	"usher/internal/home"
)

// firewall loads a rule as the daemon would, and takes it away again. It fails only if the rule was asked for.
func (m machine) firewall(context.Context) (string, error) {
	config, err := home.LoadConfig()
	if err != nil {
		return "", notTried("the configuration")
	}
	if config.Firewall == home.Off {
		return "turned off", nil
	}
	wall := firewall.Raise(config.Firewall == home.On)
	defer wall.Close()
	cure := "# run Usher as root with CAP_NET_ADMIN, on Linux 5.13 or later with nf_tables, and then `usher stop`"
	switch cause := wall.Missing(); {
	case cause == nil:
		return "an nftables rule keeps the seats' UIDs off this machine's network", nil
	case config.Firewall == home.On:
		return "", curedBy(cure, fmt.Errorf("it was asked for and cannot be loaded, so seats are refused: %w", cause))
	case m.root:
		return fmt.Sprintf("seats have no nftables rule behind their network namespace: %v. To cure it: %s", cause, cure), nil
	default:
		return fmt.Sprintf("none, as %v", cause), nil
	}
}
