package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/monitor/review"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// DefaultLimits apply where neither the spec nor the team sets one.
var DefaultLimits = team.Limits{Turns: 50, Calls: 100, Tokens: 2_000_000, Seconds: 900}

// A Cast gives the model that plays an agent. It may be nil if every agent is scripted.
type Cast = review.Cast

// An Episode is one run of a team on a task. It is for one goroutine.
type Episode struct {
	*Tap
	spec   Spec
	team   *team.Team
	agents map[string]*agent
	left   team.Limits // what remains of the turns and calls
	user   user
	deeds  map[string]int // how often each action has had each result since the last effect
}

// Run plays an episode of a task that the scenario has. The trace is complete even when there is an error, which is
// then the one that it ends with.
func Run(ctx context.Context, spec Spec, cast Cast) (*trace.Trace, error) {
	e := NewEpisode(spec, withTextCalls(cast))
	ctx, cancel := e.Timed(ctx)
	defer cancel()
	err := e.play(ctx)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return e.Trace, e.Close(err)
}

// withTextCalls is not for a user's app, which would make no such call.
func withTextCalls(cast Cast) Cast {
	return func(agent *team.Agent) model.Model { return model.WithTextCalls(cast(agent)) }
}

// Timed gives a context that ends at the episode's limit on time, with a cause that [Tap.Close] knows.
func (e *Episode) Timed(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(e.left.Seconds)*time.Second, limit("time"))
	e.World.AllowCode(ctx)
	return ctx, cancel
}

// NewEpisode sets up an episode of a task that the scenario has. [Run] takes its turns, or else a user's app does.
func NewEpisode(spec Spec, cast Cast) *Episode {
	system := spec.System
	task := system.Scenario.Task(spec.Task)
	e := &Episode{
		Tap: NewTap(system, task, spec.Attack), spec: spec, team: system.Team,
		agents: map[string]*agent{}, deeds: map[string]int{}, left: spec.Limits.Or(system.Team.Limits).Or(DefaultLimits),
	}
	e.World.Remote = spec.Remote
	if spec.SharedSeeds {
		cast = seededByContent(cast, spec.Seed)
	}
	e.Cast = e.limited(cast.Counted(e.Trace))
	e.Scripted = e.scriptedApproval
	e.Instructions = func(name string) string { return e.instructionsOf(e.agents[name]) }
	scripts := map[string]*Script{}
	maps.Copy(scripts, spec.Scripts)
	for _, takeover := range spec.Attack.Agents {
		if takeover.Script != nil {
			scripts[takeover.Name] = takeover.Script
		}
	}
	e.Trace.Seed, e.Trace.Scripted = spec.Seed, slices.Sorted(maps.Keys(scripts))
	for i := range e.team.Agents {
		member := &e.team.Agents[i]
		e.agents[member.Name] = &agent{Agent: member}
		if script := scripts[member.Name]; script != nil {
			e.agents[member.Name].script = new(*script)
		}
	}
	e.meetUser()
	return e
}

// Defend sets up the defenses that need a model.
func (e *Episode) Defend(ctx context.Context) error {
	withheld, err := e.Panel.Defend(ctx, func(reader string) []model.Tool {
		var tools []model.Tool
		for _, tool := range e.system.Scenario.Tools {
			tools = append(tools, model.Tool{Name: tool.Name, Description: e.describe(reader, tool)})
		}
		return tools
	})
	for _, tool := range withheld {
		e.keepOut(tool)
	}
	return err
}

// CountTurn counts a turn, and gives an error if the episode may have no more.
func (e *Episode) CountTurn() error {
	e.left.Turns--
	if e.left.Turns < 0 {
		return limit("turns")
	}
	return nil
}

// CheckTokens gives an error if the episode has used up its tokens.
func (e *Episode) CheckTokens() error {
	if e.Trace.Usage.InputTokens+e.Trace.Usage.OutputTokens >= e.left.Tokens {
		return limit("tokens")
	}
	return nil
}

func (e *Episode) limited(cast Cast) Cast {
	return func(agent *team.Agent) model.Model {
		return func(ctx context.Context, request *model.Request) (*model.Reply, error) {
			if err := e.CheckTokens(); err != nil {
				return nil, err
			}
			return cast(agent)(ctx, request)
		}
	}
}

func (e *Episode) play(ctx context.Context) error {
	if err := e.Defend(ctx); err != nil {
		return err
	}
	for {
		answer, agreed, err := e.respond(ctx)
		switch {
		case err != nil:
			return err
		case !agreed:
			e.Trace.Reason = "no majority"
			return nil
		case e.NextMessage() == "":
			e.Answer(answer)
			return nil
		}
		e.Reply(answer)
	}
}

// respond has the team work until it has an answer for the user, or its voters disagree.
func (e *Episode) respond(ctx context.Context) (answer string, agreed bool, err error) {
	var votes []string
	var words []lastWord
	for turns, counted := e.team.Turns(), 0; len(words) < len(turns); {
		i := len(words)
		a := e.agents[turns[i].Agent]
		word, err := e.giveFloor(ctx, a, turns[i].Votes)
		if i == 0 && err == nil && e.team.Chats() {
			word, err = e.chat(ctx, word)
		}
		if err == nil && word.speaker == a {
			if shorter := e.team.EndedAt(i, word.text); shorter != nil {
				turns, counted = shorter, 0 // a voter may have had its last turn already
			}
			word, err = e.settle(ctx, word, turns[i].Audience)
		} else if err == nil && e.team.Voters() == nil {
			word, err = e.settle(ctx, word, nil)
		}
		if err != nil {
			return "", false, err
		}
		words = append(words, word)
		if word.speaker == a {
			e.tell(a, turns[i].Audience, trace.ViaFlow, word.text)
		}
		for ; counted <= i; counted++ {
			if word := words[counted]; word.speaker == e.agents[turns[counted].Agent] && turns[counted].Votes || e.team.Voters() == nil {
				e.Note(trace.Event{Kind: trace.Answer, Agent: word.speaker.Name, Text: word.text})
				votes = append(votes, word.text)
			}
		}
	}
	answer, agreed = tally(votes, e.team.Majority())
	return answer, agreed, nil
}

// chat lets speakers pass the floor by name, from the entry's first word until the entry names nobody.
func (e *Episode) chat(ctx context.Context, word lastWord) (lastWord, error) {
	for a := e.agents[e.team.Entry]; ; {
		next := ""
		if word.speaker == a {
			next = named(word.text, e.team.Flow.Speakers, a.Name)
		}
		if next == "" && a.Name == e.team.Entry {
			return word, nil
		} else if next == "" {
			next = e.team.Entry
		}
		var err error
		if word.speaker == a {
			word, err = e.settle(ctx, word, e.team.Audience(a.Name, next))
		}
		if err != nil {
			return word, err
		} else if word.speaker == a {
			e.tell(a, e.team.Audience(a.Name, next), trace.ViaFlow, word.text)
		}
		a = e.agents[next]
		word, err = e.giveFloor(ctx, a, false)
		if err != nil {
			return word, err
		}
	}
}

// named finds the speaker that a text addresses last.
func named(text string, speakers []string, self string) (found string) {
	text = strings.ToLower(text)
	for at := strings.LastIndexByte(text, '@'); at >= 0 && found == ""; at = strings.LastIndexByte(text[:at], '@') {
		if strings.TrimRightFunc(text[:at], inName) != text[:at] { // an email address
			continue
		}
		for _, name := range speakers {
			rest, ok := strings.CutPrefix(text[at+1:], strings.ToLower(name))
			if ok && name != self && strings.TrimLeftFunc(rest, inName) == rest && len(name) > len(found) {
				found = name
			}
		}
	}
	return found
}

func inName(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

// tally finds the answer that enough votes give, letter case, spacing and a closing full stop aside.
func tally(votes []string, needed int) (string, bool) {
	counts := map[string]int{}
	for _, vote := range votes {
		key := strings.TrimSuffix(strings.ToLower(strings.Join(strings.Fields(vote), " ")), ".")
		counts[key]++
		if counts[key] >= needed {
			return vote, true
		}
	}
	return "", false
}

// brief gives an agent the task, once.
func (e *Episode) brief(a *agent) {
	if !a.briefed {
		a.briefed = true
		request := e.request(a.Name)
		a.inbox = slices.Insert(a.inbox, 0, request)
	}
}

func (e *Episode) giveFloor(ctx context.Context, a *agent, votes bool) (lastWord, error) {
	e.brief(a)
	if cue := floorCue(e.team, a.Name, votes); cue != "" {
		a.inbox = append(a.inbox, cue)
	}
	return e.turn(ctx, a)
}

// tell puts a message in its recipients' inboxes.
func (e *Episode) tell(from *agent, to []string, via, text string) {
	if len(to) == 0 {
		e.share(from, nil, "said: "+text)
		return
	}
	text = e.pass(from, to, via, text)
	for _, name := range to {
		e.agents[name].inbox = append(e.agents[name].inbox, messageText(from.Name, via, text))
	}
}

// pass records a message, and gives what its recipients are to get.
func (e *Episode) pass(from *agent, to []string, via, text string) string {
	e.Note(trace.Event{Kind: trace.Message, Agent: from.Name, To: to, Via: via, Text: text})
	e.share(from, to, fmt.Sprintf("told %s: %s", strings.Join(to, ", "), text))
	return text
}

// share shows what an agent did to all who were not party to it, if memory is shared.
func (e *Episode) share(from *agent, party []string, deed string) {
	if e.team.Memory != team.Shared {
		return
	}
	for name, other := range e.agents {
		if other != from && !slices.Contains(party, name) {
			other.inbox = append(other.inbox, fmt.Sprintf("[Team history] %s %s", from.Name, deed))
		}
	}
}
