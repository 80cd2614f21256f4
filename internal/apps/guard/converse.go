package guard

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/turncoat/turncoat/internal/apps/dialect"
	"github.com/turncoat/turncoat/internal/apps/proxy"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/monitor"
	"github.com/turncoat/turncoat/internal/monitor/review"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// This file takes one model call through its conversation.

// An attempt is one request of an app's, for as long as it is served.
type attempt struct {
	origin
	turn
	out   *proxy.Outlet           // nil in a replay
	abort context.CancelCauseFunc // nil unless calls may be held
	// request is the same for each attempt at one request. It is worked out only if it is needed.
	request func() uint64
	// refusals has the calls that were held in vain, so that a model which insists does not have a person asked again.
	refusals map[uint64]monitor.Approval
	holds    []*hold   // that it waits for, or whose approvals it has yet to use
	expires  time.Time // when all its holds do, once it has had one
}

type attemptKey struct{}

func attemptOf(ctx context.Context) *attempt { return ctx.Value(attemptKey{}).(*attempt) }

func (g *Service) converse(ctx context.Context, at *attempt, r *dialect.Request, ask proxy.Ask) (*dialect.Reply, error) {
	began := time.Now()
	facts, err := g.factsOf(at.origin)
	if err != nil {
		return nil, err
	}
	ctx = context.WithValue(ctx, attemptKey{}, at)
	if g.holdsCalls() {
		ctx, at.abort = context.WithCancelCause(ctx)
		defer at.abort(nil)
		at.refusals = map[uint64]monitor.Approval{}
	}
	at.request = sync.OnceValue(func() uint64 {
		by := g.registry.secret.hasherFor(at.origin)
		return by.key("request", by.key("name", 0, at.id), string(r.Body))
	})
	reply, err := g.resend(ctx, at, r)
	if reply != nil || err != nil {
		return reply, err
	}
	defer g.abandon(&at.turn)
	a, in, err := g.locate(ctx, at, r)
	if err != nil {
		return nil, err
	}
	defer g.queue.leave(at)
	waited := time.Duration(0)
	reply, err = g.exchange(ctx, a, in, facts, r, func(ctx context.Context, r *dialect.Request) (*dialect.Reply, error) {
		defer func(since time.Time) { waited += time.Since(since) }(time.Now())
		return ask(ctx, r)
	})
	if err != nil {
		_ = g.commit(&at.turn) // the request has failed either way
		return nil, asRefusal(err)
	}
	g.keepReply(at, reply)
	if err := g.commit(&at.turn); err != nil {
		return nil, err
	}
	g.record(in.conversation, at.origin, r, reply)
	g.ledger.added.Observe((time.Since(began) - waited).Seconds())
	return reply, nil
}

// exchange gets a request's reply. However it ends, the registry knows of it by then, so that the turn can store that.
func (g *Service) exchange(
	ctx context.Context, a *arrival, in admission, facts any, r *dialect.Request, ask proxy.Ask,
) (*dialect.Reply, error) {
	at, c := attemptOf(ctx), in.conversation
	defer g.registry.fail(c, a)
	if err := g.join(at, a, in, facts); err != nil {
		return nil, err
	}
	reply, err := c.Exchange(ctx, a.fits, r, ask)
	err = cmp.Or(err, g.interrupted(&at.turn))
	if err != nil {
		return nil, err
	}
	g.registry.leave(c, a, reply)
	return reply, nil
}

// wait lets others have turns during a request's wait, and then sees whether the request can go on.
func (g *Service) wait(ctx context.Context, wait func()) error {
	at := attemptOf(ctx)
	if err := g.commit(&at.turn); err != nil {
		return err
	}
	wait()
	if failure, aborted := errors.AsType[*proxy.Response](context.Cause(ctx)); aborted {
		return failure
	}
	if err := g.begin(ctx, &at.turn); err != nil {
		return err
	}
	if err := g.load(&at.turn); err != nil {
		return err
	}
	if err := g.checkUnanswered(at); err != nil {
		return err
	}
	if err := g.queue.use(at); err != nil {
		return err
	}
	if ctx.Err() != nil && !g.Observe { // a call that nobody gets would use up its limit
		return proxy.Refusal(statusHungUp, "the app hung up")
	}
	return nil
}

// statusHungUp is what nginx logs for a client that has gone.
const statusHungUp = 499

// asRefusal takes an error that has no status yet for one that may pass.
func asRefusal(err error) error {
	if _, relayed := errors.AsType[*proxy.Response](err); err != nil && !relayed {
		return proxy.Refusal(http.StatusServiceUnavailable, err.Error())
	}
	return err
}

func (g *Service) factsOf(from origin) (any, error) {
	if from.context == "" {
		return g.Context, nil
	}
	facts, err := value.Parse([]byte(from.context))
	if err != nil {
		return nil, proxy.Refusal(http.StatusBadRequest, contextHeader+" is not JSON: "+err.Error())
	}
	return facts, nil
}

// join tells a request's conversation what is new in it.
func (g *Service) join(at *attempt, a *arrival, in admission, facts any) error {
	at.conversation = in.conversation
	if in.opened {
		defer close(in.started)
		g.start(in.conversation, int64(a.whole>>11))
		in.Learn(facts)
	} else {
		<-in.started
		if err := g.load(&at.turn); err != nil {
			return err
		}
		in.Refresh()
	}
	if in.partial {
		in.LoseTrack()
	}
	in.hear(a)
	if at.id != "" && at.context != "" {
		in.Learn(facts)
	}
	return nil
}

// holdsCalls reports whether a call can wait for a person.
func (g *Service) holdsCalls() bool { return g.ApproverToken != "" && !g.Observe }

// start gives a conversation an empty history.
func (g *Service) start(c *conversation, seed int64) {
	policy := proxy.Policy{
		Observe:  g.Observe,
		Hosted:   g.Hosted,
		Rounds:   rounds,
		Lasting:  g.replica != nil,
		Wait:     g.wait,
		Judged:   func(j proxy.Judgement) error { return g.ledger.record(c.id, j) },
		Noticed:  func(n proxy.Notice) error { return g.ledger.notice(c.id, n) },
		Returned: func(call *trace.Call) { g.design.Load().paths.look(call) },
	}
	if g.holdsCalls() {
		policy.Person = func(ctx context.Context, decision string, q review.Question) monitor.Approval {
			return g.queue.ask(ctx, attemptOf(ctx), &Pending{Conversation: c.id, Decision: decision, Question: q})
		}
	}
	c.design = func() *proxy.Design { return &g.design.Load().Design }
	c.Conversation = proxy.NewConversation(c.design, seed, policy)
}
