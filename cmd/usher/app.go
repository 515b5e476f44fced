package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"usher/client"
	"usher/internal/home"
	"usher/protocols"
)

// app is what the commands share: the standard streams and the global flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	json           bool
	// reported is set once --json has had its one document.
	reported bool
	// writeErr is a failure to write to stdout, which fails the command.
	writeErr error
	// answered is set while a model runs in a seat.
	answered func(run string) error
	// work is set at the end of a run whose seat is a copy of a folder.
	work workReport
}

// connect returns a client of the daemon, and starts the user's own if need be.
func (a *app) connect(ctx context.Context) (*client.Client, error) {
	if home.Remote()+home.SharedSocket() != "" {
		return connectRunning(ctx)
	}
	folder, err := home.Find()
	if err != nil {
		return nil, err
	}
	socket, err := folder.Start(ctx)
	if err != nil {
		return nil, err
	}
	return client.New(client.Options{Socket: socket}), nil
}

// config returns the defaults of flags: USHER_* variables over config.toml.
func (a *app) config() (home.Config, error) {
	config, err := home.LoadConfig()
	if err != nil {
		return config, exitWith(statusUsage, err)
	}
	return config, nil
}

// say prints lines of a command's result. They may come from anybody.
func (a *app) say(format string, args ...any) {
	a.write(asLines(safe(fmt.Sprintf(format, args...))))
}

// note prints lines of progress or advice to stderr. They may come from anybody.
func (a *app) note(format string, args ...any) {
	_, _ = io.WriteString(a.stderr, asLines(safe(fmt.Sprintf(format, args...))))
}

// report prints a command's result: value under --json, and otherwise text.
func (a *app) report(value any, text string) {
	if !a.json {
		a.say("%s", text)
		return
	}
	var document strings.Builder
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		a.writeErr = err
	}
	a.write(safeJSON(document.String()))
	a.reported = true
}

func (a *app) write(text string) {
	if _, err := io.WriteString(a.stdout, text); err != nil {
		a.writeErr = err
	}
}

// readInput reads a file, or stdin for "-", of at most limit bytes.
func (a *app) readInput(ctx context.Context, path string, limit int64) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() { // a terminal or a FIFO can block for ever, and Ctrl-C must still work
		var err error
		data, err = a.readUpTo(path, limit+1)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if int64(len(data)) > limit {
			return nil, protocols.Errorf(protocols.Limit, "the input has over %d MiB; split it, or copy it in with `usher cp`", limit>>20)
		}
		return data, err
	}
}

func (a *app) readUpTo(path string, size int64) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(io.LimitReader(a.stdin, size))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, size))
}

func asLines(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// table lays rows out in columns. No cell can break out of its own.
func table(rows [][]string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = oneLine(cell, 200)
		}
		_, _ = fmt.Fprintln(columns, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	_ = columns.Flush()
	return text.String()
}

// count is "1 file" or "2 files".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
