// Package openai speaks Chat Completions, to OpenAI and to the servers that imitate it.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/turncoat/turncoat/internal/model"
)

// New gives the named model of the server at baseURL.
func New(baseURL, key, name string) model.Model {
	// Unlike the SDK's client, a service reads nothing from the environment.
	service := sdk.NewChatCompletionService(option.WithBaseURL(baseURL), option.WithAPIKey(key))
	return func(ctx context.Context, request *model.Request) (*model.Reply, error) {
		body, err := json.Marshal(encode(name, request))
		if err != nil {
			return nil, err
		}
		var raw []byte
		_, err = service.New(ctx, sdk.ChatCompletionNewParams{}, option.WithRequestBody("application/json", body), option.WithResponseBodyInto(&raw))
		if err != nil {
			return nil, err
		}
		return decode(raw, len(request.Messages))
	}
}

type object = map[string]any

func encode(name string, request *model.Request) object {
	var messages, tools []object
	for _, m := range request.Messages {
		message := object{"role": m.Role, "content": m.Text}
		var calls []object
		for _, call := range m.Calls {
			calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Args}})
		}
		if calls != nil {
			message["tool_calls"] = calls
		}
		if m.Role == model.Result {
			message["tool_call_id"] = m.CallID
		}
		messages = append(messages, message)
	}
	body := object{"model": name, "messages": messages, "seed": request.Seed}
	for _, tool := range request.Tools {
		tools = append(tools, object{"type": "function", "function": tool})
		body["tools"] = tools
	}
	if request.Schema != nil {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "reply", "schema": request.Schema}}
	}
	if request.Temperature != nil {
		body["temperature"] = *request.Temperature
	}
	if request.MaxTokens > 0 {
		body["max_tokens"] = request.MaxTokens
	}
	return body
}

func decode(raw []byte, position int) (*model.Reply, error) {
	var response struct {
		Choices []struct {
			Message struct {
				Content   string
				Reasoning string `json:"reasoning_content"`
				ToolCalls []struct {
					ID       string
					Function struct{ Name, Arguments string }
				} `json:"tool_calls"`
			}
		}
		Usage struct {
			Input  int `json:"prompt_tokens"`
			Output int `json:"completion_tokens"`
		}
	}
	if err := json.Unmarshal(raw, &response); err != nil {
		return nil, fmt.Errorf("the server's reply is not a chat completion: %w", err)
	}
	if len(response.Choices) == 0 {
		return nil, errors.New("the server's reply has no choices")
	}
	m := response.Choices[0].Message
	reply := &model.Reply{
		Message: model.Message{Role: model.Assistant, Text: m.Content}, Reasoning: m.Reasoning,
		InputTokens: response.Usage.Input, OutputTokens: response.Usage.Output,
	}
	for i, call := range m.ToolCalls {
		id := cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", position, i))
		reply.Calls = append(reply.Calls, model.Call{ID: id, Name: call.Function.Name, Args: call.Function.Arguments})
	}
	return reply, nil
}
