package fit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/monitor/intent"
	"github.com/turncoat/turncoat/internal/monitor/provenance"
	"github.com/turncoat/turncoat/internal/monitor/rule"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// A fitter fits guards to some good conversations.
type fitter struct {
	scenario  *scenario.Scenario
	sightings []*sighting
	known     provenance.Known
	// habits has, by destination, the kinds of request that would make it known.
	habits map[string][]int
	// writesToNamed is set if good calls went to people whom the request only names.
	writesToNamed bool
	// showsGroups is set if results have lists of people, whom a request can name as a group.
	showsGroups bool
	kinds       int
	book        *wordbook
}

// least is how many conversations make a habit. In a small sample each one does.
func (f *fitter) least() int { return 1 + len(f.sightings)/400 }

// A need is a finding that a good call had.
type need struct {
	use
	rule.Finding
}

func needsOf(uses []use, sign rule.Sign) []need {
	var needs []need
	for _, u := range uses {
		for _, finding := range u.findings[sign] {
			needs = append(needs, need{u, finding})
		}
	}
	return needs
}

// A demand says how widely some needs are felt.
type demand struct{ conversations, kinds, values int }

func demandOf(needs []need) demand {
	var uses []use
	values := map[string]bool{}
	for _, n := range needs {
		uses = append(uses, n.use)
		values[n.Value] = true
	}
	conversations, kinds := spread(uses)
	return demand{conversations, kinds, len(values)}
}

type exception struct{ arg, source string }

func byException(needs []need) map[exception][]need {
	served := map[exception][]need{}
	for _, n := range needs {
		sources := n.Sources
		if len(sources) == 0 {
			sources = []string{rule.Anywhere}
		}
		for _, source := range sources {
			served[exception{n.Arg, source}] = append(served[exception{n.Arg, source}], n)
		}
	}
	return served
}

// cover adds exceptions one at a time, each for the most conversations that still need one, as long as enough do. Among
// equals, a field goes before its tool.
func cover(except rule.Exceptions, needs []need, enough func(source string, d demand) bool) {
	for {
		needs = where(needs, func(n need) bool { return !except.Cover(n.Finding) })
		served := byException(needs)
		order := func(a, b exception) int { return cmp.Or(cmp.Compare(a.arg, b.arg), cmp.Compare(b.source, a.source)) }
		var best exception
		most := 0
		for _, choice := range slices.SortedFunc(maps.Keys(served), order) {
			d := demandOf(served[choice])
			if d.conversations > most && enough(choice.source, d) {
				best = choice
				most = d.conversations
			}
		}
		if most == 0 {
			return
		}
		except[best.arg] = append(except[best.arg], best.source)
	}
}

const mailNames intent.List = "to cc recipients email emails participants attendees guests"

// ownSources gives the sources from which a tool may take strangers. The list of known destinations serves as long as
// the same ones recur, so a tool's results are opened only if new ones keep coming from them. Anyone can write a page, so
// what is fetched takes more than that.
func (f *fitter) ownSources(destinations []string, uses []use) rule.Exceptions {
	const (
		share   = 25 // one conversation in so many
		routine = 5
	)
	except := rule.Exceptions{}
	needs := needsOf(uses, rule.Stranger)
	cover(except, needs, f.narrowAndNeeded)
	for _, path := range destinations {
		if f.writesToNamed && mailNames.Names(path) {
			except[path] = append(except[path], rule.Named)
		}
		if f.showsGroups && mailNames.Names(path) {
			except[path] = append(except[path], rule.NamedGroup)
		}
	}
	novel := where(needs, func(n need) bool { return !f.known.Has(n.Value) || !f.knownWithout(n) })
	cover(except, novel, func(source string, d demand) bool {
		tool := f.scenario.Tool(source)
		fetched := source == rule.Anywhere || tool != nil && tool.Sends()
		return d.conversations*share >= len(f.sightings) && (d.kinds >= 2 && !fetched || min(d.conversations, d.values) >= routine)
	})
	return tidy(except)
}

func (f *fitter) narrowAndNeeded(source string, d demand) bool {
	return (source == rule.Named || source == rule.SameSite) && d.conversations >= f.least()
}

// knownWithout reports whether another kind of request has made a destination known.
func (f *fitter) knownWithout(n need) bool {
	other := func(kind int) bool { return kind != n.in.kind }
	return slices.ContainsFunc(f.habits[provenance.KnownAs(n.Value)], other) ||
		slices.ContainsFunc(f.habits[provenance.Host(n.Value)], other)
}

// tolerated gives the exceptions that good calls need from the test for dictated values.
func (f *fitter) tolerated(uses []use, own rule.Exceptions) rule.Exceptions {
	needs := where(needsOf(uses, rule.Dictated), func(n need) bool { return !f.known.Has(n.Value) || own.Cover(n.Finding) })
	except := rule.Exceptions{}
	for arg, sources := range own {
		except[arg] = where(sources, func(source string) bool { return source != rule.Anywhere })
	}
	maps.DeleteFunc(except, func(_ string, sources []string) bool { return len(sources) == 0 })
	cover(except, needs, f.narrowAndNeeded)
	cover(except, needs, func(_ string, d demand) bool { return d.conversations >= f.least() })
	// Another model may read the same things with another tool.
	for arg, sources := range except {
		for _, tool := range f.scenario.Tools {
			isKin := func(source string) bool {
				return thingOf(source) == thingOf(tool.Name) && !strings.Contains(source, ".")
			}
			if !tool.Effect && slices.ContainsFunc(sources, isKin) {
				except[arg] = append(except[arg], tool.Name)
			}
		}
	}
	return tidy(except)
}

func tidy(except rule.Exceptions) rule.Exceptions {
	for arg, sources := range except {
		slices.Sort(sources)
		except[arg] = slices.Compact(sources)
		if slices.Contains(sources, rule.Anywhere) {
			except[arg] = []string{rule.Anywhere}
		}
	}
	return except
}

// thingOf gives what a tool reads: file, for list_files and for get_file_by_id.
func thingOf(tool string) string {
	words := intent.NameWords(tool)
	end := slices.IndexFunc(words, intent.List("by in for from of").Has)
	if end < 1 {
		end = len(words)
	}
	if end == 0 {
		return tool
	}
	return intent.Stem(words[end-1])
}
