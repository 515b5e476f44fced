package main

import (
	"context"
	"fmt"
	"os"

	"usher/internal/home"
)

// detach leaves the task to a process of its own. The seat has been made and the
// flags checked, so that their errors reach the person's terminal.
func (a *app) detach(ctx context.Context, f *runFlags, seat, task string) error {
	folder, err := home.Find()
	if err != nil {
		return err
	}
	args := []string{"run", "--" + home.DetachFlag, "--seat=" + seat, "--model=" + f.model}
	if f.maxTurns > 0 {
		args = append(args, fmt.Sprint("--max-turns=", f.maxTurns))
	}
	env := os.Environ()
	if f.baseURL != "" { // it may hold a password, and any user can read a command line
		env = append(env, "OPENAI_BASE_URL="+f.baseURL)
	}
	id, err := folder.Detach(ctx, append(args, "--", task), env)
	if err != nil {
		return err
	}
	a.report(map[string]string{"run": id, "seat": seat, "model": f.model, "log": folder.RunLog(id)}, id)
	a.note("Running %s in the seat %s, in the background.\n%s", f.model, seat, table([][]string{
		{"  Follow it", "usher runs attach " + id},
		{"  Watch it", "usher watch " + seat},
		{"  Stop it", "usher runs stop " + id},
	}))
	return nil
}
