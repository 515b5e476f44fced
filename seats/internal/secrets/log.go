package secrets

import (
	"context"
	"log/slog"
)

// StrikeLog returns a logger that passes each message and value through strike.
func StrikeLog(log *slog.Logger, strike func(string) string) *slog.Logger {
	return slog.New(handler{log.Handler(), strike})
}

type handler struct {
	slog.Handler
	strike func(string) string
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	struck := slog.NewRecord(r.Time, r.Level, h.strike(r.Message), r.PC)
	r.Attrs(func(a slog.Attr) bool {
		text := a.Value.Resolve().String()
		if now := h.strike(text); now != text {
			a.Value = slog.StringValue(now)
		}
		struck.AddAttrs(a)
		return true
	})
	return h.Handler.Handle(ctx, struck)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.strike}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.strike}
}
