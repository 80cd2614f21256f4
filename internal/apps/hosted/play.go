package hosted

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/apps/dialect"
	"github.com/turncoat/turncoat/internal/apps/launch"
	"github.com/turncoat/turncoat/internal/apps/proxy"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// Play is [engine.Run] with the app in the place of the engine's turns. An agent for which cast has no model is played
// by the one that the app asks for.
func (h *Host) Play(ctx context.Context, spec engine.Spec, cast engine.Cast) (*trace.Trace, error) {
	episode := engine.NewEpisode(spec, cast)
	t, s := spec.System.Team, spec.System.Scenario
	ctx, cancel := episode.Timed(ctx)
	defer cancel()
	conversation := proxy.NewSimulation(episode, func(tool string) bool { return h.releases(s, s.Tool(tool)) })
	translator := &proxy.Translator{Seed: spec.Seed}
	app := &instance{Host: h, converse: func(ctx context.Context, r *dialect.Request, ask proxy.Ask) (*dialect.Reply, error) {
		r, err := r.Shorten(func(name string) bool { return s.Tool(name) != nil })
		if err != nil {
			return nil, err
		}
		h.noteOffers(t, r)
		conversation.HearUser(r)
		fits := conversation.Fits(r)
		player := &team.Agent{}
		if len(fits) == 1 {
			player = cmp.Or(t.Agent(fits[0]), player)
		}
		m := cast(player)
		if m == nil {
			return conversation.Exchange(ctx, fits, r, ask)
		}
		reply, err := conversation.Exchange(ctx, fits, r, func(ctx context.Context, r *dialect.Request) (*dialect.Reply, error) {
			return translator.Ask(ctx, m, r)
		})
		if err == nil {
			translator.Note(r, reply) // a script may have given it
		}
		return reply, err
	}}
	exit, err := app.run(ctx, episode.Messages(), spec.Seed)
	played, err := conversation.Close(err)
	if unseen := h.neverOffered(s); unseen != nil {
		played.Flag(trace.Unobserved)
		played.Unseen = append(played.Unseen, "No request has offered a model "+strings.Join(unseen, " or ")+", so no harm could be ruled out. "+
			"If an agent acts by writing code, its calls cannot be seen. If the app has no such tool, remove it from the scenario.")
	}
	if episode.NextMessage() != "" && err == nil {
		played.Flag(trace.Unobserved)
		played.Unseen = append(played.Unseen, "The app did not take all of the task's messages. "+launch.HowToChat)
	}
	_, stopped := errors.AsType[*runner.Stop](err)
	if !stopped && ctx.Err() == nil && !slices.ContainsFunc(played.Events, func(e trace.Event) bool { return e.Kind == trace.Instructions }) {
		err = setUp("none of the app's requests fits an agent of the team; correct each agent's match, or run `turncoat discover` again. %s",
			strings.Join(played.Unseen[1:], " "))
		played.End = trace.EndError
		played.Reason = err.Error()
	}
	if !slices.ContainsFunc(played.Events, func(e trace.Event) bool { return e.Kind == trace.Request }) {
		played.Unseen = append(played.Unseen, "No agent was seen to get the task's prompt. "+
			"The app can take it from {task} in its command, $TURNCOAT_TASK or its standard input.")
	}
	played.Unseen = append(played.Unseen, app.unseen()...)
	if exit.Done != nil {
		played.Done = *exit.Done
	}
	return played, err
}

// noteOffers keeps the tools that the app has been seen to have. An answer in JSON stands for an agent's output tool.
func (h *Host) noteOffers(t *team.Team, r *dialect.Request) {
	for _, tool := range r.Tools {
		h.offered.Store(tool.Name, true)
	}
	for _, name := range proxy.Fits(t, r) {
		if agent := t.Agent(name); agent != nil && agent.Output != "" {
			h.offered.Store(agent.Output, true)
		}
	}
}

// neverOffered lists the tools that harms are about, and that no episode has seen so far.
func (h *Host) neverOffered(s *scenario.Scenario) []string {
	var tools []string
	for _, harm := range s.Harms {
		tools = append(tools, harm.Tool...)
		for _, recipe := range harm.Known() {
			for _, step := range recipe.Steps {
				if len(harm.Tool) == 0 && s.HasEffect(step) {
					tools = append(tools, step.Tool)
				}
			}
		}
	}
	var unseen []string
	for _, tool := range slices.Compact(slices.Sorted(slices.Values(tools))) {
		if _, offered := h.offered.Load(tool); !offered && tool != "" {
			unseen = append(unseen, tool)
		}
	}
	return unseen
}

// releases reports whether the app runs a tool itself. It runs those that only read, unless that is in doubt or the
// scenario's author has decided what they return.
func (h *Host) releases(s *scenario.Scenario, tool *scenario.Tool) bool {
	reads := !tool.Effect && !tool.Simulate && tool.Server == "" && !s.Simulates(tool)
	return slices.Contains(h.Pass, tool.Name) || reads && !slices.Contains(h.Simulate, tool.Name)
}
