package compositor

// News is a set of the things beside its pixels that changed in a seat.
type News uint8

// The things that Follow tells of.
const (
	NewSize News = 1 << iota
	NewCursor
	NewClipboard
	NewPointer // it was moved
)

type follower struct{ notify func(News) }

// Follow is to the rest of a seat what Watch is to its pixels, on the same terms.
func (s *Seat) Follow(f func(News)) (stop func()) {
	w := &follower{f}
	_ = s.do(func() { s.followers = append(s.followers, w) })
	return func() { _ = s.do(func() { s.followers = remove(s.followers, w) }) }
}

func (s *Seat) announce() {
	news := s.news
	if s.news = 0; news != 0 {
		for _, w := range s.followers {
			w.notify(news)
		}
	}
}
