// Package lazy puts off work that a package would do as the program starts.
//
// Each seat runs this executable as its helpers, which hold on to whatever the
// packages before theirs have set up.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is regexp.MustCompile, at the first call.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
