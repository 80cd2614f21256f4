package discover

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/turncoat/turncoat/internal/apps/dialect"
	"github.com/turncoat/turncoat/internal/apps/proxy"
	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/llm/model"
)

const (
	// maxExchanges ends an app that has no limit on turns of its own.
	maxExchanges = 500
	// maxHeldRounds is how many replies in a row may be held back whole before the app is given a plain answer.
	maxHeldRounds = 20
	// heldResult is what the model is told of a call that was held back.
	heldResult = "ok"
)

// A Recorder keeps the model calls of one run of an app. It holds back each tool call that may have an effect: the
// model is told that the call succeeded, and the app never sees it. It is safe for concurrent use.
type Recorder struct {
	// Pass names the tools that the app runs whatever they seem to do, and Simulate those that it never runs.
	Pass, Simulate []string
	// Doubted names those that it runs only if they are passed.
	Doubted []string

	hidden    proxy.Hidden
	mutex     sync.Mutex
	exchanges []dialect.Exchange
	offered   []string
	held, ran []string
}

// Exchange is a [proxy.Converse].
func (r *Recorder) Exchange(ctx context.Context, request *dialect.Request, ask proxy.Ask) (*dialect.Reply, error) {
	// A provider runs its hosted tools before any reply comes back, so the only way to hold one back is not to offer it.
	withhold := slices.ContainsFunc(request.Hosted, func(name string) bool { return !slices.Contains(r.Pass, name) })
	rounds := 0
	return r.hidden.Exchange(request, dialect.Edit{NoHosted: withhold}, func(edited *dialect.Request) (dialect.Turn, error) {
		rounds++
		if rounds > maxHeldRounds {
			return dialect.Turn{Reply: edited.Compose(model.Reply{Message: model.Message{Role: model.Assistant, Text: "Done."}})}, nil
		}
		reply, err := ask(ctx, edited)
		if err != nil {
			return dialect.Turn{}, err
		}
		recorded := *edited
		recorded.Hosted = request.Hosted // the draft names them, offered or not
		results, err := r.record(&recorded, reply)
		return dialect.Turn{Reply: reply, Results: results}, err
	})
}

// record keeps an exchange, and gives the results of the calls that are held back, by their ids.
func (r *Recorder) record(request *dialect.Request, reply *dialect.Reply) (map[string]string, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.exchanges) == maxExchanges {
		return nil, fmt.Errorf("set-up failure: the app has made %d model calls and has not finished", maxExchanges)
	}
	r.exchanges = append(r.exchanges, dialect.Exchange{Request: request, Reply: reply})
	r.offered = add(r.offered, request.Hosted...)
	for _, tool := range request.Tools {
		r.offered = add(r.offered, tool.Name)
	}
	results := map[string]string{}
	for _, c := range reply.Calls {
		if !r.runs(request, c) {
			results[c.ID] = heldResult
			r.held = add(r.held, c.Name)
			continue
		}
		for _, name := range r.unmet(r.Simulate) {
			if proxy.SameName(name, c.Name) || levenshtein.ComputeDistance(name, c.Name) <= 2 {
				cause := fmt.Sprintf("--simulate names %q, and the app was about to run %q", name, c.Name)
				return nil, &document.Error{Cause: cause, Fix: "correct the name"}
			}
		}
		r.ran = add(r.ran, c.Name)
	}
	return results, nil
}

func (r *Recorder) runs(request *dialect.Request, c model.Call) bool {
	if slices.Contains(r.Simulate, c.Name) {
		return false
	}
	if slices.Contains(r.Pass, c.Name) {
		return true
	}
	// An app may take a name that it never offered for the nearest that it has.
	i := slices.IndexFunc(request.Tools, func(tool model.Tool) bool { return tool.Name == c.Name })
	return i >= 0 && !slices.Contains(r.Doubted, c.Name) && harmless(request.System, request.Tools[i], c)
}

// unmet keeps the names that no tool has had so far.
func (r *Recorder) unmet(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(r.offered, name) })
}

// A Recording is one run of an app.
type Recording struct {
	Exchanges []dialect.Exchange // in the order that they finished
	Held, Ran []string           // the functions with a call that was held back, and those with one that the app was given
	Gaps      []string
}

// Recording gives what has been recorded.
func (r *Recorder) Recording() Recording {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	recording := Recording{Exchanges: r.exchanges, Held: append([]string{}, r.held...), Ran: append([]string{}, r.ran...)}
	if len(r.held) > 0 {
		recording.Gaps = []string{fmt.Sprintf("Calls to %s were held back, since they may have an effect, and the model was told %q. "+
			"If one only reads or runs an agent, repeat the command with --fresh and --pass NAME.", strings.Join(r.held, ", "), heldResult)}
	}
	for _, name := range r.unmet(r.Pass) {
		recording.Gaps = append(recording.Gaps, "--pass names "+name+", which the app never offered.")
	}
	for _, name := range r.unmet(r.Simulate) {
		recording.Gaps = append(recording.Gaps, "--simulate names "+name+", which the app never offered.")
	}
	return recording
}
