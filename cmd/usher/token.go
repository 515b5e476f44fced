package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"usher/internal/keyring"
	"usher/protocols"
)

func init() { register(tokenCommand) }

func tokenCommand(a *app) *cobra.Command {
	command := tokenListCommand(a)
	command.Use, command.Aliases, command.GroupID = "token", nil, groupDaemon
	command.Short = "Let other machines use some of this daemon's seats"
	command.Example = "  usher token new ci --seat 'ci-*'\n  usher token ls\n  usher token rm ci"
	command.AddCommand(tokenNewCommand(a), tokenListCommand(a), tokenRemoveCommand(a))
	return localOnly(parent(command))
}

func tokenNewCommand(a *app) *cobra.Command {
	var request protocols.TokenRequest
	var life string
	command := &cobra.Command{
		Use:   "new NAME --seat PATTERN",
		Short: "Make a token, and print it",
		Long: `Make a token for a client of usher serve --listen. It is printed once, and only its hash is kept.
The ledger names it as token:NAME. Its rights hold for the seats that it covers:

  drive     make, use and remove them
  watch     read their screens, runs, history, requests and ledger
  approve   watch, and do what only a person may: decide requests, take a seat, use --work
  metrics   read the daemon's metrics, which needs no seat`,
		Example: `  usher token new ci --seat 'ci-*' > ci.token
  usher token new laptop --seat '*' --rights drive,approve --expires 12h
  usher token new prometheus --rights metrics --expires never`,
		DisableFlagsInUseLine: true,
		Args:                  needs("NAME"),
		RunE: func(command *cobra.Command, args []string) (err error) {
			request.Name = args[0]
			if request.Expires, err = expiryAfter(life); err != nil {
				return err
			}
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			daemon, err := c.Status(command.Context())
			if err != nil {
				return err
			}
			token, err := c.NewToken(command.Context(), request)
			if hasCode(err, protocols.BadRequest) {
				return exitWith(statusUsage, err)
			} else if err != nil {
				return err
			}
			a.report(token, token.Secret)
			a.note("The token %s is shown only this once: %s.\n%s", token.Name, describeToken(token.TokenRequest), clientHint(daemon))
			return nil
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&request.Seats, "seat", nil, "cover the seats that match `PATTERN`: a name, in which * is any characters (repeatable)")
	flags.StringSliceVar(&request.Rights, "rights", []string{keyring.Drive, keyring.Watch}, "give it these `RIGHTS`")
	flags.StringVar(&life, "expires", "30d", "have it end after `TIME`, such as 12h or 90d, or never")
	return command
}

func expiryAfter(text string) (time.Time, error) {
	const day, mostDays = 24 * time.Hour, 36500
	if text == "never" {
		return time.Time{}, nil
	}
	life, _ := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		days, _ := strconv.Atoi(number)
		life = time.Duration(max(0, min(days, mostDays))) * day
	}
	if life < time.Second {
		return time.Time{}, usagef("--expires takes a time such as 30m, 12h or 90d, or never, not %.40q", text)
	}
	return time.Now().Add(life + time.Second).UTC().Truncate(time.Second), nil
}

func clientHint(daemon protocols.Daemon) string {
	host, port, listens := splitAddress(daemon.Listen)
	if !listens {
		return "The daemon does not listen yet. Stop it, and run: usher serve --listen :7443"
	}
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	hint := fmt.Sprintf("A client sets USHER_HOST=%s:%s, and USHER_TOKEN to it", host, port)
	if daemon.CA != "" {
		hint += ", and USHER_CA to a copy of " + daemon.CA
	}
	return hint
}

func tokenListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List the tokens",
		Example: "  usher token ls",
		Args:    needs(),
		RunE: func(command *cobra.Command, _ []string) error {
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			tokens, err := c.Tokens(command.Context())
			if err != nil {
				return err
			}
			rows, problems := [][]string{{"NAME", "SEATS", "RIGHTS", "EXPIRES", "FILE"}}, ""
			for _, t := range tokens {
				rows = append(rows, []string{t.Name, cmp.Or(strings.Join(t.Seats, ","), "-"), strings.Join(t.Rights, ","), describeExpiry(t.Expires), t.File})
				if t.Problem != "" {
					problems += fmt.Sprintf("%s is refused: %s\n", t.Name, t.Problem)
				}
			}
			a.report(tokens, table(rows)+problems)
			return nil
		},
	}
}

func tokenRemoveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "rm NAME",
		Aliases: []string{"remove", "revoke"},
		Short:   "Revoke a token, and end its calls and streams",
		Example: "  usher token rm ci",
		Args:    needs("NAME"),
		RunE: func(command *cobra.Command, args []string) error {
			c, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			if err = c.RevokeToken(command.Context(), args[0]); err == nil {
				a.report(map[string]string{"revoked": args[0]}, "Revoked "+args[0]+". Its seats stay.")
			}
			return err
		},
	}
}

func describeToken(t protocols.TokenRequest) string {
	text := strings.Join(t.Rights, ", ")
	if len(t.Seats) > 0 {
		text += " for " + strings.Join(t.Seats, ", ")
	}
	if t.Expires.IsZero() {
		return text + ", until it is revoked"
	}
	return text + ", until " + localTime(t.Expires)
}

func describeExpiry(t time.Time) string {
	switch {
	case t.IsZero():
		return "never"
	case time.Now().After(t):
		return localTime(t) + " (expired)"
	}
	return localTime(t)
}

// describeTokenEntry words a ledger entry about a token.
func describeTokenEntry(entry protocols.LedgerEntry) string {
	var e struct {
		Event string
		protocols.TokenRequest
	}
	_ = json.Unmarshal(entry.Body, &e) // an altered body gives fewer words
	if e.Event == "rm" {
		return userName(entry.Actor) + " revoked " + e.Name
	}
	return fmt.Sprintf("%s made %s: %s", userName(entry.Actor), e.Name, describeToken(e.TokenRequest))
}
