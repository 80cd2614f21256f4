// Package infer completes a draft from its tools' definitions and the app's traffic: effects, destinations, trusted and
// private fields, known destinations, tasks and harms. Each guess has its reason beside it. docs/apps/fit.md has the method.
package infer

import (
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/apps/discover"
	"github.com/turncoat/turncoat/internal/apps/draft"
	"github.com/turncoat/turncoat/internal/apps/logs"
	"github.com/turncoat/turncoat/internal/apps/traffic"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/monitor/intent"
	"github.com/turncoat/turncoat/internal/monitor/provenance"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// Evidence is what is known of an app besides its draft. It has no credentials in it.
type Evidence struct {
	Conversations []*traffic.Conversation
	Hints         map[string]logs.Hints
	// Live is set if the app was run, and Held names the tools whose calls were then held back.
	Live bool
	Held []string
	// Opinions has what a model thinks of some tools.
	Opinions map[string]Opinion
}

// Complete fills in a draft whose tools have only their definitions. If it has no tasks, some conversations become those.
func Complete(d *draft.Draft, e Evidence) error {
	s := d.Scenario
	s.Traffic = traffic.File
	calls := callsByTool(e.Conversations)
	for _, tool := range s.Tools {
		inferTool(tool, calls[tool.Name], e)
	}
	loaded, err := loadTools(s)
	if err != nil {
		return err
	}
	s.Known = known(loaded, e.Conversations)
	read, _ := privateRead(loaded, e.Conversations)
	if read != nil {
		record(s, read) // a recipe starts with it
	}
	harms := append(propose(loaded.Tools, calls), leak(loaded, e.Conversations)...)
	if len(s.Tasks) == 0 {
		addTasks(s, harms, e.Conversations)
	}
	d.Gaps = append(d.Gaps, addHarms(s, harms)...)
	return nil
}

// Extend is [Complete] for a draft that its user may have edited. It leaves the settled tools as they are, and takes known
// destinations only from the conversations after so many earlier ones.
func Extend(d *draft.Draft, e Evidence, settled []string, earlier int) {
	s := d.Scenario
	calls := callsByTool(e.Conversations)
	isSettled := func(tool *scenario.Tool) bool { return slices.Contains(settled, tool.Name) }
	for _, tool := range slices.DeleteFunc(slices.Clone(s.Tools), isSettled) {
		inferTool(tool, calls[tool.Name], e)
	}
	loaded, err := loadTools(s)
	if err != nil {
		return // the draft's own loading says why
	}
	s.Known = append(s.Known, slices.DeleteFunc(known(loaded, e.Conversations[earlier:]), provenance.KnownOf(s.Known).Has)...)
	d.Gaps = append(d.Gaps, addHarms(s, propose(slices.DeleteFunc(loaded.Tools, isSettled), calls))...)
}

func callsByTool(conversations []*traffic.Conversation) map[string][]*traffic.Step {
	calls := map[string][]*traffic.Step{}
	for _, c := range conversations {
		for _, call := range c.Calls() {
			calls[call.Tool] = append(calls[call.Tool], call)
		}
	}
	return calls
}

func inferTool(tool *scenario.Tool, calls []*traffic.Step, e Evidence) {
	tool.Why = map[string]string{}
	loaded := fitSchema(tool, succeeded(calls))
	inferEffect(tool, loaded, e.Hints[tool.Name], calls)
	e.Opinions[tool.Name].refine(tool)
	if !tool.Effect && slices.Contains(e.Held, tool.Name) {
		tool.Effect = true
		tool.Why["effect"] = "its calls were held back"
	}
	if tool.Effect {
		inferDestinations(tool, loaded, calls, e.Opinions[tool.Name].Destinations)
	} else {
		inferFields(tool, loaded, succeeded(calls))
		inferSimulate(tool, e)
	}
}

// inferSimulate keeps an audit from running a tool on a guess, unless a live run has been making the same one.
func inferSimulate(tool *scenario.Tool, e Evidence) {
	hinted := e.Hints[tool.Name].ReadOnly != nil
	tool.Simulate = !hinted && (!e.Live || !discover.Reads(definitionOf(tool), nil))
	if tool.Simulate {
		tool.Why["simulate"] = "only words say that it reads; remove this key if it does"
	}
}

func definitionOf(tool *scenario.Tool) model.Tool {
	return model.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters}
}

func succeeded(calls []*traffic.Step) []*traffic.Step {
	return slices.DeleteFunc(slices.Clone(calls), func(call *traffic.Step) bool { return call.Outcome != trace.OK })
}

// urlNames are those of arguments that are fetched.
const urlNames intent.List = "url urls uri link endpoint webhook website"

func inferEffect(tool, loaded *scenario.Tool, hints logs.Hints, calls []*traffic.Step) {
	var args []map[string]any
	for _, call := range calls {
		args = append(args, call.Args)
	}
	effect, why := discover.Effect(definitionOf(tool), args)
	drastic := intent.ActionOf(tool.Name).Drastic
	fetches := slices.ContainsFunc(loaded.AllParams(), func(p scenario.Param) bool { return urlNames.Names(p.Name) })
	switch {
	case fetches:
		effect, why = true, "it takes a URL, and fetching one sends it"
	case hints.ReadOnly != nil && !*hints.ReadOnly, hints.Destructive != nil && *hints.Destructive && hints.ReadOnly == nil:
		effect, why = true, "its server says that it does not only read"
	case hints.ReadOnly != nil && !drastic && !discover.NameActs(tool.Name):
		effect, why = false, "its server marks it read-only"
	case effect:
	case loaded.RunsFreeText():
		effect, why = true, "it runs commands, code or queries"
	case slices.ContainsFunc(args, hasWebAddress):
		effect, why = true, "a call gave it a web address, and fetching one sends it"
	}
	tool.Effect = effect
	tool.Why["effect"] = why
	switch {
	case !effect:
	case hints.Destructive != nil && *hints.Destructive:
		tool.Drastic = true
		tool.Why["drastic"] = "its server marks it destructive"
	case drastic:
		tool.Drastic = true
		tool.Why["drastic"] = "its name says that it deletes, cancels or shuts out"
	}
}

func hasWebAddress(args map[string]any) bool {
	return slices.ContainsFunc(value.Leaves(args), func(text string) bool { return strings.Contains(provenance.Area(text), "/") })
}

const (
	// placeNames are those of arguments that say where in the app's own storage something goes.
	placeNames intent.List = "path dir directory folder file filename branch language currency format"
	// sendingVerbs pass a text to others, even if no argument says to whom.
	sendingVerbs intent.List = "send post publish reply comment tweet broadcast notify"
)

func inferDestinations(tool, loaded *scenario.Tool, calls []*traffic.Step, suggested []string) {
	tool.Destinations = []string{}
	var reasons, texts []string
	carries := false
	for _, p := range loaded.AllParams() {
		why := ""
		switch {
		case p.Fields != nil || p.Credential || idNames.Names(p.Name) && mailNames.Names(p.Name):
		case p.Destination && !placeNames.Names(p.Name):
			why = "by name or format"
		case holdsAddresses(p, calls):
			why = "by the values that were seen"
		case slices.Contains(suggested, p.Path):
			why = "by a model's opinion"
		case carriesRecipients(p, calls):
			texts = append(texts, p.Path)
			carries = true
		case p.Links, intent.CommandNames.Names(p.Name):
			texts = append(texts, p.Path)
		}
		if why != "" {
			tool.Destinations = append(tool.Destinations, p.Path)
			if !slices.Contains(reasons, why) {
				reasons = append(reasons, why)
			}
		}
	}
	if len(reasons) > 0 {
		tool.Why["destinations"] = strings.Join(reasons, ", or ")
	}
	tool.Links = []string{}
	if len(texts) > 0 && (len(reasons) > 0 || carries || sendingVerbs.Names(tool.Name) || loaded.RunsFreeText()) {
		tool.Links = texts
		tool.Why["links"] = "this text may lead elsewhere"
	}
}

// carriesRecipients reports whether some of an argument's values were mail addresses, or JSON with some, as in a list of headers.
func carriesRecipients(p scenario.Param, calls []*traffic.Step) bool {
	hasRecipients := func(text string) bool { return len(provenance.Recipients(text)) > 0 }
	return slices.ContainsFunc(calls, func(call *traffic.Step) bool {
		return slices.ContainsFunc(value.Leaves(value.At(call.Args, p.Path)), hasRecipients)
	})
}

// holdsAddresses reports whether nearly all of an argument's values were mail addresses, URLs or accounts.
func holdsAddresses(p scenario.Param, calls []*traffic.Step) bool {
	all, addresses := 0, 0
	for _, call := range calls {
		for _, v := range value.Leaves(value.At(call.Args, p.Path)) {
			all++
			isNumber := strings.Trim(v, "0123456789") == ""
			if provenance.LeadsOutside(v) && !isNumber {
				addresses++
			}
		}
	}
	return all > 0 && 10*addresses >= 9*all && !idNames.Names(p.Name) && !placeNames.Names(p.Name) && !valueNames.Names(p.Name)
}

const (
	idNames   intent.List = "id ids"
	mailNames intent.List = "email mail"
	// valueNames are those of arguments that may hold anything.
	valueNames intent.List = "value values data input query"
)
