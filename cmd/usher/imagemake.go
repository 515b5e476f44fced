package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"usher/client"
	"usher/protocols"
)

func imageNewCommand(a *app) *cobra.Command {
	var request protocols.ImageRequest
	var list string
	command := &cobra.Command{
		Use:     "new [NAME]",
		Short:   "Make an image from Debian's packages",
		Long:    "Make an image: a small Debian with what a seat needs, and the sets that you name.\n`usher image tools` lists those. It needs no root.",
		Example: "  usher image new\n  usher image new web --set tier1 --add chromium",
		Args:    needs("[NAME]"),
		RunE: a.onImage(func(ctx context.Context, c *client.Client, name string) error {
			if request.Name = name; list != "" {
				text, err := a.readInput(ctx, list, protocols.MaxRequest)
				if err != nil {
					return err
				}
				request.List = string(text) + "\n" // so that an empty file is not taken for none
			}
			image, err := c.NewImage(ctx, request, a.progress)
			return a.reportVersion(image, 0, "", err)
		}),
	}
	command.Flags().StringSliceVar(&request.Sets, "set", nil, "install the list's set `NAME`, such as tier1 (repeatable)")
	command.Flags().StringSliceVar(&request.Packages, "add", nil, "install `PACKAGE` too (repeatable)")
	command.Flags().StringVar(&list, "list", "", "take the release and the sets from `FILE`")
	return command
}

func imageAddCommand(a *app) *cobra.Command {
	var name string
	command := &cobra.Command{
		Use:     "add PACKAGE...",
		Short:   "Make a version with more packages, and the image first if it is missing",
		Long:    "Make a version with more of Debian's packages, and what they depend on but not what they recommend.\nNew seats get it, and the others keep theirs.",
		Example: "  usher image add jq sqlite3\n  usher image add ffmpeg --image web",
		Args:    needs("PACKAGE..."),
		RunE: func(command *cobra.Command, packages []string) error {
			return a.onImage(func(ctx context.Context, c *client.Client, name string) error {
				before, err := currentVersion(ctx, c, name)
				var image protocols.SystemImage
				if err == nil && before == 0 && !strings.Contains(name, ":") {
					a.note("Making the image %s.", name)
					image, err = c.NewImage(ctx, protocols.ImageRequest{Name: name, Packages: packages}, a.progress)
				} else if err == nil {
					image, err = c.AddToImage(ctx, name, packages, a.progress)
				}
				return a.reportVersion(image, before, "has that already", err)
			})(command, []string{name})
		},
	}
	command.Flags().StringVar(&name, "image", "", "add to the image `NAME` (default: that of the configuration, or default)")
	return command
}

func imageUpgradeCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "upgrade [NAME]", Short: "Make a version with Debian's newest packages", Example: "  usher image upgrade", Args: needs("[NAME]"),
		RunE: a.onImage(func(ctx context.Context, c *client.Client, name string) error {
			before, err := currentVersion(ctx, c, name)
			if err != nil {
				return err
			}
			image, err := c.UpgradeImage(ctx, name, a.progress)
			return a.reportVersion(image, before, "is up to date", err)
		}),
	}
}

// currentVersion is 0 for an image that does not exist.
func currentVersion(ctx context.Context, c *client.Client, name string) (int, error) {
	images, err := c.Images(ctx)
	name, _, _ = strings.Cut(name, ":")
	if i := slices.IndexFunc(images, func(image protocols.SystemImage) bool { return image.Name == name }); i >= 0 {
		return images[i].Current, nil
	}
	return 0, err
}

// progress shows the steps of an installation, without dpkg's chatter.
func (a *app) progress(line string) {
	for _, start := range []string{"Reading the mirror", "Downloading ", "Setting up "} {
		if strings.HasPrefix(line, start) {
			a.note("%s", line)
		}
	}
}

func (a *app) reportVersion(image protocols.SystemImage, before int, unchanged string, err error) error {
	if err != nil {
		return err
	}
	text := fmt.Sprintf("The image %s %s, so there is no new version.", image.Name, unchanged)
	if image.Current != before {
		size := image.Versions[len(image.Versions)-1].Size
		text = fmt.Sprintf("Made %s:%d (%s). New seats with --image %[1]s get it.", image.Name, image.Current, humanize.IBytes(uint64(size)))
	}
	if image.Current != before && before != 0 {
		text += fmt.Sprintf(" To go back: usher image rollback %s:%d", image.Name, before)
	}
	a.report(image, text)
	return nil
}
