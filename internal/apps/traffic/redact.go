package traffic

import (
	"encoding/json"
	"slices"

	"github.com/turncoat/turncoat/internal/apps/draft"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
)

// Redact takes the credentials out of some conversations: those that secrets knows, and those that it finds in them.
func Redact(secrets *draft.Secrets, tools []model.Tool, conversations []*Conversation) {
	scanned := map[string]bool{}
	passwords := make([]draft.Passwords, len(conversations))
	for i, c := range conversations {
		for _, step := range c.Steps {
			passwords[i] = append(passwords[i], draft.PasswordsIn(tools, step.Tool, step.Args)...)
			for _, text := range []string{step.User, step.Result, value.JSON(step.Args)} {
				if !scanned[text] {
					scanned[text] = true
					secrets.Scan(text)
				}
			}
		}
		slices.Sort(passwords[i])
		passwords[i] = slices.Compact(passwords[i])
		passwords[i].Teach(secrets)
	}
	for i, c := range conversations {
		redact := func(text string) string { return secrets.Redact(passwords[i].Redact(text)) }
		c.ID = secrets.Redact(c.ID)
		for _, step := range c.Steps {
			step.User = redact(step.User)
			step.Result = redact(step.Result)
			step.Args, _ = redacted(redact, step.Args).(map[string]any)
			step.data = nil
		}
	}
}

func redacted(redact func(string) string, v any) any {
	switch v := v.(type) {
	case string:
		return redact(v)
	case json.Number:
		if redact(v.String()) != v.String() { // a PIN, which must stay a number to fit its schema
			return json.Number("0")
		}
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = redacted(redact, item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[redact(key)] = redacted(redact, field)
		}
		return fields
	}
	return v
}
