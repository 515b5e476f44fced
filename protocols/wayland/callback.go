package wayland

// Finish is SendDone for a caller that then forgets o. Clients make a callback
// for every frame, and the next takes this one's memory.
func (o *Callback) Finish(data uint32) {
	if !o.destroyed {
		o.SendDone(data)
		o.conn.spare = append(o.conn.spare, o)
	}
}

// fresh returns the memory for a new object.
func fresh[T any, P pointerTo[T]](c *Conn) P {
	if last := len(c.spare) - 1; last >= 0 {
		if r, ok := any(c.spare[last]).(P); ok {
			c.spare = c.spare[:last]
			return r
		}
	}
	return new(T)
}
