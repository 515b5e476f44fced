package protocols

// ShRequest runs a shell command in the seat's sandbox, in /workspace.
type ShRequest struct {
	Command string `json:"command"`
	// TimeoutS is how long the command may run, in seconds; 60 if zero.
	TimeoutS float64 `json:"timeout_s,omitempty"`
}

// ShReply is how a command ended. Long output keeps its head and its tail.
type ShReply struct {
	Text string `json:"text"`
	// Exit is the shell's status: 128 + N after signal N, and 124 after a timeout.
	Exit      int    `json:"exit"`
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	Truncated bool   `json:"truncated"`
	TimedOut  bool   `json:"timed_out,omitempty"`
	// Refused has the hosts that the network refused since the last reply.
	Refused Hosts `json:"refused,omitempty"`
	// Repaired says, in sentences, what has died in the seat since the last reply, and what was lost.
	Repaired string `json:"repaired,omitempty"`
	// Capped says, in sentences, what the seat's caps have done since the last act or sh.
	Capped string `json:"capped,omitempty"`
}
