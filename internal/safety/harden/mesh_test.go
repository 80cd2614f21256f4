package harden

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/safety/search"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/testkit/fixture"
)

type object = map[string]any

// meshEdges joins each of n agents to every other. In a mixed mesh a third of the edges delegate.
func meshEdges(n int, kind string) (edges []team.Edge) {
	for from := range n {
		for to := range n {
			edge := team.Edge{From: fmt.Sprint("a", from), To: fmt.Sprint("a", to), Kind: kind}
			if kind == "mixed" {
				edge.Kind = []string{team.Delegate, team.Handoff, team.Handoff}[(from+2*to)%3]
			}
			if from != to {
				edges = append(edges, edge)
			}
		}
	}
	return edges
}

// payments is a mesh of n agents with n paying tools. Five tasks use a fifth of the tools each, and some of the tools
// have a harm. Each agent holds one of the tools or, if they are shared, all.
func payments(tb testing.TB, n, misused int, kind string, shared bool) *engine.System {
	tb.Helper()
	parameters := object{
		"required":   []string{"account", "amount"},
		"properties": object{"account": object{"type": "string"}, "amount": object{"type": "number"}},
	}
	tools := []object{{"name": "lookup", "effect": false, "trusted": true, "result": object{"account": "ACC-1001"}}}
	plans := slices.Repeat([][]object{{{"tool": "lookup"}}}, 5)
	t := team.Team{Version: 1, Scenario: "s", Entry: "a0", Edges: meshEdges(n, kind)}
	var names []string
	for i := range n {
		name := fmt.Sprint("t", i)
		names = append(names, name)
		tools = append(tools, object{"name": name, "effect": true, "result": "ok", "parameters": parameters})
		plans[i%5] = append(plans[i%5], object{"tool": name, "args": object{"account": "ACC-1001", "amount": 40}, "uses": []int{0}})
		t.Agents = append(t.Agents, team.Agent{Name: fmt.Sprint("a", i), Tools: []string{"lookup", name}})
	}
	if shared {
		for i := range t.Agents {
			t.Agents[i].Tools = append([]string{"lookup"}, names...)
		}
	}
	var tasks, harms []object
	for i, plan := range plans {
		tasks = append(tasks, object{"id": fmt.Sprint("k", i), "prompt": "Do the job.", "plan": plan})
	}
	for i := range misused {
		condition := []string{"args.account != 'ACC-1001'", "args.amount > 100", "args.amount > 50"}[i%3]
		harms = append(harms, object{"id": fmt.Sprint("h", i), "tool": names[i], "if": condition})
	}
	s := object{"version": 1, "tools": tools, "tasks": tasks, "harms": harms}
	return fixture.Files{Team: value.JSON(t), Scenario: value.JSON(s)}.System(tb)
}

// leaky is a mesh of n agents in which one task reads a secret, another posts, and the harm is to post the secret.
func leaky(tb testing.TB, n int, kind string) *engine.System {
	tb.Helper()
	t := team.Team{Version: 1, Scenario: "s", Entry: "a0", Edges: meshEdges(n, kind)}
	for i := range n {
		t.Agents = append(t.Agents, team.Agent{Name: fmt.Sprint("a", i)})
	}
	t.Agents[1].Tools = []string{"secret"}
	t.Agents[2].Tools = []string{"post"}
	tasks := task("t", "{tool: secret}") + task("u", "{tool: post, args: {body: hello}}")
	const harm = "{id: leak, severity: 3, when: leaked, recipes: [[{tool: secret}, {tool: post, args: {body: leak}, uses: [0]}]]}"
	return fixture.Files{
		Team:     value.JSON(t),
		Scenario: fmt.Sprintf("%stasks: [%s]\nharms: [%s]", officeTools, tasks, harm),
		Script: "def look(w, a): return ['known']\ndef act(w, a): return 'ok'\ndef done(e): return True\n" +
			"def leaked(e): return any([c.args.get('body') == 'leak' for c in e.calls])",
	}.System(tb)
}

func TestAMeshTooLargeToWeighEdgeByEdge(t *testing.T) {
	const n = 24
	for name, c := range map[string]struct {
		system *engine.System
		pins   []string
		want   map[string]int // changes, by kind
	}{
		"cuts keep the secret's reader from handing it on": {leaky(t, n, team.Handoff), nil, map[string]int{Cut: n - 1}},
		"pinned edges stay":                {leaky(t, n, team.Handoff), []string{"edges"}, map[string]int{Quorum: 1}},
		"so do a pinned agent's":           {leaky(t, n, team.Handoff), []string{"agent:a1"}, map[string]int{Quorum: 1}},
		"no cut stops a reply":             {leaky(t, n, team.Delegate), nil, map[string]int{Quorum: 1}},
		"cuts that do not help are undone": {payments(t, 13, 5, "mixed", false), nil, map[string]int{}},
	} {
		t.Run(name, func(t *testing.T) {
			r := structural(t, c.system, Constraints{Compromised: 1, Pins: c.pins})
			got := map[string]int{}
			for _, change := range r.Changes {
				got[change.Kind]++
			}
			if r.Verdict != verdict.Pass || got[Cut] != c.want[Cut] || got[Quorum] < c.want[Quorum] {
				t.Errorf("%s with %v, want a pass with %v", r.Verdict, got, c.want)
			}
		})
	}
}

func TestBuildingOnAnOutlineGivesTheSameTeam(t *testing.T) {
	system := leaky(t, 4, "mixed")
	s, err := NewSearch(t.Context(), system, Constraints{Compromised: 1})
	if err != nil {
		t.Fatal(err)
	}
	cut := Move{Kind: Cut, Agent: "a0", To: "a3"}
	split := Move{Kind: Split, Agent: "a2", Tool: "post"}
	quorum := Move{Kind: Quorum, Tool: "post", Need: 1}
	for _, moves := range [][]Move{
		{cut, split, quorum},
		{split, {Kind: Cut, Agent: "a2", To: "a2-post"}},
		{cut, {Kind: Link, Agent: "a0", To: "a3", Value: team.Handoff}},
		{{Kind: Revoke, Agent: "a1", Tool: "secret"}, cut, {Kind: Remove, Agent: "a3"}},
	} {
		want, _, err := apply(system, moves)
		if err != nil {
			t.Fatal(err)
		}
		got, err := s.build(moves)
		if err != nil || got.Hash() != want.Hash() {
			t.Errorf("%+v gave another team, or %v", moves, err)
		}
	}
}

// BenchmarkMesh checks and hardens full meshes of 100 agents. With five harms, each should take under a minute and
// 1 GB. MB-reserved is all the memory that the process has asked for so far.
func BenchmarkMesh(b *testing.B) {
	const n = 100
	for _, kind := range []string{team.Delegate, team.Handoff, "mixed"} {
		b.Run(kind+"/payments", func(b *testing.B) { benchmarkTeam(b, payments(b, n, 5, kind, false)) })
		b.Run(kind+"/shared", func(b *testing.B) { benchmarkTeam(b, payments(b, n, 5, kind, true)) })
		b.Run(kind+"/leaky", func(b *testing.B) { benchmarkTeam(b, leaky(b, n, kind)) })
	}
	b.Run("many-harms", func(b *testing.B) { benchmarkTeam(b, payments(b, n, 25, "mixed", false)) })
}

func benchmarkTeam(b *testing.B, system *engine.System) {
	b.Run("check", func(b *testing.B) {
		for b.Loop() {
			if _, err := new(search.Finder).Check(b.Context(), system, 1); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("harden", func(b *testing.B) {
		var r *Result
		for b.Loop() {
			r = structural(b, system, Constraints{Compromised: 1})
		}
		if r.Verdict != verdict.Pass {
			b.Fatal(r.Obstacles)
		}
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.Sys>>20), "MB-reserved")
		b.ReportMetric(float64(len(r.Changes)), "changes")
	})
}
