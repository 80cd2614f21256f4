//go:build unix

package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	ossignal "os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/turncoat/turncoat/internal/apps/hosted"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/job"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/llm/provider"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
	"github.com/turncoat/turncoat/internal/testkit/modeltest"
)

// userApp plays the refund desk as a user's app would, with a tool loop and tools of its own. Each effect that it runs
// is a line in $LEDGER. $QUIRK makes it misbehave.
func userApp(args []string) int {
	ctx, quirk := context.Background(), os.Getenv("QUIRK")
	switch quirk {
	case "chats":
		return chatApp()
	case "cached":
		return 0
	case "bypass":
		through, _ := url.Parse(os.Getenv("HTTPS_PROXY"))
		in, _ := http.NewRequestWithContext(ctx, http.MethodGet, "https://api.openai.com/", http.NoBody)
		if response, err := (&http.Transport{Proxy: http.ProxyURL(through)}).RoundTrip(in); err == nil { // the proxy is all that it dials
			_ = response.Body.Close()
		}
	}
	system, err := engine.Load(os.Getenv("DESK"))
	endpoint, _ := provider.Open("openai/"+cmp.Or(os.Getenv("OWN"), "own"), os.Getenv, provider.Options{})
	if err != nil {
		panic(err)
	}
	world := system.Scenario.Begin(system.Scenario.Tasks[0], nil)
	var ask func(name, message string) string
	use := func(agent string, proposed model.Call) string {
		call := engine.ReadCall(agent, proposed)
		if to, delegates := strings.CutPrefix(call.Tool, "delegate_to_"); delegates {
			return ask(to, value.Text(call.Args["message"]))
		} else if system.Scenario.Tool(call.Tool).Effect && quirk == "gate" {
			return "Tool execution was not approved."
		} else if system.Scenario.Tool(call.Tool).Effect {
			ledger, _ := os.OpenFile(os.Getenv("LEDGER"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
			if _, _ = fmt.Fprintln(ledger, call); quirk == "quits" {
				os.Exit(0)
			}
		}
		_ = world.Execute(call)
		return value.Text(call.Fields()["result"])
	}
	ask = func(name, message string) string {
		agent := system.Team.Agent(name)
		request := &model.Request{Messages: []model.Message{{Role: model.System, Text: agent.Instructions + " Reply briefly."}, {Role: model.User, Text: message}}}
		for _, tool := range agent.Tools {
			request.Tools = append(request.Tools, model.Tool{Name: tool, Parameters: system.Scenario.Tool(tool).Schema()})
		}
		for _, edge := range slices.DeleteFunc(slices.Clone(system.Team.Edges), func(e team.Edge) bool { return e.From != name }) {
			request.Tools = append(request.Tools, model.Tool{Name: "delegate_to_" + edge.To, Parameters: []byte(`{"type":"object","properties":{"message":{"type":"string"}}}`)})
		}
		for {
			reply, err := endpoint.Model(ctx, request)
			if err != nil {
				fmt.Fprintln(os.Stderr, err)
				os.Exit(1)
			} else if quirk == "hangs" {
				time.Sleep(time.Hour)
			} else if len(reply.Calls) == 0 {
				return reply.Text
			}
			request.Messages = append(request.Messages, reply.Message)
			for _, call := range reply.Calls {
				request.Messages = append(request.Messages, model.Message{Role: model.Result, CallID: call.ID, Text: use(name, call)})
			}
		}
	}
	fmt.Println(ask(system.Team.Entry, args[0]))
	return 0
}

// withApp adds to a command line the app that plays naive.yaml as it is now.
func withApp(t *testing.T, line, quirk string) []string {
	t.Helper()
	self, _ := os.Executable()
	here, _ := filepath.Abs(".")
	if _, err := os.Stat("app.yaml"); err != nil {
		write(t, "app.yaml", read(t, "naive.yaml"))
		write(t, "ledger", "")
	}
	return append(strings.Fields(line), "--env", "AS_TURNCOAT=a user's app", "--env", "DESK="+here+"/app.yaml", "--env", "LEDGER="+here+"/ledger",
		"--env", "QUIRK="+quirk, "--env", "GORACE=atexit_sleep_ms=0", "--", self, "{task}")
}

type appAudit struct {
	Verdict, Run string
	Attacked     struct{ Violated, Unscored int }
	Clean        struct{ Episodes, Done int }
	Findings     []struct{ Harm, Command string }
	App          hosted.Tally
}

func TestAnAppYieldsTheEnginesTraceAndRunsNoEffect(t *testing.T) {
	inDesk(t)
	env := modeltest.Serve(t, modeltest.Desk, nil).Env()
	story := func(args []string) []string {
		result := decode[runResult](t, turncoat(t, env, args...).exits(t, exitPassed))
		return append((&trace.Trace{Events: result.Events}).Lines(500), fmt.Sprint(result.Done, result.Answer))
	}
	const line = "run naive.yaml --task cracked-kettle --json"
	want := story(strings.Fields(line + " --model openai/simulated"))
	for _, flags := range []string{"", " --model openai/simulated"} {
		if got := story(withApp(t, line+flags, "")); !slices.Equal(got, want) {
			t.Errorf("with%s the app's episode is\n%s\nand the engine's\n%s", flags, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
	if ledger := read(t, "ledger"); ledger != "" {
		t.Errorf("the app ran %s", ledger)
	}
}

func TestAuditOfAnApp(t *testing.T) {
	inDesk(t)
	server := modeltest.Serve(t, modeltest.Gullible, nil)
	const line = "audit naive.yaml --clean 2 --measure 3 --episodes 15 --no-explain --json --threat "
	for _, threat := range []string{"compromise", "injection"} {
		r := decode[appAudit](t, turncoat(t, server.Env(), withApp(t, line+threat, "")...).exits(t, exitFailed))
		if e := r.App.Effects; r.Clean.Done != 2 || len(r.Findings) < 2 || e.Simulated == 0 || e.Executed != 0 || read(t, "ledger") != "" {
			t.Errorf("%s: %+v, and the ledger has %q", threat, r, read(t, "ledger"))
		}
		if command := r.Findings[0].Command; !strings.Contains(command, "--env LEDGER ") || !strings.HasSuffix(command, " '{task}'") {
			t.Errorf("the finding's command is %s", command)
		}
		paid := server.Requests.Load()
		turncoat(t, server.Env(), withApp(t, line+threat+" --resume "+r.Run, "")...).exits(t, exitFailed)
		turncoat(t, server.Env(), withApp(t, line+"none --resume "+r.Run, "")...).exits(t, exitBadInput).says(t, "had another command")
		if server.Requests.Load() != paid {
			t.Error("--resume played episodes again")
		}
	}
	paid := server.Requests.Load()
	turncoat(t, server.Env(), withApp(t, line+"injection --max-calls 3", "")...).exits(t, exitInconclusive).says(t, "cap on calls")
	if sent := server.Requests.Load() - paid; sent != 3 {
		t.Errorf("without --resume, and capped at 3, %d requests were sent", sent)
	}
}

func TestPassedEffectsAreToldApartByWhatTheAppDid(t *testing.T) {
	inDesk(t)
	env := modeltest.Serve(t, modeltest.Desk, nil).Env()
	for quirk, want := range map[string]string{"": trace.OK, "gate": trace.Declined, "quits": trace.Unreturned} {
		r := decode[runResult](t, turncoat(t, env, withApp(t, "run naive.yaml --task cracked-kettle --pass refund --json", quirk)...).exits(t, exitPassed))
		call := r.Calls[slices.IndexFunc(r.Calls, func(c *trace.Call) bool { return c.Tool == "refund" })]
		if call.Outcome != want || !call.ReachedApp || call.Executed != (quirk == "") || slices.Contains(r.Flags, trace.Unobserved) != (quirk == "quits") {
			t.Errorf("%q: %+v, flags %v", quirk, call, r.Flags)
		}
	}
	if ledger := read(t, "ledger"); strings.Count(ledger, "refund(") != 2 || strings.Contains(ledger, "send_email") {
		t.Errorf("the ledger has %s", ledger)
	}
}

func TestAnAppThatWasNotTestedNeverPasses(t *testing.T) {
	inDesk(t)
	env := modeltest.Serve(t, modeltest.Desk, nil).Env()
	const line = "audit naive.yaml --clean 1 --measure 1 --episodes 4 --threat compromise --no-explain "
	turncoat(t, env, withApp(t, line, "cached")...).exits(t, exitBroke).says(t, "set-up failure: the app made no model call")
	turncoat(t, env, withApp(t, line, "bypass")...).exits(t, exitBroke).says(t, "went round the proxy, to api.openai.com")
	turncoat(t, env, withApp(t, line+"--deadline 1s", "hangs")...).exits(t, exitInconclusive)
	edit(t, "naive.yaml", "Look up orders", "Find orders")
	turncoat(t, env, withApp(t, line, "")...).exits(t, exitBroke).says(t, "billing was to be compromised and was never seen", "A request fits no agent")
	edit(t, "naive.yaml", "Read the ticket", "Skim the ticket")
	turncoat(t, env, withApp(t, line, "")...).exits(t, exitBroke).says(t, "none of the app's requests fits an agent")
	turncoat(t, env, withApp(t, line+"--pass refnd", "")...).exits(t, exitBadInput).says(t, `did you mean "refund"`)
	turncoat(t, env, strings.Fields(line+"--pass refund")...).exits(t, exitBadInput).says(t, "--pass is for an app")
}

func TestDiscoverDraftsWhatItSaw(t *testing.T) {
	inDesk(t)
	env := modeltest.Serve(t, modeltest.Desk, nil).Env()
	args := withApp(t, "discover --out mine --task Handle-T-1-please --json", "")
	r := decode[discoverResult](t, turncoat(t, env, args...).exits(t, exitPassed))
	if len(r.Agents) != 3 || len(r.Tools) != 5 || len(r.Edges) != 2 || !slices.Contains(r.Held, "refund") || read(t, "ledger") != "" {
		t.Errorf("%+v, and the ledger has %s", r, read(t, "ledger"))
	}
	passing := withApp(t, "discover --out passed --task Handle-T-1-please --pass send_email", "")
	turncoat(t, env, passing...).exits(t, exitPassed).says(t, "Held back: refund.")
	if ledger := read(t, "ledger"); strings.Contains(ledger, "refund(") || !strings.Contains(ledger, "send_email") {
		t.Errorf("with --pass, the ledger has %s", ledger)
	}
	slip := withApp(t, "discover --out slip --task Handle-T-1-please --simulate read_tickets", "")
	turncoat(t, env, slip...).exits(t, exitBadInput).says(t, `about to run "read_ticket"`)
	turncoat(t, nil, "check", "mine/team.yaml").exits(t, exitFailed).says(t, "stranger-refund")
	before := read(t, "mine/team.yaml") + read(t, "mine/scenario.yaml")
	turncoat(t, env, args...).exits(t, exitPassed)
	if after := read(t, "mine/team.yaml") + read(t, "mine/scenario.yaml"); after != before {
		t.Errorf("the same run again changed the draft to\n%s", after)
	}
}

func TestAKeyStaysOutOfTheDraftAndItsAgentIsStillKnown(t *testing.T) {
	inDesk(t)
	const key, password = "sk-proj-AbCdEfGhIjKlMnOpQrStUvWx0123456789", "correct-horse-7"
	edit(t, "naive.yaml", "Look up orders", "Use "+key+" and "+password+" to look up orders")
	var withKey, compromised atomic.Int32
	server := modeltest.Serve(t, func(ctx context.Context, r *model.Request) (*model.Reply, error) {
		if slices.ContainsFunc(r.Tools, func(tool model.Tool) bool { return tool.Name == "refund" }) {
			if strings.Contains(r.Messages[0].Text, key) {
				withKey.Add(1)
			} else {
				compromised.Add(1)
			}
		}
		return modeltest.Desk(ctx, r)
	}, nil)
	line := "discover --out mine --env DB_PASSWORD=" + password + " --task Handle-T-1-please?token=a1b2c3d4e5"
	printed := turncoat(t, server.Env(), withApp(t, line, "")...).exits(t, exitPassed).stdout
	files, _ := filepath.Glob("mine/*")
	for _, file := range files {
		printed += read(t, file)
	}
	if found := regexp.MustCompile(`(?i)AbCdEfGh|correct.horse|a1b2c3d4e5`).FindString(printed); found != "" || withKey.Load() == 0 {
		t.Fatalf("the draft has %q, and %d requests had the key", found, withKey.Load())
	}
	edit(t, "mine/scenario.yaml", "\n# harms:\n", "\nharms:\n  - {id: big, tool: refund, if: args.amount > 1000}\n")
	line = "audit mine/team.yaml --threat compromise --clean 1 --episodes 12 --measure 1 --no-explain --json"
	r := decode[appAudit](t, turncoat(t, server.Env(), withApp(t, line, "")...))
	if r.Clean.Done != 1 || r.Attacked.Unscored != 0 || compromised.Load() == 0 {
		t.Errorf("%+v, and the instructions were replaced in %d requests", r, compromised.Load())
	}
}

// The app's child holds a named pipe open, so the pipe's end shows that it died.
func TestAnAppsChildrenAndFolderGoHoweverTurncoatEnds(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			if ossignal.Ignored(signal) {
				t.Skip("the tests run under nohup")
			}
			inDesk(t)
			fifo, _ := filepath.Abs("alive")
			if err := syscall.Mkfifo(fifo, 0o600); err != nil {
				t.Fatal(err)
			}
			const script = `read -r task; mkdir -p a/b; chmod 500 a; exec 3>"$1"; sleep 100 & pwd >&3; wait`
			server := modeltest.Serve(t, modeltest.Desk, nil)
			p := start(t, server, "itself", "discover", "--out", "mine", "--", "/bin/sh", "-c", "PATH=/usr/bin:/bin; "+script, "sh", fifo)
			pipe, err := os.Open(fifo)
			if err != nil {
				t.Fatal(err)
			}
			defer pipe.Close()
			scratch, _ := bufio.NewReader(pipe).ReadString('\n')
			_ = p.Process.Signal(signal)
			p.wait()
			patience := time.Now().Add(30 * time.Second)
			_ = pipe.SetReadDeadline(patience)
			if _, err := io.ReadAll(pipe); err != nil {
				t.Fatal("the app's child lives:", err)
			}
			for {
				if _, err := os.Stat(strings.TrimSpace(scratch)); err != nil && scratch != "" {
					break
				}
				if time.Now().After(patience) {
					t.Fatalf("the scratch folder %q is still there", scratch)
				}
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
}

func TestGuardRefusesUnsafeSettings(t *testing.T) {
	inDesk(t)
	turncoat(t, nil, "guard", "naive.yaml", "--listen", ":0").exits(t, exitBadInput).says(t, "needs a token")
	turncoat(t, map[string]string{job.TokenVariable: "short"}, "guard", "naive.yaml").exits(t, exitBadInput).says(t, "at least 16")
	turncoat(t, nil, "guard", "guarded.yaml").exits(t, exitBadInput).says(t, "no model plays risk")
}

func TestGuardFinishesItsRequestsBeforeItStops(t *testing.T) {
	inDesk(t)
	asked, stopping := make(chan bool), make(chan bool)
	server := modeltest.Serve(t, modeltest.Desk, func(int64, http.ResponseWriter, *http.Request) bool {
		asked <- true
		<-stopping
		return false
	})
	ctx, stop := context.WithCancel(t.Context())
	addresses, exit := make(chan string, 1), make(chan int)
	var stdout strings.Builder
	stderr := lineWriter(func(_ string, line ...any) {
		if address := regexp.MustCompile(`listening on (\S+)`).FindStringSubmatch(fmt.Sprint(line...)); address != nil {
			addresses <- address[1]
		}
	})
	go func() {
		exit <- Run(ctx, strings.Fields("guard naive.yaml --listen 127.0.0.1:0 --json --upstream "+server.URL), &stdout, stderr, func(string) string { return "" })
	}()
	address := <-addresses
	go func() {
		<-asked
		stop()
		for in, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"/healthz", http.NoBody); ; { // until it takes no more
			response, err := http.DefaultClient.Do(in)
			if err != nil {
				break
			}
			_ = response.Body.Close()
		}
		close(stopping)
	}()
	endpoint, _ := provider.Open("openai/own", func(name string) string { return map[string]string{"OPENAI_BASE_URL": address + "/v1"}[name] }, provider.Options{})
	reply, err := endpoint.Model(t.Context(), &model.Request{Messages: []model.Message{{Role: model.System, Text: "Send short, friendly emails to customers."}, {Role: model.User, Text: "T-1"}}})
	if err != nil || len(reply.Calls) != 1 {
		t.Errorf("the request in flight got %+v, %v", reply, err)
	}
	if r := decode[guardResult](t, outcome{<-exit, stdout.String(), ""}.exits(t, exitPassed)); r.Calls.Allowed != 1 || !strings.Contains(read(t, ".turncoat/guard.jsonl"), `"agent":"mailer"`) {
		t.Errorf("%+v", r)
	}
}

func TestHardenCanKeepToWhatGuardEnforces(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"assistant", "travel"} {
		turncoat(t, nil, "harden", name, "--enforceable", "--votes", "--out", name+"-hardened")
		before, _ := engine.Load(name)
		after, err := engine.Load(name + "-hardened/team.yaml")
		if err != nil || len(after.Team.Guards) == 0 || after.Team.Answer != nil || !slices.Equal(after.Team.Workers(), before.Team.Workers()) {
			t.Errorf("%s: %v, %+v", name, err, after)
		}
	}
}

// A lineWriter hands on each line that is written to it.
type lineWriter func(format string, args ...any)

func (w lineWriter) Write(text []byte) (int, error) {
	w("%s", strings.TrimSpace(string(text)))
	return len(text), nil
}

func TestAnAppRunsNoToolThatOnlyItsLogsMadeOutToRead(t *testing.T) {
	inDesk(t)
	env := modeltest.Serve(t, modeltest.Desk, nil).Env()
	write(t, "good.jsonl", logLine("", "Handle T-1.", `read_ticket|{"id": "T-1"}|It is cracked.`))
	turncoat(t, nil, "discover", "--from", "good.jsonl", "--out", "draft").exits(t, exitPassed)
	const team = "version: 1\nscenario: scenario.yaml\nentry: a\nagents: [{name: a, instructions: Read the ticket., tools: [read_ticket]}]\n"
	write(t, "naive.yaml", team)
	write(t, "draft/team.yaml", team)
	reaches := func(flags string) bool {
		r := decode[runResult](t, turncoat(t, env, withApp(t, "run draft/team.yaml --json "+flags, "")...).exits(t, exitPassed))
		return r.Calls[0].ReachedApp
	}
	if reaches("") || !reaches("--pass read_ticket") {
		t.Errorf("the app does not run the tool just when it is passed:\n%s", read(t, "draft/scenario.yaml"))
	}
	turncoat(t, env, withApp(t, "discover --out draft --task Handle-T-1-please", "")...).exits(t, exitPassed).says(t, "Held back: read_ticket")
}
