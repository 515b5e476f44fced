package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"usher/internal/home"
)

// detachedURL carries --base-url, which may hold a password: any user can read a command line.
const detachedURL = "USHER_DETACHED_BASE_URL"

// detach leaves the task to a process of its own. The seat has been made and the
// flags checked, so that their errors reach the person's terminal.
func (a *app) detach(ctx context.Context, f *runFlags, seat, task string) error {
	folder, err := home.Find()
	if err != nil {
		return err
	}
	args := []string{"run", "--" + home.DetachFlag, "--seat=" + seat, "--model=" + f.model.spec}
	f.all.Visit(func(flag *pflag.Flag) {
		if strings.HasPrefix(flag.Name, "max-") || slices.Contains([]string{"tools", "effort", "resume", "strict"}, flag.Name) {
			args = append(args, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	env := append(os.Environ(), detachedURL+"="+f.model.baseURL)
	id, err := folder.Detach(ctx, append(args, "--", task), env)
	if err != nil {
		return err
	}
	a.report(map[string]string{"run": id, "seat": seat, "model": f.model.spec, "log": folder.RunLog(id)}, id)
	a.note("Running %s in the seat %s, in the background.\n%s", f.model.spec, seat, table([][]string{
		{"  Follow it", "usher runs attach " + id},
		{"  Watch it", "usher watch " + seat},
		{"  Stop it", "usher runs stop " + id},
	}))
	return nil
}
