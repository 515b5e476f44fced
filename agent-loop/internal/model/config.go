package model

import (
	"image"
	"time"
)

// Config is what a [models.NAME] table, the flags and the environment say of a
// model, resolved. A zero value leaves the choice to the backend.
type Config struct {
	// Name is the model's id: what follows the colon in --model.
	Name    string
	BaseURL string
	// Socket is a Unix socket to dial in place of the base URL's host.
	Socket string
	// Key is the credential itself, on one line and without spaces around it.
	Key string
	// API is Chat or Responses, for a server with OpenAI's protocols.
	API string

	// Context is the size of the context window in tokens.
	Context int
	Vision  Vision
	// MaxImages is the most images that a request may carry.
	MaxImages int
	// ImageFormat and ImageScale are those of the screenshots of the four tools.
	ImageFormat string
	ImageScale  float64
	// Scale is the screen's width and height in the units in which the model gives
	// points, such as 1000 by 1000; zero for pixels. The loop applies it to the four
	// tools, and refuses it together with Native.
	Scale image.Point
	// Timeout is how long one request may take.
	Timeout time.Duration
	// MaxOutput is the most tokens that a reply may have.
	MaxOutput int
	// Effort is how hard the model is to think, in its maker's words.
	Effort string
	// Fallbacks are the ids of the same backend's models that may answer in its place.
	Fallbacks []string
	// Extra holds fields for the top level of each request's body.
	Extra map[string]any

	// Native offers the maker's computer tool for the screen.
	Native bool
	// Constrain holds each reply to the tools' schema, which small models need.
	Constrain bool
}

// The values of Config.API.
const (
	Chat      = "chat"
	Responses = "responses"
)

// Vision says whether a model reads images.
type Vision int

// A model whose vision is unknown is sent images.
const (
	VisionUnknown Vision = iota
	SeesImages
	TextOnly
)
