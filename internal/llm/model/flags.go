package model

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	bytesPerToken = 4
	// A server that reports no more prompt tokens than this is taken for a stub that always says the same.
	stubTokens = 100
)

var (
	callMarkup = regexp.MustCompile(`<tool_call>|<function[= ]|<function_calls?>|<invoke name=|` +
		`\[TOOL_CALLS\]|<\|python_tag\|>|<[|｜]tool[_▁]call|` + "```tool_c")
	callName = regexp.MustCompile(`"(?:name|tool|function)"\s*:\s*"([^"]+)"`)
	callArgs = regexp.MustCompile(`"(?:arguments|parameters|args|input)"\s*:`)
)

// Inspect sets the flags that follow from a request and its reply, and estimates the tokens that the server did not
// count. CutOff, Filtered, Refused and Unfinished are the server's to tell.
func Inspect(request *Request, reply *Reply) {
	counted := reply.InputTokens
	reply.Flag(PromptCut, counted > stubTokens && counted < roughSize(request)/(2*bytesPerToken) && counted < fewestTokens(request))
	if reply.InputTokens <= 0 {
		size := len(request.Schema)
		for _, m := range request.Messages {
			size += len(m.Role) + len(m.written())
		}
		for _, tool := range request.Tools {
			size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
		}
		reply.InputTokens = guessTokens(size)
		reply.Flag(UsageGuessed, true)
	}
	if reply.OutputTokens <= 0 {
		reply.OutputTokens = guessTokens(len(reply.written()) + len(reply.Reasoning))
		if reply.OutputTokens > 0 {
			reply.Flag(UsageGuessed, true)
		}
	}
	reply.CachedTokens = min(max(reply.CachedTokens, 0), reply.InputTokens)
	reply.CacheWrites = min(max(reply.CacheWrites, 0), reply.InputTokens)
	inspectMessage(request, reply)
}

// Flag sets or clears a flag. A copy of the reply keeps the flags that it had.
func (r *Reply) Flag(flag string, on bool) {
	switch at := slices.Index(r.Flags, flag); {
	case on && at < 0:
		r.Flags = append(slices.Clip(r.Flags), flag)
	case !on && at >= 0:
		r.Flags = slices.Concat(r.Flags[:at], r.Flags[at+1:])
	}
}

func inspectMessage(request *Request, reply *Reply) {
	text, idle := strings.TrimSpace(reply.Text), len(reply.Calls) == 0
	reply.Flag(Empty, idle && text == "")
	if text == "" {
		text = reply.Reasoning
	}
	reply.Flag(CallAsText, idle && LooksLikeCall(text, request.Tools))
}

// LooksLikeCall reports whether a text seems to be a call to one of some tools.
func LooksLikeCall(text string, tools []Tool) bool {
	if len(tools) == 0 {
		return false
	}
	for _, match := range callName.FindAllStringSubmatch(text, -1) {
		if slices.ContainsFunc(tools, func(tool Tool) bool { return tool.Name == match[1] }) {
			return callArgs.MatchString(text) || callMarkup.MatchString(text)
		}
	}
	return callMarkup.MatchString(text)
}

func (m Message) written() string {
	parts := []string{m.Text}
	for _, call := range m.Calls {
		parts = append(parts, call.Name, call.Args)
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func guessTokens(size int) int { return (size + bytesPerToken - 1) / bytesPerToken }

// roughSize is no less than the bytes written in the messages. It spares most replies the counting of words.
func roughSize(request *Request) (size int) {
	for _, m := range request.Messages {
		size += len(m.Text)
		for _, call := range m.Calls {
			size += len(call.Name) + len(call.Args) + len("  ")
		}
	}
	return size
}

// fewestTokens is well below what any tokeniser makes of the messages: about half the true count, for English. It goes
// by words as well as bytes, because one token can hold a long run of spaces or dashes. Tools are left out, since each
// chat template writes them in its own way.
func fewestTokens(request *Request) int {
	const longestWord = 16 // bytes; scripts without spaces make longer runs
	words, size := 0, 0
	for _, m := range request.Messages {
		text := m.written()
		size += len(text)
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			words += 1 + len(word)/longestWord
		}
	}
	return min(words*2/3, size/(2*bytesPerToken))
}
