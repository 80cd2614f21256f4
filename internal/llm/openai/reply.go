package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/llm/wire"
)

// A chunk is a whole completion, or one piece of a streamed one.
type chunk struct {
	Choices []struct {
		Message, Delta fields
		Finish         string `json:"finish_reason"`
		Logprobs       struct{ Content []token }
	}
	Usage       usage
	Model       json.RawMessage
	Fingerprint json.RawMessage `json:"system_fingerprint"`
}

type usage struct {
	Input   int        `json:"prompt_tokens"`
	Output  int        `json:"completion_tokens"`
	Total   int        `json:"total_tokens"`
	Details cacheUsage `json:"prompt_tokens_details"`
}

type cacheUsage struct {
	Cached  int `json:"cached_tokens"`
	Written int `json:"cache_write_tokens"`
}

type token struct {
	Token   string
	Logprob float64
	Top     []token `json:"top_logprobs"`
}

// fields is an object whose members are read one by one, since servers disagree on their types.
type fields map[string]json.RawMessage

// text is a member that is a string, or else its JSON.
func (f fields) text(name string) string {
	field := f[name]
	if len(field) > 1 && field[0] == '"' && bytes.IndexByte(field, '\\') < 0 && utf8.Valid(field) {
		return string(field[1 : len(field)-1])
	}
	var text string
	if len(field) == 0 || json.Unmarshal(field, &text) != nil {
		return string(field)
	}
	return text
}

// keep copies the members that are not among the known ones. A list adds to the list so far.
func (f fields) keep(from fields, known ...string) {
	for name, field := range from {
		switch old := f[name]; {
		case slices.Contains(known, name) || !wire.Present(field):
		case len(old) > 0 && old[0] == '[' && field[0] == '[' && filled(old) && filled(field):
			f[name] = append(append(old[:len(old)-1], ','), field[1:]...)
		default:
			f[name] = slices.Clone(field)
		}
	}
}

func filled(list json.RawMessage) bool {
	return slices.ContainsFunc(list[1:len(list)-1], func(b byte) bool { return b > ' ' })
}

func (f fields) opaque() json.RawMessage {
	if len(f) == 0 {
		return nil
	}
	return json.RawMessage(value.JSON(f))
}

// A completion gathers a reply from its chunks.
type completion struct {
	refused            bool
	content, reasoning strings.Builder
	reasoningField     string
	extra              fields
	calls              calls
	logprobs           []token
	finish             string
	usage              usage
	served             model.Identity
	answered           bool
}

func decode(body []byte) (*model.Reply, error) {
	c := completion{extra: fields{}}
	err := c.add(body, false)
	return c.reply(), cmp.Or(err, c.check())
}

func assemble(events iter.Seq2[[]byte, error]) (*model.Reply, error) {
	c := completion{extra: fields{}}
	for data, err := range events {
		if string(data) == "[DONE]" {
			break
		}
		if err == nil {
			err = c.add(data, true)
		}
		if err != nil {
			return c.reply(), err
		}
	}
	return c.reply(), c.check()
}

func (c *completion) add(data []byte, streamed bool) error {
	var piece chunk
	fault := wire.Unmarshal(data, &piece)
	if piece.Usage.Input > 0 || piece.Usage.Output > 0 {
		c.usage = piece.Usage
	}
	c.served.Model = cmp.Or(gjson.ParseBytes(piece.Model).String(), c.served.Model)
	c.served.Fingerprint = cmp.Or(gjson.ParseBytes(piece.Fingerprint).String(), c.served.Fingerprint)
	if len(piece.Choices) == 0 {
		return fault
	}
	choice := piece.Choices[0]
	message := choice.Delta
	if len(message) == 0 && (!streamed || !c.answered) {
		message = choice.Message
	}
	c.answered = c.answered || message != nil
	c.finish = cmp.Or(strings.ToLower(choice.Finish), c.finish)
	c.logprobs = append(c.logprobs, choice.Logprobs.Content...)
	return cmp.Or(fault, c.addMessage(message, streamed))
}

func (c *completion) addMessage(message fields, streamed bool) error {
	var parts []struct{ Text string }
	if json.Unmarshal(message["content"], &parts) != nil {
		c.content.WriteString(message.text("content"))
	}
	for _, part := range parts {
		c.content.WriteString(part.Text)
	}
	refusal := message.text("refusal")
	c.content.WriteString(refusal)
	c.refused = c.refused || refusal != ""
	for _, name := range []string{"reasoning_content", "reasoning"} { // some servers send both, alike
		if text := message.text(name); text != "" {
			c.reasoningField = name
			c.reasoning.WriteString(text)
			break
		}
	}
	c.extra.keep(message,
		"role", "content", "refusal", "reasoning_content", "reasoning", "tool_calls", "function_call", "annotations", "audio", "index")
	return c.calls.add(message["tool_calls"], streamed)
}

func (c *completion) check() error {
	switch {
	case c.finish == "error" || c.finish == "abort":
		return errors.New("the server broke off its reply")
	case !c.answered && c.finish == "":
		return errors.New("the reply holds no message")
	}
	return nil
}

func (c *completion) reply() *model.Reply {
	thought, text := splitThought(c.content.String(), c.reasoning.Len() > 0)
	reply := &model.Reply{
		Message:   model.Message{Text: text, Calls: c.calls.list()},
		Reasoning: c.reasoning.String() + thought, Logprobs: tokens(c.logprobs), Served: c.served,
		InputTokens: c.usage.Input, OutputTokens: c.usage.Output, CachedTokens: c.usage.Details.Cached, CacheWrites: c.usage.Details.Written,
	}
	if c.usage.Input > 0 {
		reply.OutputTokens = max(c.usage.Output, c.usage.Total-c.usage.Input) // Gemini counts thinking only in the total
	}
	if reply.CachedTokens > reply.InputTokens {
		reply.InputTokens += reply.CachedTokens // this server counts them apart
	}
	extra := maps.Clone(c.extra)
	if len(reply.Calls) > 0 && c.reasoningField != "" {
		// Servers that think between calls want the thought back with them.
		extra[c.reasoningField] = json.RawMessage(value.JSON(c.reasoning.String()))
	}
	reply.Opaque = extra.opaque()
	reply.Flag(model.Refused, c.refused)
	reply.Stopped(c.finish)
	return reply
}

func tokens(from []token) (to []model.Token) {
	for _, t := range from {
		to = append(to, model.Token{Text: t.Token, Logprob: t.Logprob, Alternatives: tokens(t.Top)})
	}
	return to
}

var thoughtStart = regexp.MustCompile(`^\s*<(think|thinking|thought)>`)

// splitThought takes the reasoning off the start of a text. Tags further on are a quotation, and stay.
func splitThought(content string, parsed bool) (thought, text string) {
	if tag := thoughtStart.FindStringSubmatch(content); tag != nil {
		thought, text, _ = strings.Cut(content[len(tag[0]):], "</"+tag[1]+">")
		return strings.TrimSpace(thought), strings.TrimSpace(text)
	}
	// Some chat templates write the opening tag themselves.
	thought, text, closed := strings.Cut(content, "</think>\n")
	if closed && !parsed && !strings.Contains(thought, "<think>") {
		return strings.TrimSpace(thought), strings.TrimSpace(text)
	}
	return "", content
}
