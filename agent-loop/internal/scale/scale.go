// Package scale stands between a seat, which counts pixels, and a model that was
// trained to give points in other units, such as 0 to 1000 on each axis.
package scale

import (
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"
	"strings"

	"usher/internal/lazy"
	"usher/protocols"
)

// Scale has the screen's width and height in both units. With a zero Model it changes nothing.
type Scale struct{ Model, Screen image.Point }

func (s Scale) applies() bool { return s.Model != image.Point{} && s.Screen != image.Point{} }

// Prompt returns a line for the system prompt.
func (s Scale) Prompt() string {
	if !s.applies() {
		return ""
	}
	return fmt.Sprintf("\nPoints and boxes are not in pixels: the screen goes from 0,0 at the top left to %d,%d at the bottom right.", s.Model.X, s.Model.Y)
}

// Tools returns tools that do not speak of pixels.
func (s Scale) Tools(tools []protocols.Tool) []protocols.Tool {
	if !s.applies() {
		return tools
	}
	tools = slices.Clone(tools)
	for i := range tools {
		tools[i].Description = strings.ReplaceAll(tools[i].Description, "screen pixels", "a point")
	}
	return tools
}

// Args returns a call's arguments in pixels. It leaves those that do not parse for
// the seat to refuse, and itself refuses what is off the screen, in the model's units.
func (s Scale) Args(tool string, args []byte) ([]byte, error) {
	var see protocols.SeeRequest
	var act protocols.ActRequest
	var err error
	switch {
	case s.applies() && tool == "see" && protocols.Decode(args, &see) == nil:
		err = cmp.Or(s.target(&see.Find), s.box(see.Region))
		args, _ = json.Marshal(see) // it was JSON a moment ago
	case s.applies() && tool == "act" && protocols.Decode(args, &act) == nil:
		for i := range act.Steps {
			step := &act.Steps[i]
			err = cmp.Or(err, s.target(&step.On), s.target(&step.To), s.box(step.Box))
		}
		args, _ = json.Marshal(act)
	}
	return args, err
}

var point = lazy.Regexp(`^\s*(-?\d{1,9}(?:\.\d+)?) *, *(-?\d{1,9}(?:\.\d+)?)\s*$`)

func (s Scale) target(target *string) error {
	m := point().FindStringSubmatch(*target)
	if m == nil {
		return nil
	}
	x, _ := strconv.ParseFloat(m[1], 64)
	y, _ := strconv.ParseFloat(m[2], 64)
	if min(x, y) < 0 || x > float64(s.Model.X) || y > float64(s.Model.Y) {
		return s.offScreen(m[1] + "," + m[2])
	}
	*target = fmt.Sprintf("%d,%d", min(convert(x, s.Model.X, s.Screen.X), s.Screen.X-1), min(convert(y, s.Model.Y, s.Screen.Y), s.Screen.Y-1))
	return nil
}

func (s Scale) box(b *protocols.Box) error {
	if b == nil {
		return nil
	}
	if !(image.Rectangle{Min: image.Pt(b[0], b[1]), Max: image.Pt(b[0]+b[2], b[1]+b[3])}).Overlaps(image.Rectangle{Max: s.Model}) {
		return s.offScreen(fmt.Sprint("all of the box ", *b))
	}
	*b = convertBox(*b, s.Model, s.Screen)
	return nil
}

func (s Scale) offScreen(what string) error {
	return protocols.Errorf(protocols.BadRequest, "nothing was done: %s is off the screen, which goes from 0,0 to %d,%d", what, s.Model.X, s.Model.Y)
}

func convert(n float64, from, to int) int { return int(math.Round(n * float64(to) / float64(from))) }

func convertBox(b protocols.Box, from, to image.Point) protocols.Box {
	return protocols.Box{
		convert(float64(b[0]), from.X, to.X), convert(float64(b[1]), from.Y, to.Y),
		max(convert(float64(b[2]), from.X, to.X), 1), max(convert(float64(b[3]), from.Y, to.Y), 1),
	}
}

var cropNote = lazy.Regexp(`(?m)^The image is the \d+x\d+ pixels from .*$`)

// Text returns a reply's text in the model's units. An outline has no coordinates,
// so that only concerns the note on an image of a part of the screen.
func (s Scale) Text(text string, shown *protocols.Image) string {
	if !s.applies() || shown == nil || shown.Scale <= 0 {
		return text
	}
	width, height := int(float64(shown.Width)/shown.Scale), int(float64(shown.Height)/shown.Scale)
	b := convertBox(protocols.Box{shown.Origin[0], shown.Origin[1], width, height}, s.Screen, s.Model)
	return cropNote().ReplaceAllLiteralString(text, fmt.Sprintf(
		"The image shows the screen from %d,%d at its top left to %d,%d at its bottom right; give points on the whole screen.",
		b[0], b[1], b[0]+b[2], b[1]+b[3]))
}
