package vendorcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"usher/agent-loop/internal/model"
)

// countTime is how long a call waits in the queue for its turn.
const countTime = 2 * time.Second

// conversation is one run of a program. Each call that it makes is one reply.
type conversation struct {
	*backend
	setup   model.Setup
	driver  Driver
	program *program // nil before the first Send

	queue queue
	// passed is the call that the loop is carrying out.
	passed *call
	// unheard is the tool of the model's last reply, while no call of that reply has come in.
	// ahead is set instead when a call came before its reply.
	unheard string
	ahead   bool
	// idle is set while the program waits for a message.
	idle bool

	// What the loop has not been told yet, and what it has.
	remark, answeredBy string
	spent, reported    Usage
}

func (c *conversation) Send(ctx context.Context, message model.Message) (model.Reply, error) {
	if c.config.Timeout > 0 {
		var cancel context.CancelFunc
		late := fmt.Errorf("%s gave no reply within %s; check the network, or raise the model's timeout", c.vendor.Name, c.config.Timeout)
		ctx, cancel = context.WithTimeoutCause(ctx, c.config.Timeout, model.Outage{Err: late})
		defer cancel()
	}
	if err := c.deliver(ctx, message); err != nil {
		return model.Reply{}, err
	}
	reply, err := c.next(ctx)
	if failure, ok := errors.AsType[*Failure](err); ok {
		err = c.explain(&Failure{Cause: failure.Cause, Words: c.secrets.HideInError(failure.Words)})
		if failure.Cause == UsageLimit || failure.Cause == Other {
			err = model.Outage{Err: err}
		}
	}
	if err != nil {
		return model.Reply{}, err
	}
	return c.complete(reply), nil
}

func (c *conversation) deliver(ctx context.Context, message model.Message) (err error) {
	if c.program == nil {
		if c.config.Key != "" {
			c.setup.Notify(c.vendor.Name + " uses an API key, and no subscription")
		}
		if c.program, err = c.run(ctx, c.driver.Launch(), c.setup.Tools); err != nil {
			return err
		}
	}
	switch {
	case len(message.Results) == 0:
		c.idle = false
		c.program.write(ctx, c.driver.Say(message.Text))
	case c.passed != nil:
		result := message.Results[0]
		if message.Text != "" {
			result.Text += "\n" + message.Text
		}
		c.passed.result <- result
		c.passed = nil
	}
	return nil
}

// next waits for a call or an answer.
func (c *conversation) next(ctx context.Context) (model.Reply, error) {
	var overdue <-chan time.Time
	for {
		if due := c.queue.due(); due != nil {
			return c.pass(due), nil
		}
		if c.queue.empty() {
			overdue = nil
		} else if overdue == nil {
			overdue = time.After(countTime)
		}
		select {
		case <-ctx.Done():
			return model.Reply{}, context.Cause(ctx)
		case call := <-c.program.calls:
			c.queue.held = append(c.queue.held, call)
		case <-overdue:
			if first := c.queue.first(); first != nil {
				c.ahead = c.ahead || (c.unheard == "" && !slices.Contains(c.queue.order, first.ID))
				return c.pass(first), nil
			}
		case line, open := <-c.program.lines:
			if !open {
				return model.Reply{}, fmt.Errorf("%s %s; try again, and if it recurs, %s", c.vendor.Name, c.secrets.HideInError(c.program.crash()), c.vendor.reinstall())
			}
			if reply, err := c.heed(ctx, c.driver.Hear(line)); err != nil {
				return model.Reply{}, err
			} else if reply != nil {
				return *reply, nil
			}
		}
	}
}

func (c *conversation) pass(call *call) model.Reply {
	c.queue.take(call)
	c.passed, c.unheard = call, ""
	reply := model.Reply{Text: c.remark, Calls: []model.Call{c.passed.Call}}
	c.remark = ""
	return reply
}

// heed takes an event in, and returns a reply if there is one to give.
func (c *conversation) heed(ctx context.Context, e Event) (*model.Reply, error) {
	c.program.write(ctx, e.Lines)
	if e.Note != "" {
		c.setup.Notify(fmt.Sprintf("%s: %.200s", c.vendor.Name, c.secrets.HideInError(e.Note)))
	}
	c.spent = c.spent.atLeast(e.Spent)
	if e.Counted != nil {
		c.queue.order = e.Counted
	}
	if e.Answer != nil || e.Err != nil {
		c.idle, c.remark, c.unheard = true, "", ""
		return e.Answer, e.Err
	}
	if e.Replied == nil {
		return nil, nil
	}
	refused := c.unheard
	c.remark, c.answeredBy, c.unheard = e.Replied.Text, cmp.Or(e.Replied.Model, c.answeredBy), ""
	if len(e.Replied.Calls) > 0 && !c.ahead {
		c.unheard = e.Replied.Calls[0].Tool
	}
	if c.ahead = false; refused == "" {
		return nil, nil
	}
	// The program answered the reply before this one by itself, as it does a native tool.
	// The loop must count that turn too, or no budget would stop a model that kept at it.
	// It refuses a tool of this name, and nobody waits for that result.
	return &model.Reply{Calls: []model.Call{{Tool: c.vendor.Name + ":" + refused, Args: []byte("{}")}}}, nil
}

// complete adds what was spent since the last reply, and takes the credentials out.
func (c *conversation) complete(reply model.Reply) model.Reply {
	now, before := c.spent, c.reported
	c.reported = now
	reply.Text, reply.Model = c.secrets.HideInReply(reply.Text), c.secrets.HideInReply(c.answeredBy)
	for i, call := range reply.Calls {
		reply.Calls[i].Args = []byte(c.secrets.HideInReply(string(call.Args)))
	}
	reply.InputTokens, reply.OutputTokens = now.Input-before.Input, now.Output-before.Output
	reply.CacheReadTokens, reply.CacheWriteTokens = now.CacheRead-before.CacheRead, now.CacheWrite-before.CacheWrite
	if now.Cost != nil {
		reply.Cost = new(*now.Cost - before.cost())
	}
	return reply
}

// atLeast joins two accounts of the same totals, of which either may lag.
func (u Usage) atLeast(v Usage) Usage {
	if v.Cost != nil {
		u.Cost = new(max(u.cost(), *v.Cost))
	}
	return Usage{max(u.Input, v.Input), max(u.Output, v.Output), max(u.CacheRead, v.CacheRead), max(u.CacheWrite, v.CacheWrite), u.Cost}
}

func (u Usage) cost() float64 { return *cmp.Or(u.Cost, new(0.0)) }

func (c *conversation) Close() error {
	if c.program != nil {
		c.program.close(c.idle)
	}
	return nil
}
