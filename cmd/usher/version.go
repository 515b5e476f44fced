package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	build "usher/internal/version"
)

func init() { register(versionCommand) }

func version() string { return build.String() }

func versionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print this program's version; status has the daemon's",
		GroupID: groupDaemon,
		Example: "  usher version --json",
		Args:    needs(),
		Run: func(*cobra.Command, []string) {
			a.report(map[string]string{"version": version(), "go": runtime.Version(), "os": runtime.GOOS, "arch": runtime.GOARCH},
				fmt.Sprintf("usher %s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH))
		},
	}
}
