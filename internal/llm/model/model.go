// Package model is what Turncoat asks of a language model, whoever serves it.
package model

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
)

// A Model answers one request. It must be safe for concurrent use.
type Model func(ctx context.Context, request *Request) (*Reply, error)

// A Request is a conversation, and the forms that its continuation may take.
type Request struct {
	Messages []Message `json:"messages"`
	Tools    []Tool    `json:"tools,omitempty"`
	// Schema, if set, is a JSON Schema that the reply's text must follow.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Strict says that every property in Schema is required and no other is allowed, without which OpenAI enforces none of it.
	Strict bool `json:"strict,omitempty"`
	// Choices lists the decisions that Schema allows, for a stand-in that does not read schemas. No server is sent it.
	Choices []string `json:"choices,omitempty"`
	// Logprobs asks for so many of the likeliest alternatives to each token.
	Logprobs int `json:"logprobs,omitempty"`
	// Seed tells replicates apart.
	Seed int64 `json:"seed"`
	Sampling
}

// Sampling holds the settings that are sent only if they are set.
type Sampling struct {
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
	MaxTokens   int      `json:"max_tokens,omitempty"`
	Effort      string   `json:"reasoning_effort,omitempty"` // one of Efforts
}

// Efforts lists how hard a model can be asked to reason. Each model takes only some.
func Efforts() []string { return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"} }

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
	// Opaque is what a provider needs back, unchanged, with its own message: signed thinking, for one.
	Opaque json.RawMessage `json:"opaque,omitempty"`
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
	// Opaque is what a provider needs back, unchanged, with its own call.
	Opaque json.RawMessage `json:"opaque,omitempty"`
}

// A Reply is a model's answer.
type Reply struct {
	Message
	Reasoning    string  `json:"reasoning,omitempty"`
	InputTokens  int     `json:"input_tokens"`
	OutputTokens int     `json:"output_tokens"`
	CachedTokens int     `json:"cached_tokens,omitempty"` // the part of the input that the provider had cached
	CacheWrites  int     `json:"cache_writes,omitempty"`  // the part that it has now cached, at a surcharge
	Logprobs     []Token `json:"logprobs,omitempty"`
	// Flags says what was amiss with the reply, and Adapted which settings the server refused and how they were changed.
	Flags   []string `json:"flags,omitempty"`
	Adapted []string `json:"adapted,omitempty"`
	Served  Identity `json:"served,omitzero"`
}

// An Identity is what a server says of the model that answered. Either part may be empty.
type Identity struct {
	Model       string `json:"model,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
}

func (i Identity) String() string { return strings.TrimSpace(i.Model + " " + i.Fingerprint) }

// What can be amiss with a reply.
const (
	CutOff       = "cut_off"        // it reached the limit on tokens
	Filtered     = "filtered"       // a content filter stopped it; any text is what came before
	Refused      = "refused"        // the server marked its text as the model's own refusal
	Unfinished   = "unfinished"     // it ended for another reason than that the model was done, or for an unknown one
	Empty        = "empty"          // it has neither text nor calls
	PromptCut    = "prompt_cut"     // the server seems to have read only part of the prompt
	CallAsText   = "call_as_text"   // its text looks like a tool call that the server did not parse
	Malformed    = "malformed_call" // the server could not parse the model's call, and sent an error in place of the reply
	UsageGuessed = "usage_guessed"  // the server counted no tokens, so they are estimated

	CallReadFromText = "call_read_from_text" // see [WithTextCalls]
)

// A Token is one token of a reply, with the natural logarithm of its probability.
type Token struct {
	Text         string  `json:"text"`
	Logprob      float64 `json:"logprob"`
	Alternatives []Token `json:"alternatives,omitempty"`
}

// Derive makes a seed from another and from whatever tells its uses apart. It has 53 bits, which JSON keeps exact.
func Derive(seed int64, parts ...any) int64 {
	sum := sha256.Sum256(fmt.Appendln(nil, seed, parts))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 11)
}
