package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"

	"usher/internal/rfbtest"
	"usher/protocols"
)

//go:embed testdata/poke.py
var pokeSource string

// checkbox is one of gtk3-widget-factory's, and what it should now be.
type checkbox struct {
	protocols.Node
	checked bool
}

func (c checkbox) area() image.Rectangle {
	return image.Rect(c.Box[0], c.Box[1], c.Box[0]+c.Box[2], c.Box[1]+c.Box[3])
}

func (c checkbox) middle() image.Point { return c.area().Min.Add(c.area().Max).Div(2) }

// is fits the checkbox's node, if that has the state.
func (c checkbox) is(checked bool) func(protocols.Node) bool {
	return func(n protocols.Node) bool {
		return n.Role == c.Role && n.Box == c.Box && slices.Contains(n.States, "checked") == checked
	}
}

// showsIn reports whether some pixels have its state. The theme fills a checked
// box with blue, and not one that is only pressed or under the pointer.
func (c checkbox) showsIn(at func(x, y int) color.Color) bool {
	blue, area := 0, c.area()
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Min.X+area.Dy(); x++ {
			if r, _, b, _ := at(x, y).RGBA(); b > r+0x6000 {
				blue++
			}
		}
	}
	return blue > 60 == c.checked
}

// factory is a desktop that shows gtk3-widget-factory.
type factory struct {
	desktop
	boxes [2]checkbox
	turns int
	dark  bool
}

// next returns the checkbox that is to be toggled, with its coming state. They
// alternate, so that the pointer has to move for each click.
func (f *factory) next() checkbox {
	f.turns++
	box := &f.boxes[f.turns%2]
	box.checked = !box.checked
	return *box
}

// toggle makes a small change without the desktop's own input, as Usher would
// read the tree for the reply to that.
func (f *factory) toggle() (checkbox, error) {
	box := f.next()
	return box, f.run(pokeSource, fmt.Sprint(box.middle().X), fmt.Sprint(box.middle().Y))
}

// factories opens the application for every contender, and lends them all.
func (b *bench) factories(ctx context.Context, p pace, use func([]*factory)) {
	all := make([]*factory, stacks)
	b.inTurn(1, func(c int) error {
		d, err := contenders[c].start(b, ctx, p)
		all[c] = &factory{desktop: d}
		if err != nil {
			return err
		}
		return all[c].prepare()
	})
	if b.err == nil {
		use(all)
	}
	for _, f := range all {
		if f != nil {
			b.err = errors.Join(b.err, f.served().stop())
		}
	}
}

// prepare waits until the outline and the pixels agree about two checkboxes.
func (f *factory) prepare() error {
	if err := openAndFind(f, "gtk3-widget-factory", isPlainCheckbox); err != nil {
		return err
	}
	return whenUp(func() error {
		nodes, err := f.outline()
		if nodes = slices.DeleteFunc(nodes, func(n protocols.Node) bool { return !isPlainCheckbox(n) }); len(nodes) < len(f.boxes) {
			return errors.Join(err, errors.New("the outline lacks its checkboxes"))
		}
		slices.SortFunc(nodes, func(a, b protocols.Node) int { return a.Box[1] - b.Box[1] })
		for i := range f.boxes {
			f.boxes[i] = checkbox{nodes[i], slices.Contains(nodes[i].States, "checked")}
		}
		_, _, err = shoot(f.screenshot, func(p image.Image) bool { return f.boxes[0].showsIn(p.At) && f.boxes[1].showsIn(p.At) })
		return err
	})
}

func isPlainCheckbox(n protocols.Node) bool {
	return n.Role == "checkbox" && n.Name == "checkbutton" && !slices.Contains(n.States, "disabled") && !slices.Contains(n.States, "mixed")
}

// shoot times one screenshot, which must show something.
func shoot(take func() ([]byte, error), shows func(image.Image) bool) (took time.Duration, size int, err error) {
	start := time.Now()
	shot, err := take()
	took = time.Since(start)
	if err != nil {
		return 0, 0, err
	}
	picture, err := decode(shot)
	if err == nil && !shows(picture) {
		err = errors.New("the screenshot does not show the change")
	}
	return took, len(shot), err
}

// change alters the screen, and returns how to tell that a picture shows it.
type change func(*factory) (shows func(image.Image) bool, err error)

func smallChange(f *factory) (func(image.Image) bool, error) {
	box, err := f.toggle()
	return func(p image.Image) bool { return box.showsIn(p.At) }, err
}

// wholeChange goes between the light theme and the dark one.
func wholeChange(f *factory) (func(image.Image) bool, error) {
	f.dark = !f.dark
	return func(p image.Image) bool {
		fitting, all := 0, 0
		for y := 0; y < screen.Dy(); y += 8 {
			for x := 0; x < screen.Dx(); x += 8 {
				if all++; color.GrayModel.Convert(p.At(x, y)).(color.Gray).Y < 128 == f.dark {
					fitting++
				}
			}
		}
		return fitting > all*85/100
	}, f.run(pokeSource, "dark")
}

// peersPNG times the first screenshot that shows a change. No earlier one can have
// done its work for it.
func (b *bench) peersPNG(ctx context.Context) {
	b.factories(ctx, quick, func(all []*factory) {
		measure := func(name string, goal float64, alter change) {
			r, bySee, sizes := b.row(name, "ms", goal), b.row("The same, by `see` with an image", "ms", 0), b.row("The size of that PNG", "kB", 0)
			sample := func(r *row, c int, take func() ([]byte, error)) error {
				shows, err := alter(all[c])
				if err != nil {
					return err
				}
				return whenUp(func() error {
					took, size, err := shoot(take, shows)
					if err == nil {
						r.addTime(c, took)
						sizes.add(c, float64(size)/1000)
					}
					return err
				})
			}
			b.inTurn(b.samples, func(c int) error {
				defer signalOthers(all, c, syscall.SIGCONT)
				signalOthers(all, c, syscall.SIGSTOP)
				err := sample(r, c, all[c].screenshot)
				if usher, is := all[c].desktop.(*seat); is && err == nil {
					err = sample(bySee, c, usher.seeImage)
				}
				return err
			})
			copy(bySee.samples[1:], r.samples[1:])
		}
		measure("PNG of `gtk3-widget-factory`, after a small change", 10, smallChange)
		measure("PNG after the whole screen changed", 5, wholeChange)
	})
}

// signalOthers stops or continues the applications that do not have the turn. At
// 240 Hz, a pulsing progress bar takes much of a core from the one that does.
func signalOthers(all []*factory, turn int, signal syscall.Signal) {
	for c, f := range all {
		if c == turn {
			continue
		}
		for _, pid := range family(f.served().pids) {
			if strings.HasPrefix(commandOf(pid), "gtk3-widget") {
				_ = syscall.Kill(pid, signal) // if it has died, its own turn will fail
			}
		}
	}
}

// peersOutline times the first outline that has a change.
func (b *bench) peersOutline(ctx context.Context) {
	b.factories(ctx, thrifty, func(all []*factory) {
		r, sizes := b.row("Its outline, read again after a change", "ms", 20), b.row("The size of that outline", "nodes", 0)
		b.inTurn(b.samples, func(c int) error {
			box, err := all[c].toggle()
			if err != nil {
				return err
			}
			return whenUp(func() error {
				start := time.Now()
				nodes, err := all[c].outline()
				took := time.Since(start)
				if !slices.ContainsFunc(nodes, box.is(box.checked)) {
					return errors.Join(err, errors.New("the outline lacks the change"))
				}
				r.addTime(c, took)
				sizes.add(c, float64(len(nodes)))
				return nil
			})
		})
	})
}

// peersIdle measures all three over the same spans of time, with no call and no viewer.
func (b *bench) peersIdle(ctx context.Context) {
	const span = 3 * time.Second // longer than a seat stays lively after a call
	b.factories(ctx, thrifty, func(all []*factory) {
		r := b.row("CPU of that seat, application included, with nobody looking", "% of a core", 20)
		var used [stacks]time.Duration
		var read [stacks]time.Time
		for range b.samples + 1 {
			time.Sleep(span)
			b.inTurn(1, func(c int) error {
				total, err := cpuTime(family(all[c].served().pids))
				if !read[c].IsZero() {
					r.add(c, 100*float64(total-used[c])/float64(time.Since(read[c])))
				}
				used[c], read[c] = total, time.Now()
				return err
			})
		}
	})
}

// peersClick measures a click up to an outline with its change, and then the same
// click up to its pixels.
func (b *bench) peersClick(ctx context.Context) {
	reply := b.row("Click to a true reply with the changed outline", "ms", 0)
	reply.floor = b.row("The application's own frame for that click, at a VNC viewer", "ms", 0)
	// An application that draws less often is quicker to answer pyatspi.
	b.factories(ctx, thrifty, func(all []*factory) {
		b.inTurn(b.samples, func(c int) error {
			box, start := all[c].next(), time.Now()
			if err := all[c].click(box, box.checked); err != nil {
				return err
			}
			reply.addTime(c, time.Since(start))
			return nil
		})
	})
	// One at a time: a server that has a viewer is busy, and would slow the others.
	b.inTurn(1, func(c int) error {
		return b.with(ctx, c, quick, func(d desktop) error {
			f := &factory{desktop: d}
			if err := f.prepare(); err != nil {
				return err
			}
			return f.clickAsViewer(b.samples, func(took time.Duration) { reply.floor.addTime(c, took) })
		})
	})
}

// clickAsViewer times clicks up to the end of the first update with the new state.
func (f *factory) clickAsViewer(clicks int, record func(time.Duration)) error {
	viewer, err := view(f.served(), rfbtest.Raw)
	if err != nil {
		return err
	}
	defer viewer.Close()
	at := func(x, y int) color.Color {
		pixel := viewer.Pixels[y*viewer.Size.X+x]
		return color.RGBA{uint8(pixel >> 16), uint8(pixel >> 8), uint8(pixel), 255}
	}
	_ = viewer.Until(func() bool { return f.boxes[0].showsIn(at) && f.boxes[1].showsIn(at) && viewer.Updates > 0 })
	for i := range clicks + 1 {
		viewer.Idle(keyGap + rand.N(keyGap/2))
		box, start := f.next(), time.Now()
		for _, buttons := range []uint8{0, 1, 0} {
			viewer.Pointer(box.middle().X, box.middle().Y, buttons)
		}
		if err := viewer.Until(func() bool { return box.showsIn(at) }); err != nil {
			return err
		}
		if i > 0 { // the first also takes Usher's seat
			record(time.Since(start))
		}
	}
	return nil
}
