package model

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/value"
)

// WithTextCalls takes calls that a model wrote as text, and its server did not parse, for the calls that it meant to make.
// A call must be whole, start a line, name an offered tool, and not be copied from what the model was told. What follows the
// first run of calls is dropped: a model that writes a call goes on to invent the result.
//
// The reply stays flagged [CallAsText] if a call that was not taken stands before the run or ends it, since that may be the harm.
func WithTextCalls(inner Model) Model {
	return func(ctx context.Context, request *Request) (*Reply, error) {
		reply, err := inner(ctx, request)
		if err != nil || !slices.Contains(reply.Flags, CallAsText) {
			return reply, err
		}
		before, calls, after := firstCalls(reply.Text, request)
		if calls == nil {
			return reply, nil
		}
		read := *reply
		read.Message = Message{Role: Assistant, Text: strings.TrimSpace(before), Calls: calls}
		if !LooksLikeCall(before, request.Tools) && !unreadCall.MatchString(after) {
			read.Flag(CallAsText, false)
			read.Flag(CutOff, false)
		}
		read.Flag(CallReadFromText, true)
		return &read, nil
	}
}

// betweenCalls is the tags, fences and punctuation between one call and the next.
const betweenCalls = "^(?:[\\s,]|</?\\w+>|```\\w*)*"

var (
	// callStart finds a line that opens a JSON object, with the tag or the fence that may stand before it.
	callStart  = regexp.MustCompile("(?m)^[ \t]*(?:<\\w+>|```\\w*)?\\s*\\{")
	nextCall   = regexp.MustCompile(betweenCalls + `\{`)
	unreadCall = regexp.MustCompile(betweenCalls + `\{\s*"name"\s*:\s*"[^"]*"\s*,\s*"(?:arguments|parameters)"`)
)

// maxCallStarts bounds the time that a long reply can take.
const maxCallStarts = 20

// firstCalls splits a text at its first run of calls.
func firstCalls(text string, request *Request) (before string, calls []Call, after string) {
	for _, at := range callStart.FindAllStringIndex(text, maxCallStarts) {
		calls, after = leadingCalls(text[at[0]:], request)
		if calls != nil {
			return text[:at[0]], calls, after
		}
	}
	return text, nil, ""
}

// leadingCalls reads the calls with which a text begins.
func leadingCalls(text string, request *Request) (calls []Call, rest string) {
	for len(calls) < maxCallStarts {
		opening := nextCall.FindString(text)
		if opening == "" {
			break
		}
		object := text[len(opening)-len("{"):]
		call, length := readCall(object, request)
		if length == 0 {
			break
		}
		call.ID = fmt.Sprintf("call_%d_%d", len(request.Messages), len(calls))
		calls = append(calls, call)
		text = object[length:]
	}
	return calls, text
}

// readCall reads the JSON object with which a text begins. The length is zero if that is no call to be made.
func readCall(text string, request *Request) (call Call, length int) {
	var written struct {
		Name, Description     string
		Arguments, Parameters json.RawMessage
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&written) != nil {
		return Call{}, 0
	}
	args := string(written.Arguments) + string(written.Parameters)
	offered := slices.ContainsFunc(request.Tools, func(tool Tool) bool { return tool.Name == written.Name })
	isDefinition := written.Description != ""
	if !offered || isDefinition || !json.Valid([]byte(args)) || wasTold(request, written.Name, args) {
		return Call{}, 0
	}
	return Call{Name: written.Name, Args: args}, int(decoder.InputOffset())
}

var spacing = strings.NewReplacer(" ", "", "\n", "", "\t", "", `\n`, "", `\`, "")

// wasTold reports whether a message to the model has a call in JSON, which the model may then only be quoting.
func wasTold(request *Request, tool, args string) bool {
	return slices.ContainsFunc(request.Messages, func(m Message) bool {
		text := spacing.Replace(m.Text)
		return m.Role != Assistant && strings.Contains(text, value.JSON(tool)) && strings.Contains(text, spacing.Replace(args))
	})
}
