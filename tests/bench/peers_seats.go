package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"time"
)

// peersStart measures a new desktop, up to its first screenshot with VNC listening.
func (b *bench) peersStart(ctx context.Context) {
	r := b.row("New seat, to first screenshot with VNC listening", "ms", 10)
	b.inTurn(b.samples, func(c int) error {
		start := time.Now()
		return b.with(ctx, c, quick, func(d desktop) error {
			shot, err := d.screenshot()
			err = errors.Join(err, listening(d))
			r.addTime(c, time.Since(start))
			if err == nil {
				_, err = decode(shot)
			}
			return err
		})
	})
}

func decode(shot []byte) (image.Image, error) {
	picture, err := png.Decode(bytes.NewReader(shot))
	if err == nil && picture.Bounds() != screen {
		err = fmt.Errorf("the screenshot is %v", picture.Bounds())
	}
	return picture, err
}

func (b *bench) peersEmpty(ctx context.Context) {
	b.growth(ctx, b.row("Memory of an empty seat", "MB", 20), b.samples, func(d desktop) error {
		_, err := d.screenshot()
		return errors.Join(err, listening(d))
	})
}

const editor = "mousepad"

func (b *bench) peersEditor(ctx context.Context) {
	b.growth(ctx, b.row("Memory with an editor open and its tree read, the editor aside", "MB", 2), b.samples, func(d desktop) error {
		return openAndFind(d, editor, isTextbox)
	})
}

// growth measures the private memory that each of n more desktops adds. It begins
// at two, since the code of a program that runs only once counts as private.
func (b *bench) growth(ctx context.Context, r *row, n int, prepare func(desktop) error) {
	b.inTurn(1, func(c int) (err error) {
		var roots, totals []int
		for _, more := range []int{2, n} {
			for range more {
				d, failed := contenders[c].start(b, ctx, thrifty)
				defer func() { err = errors.Join(err, d.served().stop()) }()
				if failed != nil {
					return failed
				}
				if err := prepare(d); err != nil {
					return err
				}
				roots = append(roots, d.served().pids...)
			}
			pids := slices.DeleteFunc(family(roots), func(pid int) bool { return commandOf(pid) == editor })
			total, err := privateMemory(pids...)
			if err != nil {
				return err
			}
			totals = append(totals, total)
		}
		r.add(c, float64(totals[1]-totals[0])/float64(n)/1e6)
		return nil
	})
}
