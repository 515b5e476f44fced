package atspibridge

import (
	"strings"

	"usher/internal/lazy"
)

// chromium has the ways of Chromium 156, and of what is built on it.
type chromium struct{ browser }

func (chromium) hasLeaves() bool { return true }

func (chromium) listsInPage() bool { return true }

// The extents of text count from the window only if they are asked for by the screen.
func (chromium) probe(q *queue, n *node) { narrowLink(q, n, screenCoordinates) }

// Its menus and bubbles are frames of their own.
func (chromium) strays(atspiRole) bool { return true }

// While a server has not answered, only the Reload button tells: its description
// turns from "Reload this page" to "Stop loading this page".
func (c chromium) identify(q *queue, n *node, then func(identity)) {
	c.browser.identify(q, n, func(is identity) {
		n.loading = false
		if n.role.aria() == "button" && is.description != "" && !strings.Contains(squeeze(is.description), squeeze(is.name)) {
			ask(q, n.path, accessible+".GetAttributes", func(attributes map[string]string) {
				n.loading = attributes["class"] == "ReloadButton"
			})
		}
		then(is)
	})
}

// Until a page's tree comes, a document with no size stands in for it. A blank
// page never gets another.
func (chromium) awaitsPage(n *node, title string) bool {
	standsIn := n.extents.Empty() && !strings.HasPrefix(title, "about:blank")
	return n.loading && n.sight == shown || n.role == roleDocumentWeb && n.states.has(stateShowing) && (n.states.has(stateBusy) || standsIn)
}

var (
	memoryUsage = lazy.Regexp(` - (High m|M)emory usage - [^-]*$`)
	shortcut    = lazy.Regexp(` (((Ctrl|Alt|Shift|Search)\+)+\S+( Arrow)?|F\d\d?)$`)
)

// A tab's name ends in a figure that keeps changing, and a menu item's in its shortcut.
func (chromium) label(n *node, name string) string {
	switch {
	case n.role == rolePageTab:
		return memoryUsage().ReplaceAllString(name, "")
	case strings.HasPrefix(n.role.aria(), "menuitem"):
		return shortcut().ReplaceAllString(name, "")
	}
	return name
}
