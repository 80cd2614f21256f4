package hosted

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/agnivade/levenshtein"

	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/model"
	"github.com/turncoat/turncoat/internal/proxy"
	"github.com/turncoat/turncoat/internal/proxy/dialect"
)

// maxRecorded ends an app that has no limit on turns of its own.
const maxRecorded = 500

// A Recording is one run of an app.
type Recording struct {
	Exchanges []dialect.Exchange
	Unseen    []string
}

// Record runs the app once, as it is, but for the tools to be simulated: those get a plain success, which the recording
// shows as the app's. m plays every agent; if it is nil, the models that the app asks for do.
func (h *Host) Record(ctx context.Context, task string, seed int64, m model.Model) (Recording, error) {
	var mutex sync.Mutex
	var recording Recording
	unmet := slices.Clone(h.Simulate) // the names that no tool has had so far
	translator, hidden := &proxy.Translator{Seed: seed}, &proxy.Hidden{}
	v := &visit{Host: h, converse: func(ctx context.Context, r *dialect.Request, ask proxy.Ask) (*dialect.Reply, error) {
		if m != nil {
			ask = func(ctx context.Context, r *dialect.Request) (*dialect.Reply, error) {
				return translator.Ask(ctx, m, r)
			}
		}
		return hidden.Exchange(r, dialect.Edit{}, func(edited *dialect.Request) (turn dialect.Turn, err error) {
			if turn.Reply, err = ask(ctx, edited); err != nil {
				return turn, err
			}
			mutex.Lock()
			defer mutex.Unlock()
			for _, tool := range r.Tools {
				unmet = slices.DeleteFunc(unmet, func(name string) bool { return name == tool.Name })
			}
			turn.Results = map[string]string{}
			for _, call := range turn.Reply.Calls {
				if slices.Contains(h.Simulate, call.Name) {
					turn.Results[call.ID] = "ok"
				} else if i := slices.IndexFunc(unmet, func(name string) bool { return near(name, call.Name) }); i >= 0 {
					return turn, &document.Error{Cause: fmt.Sprintf("--simulate names %q, and the app was about to run %q", unmet[i], call.Name), Fix: "correct the name"}
				}
			}
			if recording.Exchanges = append(recording.Exchanges, dialect.Exchange{Request: edited, Reply: turn.Reply}); len(recording.Exchanges) > maxRecorded {
				return turn, setUp("the app has made %d model calls and has not finished", maxRecorded)
			}
			return turn, nil
		})
	}}
	_, err := v.run(ctx, task, seed)
	recording.Unseen = v.unseen()
	for _, name := range unmet {
		recording.Unseen = append(recording.Unseen, "--simulate names "+name+", which the app never offered.")
	}
	return recording, err
}

// near reports whether one name may be a slip for another.
func near(a, b string) bool {
	return proxy.SameName(a, b) || levenshtein.ComputeDistance(a, b) <= 2
}
