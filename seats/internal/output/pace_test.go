package output

import "testing"

func TestAFloodUsesUpTheLogsBurst(t *testing.T) {
	var log Log
	log.pace().SetLimit(1) // so that next to nothing comes back meanwhile
	w := log.Writer("yes")
	for range burstBytes / leastWrite {
		_, _ = w.Write([]byte("y\n"))
	}
	if left := log.pace().Tokens(); left >= leastWrite {
		t.Errorf("%.0f bytes could still be written at once", left)
	}
}
