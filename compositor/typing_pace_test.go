package compositor

import (
	"testing"
	"time"
)

func TestAClientThatIsSlowOverEachKeyGetsNoMoreThanItCanHandleInTime(t *testing.T) {
	for perKey := time.Microsecond; perKey < 150*time.Millisecond; perKey *= 2 {
		batch, took := minKeyBatch, time.Duration(0)
		for range 20 {
			batch = nextKeyBatch(batch, took, stallTimeout)
			if took = time.Duration(batch) * perKey; took >= stallTimeout {
				t.Fatalf("at %v a key, a batch of %d takes %v", perKey, batch, took)
			}
		}
		if perKey < time.Millisecond/2 {
			equal(t, batch, maxKeyBatch)
		}
	}
}
