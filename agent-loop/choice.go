package agentloop

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"regexp"
	"slices"
	"strings"
	"time"

	"usher/agent-loop/internal/model"
	"usher/internal/home"
	"usher/internal/suggest"
)

// choice is a model, with all that the flags, the configuration and the environment say of it.
type choice struct {
	// spec is as it was given, and why is set if it was picked.
	spec, why string
	backend   backend
	table     home.Model
	config    model.Config
	model     model.Model
}

func choose(o Options) (c choice, err error) {
	if c.spec = strings.TrimSpace(o.Model); c.spec == "" {
		if c.spec, c.why, err = pick(o); err != nil {
			return c, err
		}
	}
	table, isTable := o.Config.Models[c.spec]
	c.table = table
	if err = c.open(o); err != nil && isTable {
		err = fmt.Errorf("%s: %w", c.heading(), err)
	}
	if err != nil && c.why != "" {
		err = fmt.Errorf("picked %s, since %s, but: %w", c.spec, c.why, err)
	}
	return c, err
}

func (c *choice) open(o Options) error {
	c.config = configure(o, c.table)
	err := cmp.Or(home.CheckTools(o.Tools), c.parse(o))
	if err == nil {
		err = cmp.Or(c.checkFit(), c.address(o))
	}
	if err != nil {
		return err
	}
	c.config.Constrain = *cmp.Or(c.table.Constrain, new(c.canConstrain() && isSmall(c.config)))
	c.model, err = c.backend.open(o, &c.config)
	return err
}

func (c *choice) canConstrain() bool {
	return !c.backend.noSchema && c.config.API != model.Responses && !c.config.Native
}

// configure returns the settings that mean the same for every backend.
func configure(o Options, t home.Model) model.Config {
	c := model.Config{
		BaseURL: strings.TrimSpace(cmp.Or(o.BaseURL, t.BaseURL)), Socket: home.Expand(t.Socket), API: t.API,
		Context: t.Context, MaxImages: t.MaxImages, Scale: image.Pt(t.Scale[0], t.Scale[1]),
		ImageFormat: t.ImageFormat, ImageScale: t.ImageScale,
		Timeout: time.Duration(t.Timeout), MaxOutput: t.MaxOutput, Effort: strings.TrimSpace(cmp.Or(o.Effort, t.Effort)),
		Fallbacks: t.Fallbacks, Extra: t.Extra, Native: cmp.Or(o.Tools, t.Tools) == "native",
	}
	if t.Vision != nil {
		c.Vision = map[bool]model.Vision{true: model.SeesImages, false: model.TextOnly}[*t.Vision]
	}
	return c
}

// parse finds the backend and the model's name.
func (c *choice) parse(o Options) error {
	spec := strings.TrimSpace(cmp.Or(c.table.Model, c.spec))
	prefix, operand, colon := strings.Cut(spec, ":")
	b, known := findBackend(prefix)
	switch {
	case !known && (c.table.BaseURL != "" || c.table.Socket != ""):
		b, _ = findBackend("openai")
		operand = spec
	case prefix == "ollama" && operand != "":
		return withSpecs(fmt.Sprintf("Ollama has OpenAI's API: use --model openai:%.64s --base-url http://127.0.0.1:11434/v1.", operand))
	case !known && o.BaseURL != "":
		return withSpecs(fmt.Sprintf("the model %.64q names no backend; for a server with OpenAI's API, write openai:MODEL.", spec))
	case !known && (colon || prefix == "claude"):
		return withSpecs(suggest.Unknown("backend", prefix, specNames(nil)))
	case !known && len(o.Config.ModelNames) > 0 && c.table.Model == "":
		return unknownTable(o.Config, spec)
	case !known:
		return withSpecs(fmt.Sprintf("the model %.64q names no backend.", spec))
	case operand == "" && b.needsOperand():
		return withSpecs(fmt.Sprintf("%s: needs %s after the colon.", prefix, b.operand))
	case operand != "" && b.operand == "":
		return withSpecs(prefix + " takes nothing after a colon.")
	}
	if c.backend = b; b.operand == "SOCKET" {
		c.config.Socket, c.config.BaseURL = home.Expand(operand), c.table.BaseURL // Options.BaseURL is not for this one
	} else {
		c.config.Name = operand
	}
	return nil
}

func unknownTable(config home.Config, name string) error {
	if _, isTable := config.Models[name]; isTable {
		return withSpecs(`it names no model; add a line such as model = "openai:MODEL".`)
	}
	return withSpecs(suggest.Unknown("model", name, specNames(config.ModelNames)))
}

func specNames(tables []string) (names []string) {
	for _, b := range backends {
		names = append(names, b.prefix)
	}
	return append(names, tables...)
}

func withSpecs(problem string) error { return errors.New(problem + " These work:\n" + Specs()) }

// checkFit refuses settings that the backend would ignore, or that exclude each other.
func (c *choice) checkFit() error {
	switch b, config := c.backend, c.config; {
	case config.BaseURL != "" && b.urlVariable == "":
		return fmt.Errorf("a base URL does not apply to %s; leave one out", b.usage())
	case c.table.Socket != "" && b.urlVariable == "":
		return fmt.Errorf("socket does not apply to %s; leave one out", b.usage())
	case config.Native && !b.native:
		return fmt.Errorf("%s has no computer tool of its own; use --tools usher", b.usage())
	case config.Native && config.Vision == model.TextOnly:
		return errors.New("a native computer tool works by screenshots, and the model has vision = false; use --tools usher")
	case config.Native && (config.ImageFormat != "" || config.ImageScale != 0):
		return errors.New("image_format and image_scale are for Usher's tools, and a native computer tool has its own images; leave them out")
	case config.Native && config.Scale != image.Point{}:
		return errors.New("scale is for Usher's tools, and a native computer tool has its own; leave one out")
	}
	return nil
}

// address settles the server and the key. A maker's key does not go to a server that a table names.
func (c *choice) address(o Options) (err error) {
	b := c.backend
	if c.config.BaseURL == "" && c.config.Socket == "" && b.urlVariable != "" {
		c.config.BaseURL = strings.TrimSpace(o.Getenv(b.urlVariable))
	}
	c.config.Key, err = c.table.Key(o.Getenv)
	if err == nil && c.config.Key == "" && b.keyVariable != "" && c.table.BaseURL == "" && c.table.Socket == "" {
		c.config.Key, err = home.CleanKey(b.keyVariable, o.Getenv(b.keyVariable))
	}
	return err
}

// snapshot is the date with which the makers name the model that an alias stood for.
var snapshot = regexp.MustCompile(`-\d{4}-?\d\d-?\d\d$`)

// prices are those of the model that answered, if it is a fallback with a table of its own.
func (c *choice) prices(config home.Config, answered string) *home.Prices {
	if !slices.Contains(c.config.Fallbacks, answered) {
		answered = snapshot.ReplaceAllString(answered, "")
	}
	for _, name := range config.ModelNames {
		table := config.Models[name]
		if slices.Contains(c.config.Fallbacks, answered) && cmp.Or(table.Model, name) == c.backend.prefix+":"+answered {
			return cmp.Or(table.Prices, c.table.Prices)
		}
	}
	return c.table.Prices
}

var bareKey = regexp.MustCompile(`^[\w-]+$`)

// heading is the line of the configuration under which the model's settings go.
func (c *choice) heading() string {
	if bareKey.MatchString(c.spec) {
		return "[models." + c.spec + "]"
	}
	return fmt.Sprintf("[models.%q]", c.spec)
}
