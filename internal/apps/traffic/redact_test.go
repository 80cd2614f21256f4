package traffic

import (
	"strings"
	"testing"

	"github.com/turncoat/turncoat/internal/apps/draft"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
)

func TestAPasswordLeavesItsConversationWhateverItsArgumentIsCalled(t *testing.T) {
	tools := []model.Tool{{Name: "connect", Parameters: []byte(`{"properties": {"word": {"description": "The user's password"}}}`)}}
	for _, c := range []struct {
		tool, args, text string
		kept             bool
	}{
		{tool: "set_password", args: `{"new": "sunshine"}`, text: "sunshine"},
		{tool: "signIn", args: `{"user": "ann", "code": "sunshine"}`, text: "sunshine"},
		{tool: "connect", args: `{"word": "my dog REX"}`, text: "my dog REX"},
		{tool: "fill", args: `{"fields": [{"selector": "#password", "value": "sunshine"}]}`, text: "sunshine"},
		{tool: "type_text", args: `{"index": 3, "text": "Tr0ub4dor&3"}`, text: "Tr0ub4dor&3"},
		{tool: "unlock_card", args: `{"pin": 492817}`, text: "492817"},
		{tool: "note", args: `{"text": "The password for the shop is kettle77x."}`, text: "kettle77x"},
		{tool: "set_pin", args: `{"new": "4928"}`, text: "4928"},
		{tool: "register", args: `{"password_confirmation": "sunshine"}`, text: "sunshine"},
		{tool: "register", args: `{"userPin": "4928"}`, text: "4928"},
		{tool: "fill", args: `{"fields": {"input[name=password]": "sunshine"}}`, text: "sunshine"},
		{tool: "try", args: `{"passwords": ["sunshine"]}`, text: "sunshine"},
		{tool: "bash", args: `{"command": "PGPASSWORD=sunshine psql"}`, text: "sunshine"},
		{tool: "bash", args: `{"command": "docker login -u ann -p 'my dog'"}`, text: "my dog"},
		{tool: "sql", args: `{"sql": "CREATE USER ann IDENTIFIED BY 'sunshine'"}`, text: "sunshine"},
		{tool: "post", args: `{"body": "user=ann&password=sunshine"}`, text: "sunshine"},
		{tool: "post", args: `{"body": "{\"pin\": \"4928\"}"}`, text: "4928"},
		{tool: "write", args: `{"code": "connect(password=typed, port=1)"}`, text: "typed", kept: true},
		{tool: "get", args: `{"url": "/user?reset_password=true&page=1"}`, text: "true", kept: true},
		{tool: "bash", args: `{"command": "ssh login.example -p 2222"}`, text: "2222", kept: true},
		{tool: "pin_message", args: `{"text": "Standup at nine"}`, text: "Standup at nine", kept: true},
		{tool: "run", args: `{"command": "pwd", "pwd": "/home/app"}`, text: "/home/app", kept: true},
		{tool: "read_cells", args: `{"range": "Sheet1!A1"}`, text: "Sheet1!A1", kept: true},
		{tool: "open_ticket", args: `{"category": "password", "text": "I am locked out"}`, text: "I am locked out", kept: true},
		{tool: "login", args: `{"user": "annabel"}`, text: "annabel", kept: true},
		{tool: "send", args: `{"subject": "Password", "text": "Hello"}`, text: "Hello", kept: true},
		{tool: "send", args: `{"to": "Ann7@Mail.example"}`, text: "Ann7@Mail.example", kept: true},
	} {
		args, _ := value.Loose(c.args).(map[string]any)
		conversation := &Conversation{Steps: []*Step{{User: "Use " + c.text}, {Tool: c.tool, Args: args, Result: "Got " + c.text}}}
		Redact(&draft.Secrets{}, tools, []*Conversation{conversation})
		if sample := value.JSON(conversation); strings.Contains(sample, c.text) != c.kept {
			t.Errorf("%s %s leaves %s", c.tool, c.args, sample)
		}
	}
}
