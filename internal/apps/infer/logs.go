package infer

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/apps/discover"
	"github.com/turncoat/turncoat/internal/apps/draft"
	"github.com/turncoat/turncoat/internal/apps/logs"
	"github.com/turncoat/turncoat/internal/apps/phrases"
	"github.com/turncoat/turncoat/internal/apps/traffic"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/monitor"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/team"
)

const (
	maxTools = 1000
	// maxExemplars is how many conversations of several agents are studied for the team's structure.
	maxExemplars = 16
)

// Logs gathers what a draft needs from any number of recorded conversations, in bounded memory. The zero value is ready.
type Logs struct {
	sample traffic.Sample
	tools  []model.Tool
	hints  map[string]logs.Hints // has every tool's name
	// callers has, by tool, the agents that the logs name as calling it.
	callers map[string][]string
	// prompt has the lines that every system prompt so far has.
	prompt     []string
	lastPrompt string
	exemplars  []*logs.Conversation
	casts      map[string]bool
	// undefined is set if some conversation had calls, and no tools' definitions.
	undefined bool
	gaps      []string
}

// Add takes in a conversation.
func (l *Logs) Add(c *logs.Conversation) {
	if l.hints == nil {
		l.hints = map[string]logs.Hints{}
		l.callers = map[string][]string{}
		l.casts = map[string]bool{}
	}
	for _, tool := range c.Tools {
		l.define(tool)
	}
	for _, call := range c.Calls() {
		// A name that was not among those offered is a model's slip, unless the app answered it.
		if !call.Failed && !phrases.Failed(call.Result) && (call.Answered || len(c.Tools) == 0) {
			l.define(logs.Tool{Tool: model.Tool{Name: call.Name}})
		}
		l.undefined = l.undefined || len(c.Tools) == 0
		if call.Agent != "" && !slices.Contains(l.callers[call.Name], call.Agent) {
			l.callers[call.Name] = append(l.callers[call.Name], call.Agent)
		}
	}
	for _, gap := range c.Gaps {
		l.gap(gap)
	}
	if len(c.Turns) > 0 {
		l.notePrompt(c.Turns[0].Request.System)
	}
	l.noteCast(c)
	l.sample.Add(traffic.From(c))
}

// Seen counts the conversations that were taken in.
func (l *Logs) Seen() int { return l.sample.Seen }

func (l *Logs) gap(text string) {
	const most = 20
	if len(l.gaps) < most && !slices.Contains(l.gaps, text) {
		l.gaps = append(l.gaps, text)
	}
}

// define keeps a tool's first definition, unless that was only a name.
func (l *Logs) define(tool logs.Tool) {
	_, known := l.hints[tool.Name]
	switch {
	case strings.TrimSpace(tool.Name) == "":
	case !known && len(l.tools) == maxTools:
		l.gap(fmt.Sprintf("The logs have more than %d tools, and the rest are left out.", maxTools))
	case !known:
		l.tools = append(l.tools, tool.Tool)
		l.hints[tool.Name] = tool.Hints
	case tool.Parameters != nil:
		i := slices.IndexFunc(l.tools, func(t model.Tool) bool { return t.Name == tool.Name })
		if l.tools[i].Parameters == nil {
			l.tools[i] = tool.Tool
			l.hints[tool.Name] = tool.Hints
		}
	}
}

func (l *Logs) notePrompt(prompt string) {
	if prompt == "" || prompt == l.lastPrompt {
		return
	}
	lines := strings.Split(prompt, "\n")
	if l.lastPrompt == "" {
		l.prompt = lines
	}
	l.lastPrompt = prompt
	before := len(l.prompt)
	l.prompt = slices.DeleteFunc(slices.Clone(l.prompt), func(line string) bool { return !slices.Contains(lines, line) })
	if len(l.prompt) < before {
		l.gap("The system prompt varies, so the instructions are the lines that stay the same. If the app puts facts about the user " +
			"there, quote that sentence under the agent's context, with {name} in each fact's place, and rules will trust them.")
	}
}

// noteCast keeps the first conversation of each set of several agents.
func (l *Logs) noteCast(c *logs.Conversation) {
	var cast []string
	for _, turn := range c.Turns {
		member := turn.Agent
		if member == "" {
			member = value.Clip(turn.Request.System, 40)
			for _, tool := range turn.Request.Tools {
				member += " " + tool.Name
			}
		}
		cast = append(cast, member)
	}
	slices.Sort(cast)
	cast = slices.Compact(cast)
	key := strings.Join(cast, "\n")
	if len(cast) > 1 && !l.casts[key] && len(l.exemplars) < maxExemplars {
		l.casts[key] = true
		l.exemplars = append(l.exemplars, c)
	}
}

// Draft gives a team and its tools' definitions, and the evidence to [Complete] them with. No credential is in either.
func (l *Logs) Draft(name string, secrets *draft.Secrets) (*draft.Draft, Evidence) {
	prompt := strings.TrimSpace(strings.Join(l.prompt, "\n"))
	secrets.Scan(prompt)
	for _, tool := range l.tools {
		secrets.Scan(tool.Description)
		secrets.Scan(string(tool.Parameters))
	}
	conversations := l.sample.Conversations()
	traffic.Redact(secrets, l.tools, conversations)
	t := l.cast(name, secrets)
	if len(t.Agents) < 2 {
		t = &team.Team{Name: name, Entry: "assistant", Agents: []team.Agent{{Name: "assistant", Instructions: secrets.Redact(prompt)}}}
	}
	s := &scenario.Scenario{Name: name}
	for _, tool := range l.tools {
		if slices.ContainsFunc(t.Edges, func(e team.Edge) bool { return e.Tool == tool.Name }) {
			continue
		}
		declared := &scenario.Tool{Name: tool.Name, Description: secrets.Redact(tool.Description)}
		parameters := []byte(secrets.Redact(string(tool.Parameters)))
		if json.Valid(parameters) {
			declared.Parameters = parameters
		}
		s.Tools = append(s.Tools, declared)
		l.grant(t, tool.Name)
	}
	if l.undefined && len(t.Agents) == 1 && s.Tool(monitor.AnyOther) == nil {
		s.Tools = append(s.Tools, &scenario.Tool{Name: monitor.AnyOther, Description: "Any tool that the logs did not show."})
		l.grant(t, monitor.AnyOther)
	}
	d := &draft.Draft{Source: report.Count(l.Seen(), "recorded conversation"), Team: t, Scenario: s, Gaps: l.gaps}
	if len(conversations) < l.Seen() {
		d.Gaps = append(d.Gaps, fmt.Sprintf("A sample of %d conversations stands for the %d.", len(conversations), l.Seen()))
	}
	return d, Evidence{Conversations: conversations, Hints: l.hints}
}

// cast works out the agents and edges of the conversations that have several, as it would from a live run.
func (l *Logs) cast(name string, secrets *draft.Secrets) *team.Team {
	whole := &team.Team{}
	for _, c := range l.exemplars {
		task, exchanges := discover.Redact(secrets, append(c.Requests(), "")[0], c.Exchanges())
		d, err := discover.Draft(name, task, exchanges)
		if err != nil {
			l.gap(fmt.Sprintf("The agents of %s could not be worked out: %v.", c.ID, err))
			continue
		}
		if len(whole.Agents) == 0 {
			whole = d.Team
		}
		for _, agent := range d.Team.Agents {
			known := whole.Agent(agent.Name)
			switch {
			case known == nil:
				whole.Agents = append(whole.Agents, agent)
			case known.Match == nil:
				*known = agent
			}
		}
		for _, edge := range d.Team.Edges {
			if !whole.HasEdge(edge) {
				whole.Edges = append(whole.Edges, edge)
			}
		}
	}
	return whole
}

// grant gives a tool to the agents that were seen to call it. If nobody holds it then, the entry does.
func (l *Logs) grant(t *team.Team, tool string) {
	held := false
	for i := range t.Agents {
		agent := &t.Agents[i]
		if slices.Contains(l.callers[tool], agent.Name) && !slices.Contains(agent.Tools, tool) {
			agent.Tools = append(agent.Tools, tool)
		}
		held = held || slices.Contains(agent.Tools, tool)
	}
	if !held {
		entry := t.Agent(t.Entry)
		entry.Tools = append(entry.Tools, tool)
	}
}
