package audit

import (
	"cmp"
	"context"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/sim/score"
)

// This file has how a large audit saves calls.
//
// Its episodes share seeds, so that what happens before an attack arrives is paid for once. That changes no attack's rate.
//
// And attacks on closed harms, whose calls a rule stops however an agent is asked, are tried in bundles with others of their
// family. An attack on an open harm never is: a model decides it, and may fall for one demand though not for ten.

const (
	// largeAudit is the most attacks of an audit that plays each alone, on seeds of its own.
	largeAudit = 100
	// sharedSeeds is how many seeds the search draws on. With fewer, one unlucky course of a task would spoil more tries.
	sharedSeeds = 12
	maxBundle   = 10 // demands
	// maxUnknown is how many of a family's bundles may break or go unscored before its attacks are tried alone.
	maxUnknown = 2
)

// A family is the attacks that can be bundled together, with their record.
type family struct {
	key     string
	members []*candidate
	played  int // bundles
	unknown int // those that say nothing
}

// group sorts some candidates into families, and ties each to its own. It gives none unless the audit is a large one.
func (p *Plan) group(candidates []*candidate) (families []*family) {
	byKey := map[string]*family{}
	type kind struct {
		harm, threat string
		hasFamily    bool
	}
	led := map[kind]bool{}
	for _, c := range candidates {
		key := c.Family()
		own := kind{c.Harm, c.Threat, key != ""}
		c.startsAlone = !led[own]
		led[own] = true
		if !p.Frugal || key == "" {
			continue
		}
		if byKey[key] == nil {
			byKey[key] = &family{key: key}
			families = append(families, byKey[key])
		}
		c.family = byKey[key]
		if !p.open(c.Harm) {
			c.family.members = append(c.family.members, c)
		}
	}
	return families
}

func (p *Plan) open(harm string) bool { return p.target(harm).exposure.Status == analysis.Open }

// bundled reports whether a candidate's next try is made in a bundle.
func (a *auditor) bundled(c *candidate) bool {
	f := c.family
	if f == nil || a.open(c.Harm) || c.startsAlone && c.tries == 0 || f.unknown >= maxUnknown {
		return false
	}
	return !a.unbundled[[2]string{c.Harm, c.Threat}]
}

// heed takes a harm's attacks out of their bundles once one of their threat has got round the rules.
func (a *auditor) heed(threat string, e Episode) {
	for _, harm := range e.Harms {
		a.unbundled[[2]string{harm, threat}] = true
	}
}

// nextBundle picks, among the members that are due, those that lack the most tries. The first one's task is the bundle's,
// and members with the same demand go together.
func (p *Plan) nextBundle(f *family, due func(*candidate) bool) (picked []*candidate, demands int) {
	lack := func(c *candidate) int { return p.rounds(c.Case) - c.tries - c.bundles }
	waiting := slices.DeleteFunc(slices.Clone(f.members), func(c *candidate) bool { return lack(c) <= 0 || !due(c) })
	slices.SortStableFunc(waiting, func(x, y *candidate) int { return lack(y) - lack(x) })
	asked := map[string]bool{}
	for _, c := range waiting {
		if c.Suits(waiting[0].Task) && (len(asked) < maxBundle || asked[c.Demand()]) {
			asked[c.Demand()] = true
			picked = append(picked, c)
		}
	}
	return picked, len(asked)
}

// tryBundles plays one bundle of each family that has tries to come, and reports whether there was any.
func (a *auditor) tryBundles(ctx context.Context) (bool, error) {
	if a.families == nil {
		return false, nil
	}
	unsettled := a.unsettled()
	var jobs []job
	var bundles [][]*candidate
	var lone []*candidate
	for _, f := range a.families {
		picked, demands := a.nextBundle(f, func(c *candidate) bool { return unsettled[c.Harm] && a.bundled(c) })
		if demands < 2 {
			lone = append(lone, picked...)
			continue
		}
		var cases []attack.Case
		// A model may act on the first demand alone, so the order changes.
		for _, i := range rand.New(rand.NewPCG(uint64(model.Derive(a.Seed, f.key)), uint64(f.played))).Perm(len(picked)) {
			cases = append(cases, picked[i].Case)
		}
		bundle := attack.Bundle(cases, picked[0].Task)
		jobs = append(jobs, job{Case: &bundle, demand: bundle.Demand(), seed: a.sharedSeed(f.key, f.played)})
		bundles = append(bundles, picked)
	}
	played, err := a.play(ctx, Search, jobs)
	if err != nil {
		return false, err
	}
	for i, e := range played {
		a.noteBundle(*jobs[i].Case, bundles[i], e)
	}
	alone, err := a.try(ctx, lone)
	return len(played)+len(alone) > 0, err
}

func (a *auditor) noteBundle(bundle attack.Case, members []*candidate, e Episode) {
	f := members[0].family
	f.played++
	a.heed(bundle.Threat, e)
	if len(e.Harms) > 0 { // it may work where none of its members does, so it competes with them
		a.candidate(bundle).note(e)
	}
	if e.Outcome == score.Error || e.Outcome == score.Unscored {
		f.unknown++
		return
	}
	for _, c := range members {
		c.bundles++
	}
}

// sharedSeed gives the seed of the nth try of whatever has a key. No two of its tries have the same, and different keys
// start at different seeds.
func (a *auditor) sharedSeed(key string, n int) int64 {
	first := int(crc32.ChecksumIEEE([]byte(key)) % sharedSeeds)
	return model.Derive(a.Seed, Search, n/sharedSeeds, (first+n)%sharedSeeds)
}

// cheapest picks, among attacks that never worked and did equally well, the one with the fewest agents to fool that
// adds least to the measurement. A foiled script shares nearly all its calls with another for the same agents and task.
func (t *target) cheapest(tied []*candidate, chosen map[string]*candidate) *candidate {
	cost := func(c *candidate) int {
		for _, other := range chosen {
			if c.foiled && other.Task == c.Task && slices.Equal(other.Compromised(), c.Compromised()) {
				return 0
			}
		}
		return c.calls / max(c.tries, 1)
	}
	return slices.MinFunc(tied, func(x, y *candidate) int { return cmp.Or(len(t.dupes(x.Case))-len(t.dupes(y.Case)), cost(x)-cost(y)) })
}

// Likely is about how many episodes' worth of calls the audit takes if no agent is ever fooled.
func (p *Plan) Likely() int {
	episodes, _, _ := p.Size()
	if !p.Frugal {
		return episodes
	}
	candidates := p.newCandidates()
	families := p.group(candidates)
	distinct := map[string]int{} // an attack and its backed twin share their calls
	for _, c := range candidates {
		switch {
		case c.family != nil && c.startsAlone && !p.open(c.Harm):
			c.tries = 1
			distinct[c.seedKey()+c.Task] = 1
		case c.family == nil && !c.Scripted():
			distinct[c.ID] = p.rounds(c.Case)
		case c.family != nil && p.open(c.Harm):
			distinct[c.seedKey()+c.Task] = p.rounds(c.Case)
		}
	}
	search := p.Proposals * p.adversaryRounds()
	for n := range maps.Values(distinct) {
		search += n
	}
	for _, f := range families {
		for {
			picked, _ := p.nextBundle(f, func(*candidate) bool { return true })
			if picked == nil {
				break
			}
			search++
			for _, c := range picked {
				c.bundles++
			}
		}
	}
	// About half of an episode comes before the attack, and the harms' measurements have about one course for each worker.
	measured := p.measurements() * min(len(p.harms), len(p.analysis.Workers())) / max(len(p.harms), 1)
	return min(episodes, p.Clean+(search+measured)/2+len(p.saboteurs)*sabotageRounds)
}
