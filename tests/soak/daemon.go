package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"usher/client"
	"usher/protocols"
)

const program = "bin/usher"

// ledgerResults is small, and the log has every request, so that a soak reaches both caps.
const ledgerResults = 1 << 20

// daemon runs from a copy of the program, so that a new build does not disturb it.
type daemon struct {
	*client.Client
	protocols.Daemon
	dir     string // has the copy and the state folder
	cgroups cgroups
}

func startDaemon() (*daemon, error) {
	binary, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	d := &daemon{cgroups: cgroups{dirs: map[string]bool{}}}
	if d.dir, err = os.MkdirTemp("", "usher-soak-"); err != nil {
		return nil, err
	}
	// Seats have users of their own, who must reach the program.
	err = errors.Join(os.Chmod(d.dir, 0o755), os.WriteFile(filepath.Join(d.dir, "usher"), binary, 0o755), d.configure())
	if err == nil {
		err = d.start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start a daemon: %w", err), os.RemoveAll(d.dir))
	}
	d.Client = client.New(client.Options{Socket: d.Socket})
	return d, nil
}

// configure puts settings of our own in place of the user's.
func (d *daemon) configure() error {
	dir := filepath.Join(d.dir, "config", "usher")
	settings := fmt.Appendf(nil, "[serve]\nledger_results = \"%d\"\nlog_level = \"debug\"\n", ledgerResults)
	return errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "config.toml"), settings, 0o600))
}

func (d *daemon) start() error {
	status, err := d.command("status", "--json").Output()
	if err != nil {
		return err
	}
	return json.Unmarshal(status, &d.Daemon)
}

func (d *daemon) command(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(d.dir, "usher"), args...)
	command.Env = append(os.Environ(), "USHER_HOME="+filepath.Join(d.dir, "home"), "XDG_CONFIG_HOME="+filepath.Join(d.dir, "config"), "USHER_FIREWALL=off")
	command.Stderr = os.Stderr
	return command
}

func (d *daemon) stop(keepFiles bool) error {
	d.Close()
	err := d.command("stop", "--json").Run()
	if keepFiles {
		fmt.Println("The daemon's log and ledger are kept in", d.Home)
		return err
	}
	return errors.Join(err, os.RemoveAll(d.dir))
}

// metrics returns the value of each series, summed over its labels.
func (d *daemon) metrics(ctx context.Context) (map[string]float64, error) {
	web := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", d.Socket)
		},
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://usher/v1/metrics", nil)
	if err != nil {
		return nil, err
	}
	reply, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	text, err := io.ReadAll(reply.Body)
	values := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] != "#" {
			name, _, _ := strings.Cut(fields[0], "{")
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
			values[name] += value
		}
	}
	if err == nil && values["go_goroutines"] == 0 {
		err = fmt.Errorf("these are no metrics: %.200s", text)
	}
	return values, err
}
