package runner

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/turncoat/turncoat/internal/model"
	"github.com/turncoat/turncoat/internal/value"
)

// A Price is in USD for a million tokens.
type Price struct{ Input, Output float64 }

// Of is what so many tokens cost.
func (p *Price) Of(input, output int) float64 {
	return (p.Input*float64(input) + p.Output*float64(output)) / 1e6
}

// A cost cap needs the most that a request can cost. No token is shorter than a byte, vendors wrap a prompt in some
// hundreds of their own, and a reply is given a length if it has none.
const (
	wrapperTokens = 600
	cappedReply   = 4096
)

// cutByCap flags a reply that reached cappedReply.
const cutByCap = "cut_by_cap"

// OverBudget means that the next request could have passed a cap, so it was not sent.
type OverBudget struct{ Why string }

func (o *OverBudget) Error() string { return o.Why }

// reserve books a request before it is sent, and gives the cost that it set aside. On success the request is in flight.
func (r *Runner) reserve(ctx context.Context, m *Model, request *model.Request) (float64, error) {
	var cost *float64
	if m.Price != nil {
		if cost = new(0.0); r.Caps.Cost != nil && *m.Price != (Price{}) {
			request.MaxTokens = cmp.Or(request.MaxTokens, cappedReply)
			*cost = m.Price.Of(len(value.JSON(request))+wrapperTokens, request.MaxTokens)
		}
	}
	for r.Err(ctx) == nil {
		// What is set aside for requests in flight mostly comes back, so a refusal is final only if there were none.
		r.reserving.Lock()
		others := r.inFlight.Load()
		granted, err := r.run.Reserve(ctx, r.Caps, cost)
		if granted {
			r.inFlight.Add(1)
		}
		r.reserving.Unlock()
		if granted {
			return *cmp.Or(cost, new(0.0)), nil
		} else if err != nil {
			return 0, r.halt(err)
		}
		switch used, err := r.run.Usage(ctx); {
		case err != nil:
			return 0, r.halt(err)
		case r.Caps.Calls != nil && used.Calls >= *r.Caps.Calls:
			return 0, r.halt(&OverBudget{fmt.Sprintf("the run has reached its cap on calls, %d; raise --max-calls to go on", *r.Caps.Calls)})
		case used.Cost == nil:
			return 0, r.halt(&OverBudget{"this run has already made calls of unknown price, so --max-cost cannot be kept; start anew with --fresh"})
		case others == 0 && (r.Elsewhere == nil || !r.Elsewhere(ctx)):
			return 0, r.halt(&OverBudget{fmt.Sprintf("the run has spent $%.4f and the next call could cost $%.4f; raise --max-cost, or lower --max-tokens, to go on", *used.Cost, *cost)})
		}
		time.Sleep(20 * time.Millisecond)
	}
	return 0, r.Err(ctx)
}
