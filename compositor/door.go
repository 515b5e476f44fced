// Package compositor is a headless Wayland compositor.
package compositor

import (
	"context"
	"errors"
	"image"
	"net"

	"usher/internal/input"
)

const MaxClipboard = 1 << 20

type Options struct{ Size image.Point }
type Seat struct{ size image.Point }

func New(o Options) *Seat                                     { return &Seat{o.Size} }
func (s *Seat) Serve(l *net.UnixListener)                     {}
func (s *Seat) Close()                                        {}
func (s *Seat) Scene() Scene                                  { return Scene{Size: s.size} }
func (s *Seat) Screenshot(r image.Rectangle) *image.RGBA      { return image.NewRGBA(r) }
func (s *Seat) Watch(f func(Change)) (stop func())            { return func() {} }
func (s *Seat) Wake() (release func())                        { return func() {} }
func (s *Seat) Input(context.Context, ...input.Event) error   { return errors.ErrUnsupported }
func (s *Seat) Type(ctx context.Context, text string) error   { return errors.ErrUnsupported }
func (s *Seat) ReleaseAll(buttons bool)                       {}
func (s *Seat) Ping(ctx context.Context, window ID) error     { return errors.ErrUnsupported }
func (s *Seat) Focus(ID) error                                { return ErrNoWindow }
func (s *Seat) CloseWindow(ID) error                          { return ErrNoWindow }
func (s *Seat) Maximize(id ID, on bool) error                 { return ErrNoWindow }
func (s *Seat) Place(id ID, box image.Rectangle) error        { return ErrNoWindow }
func (s *Seat) SetClipboard(text string) error                { return errors.ErrUnsupported }
func (s *Seat) Clipboard(ctx context.Context) (string, error) { return "", errors.ErrUnsupported }
