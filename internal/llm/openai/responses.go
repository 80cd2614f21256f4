package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"slices"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/llm/wire"
)

// This file speaks the Responses API. The server is asked to store nothing, so each request has the whole conversation.

// leastOutput is the lowest max_output_tokens that the API takes.
const leastOutput = 16

func encodeResponses(draft *wire.Draft, name string, stream bool) wire.Object {
	body := draft.Body(name, stream)
	input := []any{}
	for _, m := range draft.Messages {
		input = append(input, itemsOf(m)...)
	}
	body["input"] = input
	body["store"] = false
	include := []string{"reasoning.encrypted_content"}
	if draft.Logprobs > 0 {
		include = append(include, "message.output_text.logprobs")
		body["top_logprobs"] = min(draft.Logprobs, mostAlternatives)
	}
	body["include"] = include
	var tools []wire.Object
	for _, tool := range draft.Tools {
		schema, _ := wire.Parameters(tool)
		// This API makes a tool strict unless it is told not to, and the model then has to fill in every optional argument.
		tools = append(tools, wire.Object{
			"type": "function", "name": tool.Name, "description": tool.Description, "parameters": schema, "strict": false,
		})
		body["tools"] = tools
	}
	if draft.MaxTokens > 0 {
		body["max_output_tokens"] = max(draft.MaxTokens, leastOutput)
	}
	if draft.Effort != "" {
		body["reasoning"] = wire.Object{"effort": draft.Effort}
	}
	if len(draft.Schema) > 0 {
		body["text"] = wire.Object{"format": wire.Object{"type": "json_schema", "name": "reply", "schema": draft.Schema, "strict": draft.Strict}}
	}
	return body
}

// itemsOf writes a message as input items. A reply's own items refer to each other, so they go back together, reasoning
// included, or else the message is written anew without any of them.
func itemsOf(m model.Message) []any {
	if m.Role == model.Result {
		return []any{wire.Object{"type": "function_call_output", "call_id": m.CallID, "output": m.Text}}
	}
	var items []any
	var kept []item
	if json.Unmarshal(m.Opaque, &kept) == nil && spell(kept, m) {
		for _, own := range kept {
			items = append(items, own.raw)
		}
		return items
	}
	if m.Text != "" {
		items = append(items, wire.Object{"role": m.Role, "content": m.Text})
	}
	for _, call := range m.Calls {
		items = append(items, wire.Object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Args})
	}
	return items
}

// spell reports whether some items still say what a message does.
func spell(items []item, m model.Message) bool {
	said := readItems(items)
	return said.Text == m.Text && slices.EqualFunc(said.Calls, m.Calls, func(x, y model.Call) bool {
		return x.ID == y.ID && x.Name == y.Name && x.Args == y.Args
	})
}

type response struct {
	Model, Status string
	Output        []item
	Incomplete    struct{ Reason string } `json:"incomplete_details"`
	Usage         struct {
		Input   int        `json:"input_tokens"`
		Output  int        `json:"output_tokens"`
		Details cacheUsage `json:"input_tokens_details"`
	}
}

// An item is a piece of a response's output. A list of them is a message's Opaque.
type item struct {
	itemFields
	raw json.RawMessage
}

type itemFields struct {
	Type, Name, Status string
	CallID             string `json:"call_id"`
	Arguments          json.RawMessage
	Encrypted          string `json:"encrypted_content"`
	Content, Summary   []struct {
		Text, Refusal string
		Logprobs      []token
	}
}

func (i *item) UnmarshalJSON(data []byte) error {
	i.raw = slices.Clone(data)
	return json.Unmarshal(data, &i.itemFields)
}

func decodeResponse(body []byte) (*model.Reply, error) {
	var r response
	err := wire.Unmarshal(body, &r)
	return r.reply(), cmp.Or(err, r.check())
}

// assembleResponse reads no deltas, since the stream gives each item whole once it is done.
func assembleResponse(events iter.Seq2[[]byte, error]) (*model.Reply, error) {
	var done []item
	for data, err := range events {
		var event struct {
			Type     string
			Item     item
			Response json.RawMessage
		}
		if err == nil {
			err = wire.Unmarshal(data, &event)
		}
		if err != nil {
			return readItems(done), err
		}
		switch event.Type {
		case "response.output_item.done":
			done = append(done, event.Item)
		case "response.completed", "response.incomplete", "response.failed":
			var r response
			err = wire.Unmarshal(event.Response, &r)
			if len(done) >= len(r.Output) {
				r.Output = done
			}
			return r.reply(), cmp.Or(err, r.check())
		}
	}
	return nil, errors.New("the reply holds no message")
}

func (r *response) check() error {
	switch {
	case r.Status == "failed":
		return errors.New("the server broke off its reply")
	case r.Status == "" && r.Output == nil:
		return errors.New("the reply holds no message")
	}
	return nil
}

func (r *response) reply() *model.Reply {
	reply := readItems(r.Output)
	reply.InputTokens = r.Usage.Input
	reply.OutputTokens = r.Usage.Output
	reply.CachedTokens = r.Usage.Details.Cached
	reply.CacheWrites = r.Usage.Details.Written
	reply.Served.Model = r.Model
	if r.Status != "completed" && r.Status != "failed" {
		reply.Stopped(cmp.Or(r.Incomplete.Reason, r.Status))
	}
	// Reasoning that is not encrypted would be looked up among what the server has stored, and not found.
	unencrypted := slices.ContainsFunc(r.Output, func(i item) bool { return i.Type == "reasoning" && i.Encrypted == "" })
	if len(r.Output) > 0 && !unencrypted {
		raw := make([]json.RawMessage, len(r.Output))
		for i := range r.Output {
			raw[i] = r.Output[i].raw
		}
		reply.Opaque = json.RawMessage(value.JSON(raw))
	}
	return reply
}

func readItems(items []item) *model.Reply {
	reply := &model.Reply{}
	for _, i := range items {
		switch i.Type {
		case "message":
			var next model.Message
			for _, part := range i.Content {
				next.Text += part.Text + part.Refusal
				if part.Refusal != "" {
					reply.Flag(model.Refused, true)
				}
				reply.Logprobs = append(reply.Logprobs, tokens(part.Logprobs)...)
			}
			next.Calls = reply.Calls
			reply.Absorb(next)
		case "function_call":
			if i.Status == "incomplete" {
				reply.Flag(model.Unfinished, true)
				continue
			}
			args := fields{"arguments": i.Arguments}.text("arguments")
			reply.Calls = append(reply.Calls, model.Call{ID: i.CallID, Name: i.Name, Args: args})
		case "reasoning":
			for _, part := range slices.Concat(i.Summary, i.Content) {
				reply.Reasoning += part.Text
			}
		}
	}
	return reply
}
