package protocols

// Box is a rectangle of screen pixels: x, y, width and height.
type Box [4]int

// SeeRequest reads a seat. Every field is optional.
type SeeRequest struct {
	// Find is a target that narrows the outline to its matches and their contents.
	Find string `json:"find,omitempty"`
	// Image asks for a screenshot.
	Image bool `json:"image,omitempty"`
	// Tree, if false, leaves the outline out.
	Tree *bool `json:"tree,omitempty"`
	// Region narrows the outline and the image to a part of the screen.
	Region *Box `json:"region,omitempty"`
	// Marks asks for a screenshot with refs drawn on it.
	Marks bool `json:"marks,omitempty"`
	// Format is the image's: "png" (the default) or "jpeg".
	Format string `json:"format,omitempty"`
	// Scale shrinks the image to a fraction of its size.
	Scale float64 `json:"scale,omitempty"`
	// What is "screen" (the default), "log", "inbox" or "memory"; or of the machine,
	// "system", "npu", "package", "service" or "journal".
	What string `json:"what,omitempty"`
	// Query narrows the log or the inbox to the entries that contain it, searches the
	// notes, or names a package or a unit.
	Query string `json:"query,omitempty"`
}

// SeeReply is what a seat shows.
type SeeReply struct {
	Text    string   `json:"text"`
	Windows []Window `json:"windows"`
	Nodes   []Node   `json:"nodes"`
	Image   *Image   `json:"image,omitempty"`
	// Refused has the hosts that the network refused since the last reply.
	Refused Hosts `json:"refused,omitempty"`
	// Repaired says, in sentences, what has died in the seat since the last reply, and what was lost.
	Repaired string `json:"repaired,omitempty"`
}

// Window is a top-level window. Lists of windows have the topmost last.
type Window struct {
	Ref     string `json:"ref"`
	Title   string `json:"title"`
	App     string `json:"app"`
	Box     Box    `json:"box"`
	Focused bool   `json:"focused"`
}

// Node is one line of the outline.
type Node struct {
	Ref    string   `json:"ref"`
	Role   string   `json:"role"`
	Name   string   `json:"name"`
	Value  string   `json:"value"`
	States []string `json:"states"`
	Box    Box      `json:"box"`
	// OCR marks text that was read from pixels, and may be misread.
	OCR bool `json:"ocr,omitempty"`
}

// Image is a screenshot. Its pixel (x, y) shows the screen's pixel
// Origin + (x, y) / Scale.
type Image struct {
	MIME   string  `json:"mime"`
	Data   []byte  `json:"data"`
	Width  int     `json:"width"`
	Height int     `json:"height"`
	Origin [2]int  `json:"origin"`
	Scale  float64 `json:"scale"`
}
