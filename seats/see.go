package seats

import (
	"context"
	"fmt"
	"image"
	"maps"
	"slices"
	"strings"

	"usher/internal/geom"
	"usher/internal/suggest"
	"usher/protocols"
	"usher/seats/internal/outline"
	"usher/seats/internal/picture"
)

// topics are the values of "what", beside the screen. Each answers a query with text.
var topics = map[string]func(s *Seat, ctx context.Context, query string) (string, error){
	"log":    func(s *Seat, _ context.Context, query string) (string, error) { return s.logText(query), nil },
	"inbox":  (*Seat).inboxText,
	"memory": (*Seat).memoryText,

	"system":        inspection((*Seat).systemFacts),
	"npu":           inspection((*Seat).npuFacts),
	"package":       inspection((*Seat).packageFacts),
	"service":       inspection((*Seat).serviceFacts),
	"journal":       (*Seat).journalText,
	"notifications": (*Seat).notificationsText,
	"wakes":         (*Seat).wakesText,
}

// See reads the seat's screen, or another topic. It never waits for another call.
func (s *Seat) See(ctx context.Context, c Caller, r protocols.SeeRequest) (protocols.SeeReply, error) {
	k := call[protocols.SeeReply]{tool: "see", access: reads, args: r}
	switch topic := topics[r.What]; {
	case r.What == "" || r.What == "screen":
		look, err := s.checkLook(r)
		if err != nil {
			return protocols.SeeReply{}, err
		}
		k.isOutline = look.isWhole()
		k.do = func(ctx context.Context) (protocols.SeeReply, error) { return s.seeScreen(ctx, c, look) }
	case topic == nil:
		known := append([]string{"screen"}, slices.Sorted(maps.Keys(topics))...)
		return protocols.SeeReply{}, badRequest("%s", suggest.Unknown(`value of "what"`, r.What, known))
	case r.Find != "" || r.Image || r.Marks || r.Region != nil:
		return protocols.SeeReply{}, badRequest(`"find", "image", "marks" and "region" are for the screen; narrow the %s with "query"`, r.What)
	default:
		if err := admitTopic(c, r.What); err != nil {
			return protocols.SeeReply{}, err
		}
		k.do = func(ctx context.Context) (protocols.SeeReply, error) {
			text, err := topic(s, ctx, r.Query)
			return textReply(text), err
		}
	}
	return k.through(ctx, s, c)
}

func textReply(text string) protocols.SeeReply {
	return protocols.SeeReply{Text: text, Windows: []protocols.Window{}, Nodes: []protocols.Node{}}
}

// look is a checked request for the screen.
type look struct {
	protocols.SeeRequest
	target   outline.Target
	region   image.Rectangle
	encoding encoding
}

func (l look) isWhole() bool { return l.Find == "" && l.Region == nil && (l.Tree == nil || *l.Tree) }

func (s *Seat) checkLook(r protocols.SeeRequest) (l look, err error) {
	size := s.currentRecord().Spec.Size
	l = look{SeeRequest: r, region: geom.XYWH(0, 0, size[0], size[1])}
	if r.Query != "" {
		return l, badRequest(`"query" is for the other values of "what"; search the screen with "find"`)
	}
	if l.encoding, err = checkEncoding(r.Format, r.Scale); err != nil {
		return l, err
	}
	if r.Find != "" {
		if l.target, err = outline.ParseTarget(r.Find); err != nil {
			return l, badRequest("%v", err)
		}
	}
	if b := r.Region; b != nil {
		if l.region = l.region.Intersect(geom.XYWH(b[0], b[1], b[2], b[3])); l.region.Empty() {
			return l, badRequest(`"region" is [x, y, width, height], and %v has no pixel of the %dx%d screen`, *b, size[0], size[1])
		}
	}
	return l, nil
}

func (s *Seat) seeScreen(ctx context.Context, c Caller, l look) (protocols.SeeReply, error) {
	defer s.desktop.Wake(ctx)()
	plain := make(chan *protocols.Image, 1)
	if l.Image && !l.Marks { // it needs no tree, so it is made meanwhile
		go func() { plain <- s.screenshot(l.region, l.encoding, nil) }()
	}
	view, err := s.viewFor(ctx, l)
	if err != nil {
		return protocols.SeeReply{}, err
	}
	page, text, err := s.page(view, l)
	if err != nil {
		return protocols.SeeReply{}, err
	}
	reply := protocols.SeeReply{Text: text, Windows: view.WindowList(), Nodes: page.Nodes()}
	if l.Tree != nil && !*l.Tree {
		reply.Text, reply.Nodes = view.Titles(), []protocols.Node{}
	} else if l.isWhole() {
		s.show(c.Run, view)
	}
	if l.Marks {
		reply.Image = s.screenshot(l.region, l.encoding, marksOf(view, page))
	} else if l.Image {
		reply.Image = <-plain
	}
	reply.Text += imageNote(reply.Image, l.region, view.Screen())
	reply.Text = strings.Join(append([]string{reply.Text + view.Warning()}, s.desktop.News(view)...), "\n")
	return reply, nil
}

func (s *Seat) viewFor(ctx context.Context, l look) (*outline.View, error) {
	view, err := s.desktop.Look(ctx)
	if err != nil || l.Find == "" {
		return view, err
	}
	if view.CutsText(l.target) || view.CutsItems(l.target) {
		return s.desktop.LookFor(ctx, l.target)
	}
	return s.desktop.Search(ctx, view, l.target)
}

// page returns the lines that a look asks for.
func (s *Seat) page(view *outline.View, l look) (*outline.Page, string, error) {
	if l.Find == "" {
		if l.Tree != nil && !*l.Tree && !l.Marks {
			return &outline.Page{}, "", nil
		}
		if page := view.Outline(l.region); len(view.Windows) > 0 {
			return page, page.String(), nil
		}
		return &outline.Page{}, view.Text(), nil
	}
	matches := view.Find(l.target)
	if len(matches) == 0 && l.target.Ref != 0 {
		return nil, "", s.desktop.Refs.Miss(l.target.Ref, view)
	}
	if l.Region != nil {
		matches = slices.DeleteFunc(matches, func(e *outline.Element) bool { return !e.Box.Overlaps(l.region) })
	}
	if len(matches) == 0 {
		return nil, "", view.NotFound(l.target)
	}
	page := outline.Excerpt(l.target, matches)
	return page, page.String() + view.Unsearched(), nil
}

var containers = []string{"dialog", "form", "grid", "group", "list", "listbox", "menu", "menubar", "row", "table", "tablist", "toolbar", "tree", "treegrid"}

// marksOf marks the elements of a page that a click could reach, and not what
// only holds or names them.
func marksOf(view *outline.View, page *outline.Page) []picture.Mark {
	var marks []picture.Mark
	for _, e := range page.Elements {
		holds := e.Parent == nil || (len(e.Children) > 0 && slices.Contains(containers, e.Role))
		if _, err := view.Aim(e); err == nil && !holds && (e.Role != "text" || len(page.Elements) == 1) {
			marks = append(marks, picture.Mark{Box: e.Box, Label: e.RefName()})
		}
	}
	return marks
}

// logText returns the latest lines that the seat's programs printed.
func (s *Seat) logText(query string) string {
	const size, lineSize = 16 << 10, 1000
	lines := s.desktop.Log.Lines(query)
	if len(lines) == 0 && query != "" {
		return "No line of the log has that text."
	} else if len(lines) == 0 {
		return "The seat's programs have printed nothing."
	}
	var shown []string
	for total := 0; len(lines) > 0 && total < size; lines = lines[:len(lines)-1] {
		line := lines[len(lines)-1]
		shown = append(shown, outline.Escape(fmt.Sprintf("[%.40s] %.*s", line.Source, lineSize, line.Text)))
		total += len(shown[len(shown)-1])
	}
	if len(lines) > 0 {
		shown = append(shown, fmt.Sprintf("(%s left out)", outline.Count(len(lines), "earlier line")))
	}
	slices.Reverse(shown)
	return strings.Join(shown, "\n")
}
