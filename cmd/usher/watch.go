package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"usher/internal/home"
	"usher/protocols"
)

func init() { register(watchCommand) }

const maxPEM = 1 << 20

type watchFlags struct {
	vnc, cert, key string
	port           int
	stop           bool
}

func watchCommand(a *app) *cobra.Command {
	var f watchFlags
	command := &cobra.Command{
		Use:     "watch [SEAT]",
		Short:   "Watch seats in a browser or a VNC viewer",
		GroupID: groupAgents,
		Long: `Print the link of the console, a web page with all your seats. With SEAT, also open that seat
to VNC viewers, with one password that only watches and one that may take the seat.

It returns at once. The ports are on 127.0.0.1, and stay open until --stop or the daemon's end.
Asked again, it prints the same. Over ssh, it prints the line that forwards the ports.

With USHER_HOST the ports are on this machine, and the command serves them until Ctrl-C.`,
		Example: `  usher watch
  usher watch a --vnc 5901 --port 7800
  usher watch a --vnc 0.0.0.0:5901 --tls-cert cert.pem --tls-key key.pem
  usher watch a --stop`,
		Args: needs("[SEAT]"),
		RunE: func(command *cobra.Command, args []string) error {
			seat := optional(args)
			if err := f.check(seat, command.Flags().Changed("port")); err != nil {
				return err
			}
			if f.stop {
				return a.stopWatching(command.Context(), seat)
			}
			return a.watch(command.Context(), seat, f)
		},
	}
	flags := command.Flags()
	flags.StringVar(&f.vnc, "vnc", "", "serve VNC on `ADDRESS`: PORT, HOST:PORT, or unix for a socket (default: a free port)")
	flags.IntVar(&f.port, "port", 0, "serve the console on `PORT` (default: a free port)")
	flags.StringVar(&f.cert, "tls-cert", "", "encrypt VNC with the certificate in `FILE`, as any address but loopback needs")
	flags.StringVar(&f.key, "tls-key", "", "the `FILE` with that certificate's key")
	flags.BoolVar(&f.stop, "stop", false, "close the seat's VNC port, or without a seat the console, and drop its viewers")
	return command
}

func (f watchFlags) check(seat string, hasPort bool) error {
	port, notPort := strconv.Atoi(f.vnc)
	switch {
	case f.stop && f != watchFlags{stop: true}:
		return usagef("--stop takes no other flag")
	case seat == "" && f.vnc+f.cert+f.key != "":
		return usagef("VNC serves one seat; name it, as in: usher watch SEAT --vnc 5901")
	case (f.cert == "") != (f.key == ""):
		return usagef("--tls-cert and --tls-key go together")
	case hasPort && !home.IsPort(f.port):
		return usagef("--port goes from 1 to 65535, not %d", f.port)
	case notPort == nil && !home.IsPort(port):
		return usagef("the port of --vnc goes from 1 to 65535, not %d", port)
	}
	return nil
}

func (a *app) watchRequest(ctx context.Context, seat string, f watchFlags) (r protocols.WatchRequest, err error) {
	config, err := a.config()
	if err != nil {
		return r, err
	}
	r = protocols.WatchRequest{VNC: f.vnc, ConsolePort: cmp.Or(f.port, config.ConsolePort)}
	if port, ok := config.VNCPorts[seat]; ok && r.VNC == "" {
		r.VNC = strconv.Itoa(port)
	}
	if _, err := strconv.Atoi(r.VNC); err == nil {
		r.VNC = net.JoinHostPort("127.0.0.1", r.VNC)
	}
	if f.cert == "" {
		return r, nil
	}
	cert, certErr := a.readInput(ctx, f.cert, maxPEM)
	key, keyErr := a.readInput(ctx, f.key, maxPEM)
	r.TLSCert, r.TLSKey = string(cert), string(key)
	if err = cmp.Or(certErr, keyErr); err == nil && min(len(cert), len(key)) == 0 {
		err = usagef("--tls-cert and --tls-key need files in PEM, and one of them is empty")
	}
	return r, err
}

func (a *app) watch(ctx context.Context, seat string, f watchFlags) error {
	request, err := a.watchRequest(ctx, seat, f)
	if err != nil {
		return err
	}
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	if home.Remote() != "" {
		return a.watchRemote(ctx, c, seat, request, f.cert)
	}
	open := c.Console
	if seat != "" {
		open = c.Seat(seat).Watch
	}
	watch, err := open(ctx, request)
	if err == nil {
		a.reportWatch(watch, f.cert)
	}
	return err
}

func (a *app) reportWatch(watch protocols.Watch, cert string) {
	text := describeWatch(watch, cert)
	if line := sshLine(watch, os.Getenv("SSH_CONNECTION"), loginName()); line != "" {
		line = "\nYou are here over ssh. To reach this from your own machine, run there:\n  " + line
		if text += line; a.json {
			a.note("%s", line)
		}
	}
	a.report(watch, text)
}

func (a *app) stopWatching(ctx context.Context, seat string) error {
	if home.Remote() != "" {
		return usagef("with USHER_HOST the daemon opens no port; end `usher watch` with Ctrl-C")
	}
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	stop, text := c.CloseConsole, "The console is closed, and its link no longer works."
	if seat != "" {
		stop, text = c.Seat(seat).Unwatch, "The VNC port of "+seat+" is closed, and its passwords no longer work. `usher watch --stop` closes the console."
	}
	if err = stop(ctx); err == nil {
		a.report(map[string]bool{"stopped": true}, text)
	}
	return err
}

func describeWatch(w protocols.Watch, cert string) string {
	if w.VNC == "" {
		return "Console  " + w.URL + "\n\nWhoever has this link can take your seats.\n"
	}
	viewer := []string{"vncviewer"}
	if cert != "" {
		viewer = append(viewer, "-X509CA", shellWord(cert))
	}
	if host, port, isTCP := splitAddress(w.VNC); !isTCP {
		viewer = append(viewer, shellWord(w.VNC))
	} else if strings.Contains(host, ":") {
		viewer = append(viewer, shellWord("["+host+"]::"+port))
	} else {
		viewer = append(viewer, host+"::"+port) // one colon would be a display's number
	}
	control := w.ControlPassword + "  takes the seat at the first key or click"
	if w.ControlPassword == "" {
		control = "none, as the token lacks the right approve"
	}
	return table([][]string{
		{"Console", w.URL},
		{"VNC", w.VNC},
		{"Password", w.Password + "  only watches"},
		{"Control password", control},
		{"Viewer", strings.Join(viewer, " ")},
	}) + "\nWhoever has the link can take your seats.\n" + typingWarning + "\n"
}

// splitAddress names this machine where an address stands for all of its own.
func splitAddress(address string) (host, port string, isTCP bool) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || strings.HasPrefix(address, "/") {
		return "", "", false
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname()
	}
	return host, port, true
}

// sshLine returns the command that forwards a watch's ports, or "" outside ssh.
// SSH_CONNECTION has the client's address and port, and then the server's.
func sshLine(w protocols.Watch, connection, login string) string {
	if connection == "" {
		return ""
	}
	words := []string{"ssh", "-N"}
	if link, err := url.Parse(w.URL); err == nil {
		words = append(words, "-L", link.Port()+":"+link.Host)
	}
	if _, port, isTCP := splitAddress(w.VNC); isTCP {
		words = append(words, "-L", shellWord(port+":"+w.VNC))
	} else if w.VNC != "" {
		words = append(words, "-L", shellWord("5900:"+w.VNC))
	}
	server := "HOST"
	if fields := strings.Fields(connection); len(fields) == 4 {
		if server = fields[2]; fields[3] != "22" {
			words = append(words, "-p", shellWord(fields[3]))
		}
	}
	if login != "" {
		server = login + "@" + server
	}
	return strings.Join(append(words, shellWord(server)), " ")
}

func loginName() string {
	actor := fmt.Sprint("uid:", os.Getuid())
	if name := userName(actor); name != actor {
		return name
	}
	return os.Getenv("USER")
}
