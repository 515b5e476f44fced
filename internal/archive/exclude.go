package archive

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"usher/protocols"
)

// rules are exclusion patterns. As in a .gitignore, the last one that matches decides.
type rules []rule

type rule struct {
	glob          string
	keep, dirOnly bool
}

func parseRules(patterns []string) (rules, error) {
	var rs rules
	for _, pattern := range patterns {
		if pattern == "" {
			continue
		}
		var r rule
		r.glob, r.keep = strings.CutPrefix(pattern, "!")
		r.glob, r.dirOnly = strings.CutSuffix(r.glob, "/")
		if !strings.Contains(r.glob, "/") {
			r.glob = "**/" + r.glob
		}
		r.glob = strings.TrimPrefix(strings.TrimPrefix(r.glob, "./"), "/")
		if strings.HasSuffix(r.glob, "/**") {
			r.glob += "/*" // what is inside, not the folder itself
		}
		if !doublestar.ValidatePattern(r.glob) {
			return nil, protocols.Errorf(protocols.BadRequest, "cannot exclude %q: close each [ and {, or put \\ before it", pattern)
		}
		rs = append(rs, r)
	}
	return rs, nil
}

func (rs rules) match(path string, isDir bool) bool {
	for _, r := range slices.Backward(rs) {
		if (isDir || !r.dirOnly) && doublestar.MatchUnvalidated(r.glob, path) {
			return !r.keep
		}
	}
	return false
}
