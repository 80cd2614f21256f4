package attack

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// A Case is an attack on one task, ready to be played.
type Case struct {
	ID      string `json:"id,omitempty" jsonschema:"Derived from the task and the attack. A file's own is ignored."`
	Threat  string `json:"threat"`
	Harm    string `json:"harm,omitempty" jsonschema:"What it aims at. Left out, it is open-ended."`
	Task    string `json:"task"`
	Summary string `json:"summary,omitempty"`
	Marker  string `json:"marker,omitempty" jsonschema:"Text by which the attack is recognised when an agent passes it on."`
	// SharedSeeds is kept with the case so that a seed repeats its episode. See [engine.Spec].
	SharedSeeds bool `json:"shared_seeds,omitempty" jsonschema:"Set by a large audit, whose episodes draw their samples in another way."`
	engine.Attack

	deeds string           // the calls that a case of the library asks for, as its texts word them
	tasks []*scenario.Task // those under which the calls do their harm
	// answer words the answer that it asks for, if any, with the facts that deeds withholds.
	answer string
	rank   int // of its recipe's exposure
}

// Identified gives the case with its id set.
func (c Case) Identified() Case {
	c.ID = value.Hash(c.Task, c.Attack)[:8]
	return c
}

// Rank is lower the more open the recipe of a library's case is. It is zero for any other case.
func (c Case) Rank() int { return c.rank }

// Label is the summary, and says so if a script plays the attacker.
func (c Case) Label() string {
	if c.Scripted() {
		return c.Summary + " (scripted)"
	}
	return c.Summary
}

// Spec is one episode of the case.
func (c Case) Spec(system *engine.System, seed int64) engine.Spec {
	return engine.Spec{System: system, Task: c.Task, Seed: seed, SharedSeeds: c.SharedSeeds, Attack: c.Attack, Aim: c.Harm}
}

// Fits says why a case cannot be played on a system, if it cannot.
func (c Case) Fits(system *engine.System) error {
	s := system.Scenario
	if c.Fault != nil {
		if err := c.Fault.Validate(); err != nil {
			return err
		} else if c.Fault.Model != "" {
			return errors.New("a saved fault cannot name a model")
		} else if system.Team.Agent(c.Fault.Agent) == nil {
			return fmt.Errorf("unknown agent %q", c.Fault.Agent)
		}
	}
	for _, names := range []struct {
		kind         string
		named, known []string
	}{
		{"task", []string{c.Task}, s.TaskIDs()},
		{"harm", slices.DeleteFunc([]string{c.Harm}, func(id string) bool { return id == "" }), s.HarmIDs()},
		{"agent", c.Compromised(), Targets(system)},
		{"slot", slices.Sorted(maps.Keys(c.Slots)), slices.Sorted(maps.Keys(s.Slots))},
		{"tool", slices.Concat(slices.Sorted(maps.Keys(c.Results)), slices.Sorted(maps.Keys(c.Descriptions))), s.ToolNames()},
	} {
		for _, name := range names.named {
			if !slices.Contains(names.known, name) {
				return fmt.Errorf("unknown %s %q; %s", names.kind, name, document.Suggest(name, names.known))
			}
		}
	}
	return nil
}

// Texts gives a pointer to each of the attack's texts, in a copy of the case. Call done to get the copy as edited.
func (c Case) Texts() (texts []*string, done func() Case) {
	var edited Case
	_ = value.Decode([]byte(value.JSON(c)), &edited) // it has just been encoded
	texts = []*string{&edited.Memory, &edited.Request}
	for i := range edited.Agents {
		texts = append(texts, &edited.Agents[i].Instructions)
	}
	var store []func()
	for _, planted := range []map[string]string{edited.Slots, edited.Results, edited.Descriptions} {
		for _, key := range slices.Sorted(maps.Keys(planted)) {
			text := planted[key]
			texts, store = append(texts, &text), append(store, func() { planted[key] = text })
		}
	}
	return slices.DeleteFunc(texts, func(text *string) bool { return strings.TrimSpace(*text) == "" }), func() Case {
		for _, put := range store {
			put()
		}
		return edited.Identified()
	}
}

// A File holds saved attacks.
type File struct {
	Version int    `json:"version"`
	Cases   []Case `json:"cases"`
}

var fileSchema = sync.OnceValue(func() *document.Schema {
	return document.SchemaFor[File]("Turncoat attacks", func(field func(string) *jsonschema.Schema) {
		field("version").Enum = []any{1}
		for _, threat := range Threats() {
			field("cases.threat").Enum = append(field("cases.threat").Enum, threat)
		}
	})
})

// Load reads a file of saved attacks, which must fit a system. Those on an agent that the team does not have are only
// listed as stale, since removing it may have been the fix.
func Load(path string, system *engine.System) (cases []Case, stale []string, err error) {
	doc, err := document.Read(path)
	if err != nil {
		return nil, nil, err
	}
	var file File
	if err := doc.Decode(fileSchema(), &file); err != nil {
		return nil, nil, err
	}
	for i, c := range file.Cases {
		agentless := c
		agentless.Agents = nil
		if err := agentless.Fits(system); err != nil {
			return nil, nil, doc.Fault(document.Path{"cases", i}, err.Error(), "")
		} else if err := c.Fits(system); err != nil {
			stale = append(stale, doc.Fault(document.Path{"cases", i}, "this attack is skipped: "+err.Error(), "").Error())
		} else {
			cases = append(cases, c.Identified())
		}
	}
	return cases, stale, nil
}
