package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

var baseEnv = []string{
	"PATH=" + Home + "/.local/bin:/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin:/usr/games",
	"HOME=" + Home,
	"USER=agent",
	"LOGNAME=agent",
	"SHELL=/bin/bash",
	"XDG_RUNTIME_DIR=" + RuntimeDir,
}

func checkEnv(env []string) error {
	for _, v := range env {
		// The value may be a secret, so the message leaves it out.
		if name, _, ok := strings.Cut(v, "="); !ok || name == "" || strings.Contains(v, "\x00") {
			return fmt.Errorf("the variable %.40q must have the form NAME=value, with no NUL", name)
		}
	}
	return nil
}

// mergeEnv returns each name once, with its last value. Programs disagree on which of two counts.
func mergeEnv(base, over []string) []string {
	var merged []string
	index := map[string]int{}
	for _, v := range slices.Concat(base, over) {
		name, _, _ := strings.Cut(v, "=")
		if i, ok := index[name]; ok {
			merged[i] = v
			continue
		}
		index[name] = len(merged)
		merged = append(merged, v)
	}
	return merged
}

func getenv(env []string, name string) string {
	for _, v := range env {
		if value, ok := strings.CutPrefix(v, name+"="); ok {
			return value
		}
	}
	return ""
}
