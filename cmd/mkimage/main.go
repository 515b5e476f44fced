// Mkimage does the steps of scripts/image that are not other programs' work. docs/image.md describes the results.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"usher/internal/durable"
	"usher/internal/rootfs"
)

func main() {
	var o rootfs.Options
	var list string
	top := &cobra.Command{
		Use: "mkimage", SilenceUsage: true,
		PersistentPreRunE: func(*cobra.Command, []string) (err error) {
			o.List, err = readList(list)
			return err
		},
	}
	flags := top.PersistentFlags()
	flags.StringVar(&list, "list", "", "read the sets from `FILE`")
	flags.StringSliceVar(&o.Sets, "sets", nil, "install these `SETS`")
	flags.StringSliceVar(&o.Packages, "add", nil, "and these `PACKAGES`")
	flags.StringVar(&o.Arch, "arch", "", "amd64 or arm64")
	flags.StringSliceVar(&o.Mirrors, "mirror", nil, "`URLS` or lines of a sources.list")
	flags.StringVar(&o.Cache, "cache", "", "keep downloads in `DIR`")
	top.AddCommand(&cobra.Command{
		Use: "root ROOT.tar.zst MANIFEST.json", Short: "Build a root", Args: cobra.ExactArgs(2),
		RunE: func(c *cobra.Command, args []string) error { return writeRoot(c.Context(), o, args[0], args[1]) },
	}, &cobra.Command{
		Use: "oci ROOT.tar.zst USHER TAG IMAGE.tar", Short: "Make an OCI archive of a root and the program", Args: cobra.ExactArgs(4),
		RunE: func(_ *cobra.Command, args []string) error {
			return create(args[3], func(w io.Writer) error { return writeImage(w, args[0], args[1], o.Arch, args[2]) })
		},
	}, &cobra.Command{
		Use: "extract DIR PACKAGE...", Short: "Unpack packages without installing them", Args: cobra.MinimumNArgs(2),
		RunE: func(c *cobra.Command, args []string) error { return rootfs.Extract(c.Context(), o, args[1:], args[0]) },
	})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := top.ExecuteContext(ctx)
	if stop(); err != nil {
		os.Exit(1)
	}
}

func readList(file string) (*rootfs.List, error) {
	if file == "" {
		return nil, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	list, err := rootfs.Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return list, nil
}

func writeRoot(ctx context.Context, o rootfs.Options, root, manifestFile string) error {
	var manifest rootfs.Manifest
	err := create(root, func(w io.Writer) error {
		return compress(w, func(w io.Writer) (err error) {
			manifest, err = rootfs.Build(ctx, o, w)
			return err
		})
	})
	if err != nil {
		return err
	}
	return create(manifestFile, func(w io.Writer) error {
		out := json.NewEncoder(w)
		out.SetIndent("", "\t")
		return out.Encode(manifest)
	})
}

// create replaces a file only once the new one is whole, and whoever else is making it.
func create(file string, write func(io.Writer) error) error {
	return durable.Replace(file, func(draft *os.File) error { return errors.Join(write(draft), draft.Chmod(0o644)) })
}
