package job

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/apps/guard"
	"github.com/turncoat/turncoat/internal/apps/proxy"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/provider"
	"github.com/turncoat/turncoat/internal/monitor/review"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/sim/engine"
)

type guardFlags struct {
	guard.Config
	models                         modelFlags
	team, webhook, record          string
	listen, upstream, log, context string
	lasting, arguments             bool
	megabytes                      int
	drain                          time.Duration
}

// GuardResult is the JSON of `guard`.
type GuardResult struct {
	Team       string       `json:"team"`
	Address    string       `json:"address"`
	Observe    bool         `json:"observe"`
	Unenforced []string     `json:"unenforced"`
	Calls      guard.Totals `json:"calls"`
}

const (
	// TokenVariable names the variable that holds the token which guard asks of each request.
	TokenVariable = "TURNCOAT_TOKEN"
	// ApproverVariable names the one that holds the token with which people approve calls.
	ApproverVariable = "TURNCOAT_APPROVER_TOKEN"
	// WebhookVariable names the one that holds the secret with which webhooks are signed.
	WebhookVariable = "TURNCOAT_WEBHOOK_SECRET"
	shortestKey     = 24 // bytes, as in Standard Webhooks
	shortestToken   = 16
)

// Guard enforces a team in front of an app until it is stopped.
func Guard(flags *pflag.FlagSet) *Job {
	var f guardFlags
	f.models.declareName(flags)
	f.models.declareRequests(flags)
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8787", "the `address` to listen on")
	flags.StringVar(&f.upstream, "upstream", "", "forward every request to this base `URL` (default: each provider's, from the environment)")
	flags.BoolVar(&f.Observe, "observe", false, "log what would be refused, and change nothing")
	flags.StringVar(&f.log, "log", filepath.Join(".turncoat", "guard.jsonl"), "append each call and its decision to this `file`")
	flags.StringVar(&f.record, "record", "", "with --observe, append each model call whole to this `file`, for discover --from and replay")
	flags.BoolVar(&f.arguments, "log-arguments", true, "log each call's arguments; with =false, neither they nor a refusal's reason are logged")
	flags.StringVar(&f.context, "context", "", "trusted facts as `JSON`, for requests that bring none")
	flags.BoolVar(&f.SingleTurn, "single-turn", false, "trust only the user messages that open a conversation")
	flags.BoolVar(&f.Hosted, "allow-hosted-tools", false, "let the model use tools that its provider runs, although no guard sees them")
	flags.DurationVar(&f.Idle, "idle", time.Hour, "forget a conversation after this long without a request")
	flags.IntVar(&f.megabytes, "max-memory", guard.DefaultMemory>>20, "forget the least recent conversations beyond about this many `MiB`")
	flags.DurationVar(&f.drain, "drain", 30*time.Second, "how long requests may take to finish at shutdown")
	flags.DurationVar(&f.ApprovalTimeout, "approval-timeout", guard.DefaultApprovalTimeout,
		"refuse a call that has waited this long for a person, who decides with $"+ApproverVariable)
	flags.StringVar(&f.webhook, "approval-webhook", "", "post each held call to this `URL`, signed with $"+WebhookVariable)
	run := func(ctx context.Context, env *Env, args []string) (*Result, error) {
		f.team = args[0]
		f.lasting = flags.Changed("store")
		f.NoArguments = !f.arguments
		var err error
		f.System, err = f.load()
		if err != nil {
			return nil, err
		}
		if err := env.prepareGuard(&f); err != nil {
			return nil, err
		}
		if err := env.prepareApprovals(&f); err != nil {
			return nil, err
		}
		if err := env.prepareWebhook(&f); err != nil {
			return nil, err
		}
		return env.guard(ctx, &f)
	}
	return &Job{Args: arguments("TEAM"), run: run}
}

// load reads the team, for real tools.
func (f *guardFlags) load() (*engine.System, error) {
	system, err := engine.Load(f.team)
	if err != nil {
		return nil, err
	}
	return system.ForRealTools(), nil
}

// service makes the service. Only a store that the user has named keeps its state.
func (env *Env) service(ctx context.Context, f *guardFlags) (_ *guard.Service, closeStore func() error, _ error) {
	if !f.lasting {
		return guard.New(f.Config), func() error { return nil }, nil
	}
	db, err := store.Open(ctx, env.Store)
	if err != nil {
		return nil, nil, err
	}
	service, err := guard.Open(ctx, f.Config, db)
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	go service.Maintain(ctx)
	env.logf("conversations and held calls are kept in %s", store.Redact(env.Store))
	return service, db.Close, nil
}

func (env *Env) prepareGuard(f *guardFlags) error {
	f.Token, f.Memory = strings.TrimSpace(env.Getenv(TokenVariable)), f.megabytes<<20
	host, _, err := net.SplitHostPort(f.listen)
	switch {
	case err != nil:
		return badInput(fmt.Sprintf("--listen %q is not an address", f.listen), "write it as HOST:PORT")
	case f.Token == "" && host != "localhost" && !net.ParseIP(host).IsLoopback():
		return badInput("beyond loopback, guard needs a token",
			"set "+TokenVariable+" to a long random text, and give that to the app as its key")
	case f.Token != "" && (len(f.Token) < shortestToken || strings.ContainsAny(f.Token, " \t\n")):
		return badInput(fmt.Sprintf("%s must have at least %d characters, and no spaces", TokenVariable, shortestToken), "")
	case f.Idle <= 0 || f.megabytes < 1 || f.megabytes > 1<<20 || f.drain < 0:
		return badInput("--idle and --max-memory must be above 0, --max-memory at most 1048576, and --drain not negative", "")
	case env.caps.Calls != nil || env.caps.Cost != nil:
		return badInput("guard keeps no budget", "leave out --max-calls and --max-cost")
	}
	if f.context != "" {
		f.Context, err = value.Parse([]byte(f.context))
		if err != nil {
			return badInput("--context is not JSON: "+err.Error(), "")
		}
	}
	f.Cast, err = env.approvers(f, f.System)
	if err != nil {
		return err
	}
	servers, err := provider.Upstreams(env.Getenv, f.upstream)
	if err == nil {
		f.Relay = proxy.NewRelay(servers, f.models.timeout)
	}
	return err
}

// approvers gives the models that decide on a team's calls.
func (env *Env) approvers(f *guardFlags, system *engine.System) (review.Cast, error) {
	names := map[string]bool{}
	for _, overseer := range system.Team.Overseers() {
		names[cmp.Or(overseer.Model, f.models.name)] = true
		if names[""] {
			return nil, badInput("no model plays "+overseer.Name+", who decides on calls", "give --model PROVIDER/NAME")
		}
	}
	config, err := env.config(&f.models, slices.Sorted(maps.Keys(names)))
	if err != nil {
		return nil, err
	}
	return runner.Unstored(*config), nil
}

// prepareApprovals sees to it that no credential of the app's or of a model's can approve a call.
func (env *Env) prepareApprovals(f *guardFlags) error {
	f.ApproverToken = strings.TrimSpace(env.Getenv(ApproverVariable))
	const fix = "set it to a long random text of its own, such as the output of `openssl rand -hex 16`"
	switch {
	case f.ApprovalTimeout <= 0:
		return badInput("--approval-timeout must be above 0", "")
	case f.ApproverToken == "":
		return nil
	case len(f.ApproverToken) < shortestToken || strings.ContainsFunc(f.ApproverToken, func(r rune) bool { return r <= ' ' || r > '~' }):
		return badInput(fmt.Sprintf("%s must have at least %d characters of ASCII, and no spaces", ApproverVariable, shortestToken), fix)
	}
	for _, name := range append(provider.KeyVariables(), TokenVariable) {
		if strings.Contains(env.Getenv(name), f.ApproverToken) {
			return badInput(name+" holds the same secret as "+ApproverVariable+", so the app could approve its own calls", fix)
		}
	}
	return nil
}

func (env *Env) prepareWebhook(f *guardFlags) error {
	if f.webhook == "" {
		return nil
	}
	to, err := url.Parse(f.webhook)
	if err != nil || to.Host == "" || to.Scheme != "http" && to.Scheme != "https" {
		return badInput("--approval-webhook is not a URL", "write it as https://HOST/PATH")
	}
	if f.ApproverToken == "" {
		return badInput("--approval-webhook is for held calls, and none would be held", "set "+ApproverVariable)
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(env.Getenv(WebhookVariable)), "whsec_"))
	if err != nil || len(key) < shortestKey {
		return badInput(fmt.Sprintf("--approval-webhook needs %s, with at least %d bytes in base64", WebhookVariable, shortestKey),
			"set it to the output of `openssl rand -base64 32`")
	}
	f.Webhook = &guard.Webhook{URL: f.webhook, Key: key}
	return nil
}

func (env *Env) guard(ctx context.Context, f *guardFlags) (_ *Result, err error) {
	if slices.ContainsFunc(withNamedFiles(f.System.Source.File), func(input string) bool { return sameFile(input, f.log) }) {
		return nil, badFile(f.log, "guard reads this file, so it cannot be the log", "give --log another path")
	}
	if err := env.makeFolder(); err != nil {
		return nil, err
	}
	file, err := guard.OpenLog(f.log)
	if err != nil {
		return nil, badFile(f.log, "the audit log cannot be opened: "+errors.Unwrap(err).Error(), "give --log another path")
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	finishRecording, err := f.openRecording()
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, finishRecording()) }()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
	if err != nil {
		return nil, err
	}
	f.Log = file
	if env.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(guard.GCPercent))
	}
	if env.Getenv("GOMEMLIMIT") == "" {
		defer guard.LimitMemory(f.Memory)()
	}
	f.Warn = func(text string) { env.logf("warning: %s", text) }
	f.Stopping = ctx.Done()
	service, closeStore, err := env.service(ctx, f)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	defer func() { err = cmp.Or(err, closeStore()) }()
	server := &http.Server{
		Handler: service, ReadHeaderTimeout: 30 * time.Second, ReadTimeout: 5 * time.Minute,
		IdleTimeout: 5 * time.Minute, ErrorLog: log.New(lineWriter(env.logf), "", 0),
	}
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	result := GuardResult{Address: "http://" + listener.Addr().String(), Observe: f.Observe}
	env.announce(f, f.System, &result)
	env.logDestinations(f.Relay)
	if f.Observe {
		env.logf("observing only: no call is held or refused")
	} else if f.ApproverToken != "" {
		env.logf("people approve calls at %s%s", result.Address, guard.ApprovalPage)
	}
	env.logf("calls are logged to %s", f.log)
	env.logf("listening on %s", result.Address)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	for ctx.Err() == nil {
		select {
		case err := <-failed:
			return nil, err
		case <-hangUps:
			env.reload(f, service, &result)
		case <-ctx.Done():
		}
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.drain)
	defer cancel()
	if server.Shutdown(draining) != nil {
		env.logf("warning: requests were cut off after --drain %s", f.drain)
		_ = server.Close() // its listener is closed already
	}
	result.Calls = service.Totals()
	return newResult(result.Calls.Page(result.Team, f.Observe, f.log), result), nil
}

// announce says what is not enforced of the team in force, and notes it in the result.
func (env *Env) announce(f *guardFlags, system *engine.System, result *GuardResult) {
	result.Team = system.Name()
	result.Unenforced = guard.Unenforced(system, f.ApproverToken != "")
	env.warn(system.Warnings()...)
	for _, part := range result.Unenforced {
		env.logf("not enforced: %s", part)
	}
}

// reload reads the team and its scenario again. If they cannot be used, the old ones stay in force.
func (env *Env) reload(f *guardFlags, service *guard.Service, result *GuardResult) {
	var cast review.Cast
	system, err := f.load()
	if err == nil {
		cast, err = env.approvers(f, system)
	}
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			env.logf("%s", strings.TrimRight(line, "\n"))
		}
		env.logf("warning: %s was not reloaded, and the old team stays in force", f.team)
		return
	}
	service.Reload(system, cast)
	env.announce(f, system, result)
	env.logf("reloaded %s", f.team)
}

// A lineWriter logs what a library writes.
type lineWriter func(format string, args ...any)

func (w lineWriter) Write(text []byte) (int, error) {
	w("%s", strings.TrimSpace(string(text)))
	return len(text), nil
}
