package atspibridge

import (
	"maps"
	"slices"
)

// The names and numbers of AT-SPI 2, from its D-Bus interface files and
// atspi-constants.h.
const (
	rootPath = "/org/a11y/atspi/accessible/root"
	nullPath = "/org/a11y/atspi/null"

	properties           = "org.freedesktop.DBus.Properties"
	accessible           = "org.a11y.atspi.Accessible"
	actionInterface      = "org.a11y.atspi.Action"
	applicationInterface = "org.a11y.atspi.Application"
	collectionInterface  = "org.a11y.atspi.Collection"
	componentInterface   = "org.a11y.atspi.Component"
	imageInterface       = "org.a11y.atspi.Image"
	selectionInterface   = "org.a11y.atspi.Selection"
	tableInterface       = "org.a11y.atspi.Table"
	textInterface        = "org.a11y.atspi.Text"
	valueInterface       = "org.a11y.atspi.Value"

	screenCoordinates  = uint32(0)
	windowCoordinates  = uint32(1)
	relationLabelledBy = 2
	layerPopup         = 5
	granularityLine    = uint32(3)
	scrollAnywhere     = uint32(6)
)

// atspiState is a set of AT-SPI's states.
type atspiState uint64

const (
	stateActive             atspiState = 1 << 1
	stateBusy               atspiState = 1 << 3
	stateChecked            atspiState = 1 << 4
	stateEditable           atspiState = 1 << 7
	stateExpandable         atspiState = 1 << 9
	stateExpanded           atspiState = 1 << 10
	stateFocused            atspiState = 1 << 12
	stateModal              atspiState = 1 << 16
	stateMultiLine          atspiState = 1 << 17
	statePressed            atspiState = 1 << 20
	stateSelected           atspiState = 1 << 23
	stateSensitive          atspiState = 1 << 24
	stateShowing            atspiState = 1 << 25
	stateVisible            atspiState = 1 << 30
	stateManagesDescendants atspiState = 1 << 31
	stateIndeterminate      atspiState = 1 << 32
	stateReadOnly           atspiState = 1 << 43
)

func (s atspiState) has(other atspiState) bool { return s&other != 0 }

// atspiRole is one of AT-SPI's roles.
type atspiRole uint32

// The roles that the code treats apart.
const (
	roleCanvas       atspiRole = 6
	roleComboBox     atspiRole = 11
	roleDrawingArea  atspiRole = 18
	roleLabel        atspiRole = 29
	roleListItem     atspiRole = 32
	roleMenu         atspiRole = 33
	roleMenuBar      atspiRole = 34
	roleOption       atspiRole = 36
	rolePageTab      atspiRole = 37
	rolePanel        atspiRole = 39
	rolePasswordText atspiRole = 40
	roleScrollBar    atspiRole = 48
	roleScrollPane   atspiRole = 49
	roleSeparator    atspiRole = 50
	roleTableCell    atspiRole = 56
	roleTerminal     atspiRole = 60
	roleToggleButton atspiRole = 62
	roleToolTip      atspiRole = 64
	roleViewport     atspiRole = 68
	roleWindow       atspiRole = 69
	roleParagraph    atspiRole = 73
	roleEntry        atspiRole = 79
	roleSection      atspiRole = 85
	roleLink         atspiRole = 88
	roleDocumentWeb  atspiRole = 95
	roleListBox      atspiRole = 98
	roleStatic       atspiRole = 116
)

// inlineRoles are those of a web page's text, and of markup within a line of it.
var inlineRoles = []atspiRole{roleStatic, 119, 120, 125, 126, 127}

// textRange is a piece of an object's text, with its offsets.
type textRange struct {
	Text       string
	Start, End int32
}

// ariaRoles gives the role in ARIA of each AT-SPI role that has a meaning. The
// others are layout, and count as a group. ARIA has no role for plain text or
// for a whole window; "text" and "window" stand for those.
var ariaRoles = map[atspiRole]string{
	1: "text", 2: "alert", 3: "progressbar", 5: "grid", roleCanvas: "img", 7: "checkbox", 8: "menuitemcheckbox",
	10: "columnheader", roleComboBox: "combobox", 15: "slider", 16: "dialog", roleDrawingArea: "img", 23: "window",
	26: "img", 27: "img", roleLabel: "text", 31: "list", 32: "listitem", roleMenu: "menu", roleMenuBar: "menubar",
	35: "menuitem", 36: "option", rolePageTab: "tab", 38: "tablist", rolePasswordText: "textbox", 41: "menu",
	42: "progressbar", 43: "button", 44: "radio", 45: "menuitemradio", 47: "rowheader", 51: "slider",
	52: "spinbutton", 54: "status", 55: "table", roleTableCell: "cell", 57: "columnheader", 58: "rowheader",
	roleTerminal: "textbox", 61: "textbox", roleToggleButton: "button", 63: "toolbar", roleToolTip: "tooltip", 65: "tree",
	66: "treegrid", 73: "paragraph", 79: "textbox", 81: "text", 82: "document", 83: "heading", 87: "form",
	88: "link", 90: "row", 91: "treeitem", 92: "document", 93: "document", 94: "document", 95: "document",
	96: "document", 98: "listbox", 101: "status", 102: "alert", 103: "meter", 109: "article", 111: "log",
	115: "timer", 116: "text", 129: "button", 130: "switch", rolePanel: "group",
}

var roleNames = slices.Compact(slices.Sorted(maps.Values(ariaRoles)))

// Roles returns every role that a Node can have, sorted.
func Roles() []string { return slices.Clone(roleNames) }

func (r atspiRole) aria() string {
	if name, ok := ariaRoles[r]; ok {
		return name
	}
	return "group"
}
