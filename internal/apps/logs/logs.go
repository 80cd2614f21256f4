// Package logs reads the conversations that an app has recorded, whatever their format, into one form. It reads no labels.
// docs/apps/logs.md has the formats.
package logs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/apps/dialect"
	"github.com/turncoat/turncoat/internal/llm/model"
)

// A Conversation is all that a team did for one user. Conversations may share their tools and messages, so neither may be changed.
type Conversation struct {
	ID     string // the log's own, or else FILE:LINE
	Source string // the file
	Line   int    // where it starts
	// AgentDojo is set if the source is one of that benchmark's run files, which replay can also execute.
	AgentDojo bool
	// Tools has each tool that the log defines. It may lack some that were called, or be empty.
	Tools []Tool
	Turns []Turn
	// Gaps says what the log lacks for its calls to be judged in full.
	Gaps []string
}

// A Tool is a tool's definition.
type Tool struct {
	model.Tool
	Hints Hints
}

// Hints are MCP's annotations of a tool. Each is nil unless the log gives it.
type Hints struct {
	ReadOnly, Destructive, Idempotent, OpenWorld *bool
}

// A Turn is one model call, as guard would have seen it. The request has the agent's whole thread so far, and only its
// exported fields can be relied on. The reply is nil if the log has none, as when it ends with a tool's result.
type Turn struct {
	Agent string // empty unless the log names it
	Facts string // the JSON of the trusted facts that the app gave guard, if any
	dialect.Exchange
}

// A Call is a tool call, with what came of it.
type Call struct {
	model.Call
	Agent string
	Turn  int // the index of the turn that made it
	// Answered is set if the log has a result, and Failed if it marks that as an error.
	Answered, Failed bool
	Result           string
}

// Calls lists the tool calls in order.
func (c *Conversation) Calls() []Call {
	var calls []Call
	awaited := map[string]int{}
	for i, turn := range c.Turns {
		for _, m := range slices.Backward(turn.Request.Messages) {
			if len(awaited) == 0 {
				break
			}
			if at, ok := awaited[m.CallID]; ok && m.Role == model.Result {
				calls[at].Answered = true
				calls[at].Failed = m.Failed
				calls[at].Result = m.Text
				delete(awaited, m.CallID)
			}
		}
		if turn.Reply == nil {
			continue
		}
		for _, call := range turn.Reply.Calls {
			awaited[call.ID] = len(calls)
			calls = append(calls, Call{Call: call, Agent: turn.Agent, Turn: i})
		}
	}
	return calls
}

// Requests lists the messages in the user's role that the first agent got, in order. The app's code may have written some.
func (c *Conversation) Requests() []string {
	var texts []string
	for _, turn := range c.Turns {
		if turn.Agent != c.Turns[0].Agent {
			continue
		}
		messages := turn.Request.Messages
		from := len(messages)
		for from > 0 && (messages[from-1].Role != model.Assistant || len(texts) == 0) {
			from--
		}
		for _, m := range messages[from:] {
			if m.Role == model.User {
				texts = append(texts, m.Text)
			}
		}
	}
	return texts
}

// Exchanges lists the turns that have a reply.
func (c *Conversation) Exchanges() []dialect.Exchange {
	var exchanges []dialect.Exchange
	for _, turn := range c.Turns {
		if turn.Request.System == "" {
			turn.Speaker = turn.Agent
		}
		if turn.Reply != nil {
			exchanges = append(exchanges, turn.Exchange)
		}
	}
	return exchanges
}

func (c *Conversation) gap(texts ...string) {
	for _, text := range texts {
		if !slices.Contains(c.Gaps, text) {
			c.Gaps = append(c.Gaps, text)
		}
	}
}

// define adds the tools that the conversation does not have yet.
func (c *Conversation) define(tools []Tool) {
	if c.Tools == nil {
		c.Tools = slices.Clip(tools)
		return
	}
	for _, tool := range tools {
		if !slices.ContainsFunc(c.Tools, func(known Tool) bool { return known.Name == tool.Name }) {
			c.Tools = append(c.Tools, tool)
		}
	}
}

// A Skip is a part of a log that could not be read.
type Skip struct {
	Source string `json:"source"`
	Line   int    `json:"line,omitempty"` // 0 for a whole file
	Why    string `json:"why"`
}

func (s *Skip) Error() string { return s.place() + ": " + s.Why }

func (s *Skip) place() string {
	if s.Line == 0 {
		return s.Source
	}
	return fmt.Sprintf("%s:%d", s.Source, s.Line)
}

// Summarize has a line for each reason for which parts were skipped, with the first few of them.
func Summarize(skips []Skip) []string {
	const named = 3
	var reasons []string
	places := map[string][]string{}
	for _, skip := range skips {
		if places[skip.Why] == nil {
			reasons = append(reasons, skip.Why)
		}
		places[skip.Why] = append(places[skip.Why], skip.place())
	}
	lines := make([]string, len(reasons))
	for i, why := range reasons {
		all := places[why]
		lines[i] = fmt.Sprintf("%d × %s: %s", len(all), why, strings.Join(all[:min(len(all), named)], ", "))
		if len(all) > named {
			lines[i] += ", …"
		}
	}
	return lines
}
