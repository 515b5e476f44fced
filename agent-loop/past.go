package agentloop

import "context"

// pastTokens is the most that a seat's past takes of a first message, unless the configuration says.
const pastTokens = 1500

// past tells of the seat's notes, earlier runs and files, as the end of a message.
// The run goes on without it, since the model can still look for itself.
func (r *run) past(ctx context.Context) string {
	budget := pastTokens
	if set := r.options.Config.MemoryTokens; set != nil {
		budget = *set
	}
	if budget = min(budget, r.view.room()/3); budget <= 0 {
		return ""
	}
	past, err := r.seat.Context(ctx, r.id, budget)
	if err != nil && ctx.Err() == nil {
		r.progress.note("the run starts without the seat's notes and past: " + err.Error())
	}
	if past.Text == "" {
		return ""
	}
	return "\n\n" + past.Text
}
