package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/signal"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"usher/client"
	"usher/internal/mcp"
)

func init() { register(mcpCommand) }

const tokenVariable = "USHER_MCP_TOKEN"

// goodToken is long enough not to be guessed, and fits a header.
var goodToken = regexp.MustCompile(`^[!-~]{16,512}$`)

func mcpCommand(a *app) *cobra.Command {
	var flags seatFlags
	var address string
	command := &cobra.Command{
		Use:     "mcp",
		Short:   "Serve a seat's four tools to an MCP client",
		GroupID: groupAgents,
		Long: `Serve a seat's four tools over the Model Context Protocol, on stdin and stdout.

With --http it serves streamable HTTP until Ctrl-C, and prints the URL. Clients need a
token: the one in ` + tokenVariable + `, or else a new one, which it prints too.`,
		Example: `  claude mcp add --scope user usher -- usher mcp
  codex mcp add usher -- usher mcp
  usher mcp --seat shop --http 8931`,
		Args: needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			if _, err := flags.request(); err != nil {
				return err
			}
			if command.Flags().Changed("http") {
				return a.mcpOverHTTP(command.Context(), &flags, address)
			}
			return a.mcpOverStdio(command.Context(), &flags)
		},
	}
	command.Flags().StringVar(&address, "http", "", "serve HTTP at `[HOST:]PORT`, on loopback unless HOST is given; port 0 picks one")
	flags.add(command)
	return command
}

func (a *app) mcpOverStdio(ctx context.Context, flags *seatFlags) error {
	if a.json {
		a.json = false
		return usagef("stdout is the MCP client's, so --json needs --http")
	}
	// A client that dies takes our stdout and stderr with it, and the run must still end.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return a.serveMCP(ctx, flags, func(server *mcp.Server, _ string) error {
		return server.ServeStdio(ctx, a.stdin, a.stdout)
	})
}

// mcpReport is what `mcp --http --json` prints once it listens.
type mcpReport struct {
	URL  string `json:"url"`
	Seat string `json:"seat"`
	// Token is left out if it is the caller's own.
	Token string `json:"token,omitempty"`
}

func (a *app) mcpOverHTTP(ctx context.Context, flags *seatFlags, address string) error {
	own := strings.TrimSpace(os.Getenv(tokenVariable))
	if own != "" && !goodToken.MatchString(own) {
		return usagef("%s must be 16 to 512 characters of ASCII without spaces; unset it to be given a token", tokenVariable)
	}
	address, err := listenAddress(address)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; give --http another address, or port 0 for any free one", err)
	}
	defer listener.Close()
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		a.note("Other machines can reach this address, and HTTP hides neither the token nor the screen; prefer ssh -L.")
	}
	return a.serveMCP(ctx, flags, func(server *mcp.Server, seat string) error {
		report := mcpReport{URL: "http://" + listener.Addr().String() + mcp.Path, Seat: seat}
		text := report.URL
		if own == "" {
			report.Token = rand.Text()
			text += "\nAuthorization: Bearer " + report.Token
		}
		a.report(report, text)
		return server.ServeStreamable(ctx, listener, cmp.Or(own, report.Token))
	})
}

// listenAddress makes a missing host loopback, where Go would take it for every address.
func listenAddress(flag string) (string, error) {
	host, port, err := net.SplitHostPort(flag)
	if err != nil {
		host, port = "", flag
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", usagef("--http takes PORT or HOST:PORT, not %.64q", flag)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}

// serveMCP finds or makes the seat, and serves it.
func (a *app) serveMCP(ctx context.Context, flags *seatFlags, serve func(server *mcp.Server, seat string) error) error {
	daemon, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer daemon.Close()
	seat, err := a.useSeat(ctx, daemon, flags)
	if err != nil {
		return err
	}
	if seat.Work != nil && !flags.copied {
		a.catchUpSeat(ctx, daemon.Seat(seat.Name))
	}
	a.note("Serving the seat %s over MCP. To watch it: usher watch %[1]s\n%s", seat.Name, filesHint(seat.Name))
	if flags.name == "" {
		defer a.dropIfUnused(context.WithoutCancel(ctx), daemon, seat.Name)()
	}
	return serve(mcp.New(mcp.Options{Seat: seat.Name, Connect: a.connect}), seat.Name)
}

// dropIfUnused returns a function that removes the seat, if the ledger has had
// nothing to say of it since now. Clients start their servers whether or not they
// need them, and each start would leave a seat behind.
func (a *app) dropIfUnused(ctx context.Context, daemon *client.Client, seat string) func() {
	latest := func() int64 {
		entries, err := daemon.Ledger(ctx, client.LedgerFilter{Seat: seat, Last: 1})
		if err != nil || len(entries) == 0 {
			return 0
		}
		return entries[0].Seq
	}
	made := latest()
	return func() {
		if made != 0 && latest() == made && daemon.RemoveSeat(ctx, seat, true) == nil {
			a.note("Nothing used the seat %s, so it is removed.", seat)
		}
	}
}
