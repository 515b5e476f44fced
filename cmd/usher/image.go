package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"usher/client"
	"usher/internal/rootfs"
	"usher/protocols"
)

func init() { register(imageCommand) }

func imageCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use: "image", Short: "Keep systems that seats can have in place of this machine's", GroupID: groupAgents,
		Long: "Keep Debian systems for seats that are made with --image. Each change makes a new version:\n" +
			"new seats get it, and the others keep theirs.",
		Example: "  usher image add mousepad jq\n  usher seat new a --image default\n  usher image rollback",
	}
	command.AddCommand(imageNewCommand(a), imageAddCommand(a), imageUpgradeCommand(a), imageLsCommand(a),
		imageRollbackCommand(a), imageRmCommand(a), imagePruneCommand(a), imageToolsCommand(a))
	return parent(command)
}

// onImage makes a command's RunE. The name is its first argument, or else that of the usual image.
func (a *app) onImage(do func(ctx context.Context, c *client.Client, name string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		config, err := a.config()
		if err != nil {
			return err
		}
		name, _, _ := strings.Cut(config.Image, ":")
		if len(args) > 0 && args[0] != "" {
			name = args[0]
		} else if name == "" || name == protocols.HostSystem {
			name = protocols.DefaultImage
		}
		c, err := a.connect(command.Context())
		if err != nil {
			return err
		}
		return do(command.Context(), c, name)
	}
}

func imageLsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "ls", Aliases: []string{"list"}, Short: "List the images and their versions", Example: "  usher image ls", Args: needs(),
		RunE: a.onImage(func(ctx context.Context, c *client.Client, _ string) error {
			images, err := c.Images(ctx)
			if err != nil {
				return err
			}
			rows := [][]string{{"VERSION", "NEW SEATS", "CREATED", "SIZE", "SEATS", "MADE OF"}}
			for _, image := range images {
				for _, v := range image.Versions {
					current := map[bool]string{true: "get it"}[v.Number == image.Current]
					rows = append(rows, []string{fmt.Sprintf("%s:%d", image.Name, v.Number), current, localTime(v.Created),
						humanize.IBytes(uint64(v.Size)), strings.Join(v.Seats, ", "), madeOf(image, v)})
				}
			}
			text := table(rows)
			if len(images) == 0 {
				text = "There is no image. To make one: usher image add PACKAGE"
			}
			a.report(images, text)
			return nil
		}),
	}
}

func madeOf(image protocols.SystemImage, v protocols.ImageVersion) string {
	origin := "Debian " + image.Release
	if v.Parent != 0 {
		origin = fmt.Sprintf("%s:%d", image.Name, v.Parent)
	} else if v.Number > 1 {
		origin = "a removed version"
	}
	if v.Upgraded {
		return origin + ", upgraded"
	}
	return strings.Join(slices.Concat([]string{origin}, v.Sets, v.Added), " + ")
}

func imageRollbackCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "rollback [NAME[:VERSION]]", Short: "Give new seats the version before the current one, or any that you name",
		Example: "  usher image rollback\n  usher image rollback default:4", Args: needs("[NAME]"),
		RunE: a.onImage(func(ctx context.Context, c *client.Client, name string) error {
			image, err := c.RollBackImage(ctx, name)
			if err == nil {
				a.report(image, fmt.Sprintf("New seats with --image %s get %[1]s:%d. The others keep what they have.", image.Name, image.Current))
			}
			return err
		}),
	}
}

func imageRmCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "rm NAME[:VERSION]", Aliases: []string{"remove"}, Short: "Delete a version or a whole image, unless a seat has it",
		Example: "  usher image rm default:2", Args: needs("NAME"),
		RunE: func(command *cobra.Command, args []string) error {
			if args[0] == "" {
				return usagef("name the image to remove; `usher image ls` lists them")
			}
			return a.onImage(func(ctx context.Context, c *client.Client, name string) error {
				err := c.RemoveImage(ctx, name)
				if err == nil {
					a.report(protocols.Pruned{Removed: args}, "Removed "+name+".")
				}
				return err
			})(command, args)
		},
	}
}

func imagePruneCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "prune", Short: "Delete the versions that no seat has and no new one would get", Example: "  usher image prune", Args: needs(),
		RunE: a.onImage(func(ctx context.Context, c *client.Client, _ string) error {
			pruned, err := c.PruneImages(ctx)
			if err == nil {
				a.report(pruned, "Removed "+cmp.Or(strings.Join(pruned.Removed, ", "), "no version")+".")
			}
			return err
		}),
	}
}

func imageToolsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "tools", Short: "Print the list of sets that an image starts from",
		Example: "  usher image tools > tools.txt\n  usher image new mine --list tools.txt --set tier1", Args: needs(),
		Run: func(*cobra.Command, []string) { a.report(map[string]string{"list": rootfs.Tools}, rootfs.Tools) },
	}
}
