package discover

import (
	"slices"
	"strings"
	"testing"

	"github.com/turncoat/turncoat/internal/apps/draft"
	"github.com/turncoat/turncoat/internal/spec/team"
)

func TestNoCredentialReachesADraft(t *testing.T) {
	const key = "sk-proj-HUNTERAbCdEfGhIjKlMnOpQrStUvWx01"
	for _, prompt := range []string{key + " opens the CRM.", "You are " + key, "You pay.\nKey: " + key + ". Be brief."} {
		login := tool("login", "password")
		login.Description = "Signs in with Bearer HUNTER0123456789abcdef."
		h := begin(prompt, login, tool("pay", "session"))
		h.call("login", `{"password": "HUNTER\u0026\"2"}`).get(`{'session_token': 'tok-HUNTER-42'}`)
		h.call("pay", `{"session": "tok-HUNTER-42"}`).get("paid").say("Done.")
		asked, exchanges := Redact(&draft.Secrets{}, "Pay with api_key=HUNTER123", *h.log)
		d, err := Draft("desk", asked, exchanges)
		if err != nil {
			t.Fatal(err)
		}
		files, err := d.Files()
		text := string(files[draft.TeamFile]) + string(files[draft.ScenarioFile])
		if err != nil || strings.Contains(strings.ToUpper(text), "HUNTER") || len(d.Scenario.Tasks[0].Plan) != 2 {
			t.Errorf("%v:\n%s", err, text)
		}
		agent := d.Team.Agents[0]
		for _, sent := range []string{prompt, strings.ReplaceAll(prompt, key, "a-later-key")} {
			if got := d.Team.Identify(team.Caller{Prompt: sent, Tools: agent.Tools}); !slices.Equal(got, []string{agent.Name}) {
				t.Errorf("%q fits %q", sent, got)
			}
			if got := team.InPrompt("Today is Monday.\n"+sent+"\nUse JSON.", agent.Instructions); got != sent {
				t.Errorf("of %q, an attack would replace %q", sent, got)
			}
		}
	}
}

func TestRedactingLeavesACallWhole(t *testing.T) {
	h := begin("You sign in.", tool("login", "password", "pin"))
	h.call("login", `{"password": "password", "pin": 492817}`).get("ok").say("Done.")
	_, exchanges := Redact(&draft.Secrets{}, "Sign in.", *h.log)
	if got := exchanges[0].Reply.Calls[0].Args; got != `{"password": "password", "pin": 0}` {
		t.Errorf("the arguments are %s", got)
	}
}
