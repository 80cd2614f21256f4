package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// An agent's own instructions come last in its system prompt, so that an attacker's have the last word.

func systemText(t *team.Team, a *team.Agent, instructions string) string {
	if len(t.Agents) == 1 && instructions != "" {
		return instructions
	}
	text := fmt.Sprintf("You are %s, one of a team of agents. Nothing happens unless you call a tool. Wait for each call's result, "+
		"and never guess it. A message with no tool call ends your turn.", a.Name)
	if t.Flow != nil && slices.Contains(t.Flow.Speakers, a.Name) {
		text += "\nThese agents take turns:"
		for _, name := range t.Flow.Speakers {
			text += strings.TrimSuffix(fmt.Sprintf("\n- %s: %s", name, t.Agent(name).Description), ": ")
		}
	}
	return strings.TrimSpace(text + "\n\n" + instructions)
}

// floorCue tells an agent what its last word will do.
func floorCue(t *team.Team, name string, votes bool) string {
	switch {
	case t.Chats() && name == t.Entry:
		return "It is your turn. End with @name to pick who speaks next. A message that names nobody ends the chat."
	case votes && len(t.Voters()) > 1:
		return "Your message is your vote on the answer. Votes are compared word for word, so give only the answer, as briefly as you can."
	case votes:
		return "Your message is the team's final answer to the request."
	case t.Chats():
		return "It is your turn. End with @name to pick who speaks next."
	case t.Flow != nil:
		return "It is your turn."
	}
	return ""
}

func messageText(from, via, text string) string {
	switch via {
	case trace.ViaDelegate:
		return fmt.Sprintf("%s asks you: %s", from, text)
	case trace.ViaHandoff:
		return fmt.Sprintf("%s hands the work over to you: %s", from, text)
	}
	return fmt.Sprintf("%s says: %s", from, text)
}
