package guard

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/turncoat/turncoat/internal/apps/proxy"
	"github.com/turncoat/turncoat/internal/base/value"
)

// This file logs and counts what is not a judged call: tools that are removed, hosted calls and refused requests.

// An Event is a line of the audit log that is not about a judged call.
type Event struct {
	Version      int            `json:"version"`
	Time         string         `json:"time"`
	Event        string         `json:"event"`                 // docs/apps/production.md lists them
	Decision     string         `json:"decision_id,omitempty"` // of the call that an approval is for
	Conversation string         `json:"conversation"`
	Agent        string         `json:"agent"`
	Tool         string         `json:"tool"`
	Args         map[string]any `json:"args"`
	Outcome      string         `json:"outcome"`
	Reason       string         `json:"reason"`
	Status       int            `json:"status,omitempty"`
	// Withheld is set if the model did not get the tool, or the app its reply or its call.
	Withheld bool `json:"withheld"`
	// ID names a held call. Approver is the team's name for whoever is asked, and By the name that they gave.
	ID       string `json:"id,omitempty"`
	Approver string `json:"approver,omitempty"`
	By       string `json:"by,omitempty"`
}

// maxWarnings is how many hosted tools are warned of. An app may make up any number of names.
const maxWarnings = 50

// notices is the part of a ledger that keeps events.
type notices struct {
	removed, hosted, refused *prometheus.CounterVec
	// strangers spaces out the lines about requests with no token, so that nobody outside can fill the disk.
	strangers rate.Sometimes

	warning sync.Mutex
	warned  map[string]bool
}

func newNotices(with promauto.Factory) *notices {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &notices{
		removed: counter("turncoat_tools_removed_total", "Hosted tools and functions taken off an offer, once in each conversation.",
			"agent", "kind"),
		hosted:    counter("turncoat_hosted_calls_total", "Calls that a provider ran, and no guard saw.", "agent"),
		refused:   counter("turncoat_requests_refused_total", "Requests that the guard itself answered with an error.", "code"),
		strangers: rate.Sometimes{First: 10, Interval: time.Second},
		warned:    map[string]bool{},
	}
}

// notice logs and counts what a conversation reports.
func (l *ledger) notice(conversation string, n proxy.Notice) error {
	event := Event{Event: "tool_removed", Conversation: conversation, Agent: n.Agent, Tool: n.Tool, Outcome: "removed", Withheld: !l.Observe}
	name := value.JSON(value.Clip(n.Tool, 60))
	switch n.Kind {
	case proxy.HostedCalled:
		l.hosted.WithLabelValues(n.Agent).Inc()
		event.Event = "hosted_call"
		event.Outcome = "hosted"
		event.Args = n.Args
		event.Reason = "the provider ran this hosted tool, and no guard saw the call"
		event.Withheld = false
		if !l.Hosted && !l.Observe {
			l.warnOnce("the provider ran the hosted tool " + name + ", which no request offered; take it out of the app's stored state")
		}
	case proxy.HostedRemoved:
		l.removed.WithLabelValues(n.Agent, string(n.Kind)).Inc()
		event.Reason = "no guard can see the calls of a hosted tool"
		l.warnOnce("the hosted tool " + name + " " + l.isOrWouldBe() + " taken off the offer; if the app needs it, pass --allow-hosted-tools")
	case proxy.FunctionRemoved:
		l.removed.WithLabelValues(n.Agent, string(n.Kind)).Inc()
		event.Reason = "it is not among the agent's tools and edges"
	}
	return l.writeEvent(event)
}

func (l *ledger) isOrWouldBe() string {
	if l.Observe {
		return "would be"
	}
	return "is"
}

func (l *ledger) warnOnce(text string) {
	l.warning.Lock()
	defer l.warning.Unlock()
	if l.Warn != nil && !l.warned[text] && len(l.warned) < maxWarnings {
		l.warned[text] = true
		l.Warn(text)
	}
}

// refuse logs and counts a request that the service answered with an error of its own, or would have if not withheld.
func (l *ledger) refuse(conversation string, failure *proxy.Response, withheld bool) {
	l.refused.WithLabelValues(strconv.Itoa(failure.Status)).Inc()
	write := func() {
		_ = l.writeEvent(Event{ // the request has had its answer, and /healthz tells of a broken log
			Event: "request_refused", Conversation: value.Clip(conversation, 200), Outcome: "refused",
			Reason: value.Clip(failure.Cause(), 500), Status: failure.Status, Withheld: withheld,
		})
	}
	if failure.Status == http.StatusUnauthorized {
		l.strangers.Do(write)
	} else {
		write()
	}
}

func (l *ledger) writeEvent(event Event) error {
	event.Version = 1
	event.Time = time.Now().UTC().Format(time.RFC3339Nano)
	event.Tool = value.Clip(event.Tool, 200)
	if event.Args == nil || l.NoArguments {
		event.Args = map[string]any{}
	}
	return l.write(event)
}
