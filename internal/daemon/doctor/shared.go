package doctor

import (
	"context"
	"fmt"

	"usher/client"
	"usher/internal/home"
)

// sharedDaemon tries the daemon that USHER_SOCKET names. The other checks do not speak for it, as it runs as root.
func sharedDaemon(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	socket := home.SharedSocket()
	c := client.New(client.Options{Socket: socket})
	defer c.Close()
	err := home.Answering(ctx, socket)
	if err == nil {
		_, err = c.Status(ctx)
	}
	return fmt.Sprintf("%s serves you; the checks below are of a daemon of your own, and root's `usher doctor` has that one's", socket),
		curedBy("unset USHER_SOCKET  # or ask the administrator", err)
}
