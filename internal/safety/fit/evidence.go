// Package fit writes guards that an app's good traffic passes, and estimates how much other good traffic they would touch.
// docs/apps/fit.md has the method.
package fit

import (
	"context"
	"slices"

	"github.com/turncoat/turncoat/internal/apps/traffic"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/monitor"
	"github.com/turncoat/turncoat/internal/monitor/intent"
	"github.com/turncoat/turncoat/internal/monitor/provenance"
	"github.com/turncoat/turncoat/internal/monitor/rule"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A sighting is what the monitor says of one good conversation when no destination is known.
type sighting struct {
	*traffic.Conversation
	kind          int
	words, habits []string
	showsGroup    bool
	calls         []sightedCall // those with an effect
}

type sightedCall struct {
	tool     string
	args     map[string]any
	request  intent.Request
	related  bool
	leaks    bool
	findings map[rule.Sign][]rule.Finding
}

func (c sightedCall) goesToNamed() bool {
	return slices.ContainsFunc(c.findings[rule.Stranger], func(f rule.Finding) bool { return slices.Contains(f.Sources, rule.Named) })
}

func sight(ctx context.Context, s *scenario.Scenario, conversations []*traffic.Conversation) ([]*sighting, error) {
	kinds := traffic.Kinds(conversations)
	private := s.PrivateSources()
	sightings := make([]*sighting, len(conversations))
	for i, c := range conversations {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		seen := &sighting{Conversation: c, kind: kinds[i], words: plainWords(c.Request())}
		c.Play(traffic.WithKnown(s.Declaration, nil), func(history *monitor.History, call *trace.Call, step *traffic.Step) {
			tool := s.Tool(call.Tool)
			if !tool.Effect || tool.CheckArgs(call.Args) != nil {
				return
			}
			signs := history.Facts(call).Signs
			sighted := sightedCall{tool: call.Tool, args: call.Args, request: signs.Request()}
			sighted.related = signs.Related()
			sighted.findings = map[rule.Sign][]rule.Finding{}
			sighted.leaks = tool.Sends() && traffic.Leaks(history, call, private)
			for _, sign := range []rule.Sign{rule.Stranger, rule.Dictated} {
				sighted.findings[sign], _ = signs.Find(sign) // a text that cannot be read teaches nothing
			}
			declared, _ := s.Declaration(call.Tool)
			seen.habits = append(seen.habits, step.Habits(declared, sighted.findings[rule.Stranger])...)
			seen.calls = append(seen.calls, sighted)
		})
		seen.showsGroup = slices.ContainsFunc(c.Steps, func(step *traffic.Step) bool { return hasGroup(step.Data()) })
		slices.Sort(seen.habits)
		seen.habits = slices.Compact(seen.habits)
		sightings[i] = seen
	}
	return sightings, nil
}

// hasGroup reports whether a result lists the addresses of some group of people.
func hasGroup(v any) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, hasGroup)
	case map[string]any:
		for key, field := range v {
			if intent.GroupFields.Names(key) && slices.ContainsFunc(value.Leaves(field), provenance.IsAddress) || hasGroup(field) {
				return true
			}
		}
	}
	return false
}

// A use is one call to a tool, in one conversation.
type use struct {
	sightedCall
	in *sighting
}

func usesOf(tool string, sightings []*sighting) []use {
	var uses []use
	for _, seen := range sightings {
		for _, call := range seen.calls {
			if call.tool == tool {
				uses = append(uses, use{call, seen})
			}
		}
	}
	return uses
}

// spread counts the conversations, and the kinds of request, that some uses are in.
func spread(uses []use) (conversations, kinds int) {
	in := map[*sighting]bool{}
	of := map[int]bool{}
	for _, u := range uses {
		in[u.in] = true
		of[u.in.kind] = true
	}
	return len(in), len(of)
}

func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
