package doctor

import (
	"context"
	"fmt"
	"os"

	"usher/client"
	"usher/internal/home"
)

// remoteDaemon tries the daemon that USHER_HOST names. No seat runs on this machine, so nothing else is needed of it.
func remoteDaemon(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	c, err := client.Connect(ctx)
	if err != nil {
		return "", err
	}
	defer c.Close()
	daemon, err := c.Status(ctx)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s takes the token %s; `usher doctor` on that machine checks what its seats need", home.Remote(), daemon.Token.Name), nil
}

// sharedDaemon tries the daemon that USHER_SOCKET names, or the system service. The other checks do not speak for it, as it runs as root.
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
	cure := "unset USHER_SOCKET  # or ask the administrator"
	if os.Getenv("USHER_SOCKET") == "" {
		cure = "sudo systemctl restart usher"
	}
	return fmt.Sprintf("%s serves you; the checks below are of a daemon of your own", socket), curedBy(cure, err)
}
