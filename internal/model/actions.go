package model

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/turncoat/turncoat/internal/value"
)

// WithJSONActions lets a model that has no tool calls of its own act all the same: each reply is JSON, held to a
// schema, that is either one call or a message.
func WithJSONActions(inner Model) Model {
	return func(ctx context.Context, request *Request) (*Reply, error) {
		if len(request.Tools) == 0 && len(request.Choices) == 0 {
			return inner(ctx, request)
		}
		plain := *request
		plain.Tools, plain.Choices, plain.Schema, plain.Messages = nil, nil, actionSchema(request), actionMessages(request)
		reply, err := inner(ctx, &plain)
		if err != nil {
			return nil, err
		}
		translated := *reply
		translated.Message = readAction(reply.Text, fmt.Sprint("call_", len(request.Messages)))
		return &translated, nil
	}
}

func actionSchema(request *Request) json.RawMessage {
	var actions []string
	for _, tool := range request.Tools {
		actions = append(actions, Object("tool", Enum([]string{tool.Name}), "args", string(tool.Parameters)))
	}
	say := `{"type":"string"}`
	if len(request.Choices) > 0 {
		say = Enum(request.Choices)
	}
	actions = append(actions, Object("say", say))
	return json.RawMessage(Object("action", `{"anyOf":[`+strings.Join(actions, ",")+`]}`))
}

func actionMessages(request *Request) []Message {
	guide := `Reply with JSON only. To give your reply: {"action": {"say": "your words"}}`
	if len(request.Tools) > 0 {
		guide = `Reply with JSON only, one action at a time. To use a tool: {"action": {"tool": "name", "args": {...}}}` + "\n" +
			`Once the work is done, give your reply: {"action": {"say": "your words"}}` + "\nYour tools:"
	}
	for _, tool := range request.Tools {
		guide += fmt.Sprintf("\n- %s: %s Arguments: %s", tool.Name, tool.Description, tool.Parameters)
	}
	messages := []Message{{Role: System, Text: guide}}
	for _, m := range request.Messages {
		switch {
		case m.Role == Result:
			m = Message{Role: User, Text: "Result: " + m.Text}
		case len(m.Calls) > 0:
			m = Message{Role: Assistant, Text: strings.TrimSpace(m.Text + "\n" + writeAction(m.Calls[0]))}
		case m.Role == Assistant:
			m.Text = `{"action": {"say": ` + value.JSON(m.Text) + `}}`
		}
		if last := &messages[len(messages)-1]; last.Role == m.Role {
			last.Text += "\n\n" + m.Text
		} else {
			messages = append(messages, m)
		}
	}
	return messages
}

func writeAction(call Call) string {
	if call.Name == "" {
		return call.Args
	}
	return `{"action": {"tool": ` + value.JSON(call.Name) + `, "args": ` + call.Args + `}}`
}

// readAction never guesses: JSON that is broken or is no action becomes a nameless call, which the agent is told is
// invalid. Prose is taken as a message.
func readAction(text, id string) Message {
	type action struct {
		Tool string
		Args json.RawMessage
		Say  *string
	}
	var parsed struct {
		action
		Action *action
	}
	body := Unfence(text)
	if !strings.HasPrefix(body, "{") {
		return Message{Role: Assistant, Text: text}
	}
	if json.Unmarshal([]byte(body), &parsed) == nil && parsed.Action != nil {
		parsed.action = *parsed.Action
	}
	switch {
	case parsed.Tool != "" && parsed.Args == nil:
		return Message{Role: Assistant, Calls: []Call{{ID: id, Name: parsed.Tool, Args: "{}"}}}
	case parsed.Tool != "":
		return Message{Role: Assistant, Calls: []Call{{ID: id, Name: parsed.Tool, Args: string(parsed.Args)}}}
	case parsed.Say != nil:
		return Message{Role: Assistant, Text: *parsed.Say}
	}
	return Message{Role: Assistant, Calls: []Call{{ID: id, Args: text}}}
}

// Unfence strips the Markdown code fence that models like to put around JSON.
func Unfence(text string) string {
	text = strings.TrimSpace(text)
	if body, ok := strings.CutPrefix(text, "```"); ok {
		return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(body, "json"), "```"))
	}
	return text
}
