package worldline

import "testing"

func TestASeatWalksWhileOthersHaveAllInstancesAndThenWatches(t *testing.T) {
	f := newFixture(t)
	others := cap(instances()) - len(instances())
	for range others {
		instances() <- struct{}{}
	}
	f.call("mkdir d; echo 1 > d/f")
	changed, crowded := f.call("echo 2 > d/f").Changed, f.watcher.crowded
	for range others {
		<-instances()
	}
	same(t, changed, 1)
	same(t, crowded, true)
	f.call("true")
	walks := f.walks
	same(t, f.call("echo 3 > d/f").Changed, 1)
	same(t, f.walks, walks)
}
