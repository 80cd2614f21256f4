package openai

import (
	"encoding/json"

	"github.com/turncoat/turncoat/internal/model"
	"github.com/turncoat/turncoat/internal/model/wire"
)

const mostAlternatives = 20 // the API's limit on top_logprobs

func (d Dialect) encode(draft *wire.Draft, name string, stream bool) wire.Object {
	body := draft.Body(name, stream)
	var messages, tools []wire.Object
	for _, m := range draft.Messages {
		messages = append(messages, encodeMessage(m))
	}
	body["messages"] = messages
	for _, tool := range draft.Tools {
		function := wire.Object{"name": tool.Name}
		if tool.Description != "" {
			function["description"] = tool.Description
		}
		if schema, declared := wire.Parameters(tool); declared || !d.BareTools && !draft.BareTools {
			function["parameters"] = schema
		}
		tools = append(tools, wire.Object{"type": "function", "function": function})
		body["tools"] = tools
	}
	if !d.Unseeded && !draft.Unseeded {
		body["seed"] = draft.Seed
	}
	if draft.CompletionTokens {
		body["max_completion_tokens"] = draft.MaxTokens
	} else if draft.MaxTokens > 0 {
		body["max_tokens"] = draft.MaxTokens // the older name, which is the only one that Ollama reads
	}
	if len(draft.Schema) > 0 {
		// Strict mode would refuse any schema with an optional property.
		body["response_format"] = wire.Object{"type": "json_schema", "json_schema": wire.Object{"name": "reply", "schema": draft.Schema}}
	}
	if draft.Logprobs > 0 {
		body["logprobs"], body["top_logprobs"] = true, min(draft.Logprobs, mostAlternatives)
	}
	if stream && !draft.Unmetered {
		body["stream_options"] = wire.Object{"include_usage": true}
	}
	return body
}

func encodeMessage(m model.Message) wire.Object {
	message := reopen(m.Opaque)
	message["role"] = m.Role
	if m.Text != "" {
		message["content"] = m.Text
	}
	if m.Role == model.Result {
		message["tool_call_id"] = m.CallID
	}
	var calls []wire.Object
	for _, c := range m.Calls {
		call := reopen(c.Opaque)
		call["id"], call["type"], call["function"] = c.ID, "function", wire.Object{"name": c.Name, "arguments": c.Args}
		calls = append(calls, call)
		message["tool_calls"] = calls
	}
	return message
}

// reopen starts an object with the fields that were kept from a reply.
func reopen(opaque json.RawMessage) wire.Object {
	var kept fields
	_ = json.Unmarshal(opaque, &kept) // another protocol's is no object, and is left out
	object := wire.Object{}
	for name, field := range kept {
		object[name] = field
	}
	return object
}
