package archive

// Excluder returns the test by which Pack leaves a path out, given the same patterns.
func Excluder(patterns []string) (func(path string, isDir bool) bool, error) {
	rules, err := parseRules(patterns)
	return rules.match, err
}
