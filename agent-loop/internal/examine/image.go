package examine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"strings"

	"usher/agent-loop/internal/model"
	"usher/internal/lazy"
	"usher/protocols"
)

// usualImages is how many screenshots a request carries, unless max_images is lower.
const usualImages = 3

const askForStripes = "Take a new screenshot (%s). It shows three stripes. " +
	"Answer with their colours from left to right, each one of red, green, blue, yellow and black."

var (
	colours = []struct {
		name  string
		value color.RGBA
	}{
		{"red", color.RGBA{255, 0, 0, 255}}, {"green", color.RGBA{0, 170, 0, 255}}, {"blue", color.RGBA{0, 0, 255, 255}},
		{"yellow", color.RGBA{255, 255, 0, 255}}, {"black", color.RGBA{0, 0, 0, 255}},
	}
	colourName = lazy.Regexp(`\b(red|green|blue|yellow|black)\b`)
)

// image sends one screenshot after another, since a server may limit how many a request has.
func (s Subject) image(ctx context.Context) Check {
	if s.Config.Vision == model.TextOnly {
		return passed("not tried: the model reads only text, and is sent no image")
	}
	chat := s.Model.Begin(s.Setup)
	defer func() { _ = chat.Close() }()
	how, textOnly := "the see tool with image set to true", s.set("vision = false")
	if s.Config.Native {
		how, textOnly = "with the computer tool", "use --tools usher, and "+textOnly
	}
	for sent := range usualImages {
		shot, want := stripes(s.Setup.Screen)
		reply, err := chat.Send(ctx, model.Message{Text: fmt.Sprintf(askForStripes, how)})
		if err == nil && len(reply.Calls) == 0 {
			if sent > 0 {
				return passed("the model read %d, and asked for no more", sent)
			}
			return failed("see the tool call above, or "+textOnly, "the model asked for no screenshot, and said %.120q", reply.Text)
		}
		var answer string
		if err == nil {
			answer, err = answerAll(ctx, chat, reply, model.Result{Text: "The screenshot is attached.", Image: shot})
		}
		got := strings.Join(colourName().FindAllString(strings.ToLower(answer), -1), ", ")
		switch {
		case err != nil && sent > 0 && !errors.Is(err, errKeepsCalling):
			return failed(s.set(fmt.Sprint("max_images = ", sent))+", or raise vLLM's --limit-mm-per-prompt", "a request with %d images failed: %v", sent+1, err)
		case err != nil:
			return failed(textOnly+", or give llama-server the model's --mmproj", "a request with an image failed: %v", err)
		case !strings.Contains(got, want):
			return failed(textOnly, "the model does not get the image, or cannot read it: its stripes were %s, and it said %.120q", want, answer)
		}
	}
	return passed("the model read %d screenshots in a row", usualImages)
}

// stripes returns a screen of three colours, and their names.
func stripes(size image.Point) (*protocols.Image, string) {
	screen := image.NewRGBA(image.Rectangle{Max: size})
	var names []string
	for i, pick := range rand.Perm(len(colours))[:3] {
		draw.Draw(screen, image.Rect(i*size.X/3, 0, size.X, size.Y), image.NewUniform(colours[pick].value), image.Point{}, draw.Src)
		names = append(names, colours[pick].name)
	}
	var data bytes.Buffer
	_ = png.Encode(&data, screen) // a buffer takes all
	return &protocols.Image{MIME: "image/png", Data: data.Bytes(), Width: size.X, Height: size.Y, Scale: 1}, strings.Join(names, ", ")
}
