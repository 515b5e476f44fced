package compositor

import "sync/atomic"

// All seats share the process's room for about 65,000 mappings, without which Go itself would die.
// Past crowdedPools, a seat gets no more than modestPools; past maxPools, none.
const crowdedPools, modestPools, maxPools = 24 << 10, 64, 48 << 10

var allPools atomic.Int64

// takePool counts a mapping. If that passes a limit, it fails the client instead and returns false.
func (c *client) takePool() bool {
	if !c.take(&c.pools, 1) {
		return false
	}
	all := allPools.Add(1)
	if all <= crowdedPools || all <= maxPools && c.seat.pools.used <= modestPools {
		return true
	}
	c.dropPool()
	c.conn.FailLimit("pools in all seats", crowdedPools)
	return false
}

func (c *client) dropPool() {
	c.take(&c.pools, -1)
	allPools.Add(-1)
}
