package main

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"

	"usher/client"
	"usher/protocols"
)

// copyWork fills a new seat's workspace from --work. If it cannot, it takes the
// seat back, and loses none of the files that an earlier seat of the name left.
func (a *app) copyWork(ctx context.Context, c *client.Client, seat *protocols.Seat, f *seatFlags) error {
	cleanup := context.WithoutCancel(ctx)
	empty, err := isEmpty(ctx, c.Seat(seat.Name), "/workspace")
	if err == nil && !empty {
		err = errKeptFiles(seat.Name)
	}
	if err != nil {
		return errors.Join(err, c.RemoveSeat(cleanup, seat.Name, false))
	}
	if seat.Work, err = a.copyFolder(ctx, c.Seat(seat.Name), f); err != nil {
		return errors.Join(fmt.Errorf("cannot copy %s: %w", f.work, err), discard(cleanup, c, seat.Name))
	}
	return nil
}

// copyFolder returns what the daemon has been told of the folder.
func (a *app) copyFolder(ctx context.Context, seat *client.Seat, f *seatFlags) (*protocols.Work, error) {
	w, err := a.openWork(ctx, seat, f.work)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	copied, err := a.upload(ctx, seat, upload{source: w.Path(), exclude: f.exclude})
	if err != nil {
		return nil, err
	}
	a.note("Copied %s from %s.", copied, f.work)
	w.work.Exclude, w.work.Guarded, f.copied = f.exclude, nil, true
	_ = w.guard(ctx, nil) // an apply looks again, and does not go on without
	if err := seat.SetWork(context.WithoutCancel(ctx), w.work, true); err != nil {
		a.note("The seat has its files, but will make no proposal: %v", err)
		return nil, nil
	}
	return &w.work, nil
}

func errKeptFiles(seat string) error {
	return fmt.Errorf("an earlier seat %s left its files, which --work would overwrite; go on with them by leaving --work out, or delete them with `usher seat rm --purge %[1]s`", seat)
}

// discard removes a seat whose workspace holds nothing but a part of a copy.
func discard(ctx context.Context, c *client.Client, name string) error {
	unused, _ := isEmpty(ctx, c.Seat(name), "/home/agent")
	notes, err := c.Seat(name).Notes(ctx, client.NoteFilter{Limit: 1})
	if unused = unused && err == nil && notes.Total == 0; !unused {
		_, err = c.Seat(name).Sh(ctx, protocols.ShRequest{Command: "chmod -R u+rwX /workspace; find /workspace -mindepth 1 -delete"})
	}
	return errors.Join(err, c.RemoveSeat(ctx, name, unused))
}

func isEmpty(ctx context.Context, seat *client.Seat, dir string) (bool, error) {
	stream, err := seat.Download(ctx, dir+"/.")
	if err != nil {
		return false, err
	}
	defer func() { _ = stream.Close() }()
	if _, err = tar.NewReader(stream).Next(); errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}
