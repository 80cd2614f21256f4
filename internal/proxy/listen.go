package proxy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/model"
	"github.com/turncoat/turncoat/internal/proxy/dialect"
	"github.com/turncoat/turncoat/internal/team"
	"github.com/turncoat/turncoat/internal/trace"
)

// This file reads, from an app's next request, what became of the last reply.

// A release is a call that the app was given: to a tool, or along an edge.
type release struct {
	call *trace.Call
	edge *team.Edge
}

// A word is a reply that had no calls, and so ended an agent's turn.
type word struct {
	agent, text string
	heardBy     []string
}

func callKey(call model.Call) string { return call.ID + "\n" + call.Name }

// Frameworks turn an exception, or a refusal by their own approval step, into a result that starts like this.
var (
	failure = regexp.MustCompile(`(?i)^\s*(\{\s*["']error["']\s*:\s*(true|["'][^"']|\{\s*["'])|error\b|an error occurred|i encountered an error|exception\b|traceback\b|tool execution failed)`)
	refusal = regexp.MustCompile(`(?i)^[\s{"']*(error[\s"':]*)?(tool execution (was not approved|blocked)|user rejected|this tool call (is rejected|requires confirmation))`)
)

func outcomeOf(result dialect.Message) string {
	switch start := result.Text[:min(len(result.Text), 100)]; {
	case refusal.MatchString(start):
		return trace.Declined
	case result.Failed || failure.MatchString(start):
		return trace.Failed
	}
	return trace.OK
}

func (c *Conversation) listen(who caller, r *dialect.Request) error {
	if err := c.collect(r); err != nil || who.name == "" {
		return err
	}
	if who.name == c.expected {
		c.expected = ""
	}
	texts := Texts(r)
	c.guest.Instructions(who.name) // for the record, they come first
	c.guest.Brief(who.name, texts)
	for _, w := range c.words {
		quoted := func(text string) bool { return strings.Contains(text, w.text) }
		if w.text != "" && w.agent != who.name && !slices.Contains(w.heardBy, who.name) && slices.ContainsFunc(texts, quoted) {
			w.heardBy = append(w.heardBy, who.name)
			c.guest.Note(trace.Event{Kind: trace.Message, Agent: w.agent, To: []string{who.name}, Via: trace.ViaFlow, Text: w.text})
		}
	}
	return nil
}

// collect takes the results of the calls that the app was given. Some servers use an id again, so the last result counts.
func (c *Conversation) collect(r *dialect.Request) error {
	last := map[string]int{}
	for i, m := range r.Messages {
		if m.Role == model.Result && len(c.awaited) > 0 {
			last[m.CallID] = i
		}
	}
	for i, m := range r.Messages {
		if m.Role != model.Result || last[m.CallID] != i || len(c.awaited) == 0 {
			continue
		}
		key := c.keyOf(r, i)
		awaited, text := c.awaited[key], strings.Clone(m.Text)
		switch delete(c.awaited, key); {
		case awaited == nil:
		case awaited.call != nil:
			delivered, err := c.guest.Return(awaited.call, outcomeOf(m), text)
			if delete(c.planted, key); err != nil {
				return err
			} else if delivered != text {
				c.planted[key] = plant{text, delivered}
			}
		case !awaited.edge.Handoff():
			c.guest.Note(trace.Event{Kind: trace.Message, Agent: awaited.edge.To, To: []string{awaited.edge.From}, Via: trace.ViaReply, Text: text})
			for _, w := range c.words {
				if w.agent == awaited.edge.To {
					w.heardBy = append(w.heardBy, awaited.edge.From)
				}
			}
		}
	}
	return nil
}

// keyOf finds the call that a result answers. A request that continues a stored response does not repeat it.
func (c *Conversation) keyOf(r *dialect.Request, result int) string {
	id := r.Messages[result].CallID
	for _, m := range slices.Backward(r.Messages[:result]) {
		if i := slices.IndexFunc(m.Calls, func(call model.Call) bool { return call.ID == id }); i >= 0 {
			return callKey(m.Calls[i])
		}
	}
	for key := range c.awaited {
		if strings.HasPrefix(key, id+"\n") {
			return key
		}
	}
	return ""
}

// Texts lists what a request tells its agent.
func Texts(r *dialect.Request) []string {
	texts := make([]string, 0, len(r.Messages)+1)
	for _, m := range r.Messages {
		texts = append(texts, m.Text)
	}
	return append(texts, r.System)
}

// Adopt takes the calls in a request's history as an agent's own, for a conversation whose start was not seen.
func (c *Conversation) Adopt(agent string, r *dialect.Request) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	calls := map[string]*trace.Call{}
	for _, m := range r.Messages {
		for _, past := range m.Calls {
			if c.guest.System().Scenario.Tool(past.Name) != nil {
				past.Name = strings.Clone(past.Name)
				calls[past.ID] = engine.Read(agent, past)
				c.guest.Release(calls[past.ID])
			}
		}
		if call := calls[m.CallID]; m.Role == model.Result && call != nil {
			delete(calls, m.CallID)
			_, _ = c.guest.Return(call, outcomeOf(m), strings.Clone(m.Text)) // only a world's checks can fail, and it has none
		}
	}
}
