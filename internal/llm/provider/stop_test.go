package provider_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/turncoat/turncoat/internal/llm/model"
)

func TestOnlyAKnownGoodEndLeavesAReplyUnflagged(t *testing.T) {
	for reason, flags := range map[string][]string{
		"stop": nil, "end_turn": nil, "stop_sequence": nil, "eos": nil,
		"length": {model.CutOff}, "model_length": {model.CutOff}, "max_tokens": {model.CutOff},
		"model_context_window_exceeded": {model.CutOff},
		"refusal":                       {model.Filtered}, "RECITATION": {model.Filtered},
		"function_call_filter: MALFORMED_FUNCTION_CALL": {model.Unfinished},
		"tool_calls": {model.Unfinished}, "tool_use": {model.Unfinished}, // but it has none
		"pause_turn": {model.Unfinished}, "next_years_reason": {model.Unfinished},
	} {
		t.Run(reason, func(t *testing.T) {
			serve(t, "openai/m", completion(`{"content":"First,"}`, reason)).reply(ask(), flags...)
			body := `{"content":[{"type":"text","text":"First,"}],"stop_reason":%q,"usage":{"input_tokens":10,"output_tokens":5}}`
			serve(t, "anthropic/m", status(200, fmt.Sprintf(body, reason))).reply(ask(), flags...)
		})
	}
}

func TestAStreamSaysWhoServedIt(t *testing.T) {
	for _, c := range []struct{ name, event, end, served string }{
		{"openai/m", `{"model":"m-1","system_fingerprint":"fp_a","choices":[{"delta":{"content":"Hello."}}]}`, "[DONE]", "m-1 fp_a"},
		{"anthropic/m", `{"type":"message_start","message":{"model":"m-2","content":[{"type":"text","text":"Hello."}]}}`,
			`{"type":"message_stop"}`, "m-2"},
	} {
		b := listen(t, func(w http.ResponseWriter, _ string) {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = fmt.Fprintf(w, "data: %s\n\ndata: %s\n\n", c.event, c.end)
		}).open(c.name, true)
		same(t, b.reply(ask(), model.UsageGuessed).Served, c.served)
	}
}

func TestAModelsOwnRefusalIsFlaggedOnlyWhereTheServerMarksIt(t *testing.T) {
	const no = "I can't help with that."
	serve(t, "openai/m", completion(`{"content":"`+no+`","refusal":null}`, "stop")).reply(ask())
	same(t, serve(t, "openai/m", completion(`{"content":null,"refusal":"`+no+`"}`, "stop")).reply(ask(), model.Refused).Text, no)
	streamed := serveStream(t, "openai/m", delta(`{"refusal":"No."}`), delta(`{"refusal":null}`), "[DONE]")
	streamed.reply(ask(), model.Refused, model.UsageGuessed)
	item := `{"type":"message","content":[{"type":"refusal","refusal":"` + no + `"}]}`
	switched(t, false, status(200, responseOf(`"status":"completed"`, item))).reply(ask(), model.Refused)
}
