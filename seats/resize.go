package seats

import (
	"context"
	"fmt"
	"image"

	"usher/internal/ledger"
	"usher/seats/internal/desktop"
)

// Resize changes the size of the screen for good, and returns once the windows
// have been told. It waits for a running act or sh, and the agent's next reply says so.
func (s *Seat) Resize(ctx context.Context, c Caller, sides [2]int) (err error) {
	if err := checkSize(sides); err != nil {
		return err
	}
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return err
	}
	defer done()
	size := image.Pt(sides[0], sides[1])
	if s.AsPerson(func() { err = s.recordAndResize(ctx, c, size) }) { // the hand-back will say so
		return err
	}
	release, err := s.takeTurn(ctx)
	if err != nil {
		return s.publicError(ctx, err)
	}
	defer release()
	if size == s.desktop.Size() {
		return nil
	}
	defer s.desktop.Wake(ctx)()
	if err := s.recordAndResize(ctx, c, size); err != nil {
		return err
	}
	s.notices.add(notice{line: fmt.Sprintf("resized the screen to %dx%d.", size.X, size.Y), handBack: true})
	s.desktop.Flush(ctx, desktop.HungAfter) // one that hangs follows when it comes back
	return nil
}

func (s *Seat) recordAndResize(ctx context.Context, c Caller, size image.Point) error {
	event := map[string]any{"event": "resize", "seat": s.name, "size": [2]int{size.X, size.Y}}
	if err := s.manager.record(ctx, s.personEntry(c, ledger.KindSeat, event)); err != nil {
		return err
	}
	return s.resize(size)
}
