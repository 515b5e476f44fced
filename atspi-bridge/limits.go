package atspibridge

import "time"

// What is read of one window. Whatever is past a limit is counted as omitted.
const (
	maxNodes    = 5000
	maxDepth    = 80
	maxChildren = 1000   // of one element
	maxRows     = 200    // of a table, when only those in view are wanted
	maxColumns  = 32     // of a table
	maxName     = 1000   // characters of a name
	maxText     = 16_000 // characters of a field, around its caret
	// maxWholeText takes the place of maxText in a deep read.
	maxWholeText = 500_000
)

// What is read of a web page.
const (
	maxPageDepth = 200
	maxSiblings  = 1_000_000
	maxPageText  = 4 << 20 // characters right in one element
	maxLeads     = 32      // unknown sources of events that one read follows up
	maxSearched  = 50_000  // objects that a search reads
	maxFound     = 50      // of those, that it tells of
	maxSecrets   = 1000    // password fields that are remembered, in all of a browser
)

const (
	// maxToolkits bounds the applications of one process that are read.
	maxToolkits = 3
	// maxMessage bounds a message between the daemon and the helper.
	maxMessage = 16 << 20
	// maxItems bounds its fields and elements. Ten windows of maxNodes each fit.
	maxItems = 500_000
	// maxEvents bounds the changed elements that are remembered between two
	// reads. After more, everything is read again.
	maxEvents = 10_000
)

const (
	// answerTime is how long an application has to show that it is listening, and
	// graceTime how long once it has failed to.
	answerTime = time.Second
	graceTime  = 50 * time.Millisecond
	// readTime is how long reading one application may take.
	readTime = 4 * time.Second
	// searchTime is how much longer it may take to search it.
	searchTime = 6 * time.Second
	// lagTime is how far a browser's tree may be behind its pixels, with no event to tell.
	lagTime = 700 * time.Millisecond
	// helperTime is how long the helper has for a reply before it is replaced.
	helperTime = answerTime + readTime + searchTime + 3*time.Second
)
