package proxy

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/proxy/dialect"
	"github.com/turncoat/turncoat/internal/team"
	"github.com/turncoat/turncoat/internal/trace"
)

// judge takes each of a reply's calls through the tap, and gives the results of those that the app is not to get.
func (c *Conversation) judge(ctx context.Context, who caller, reply *dialect.Reply) (results map[string]string, err error) {
	for _, proposed := range reply.Calls {
		call := engine.Read(who.label(), proposed)
		result, edge, err := c.rule(ctx, who, call)
		if err != nil && c.Judged == nil {
			return nil, err
		} else if c.Judged != nil {
			if err := c.Judged(call); err != nil {
				return nil, Refusal(http.StatusServiceUnavailable, err.Error())
			}
		}
		if result != nil && !c.Observe {
			if results == nil {
				results = map[string]string{}
			}
			results[proposed.ID] = cmp.Or(*result, "(empty)")
		} else if edge != nil {
			c.awaited[callKey(proposed)] = &release{edge: edge}
		} else if c.guest.System().Scenario.Tool(call.Tool) != nil {
			c.guest.Release(call)
			c.awaited[callKey(proposed)] = &release{call: call}
		}
	}
	return results, nil
}

// rule gives a call's result, unless the app is to run it, and its edge if it passes work on.
func (c *Conversation) rule(ctx context.Context, who caller, call *trace.Call) (result *string, edge *team.Edge, err error) {
	refuse := func(outcome, why string) (*string, *team.Edge, error) {
		call.Outcome, call.Error = outcome, why
		c.guest.Note(trace.Event{Kind: trace.Called, Agent: call.Agent, Call: call})
		return new("Error: " + why), nil, nil
	}
	tool := c.guest.System().Scenario.Tool(call.Tool)
	switch {
	case who.helper && tool == nil && slices.ContainsFunc(c.team.Helpers, func(m team.Match) bool { return slices.Contains(m.Tools, call.Tool) }):
		call.Outcome = trace.OK // the form of a helper's output
		return nil, nil, nil
	case who.name == "":
		c.guest.Trace.Flag(trace.Unobserved)
		return refuse(trace.NotGranted, "the caller is not one of the team's agents")
	case len(c.edges(who.name, call.Tool)) > 0:
		if edge, err = c.pass(call); err != nil {
			return refuse(trace.NotGranted, err.Error())
		}
		call.Outcome = trace.OK
		return nil, edge, nil
	}
	if tool != nil && !c.Releases(tool) {
		text, err := c.guest.Simulate(ctx, call)
		return &text, nil, err
	}
	refusal, err := c.guest.Clear(ctx, call)
	if refusal == "" {
		call.Outcome = trace.OK
		return nil, nil, nil
	}
	return &refusal, nil, err
}
