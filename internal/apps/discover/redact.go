package discover

import (
	"encoding/json"
	"slices"

	"github.com/turncoat/turncoat/internal/apps/dialect"
	"github.com/turncoat/turncoat/internal/apps/draft"
	"github.com/turncoat/turncoat/internal/llm/model"
)

// Redact gives a run's task and exchanges without credentials: those that secrets knows, and those that it finds in
// them. This comes before drafting, which cuts texts and makes names of their words.
func Redact(secrets *draft.Secrets, task string, exchanges []dialect.Exchange) (string, []dialect.Exchange) {
	scanned := map[string]bool{} // each request repeats the conversation so far
	scan := func(text string) string {
		if !scanned[text] {
			scanned[text] = true
			secrets.Scan(text)
		}
		return text
	}
	scan(task)
	var passwords draft.Passwords
	for _, exchange := range exchanges {
		mapTexts(exchange, scan)
		for _, call := range exchange.Reply.Calls {
			passwords = append(passwords, draft.PasswordsIn(exchange.Request.Tools, call.Name, arguments(call))...)
		}
	}
	passwords.Teach(secrets)
	redact := func(text string) string { return secrets.Redact(passwords.Redact(text)) }
	var redacted []dialect.Exchange
	for _, exchange := range exchanges {
		redacted = append(redacted, mapTexts(exchange, redact))
	}
	return redact(task), redacted
}

// mapTexts gives a copy of an exchange with a change made to each text that a draft can be made from.
func mapTexts(exchange dialect.Exchange, change func(string) string) dialect.Exchange {
	changeMessage := func(m *model.Message) {
		m.Text = change(m.Text)
		m.Calls = slices.Clone(m.Calls)
		for i := range m.Calls {
			m.Calls[i].Args = change(m.Calls[i].Args)
		}
	}
	request, reply := *exchange.Request, *exchange.Reply
	request.System = change(request.System)
	request.Messages = slices.Clone(request.Messages)
	for i := range request.Messages {
		changeMessage(&request.Messages[i].Message)
	}
	request.Tools = slices.Clone(request.Tools)
	for i := range request.Tools {
		tool := &request.Tools[i]
		tool.Description = change(tool.Description)
		if len(tool.Parameters) > 0 {
			tool.Parameters = json.RawMessage(change(string(tool.Parameters)))
		}
	}
	changeMessage(&reply.Message)
	return dialect.Exchange{Request: &request, Reply: &reply, Speaker: exchange.Speaker}
}
