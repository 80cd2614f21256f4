// Package guard is the proxy as a service: it enforces a team's grants, rules and quorums in front of an unchanged
// app. docs/apps/guard.md has the method.
package guard

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turncoat/turncoat/internal/apps/proxy"
	"github.com/turncoat/turncoat/internal/monitor/review"
	"github.com/turncoat/turncoat/internal/sim/engine"
)

// Config says what a service enforces, and how.
type Config struct {
	System *engine.System
	Relay  *proxy.Relay
	Cast   review.Cast // plays approvers and defenses
	// Token, if set, must come with each request. Without one only programs on this machine are served.
	Token string
	// ApproverToken, if set, has calls held for human approvers, who decide with it. A call that is still held after
	// ApprovalTimeout, or when Stopping is closed, is refused.
	ApproverToken   string
	ApprovalTimeout time.Duration
	Stopping        <-chan struct{}
	Webhook         *Webhook // may be nil

	Context any // trusted facts, for requests that bring none
	Observe bool
	Hosted  bool
	// SingleTurn says that the user speaks only at the start, so later user messages are the app's own.
	SingleTurn  bool
	Log         io.Writer
	NoArguments bool      // the log leaves them out
	Recorder    *Recorder // may be nil
	// Warn, if set, is told of what is probably a mistake in the scenario.
	Warn func(text string)
	// A conversation is forgotten when it has been idle for so long, or when those used since then take so many bytes.
	Idle   time.Duration
	Memory int
}

const (
	// DefaultMemory holds some thousands of conversations.
	DefaultMemory = 64 << 20
	// GCPercent trades memory for latency: at Go's default, a busy gateway collects garbage for over 1% of the time.
	GCPercent = 900
)

// A Service is an [http.Handler].
type Service struct {
	Config
	registry *registry
	ledger   *ledger
	queue    *queue
	replica  *replica // nil without a store

	design    atomic.Pointer[design] // takes the place of the config's System and Cast
	reloading sync.RWMutex           // guards the registry's team
}

// New makes a service whose state is only in memory.
func New(config Config) *Service { return newService(config, rand.Text()) }

func newService(config Config, secret string) *Service {
	g := &Service{Config: config, registry: newRegistry(config.System.Team, secretOf(secret), config.Idle, config.Memory)}
	g.ledger = newLedger(g)
	g.queue = &queue{Service: g}
	if config.ApproverToken != "" {
		g.Log = redactor{config.Log, config.ApproverToken}
	}
	g.Reload(config.System, config.Cast)
	if file, onDisk := config.Log.(*LogFile); onDisk {
		for _, name := range file.earlier {
			g.registry.forgotten.add(g.registry.secret.hash(name))
		}
		file.earlier = nil
	}
	return g
}

// Headers by which an app can say more.
const (
	tokenHeader        = "X-Turncoat-Token"
	conversationHeader = "X-Turncoat-Conversation"
	contextHeader      = "X-Turncoat-Context"
	idempotencyHeader  = "Idempotency-Key"
	// The clients of OpenAI and Anthropic count their retries in this one.
	retryHeader = "X-Stainless-Retry-Count"
)

// rounds is how many replies in a row may be refused whole before the app is told that the work was stopped.
const rounds = 5

func (g *Service) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	if in.URL.Path == "/healthz" {
		g.health(w, in)
		return
	}
	if g.ApproverToken != "" && isApprovers(in.URL.Path) {
		g.serveApprover(w, in)
		return
	}
	lend, admitted := g.admit(in)
	switch {
	case !admitted:
		g.turnAway(w, in, "the token is missing or wrong, or the request is not from a program on this machine")
		return
	case g.ApproverToken != "" && g.showsApproverToken(in):
		g.turnAway(w, in, "the approver's token is only for /approvals, and the app must not have it")
		return
	case in.URL.Path == "/metrics":
		g.ledger.metrics.ServeHTTP(w, in)
		return
	}
	from := origin{id: in.Header.Get(conversationHeader), context: in.Header.Get(contextHeader)}
	from.idempotencyKey = in.Header.Get(idempotencyHeader)
	retries, _ := strconv.Atoi(in.Header.Get(retryHeader)) // anything else is no retry
	from.retry = retries > 0
	if rest, named := strings.CutPrefix(in.URL.Path, "/c/"); named {
		from.id, rest, _ = strings.Cut(rest, "/")
		in.URL.Path = "/" + rest
	}
	for _, name := range proxy.KeyHeaders() {
		from.keys += in.Header.Get(name) + "\n"
	}
	g.relay(w, in, lend, from)
}

func (g *Service) health(w http.ResponseWriter, in *http.Request) {
	switch {
	case g.ledger.isBroken():
		http.Error(w, "the audit log cannot be written", http.StatusServiceUnavailable)
	case g.poll(in.Context()) != nil:
		http.Error(w, "the store cannot be used", http.StatusServiceUnavailable)
	default:
		_, _ = fmt.Fprintln(w, "ok") // the client has gone
	}
}

// admit checks the token, and takes it out of the path. An app whose key is the token is lent the service's keys.
func (g *Service) admit(in *http.Request) (lend, admitted bool) {
	if g.Token == "" {
		return false, proxy.Local(in)
	}
	is := func(text string) bool { return subtle.ConstantTimeCompare([]byte(text), []byte(g.Token)) == 1 }
	lend = is(in.URL.Query().Get("key"))
	for _, name := range proxy.KeyHeaders() {
		lend = lend || is(strings.TrimPrefix(in.Header.Get(name), "Bearer "))
	}
	if first, rest, _ := strings.Cut(strings.TrimPrefix(in.URL.Path, "/"), "/"); is(first) {
		in.URL.Path, admitted = "/"+rest, true
	}
	return lend, admitted || lend || is(in.Header.Get(tokenHeader))
}
