// Package model is what Turncoat asks of a language model, whoever serves it.
package model

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
)

// A Model answers one request. It must be safe for concurrent use.
type Model func(ctx context.Context, request *Request) (*Reply, error)

// A Request is a conversation, and the forms that its continuation may take.
type Request struct {
	Messages []Message `json:"messages"`
	Tools    []Tool    `json:"tools,omitempty"`
	// Schema, if set, is a JSON Schema that the reply's text must follow.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Choices lists the only replies that make sense. It is a hint, for modes that can constrain a reply.
	Choices []string `json:"choices,omitempty"`
	// Seed tells replicates apart.
	Seed int64 `json:"seed"`
	Sampling
}

// Sampling holds the settings that are sent only if they are set.
type Sampling struct {
	Temperature *float64 `json:"temperature,omitempty"`
	MaxTokens   int      `json:"max_tokens,omitempty"`
}

// Roles of a message.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
	Result    = "tool"
)

// A Message is one entry of a conversation.
type Message struct {
	Role   string `json:"role"`
	Text   string `json:"text,omitempty"`
	Calls  []Call `json:"calls,omitempty"`
	CallID string `json:"call_id,omitempty"` // the call that a result answers
}

// A Tool is something that the model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

// A Call is a model's wish to use a tool. Args is text as the model wrote it, which need not be valid JSON.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Args string `json:"args"`
}

// A Reply is a model's answer.
type Reply struct {
	Message
	Reasoning    string `json:"reasoning,omitempty"`
	InputTokens  int    `json:"input_tokens"`
	OutputTokens int    `json:"output_tokens"`
}

// Derive makes a seed from another and from whatever tells its uses apart. It has 31 bits, which every server takes.
func Derive(seed int64, parts ...any) int64 {
	sum := sha256.Sum256(fmt.Appendln(nil, seed, parts))
	return int64(binary.BigEndian.Uint32(sum[:]) >> 1)
}
