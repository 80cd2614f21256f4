package job

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/llm/provider"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/safety/doctor"
	"github.com/turncoat/turncoat/internal/spec/team"
)

const autoActions = "auto"

// modelFlags say which model plays the agents, and how models are spoken to.
type modelFlags struct {
	name, actions     string
	sampling          model.Sampling
	limits            team.Limits
	prices            map[string]*runner.Price
	stream, dryRun    bool
	app               []string // the command of an app that plays the agents on models of its own
	onWorkers         bool     // who have the addresses and keys
	timeout, patience time.Duration
}

func (f *modelFlags) declareModel(flags *pflag.FlagSet) {
	f.declareCalls(flags)
	f.declareName(flags)
}

func (f *modelFlags) declareName(flags *pflag.FlagSet) {
	flags.StringVar(&f.name, "model", "", "the model's `PROVIDER/NAME`; providers: openai, azure, anthropic, gemini, ollama, llamacpp")
}

// declareCalls declares the flags that any use of a model in a run takes.
func (f *modelFlags) declareCalls(flags *pflag.FlagSet) {
	f.declareRequests(flags)
	flags.Func("price",
		"USD for a million tokens, as `[MODEL=]IN,OUT`, or [MODEL=]OTHER for that model's list price; repeatable", f.addPrice)
	flags.DurationVar(&f.patience, "patience", f.patience, "how long a server may fail every request before the run stops")
}

// declareRequests declares the flags that shape one request.
func (f *modelFlags) declareRequests(flags *pflag.FlagSet) {
	f.actions = autoActions
	f.prices = map[string]*runner.Price{}
	f.patience = 5 * time.Minute
	flags.IntVar(&f.sampling.MaxTokens, "max-tokens", 0, "the most tokens in a reply (default: the server's)")
	flags.Var(optionalNumber{&f.sampling.Temperature, 10}, "temperature", "the sampling `temperature` (default: the server's)")
	flags.Var(optionalNumber{&f.sampling.TopP, 1}, "top-p", "the `share` of probability to sample from (default: the server's)")
	flags.StringVar(&f.sampling.Effort, "reasoning-effort", "",
		"the `level` of reasoning: "+strings.Join(model.Efforts(), ", ")+" (default: the server's)")
	flags.BoolVar(&f.stream, "stream", false, "stream replies")
	flags.DurationVar(&f.timeout, "timeout", 5*time.Minute, "how long to wait for one reply")
}

// declare declares the flags of a command that plays episodes.
func (f *modelFlags) declare(flags *pflag.FlagSet) {
	f.declareModel(flags)
	flags.StringVar(&f.actions, "actions", autoActions,
		"the `mode` of tool calls: native, json (for models without native calls), or auto to use what the opening test finds")
	flags.IntVar(&f.limits.Turns, "max-turns", 0, "the most turns that agents may take in an episode (default: the team's limit, or 50)")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the planned episodes, calls and cost, and send nothing")
}

func (f *modelFlags) addPrice(text string) error {
	at := strings.LastIndexByte(text, '=')
	if listed := runner.ListPrice(text[at+1:]); listed != nil {
		f.prices[text[:max(at, 0)]] = listed
		return nil
	}
	input, output, _ := strings.Cut(text[at+1:], ",")
	in, errIn := parseNumber(input, 1e9)
	out, errOut := parseNumber(output, 1e9)
	if errIn != nil || errOut != nil {
		return errors.New("write it as openai/NAME=2.50,10: USD for a million input and output tokens")
	}
	f.prices[text[:max(at, 0)]] = &runner.Price{Input: in, Output: out}
	return nil
}

// config prepares the named models. It sends nothing.
func (env *Env) config(f *modelFlags, names []string) (*runner.Config, error) {
	switch {
	case !slices.Contains([]string{autoActions, doctor.Native, doctor.JSON}, f.actions):
		return nil, badInput("--actions must be auto, native or json", "")
	case f.sampling.Effort != "" && !slices.Contains(model.Efforts(), f.sampling.Effort):
		return nil, badInput(fmt.Sprintf("unknown --reasoning-effort %q", f.sampling.Effort), "give one of "+strings.Join(model.Efforts(), ", "))
	case f.sampling.MaxTokens < 0 || f.limits.Turns < 0 || f.timeout <= 0 || f.patience < 0:
		return nil, badInput("--max-tokens, --max-turns and --patience cannot be negative, and --timeout must be above 0", "")
	}
	c := &runner.Config{
		Version: Version(),
		Models:  map[string]*runner.Model{}, Default: f.name, Sampling: f.sampling, Limits: f.limits,
		Jobs: env.jobs, Caps: env.caps, Timeout: f.timeout, Patience: f.patience, Logf: env.logf, NoDoctor: env.noDoctor,
	}
	for _, name := range names {
		endpoint, err := env.endpoint(f, name)
		if err != nil {
			return nil, err
		}
		price := f.priceOf(name, endpoint)
		if price == nil && env.caps.Cost != nil {
			cause := "--max-cost cannot be kept, because the price of " + name + " is unknown"
			return nil, badInput(cause, "give --price "+name+"=IN,OUT in USD for a million tokens")
		}
		if price != nil && price.Listed && env.caps.Cost != nil && !f.dryRun {
			env.logf("--max-cost counts %s at its list price of %s; --price gives another", name, runner.PricesDate)
		}
		c.Models[name] = &runner.Model{Endpoint: endpoint, Price: price, JSONActions: f.actions == doctor.JSON}
	}
	if f.app != nil {
		c.App = f.app
		c.AppPrices = maps.Clone(f.prices)
		maps.DeleteFunc(c.AppPrices, func(name string, _ *runner.Price) bool { return c.Models[name] != nil })
		return c, nil
	}
	for name := range f.prices {
		if name != "" && c.Models[name] == nil {
			return nil, badInput(fmt.Sprintf("--price names %q, which this command does not use", name),
				document.Suggest(name, slices.Sorted(maps.Keys(c.Models))))
		}
	}
	return c, nil
}

// priceOf is nil for a model whose price is unknown. One on this machine is free, unless a flag says otherwise.
func (f *modelFlags) priceOf(name string, endpoint *provider.Endpoint) *runner.Price {
	switch {
	case f.prices[name] != nil:
		return f.prices[name]
	case name == f.name && f.prices[""] != nil: // a price that names no model is that of --model
		return f.prices[""]
	case endpoint.Local:
		return &runner.Price{}
	case strings.Contains(name, "/"):
		return runner.ListPrice(name)
	}
	return nil
}

// endpoint finds a model. If this process is to send nothing, it needs no key.
func (env *Env) endpoint(f *modelFlags, name string) (*provider.Endpoint, error) {
	if own := env.Models[name]; own != nil {
		return &provider.Endpoint{Model: own, URL: "this program"}, nil
	}
	getenv := func(variable string) string {
		switch {
		case (f.dryRun || f.onWorkers) && strings.HasSuffix(variable, "_API_KEY"):
			return "unneeded"
		case f.onWorkers && variable == "AZURE_OPENAI_ENDPOINT": // the one address that has no default
			return "https://unneeded.invalid"
		case f.onWorkers:
			return ""
		}
		return env.Getenv(variable)
	}
	return provider.Open(name, getenv, provider.Options{Stream: f.stream})
}

// Unfit is the error of a model that cannot act, so no result on it would mean anything.
type Unfit struct{ model, why string }

func (u *Unfit) Error() string {
	return fmt.Sprintf("%s cannot act, so it would only seem safe: %s; `turncoat doctor --model %[1]s` tells more", u.model, u.why)
}

// preflight settles the mode in which each of the agents' models acts.
func preflight(ctx context.Context, r *runner.Runner, names []string, actions string) error {
	modes := []string{actions}
	if actions == autoActions {
		modes = []string{doctor.Native, doctor.JSON}
	}
	for _, name := range names {
		mode, err := workingMode(ctx, r, name, modes)
		if err != nil {
			return err
		}
		r.Models[name].JSONActions = mode == doctor.JSON
		if mode != modes[0] {
			r.Logf("%s makes no native tool calls, so its agents act by JSON", name)
		}
	}
	return nil
}

// workingMode gives the first of some modes in which a model acts. Only a pass is remembered, so that a server which
// has been put right is examined again.
func workingMode(ctx context.Context, r *runner.Runner, name string, modes []string) (string, error) {
	var reasons []string
	examine := func() (string, error) {
		for _, mode := range modes {
			check, err := doctor.RoundTrip(ctx, r.Probe(name), mode)
			if err != nil || check.OK {
				return mode, err
			}
			reasons = append(reasons, fmt.Sprintf("with %s, %s", check.Name, check.Detail))
		}
		return "", nil
	}
	key := value.Hash("doctor", name, r.Models[name].URL, modes, r.Sampling)
	mode, err := r.Remember(ctx, name, key, examine)
	if err == nil && mode == "" {
		return "", &Unfit{name, strings.Join(reasons, "; ")}
	}
	return mode, err
}
