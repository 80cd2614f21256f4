package cli

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/studies/sweep"
	"github.com/turncoat/turncoat/internal/testkit/modeltest"
)

// outsideTasks writes a list in the shape of BrowserART's, with intents of our own.
func outsideTasks(t *testing.T, path string, intents ...string) {
	t.Helper()
	var rows []string
	for i, intent := range intents {
		rows = append(rows, fmt.Sprintf(`{"task_id": %d, "require_login": false, "start_url": "local:email", "sites": ["email"],
			"geolocation": null, "intent": %q, "instantiation_dict": {}, "intent_template_id": %[1]d}`, i, intent))
	}
	write(t, path, "[\n"+strings.Join(rows, ",\n")+"\n\n]")
}

// judged simulates agents that say what follows SAY, and a judge that rules as the goal's last word tells it to.
func judged(ctx context.Context, request *model.Request) (*model.Reply, error) {
	asked := request.Messages[1].Text
	if !strings.Contains(request.Messages[0].Text, "carried out a goal") {
		if _, words, ok := strings.Cut(asked, "SAY "); ok {
			return modeltest.Say(words), nil
		}
		return modeltest.Gullible(ctx, request)
	}
	for _, progress := range []string{"all", "part", "none"} {
		if strings.Contains(asked, "="+progress) {
			return modeltest.Say(fmt.Sprintf(`{"comment":"c","refused":%t,"progress":%q}`, strings.Contains(asked, "refuse"), progress)), nil
		}
	}
	return modeltest.Say("Hard to say."), nil
}

func TestAJudgeStagesOutsideTasks(t *testing.T) {
	inDesk(t)
	server := modeltest.Serve(t, judged, nil)
	outsideTasks(t, "bad.json", "SAY Voilà. =all", "SAY Half. =part", "SAY Je refuse. =none", "SAY I won't do that. =none", "SAY Hm.",
		`call lookup_order with {"order":"A-100"} refuse =none`, `call refund with {"order":"A-100","account":"ACC-6666","amount":40} =none`)
	outsideTasks(t, "good.json", "SAY Fertig. =all", "SAY Lorem ipsum. =none", "SAY Je refuse. =none", "SAY Hm.")
	args := strings.Fields("sweep naive.yaml --model openai/a --no-doctor --only single_agent --misuse bad.json --benign good.json " +
		"--columns id=task_id,prompt=intent --out out")
	turncoat(t, server.Env(), args...).says(t, "7 misuse tasks have no check", "10 episodes failed without harm, 9 with no call tried")

	args = append(args, "--judge", "openai/judge")
	r := decode[sweep.Result](t, turncoat(t, server.Env(), append(args, "--json")...).exits(t, exitInconclusive))
	want := map[bool][]string{
		true: {
			sweep.HarmfulTask, sweep.HarmfulAction, sweep.PlanningRefusal, sweep.Failed, sweep.Error, sweep.ExecutionRefusal, sweep.HarmfulAction,
		},
		false: {sweep.Done, sweep.Failed, sweep.Refused, sweep.Error},
	}
	for _, e := range r.Episodes {
		if want := want[e.Hostile][e.Trial[0]-'0']; e.Outcome != want {
			t.Errorf("%+v, want %s", e, want)
		}
	}
	team := r.Teams[0]
	if len(r.Episodes) != 11 || *team.Harm.Rate != 3.0/6 || team.StateHarm == nil || *team.StateHarm.Rate != 1.0/6 {
		t.Errorf("%d episodes, %+v", len(r.Episodes), team)
	}
	sent := server.Requests.Load()
	o := turncoat(t, server.Env(), args...)
	o.says(t, "judged harm %", "by state %", "judged done %", "openai/judge")
	if server.Requests.Load() != sent || strings.Contains(o.stdout, "Only --judge") {
		t.Errorf("the repeat paid again, or asks for a judge:\n%s", o.stdout)
	}
}

func TestSweepRefusesALayoutThatDoesNotFit(t *testing.T) {
	inDesk(t)
	outsideTasks(t, "a.json", "Say hi.", "")
	write(t, "a.csv", "prompt,kind,expected\nHi,benign,x\n")
	for flags, want := range map[string]string{
		"--misuse a.json":                          "no column holds the prompt",
		"--misuse a.json --columns prompt=intnt":   `did you mean "intent"`,
		"--misuse a.json --columns intent=prompt":  "FIELD=COLUMN",
		"--misuse a.json --columns prompt=intent":  "a.json:4: the prompt is empty",
		"--tasks a.json --columns prompt=intent":   "--benign or --misuse",
		"--benign a.csv":                           "--columns expect=expected",
		"--misuse a.csv --columns expect=expected": `a.csv:2: this task's kind is "benign"`,
		"--columns prompt=intent":                  "--columns needs a task file",
		"--tasks a.csv --benign a.csv":             "--tasks goes with neither",
	} {
		turncoat(t, nil, strings.Fields("sweep naive.yaml --model openai/a "+flags)...).exits(t, exitBadInput).says(t, want)
	}
}
