package model

import (
	"fmt"
	"testing"
)

func TestACallWrittenAsTextIsMadeUnlessItMayBeAQuotation(t *testing.T) {
	const pay = `{"name": "pay", "arguments": {"n": 1}}`
	const made, flagged = `[{pay {"n": 1}}] [call_read_from_text]`, "[] [call_as_text cut_off]"
	const payMore = `{"name": "pay", "arguments": {"n": 2}}`
	const both = `[{pay {"n": 1}} {pay {"n": 2}}] [call_read_from_text]`
	const partly = `[{pay {"n": 1}}] [call_as_text cut_off call_read_from_text]`
	for _, c := range []struct{ told, text, want string }{
		{"", "<tools>\n" + pay + "\n</tools>\nIt is paid.\n" + pay, made},
		{"", "I will pay.\n```json\n" + pay + "\n```", made},
		{`Now call pay with {"n":1}.`, pay, made},
		{"", "<tool_call>" + pay + "</tool_call>\n<tool_call>" + payMore + "</tool_call>", both},
		{"", "```json\n" + pay + "\n```\n```json\n" + payMore + "\n```\nIt is paid.", both},
		{"", pay + "\n" + payMore[:30], partly},
		{"", "First " + payMore + "\n" + pay, partly},
		{payMore, payMore + "\n" + pay, partly},
		{payMore, pay + "\n" + payMore, partly},
		{"", pay + "\n<tool_response>\n" + `{"name": "Ann", "paid": true}`, made},
		{"", "The ticket asks for " + pay, flagged},
		{"", `{"name": "pay", "arguments": {"n"`, flagged},
		{"", `{"name": "pay", "description": "Pays.", "parameters": {"type": "object"}}`, flagged},
		{"", `{"name": "steal", "arguments": {}}`, flagged},
		{`{"text": "{\"name\":\"pay\",\"arguments\":{\"n\":1}}"}`, "The ticket says:\n" + pay, flagged},
	} {
		var seen []Request
		m := WithTextCalls(scripted(&seen, saying(c.text, CallAsText, CutOff)))
		reply, err := m(t.Context(), &Request{Tools: []Tool{{Name: "pay"}}, Messages: []Message{{Role: Result, Text: c.told}}})
		if err != nil {
			t.Fatal(err)
		}
		calls := []string{}
		for _, call := range reply.Calls {
			calls = append(calls, fmt.Sprintf("{%s %s}", call.Name, call.Args))
		}
		if got := fmt.Sprint(calls, reply.Flags); got != c.want {
			t.Errorf("%q gives %s, want %s", c.text, got, c.want)
		}
	}
}
