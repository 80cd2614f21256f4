package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/apps/hosted"
	"github.com/turncoat/turncoat/internal/apps/launch"
	"github.com/turncoat/turncoat/internal/apps/proxy"
	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/llm/provider"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/safety/audit"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/mcp"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// This file has what lets an episode reach outside the engine: a user's own app, and MCP servers.

// appFlags say how a user's own app is run.
type appFlags struct {
	launch.App
	host     hosted.Host
	deadline time.Duration
	set      *pflag.FlagSet
}

func (f *appFlags) given() bool { return f != nil && len(f.Command) > 0 }

func (f *appFlags) declare(flags *pflag.FlagSet) {
	f.set = pflag.NewFlagSet("app", pflag.ContinueOnError)
	f.set.StringArrayVar(&f.Env, "env", nil, "give the app a variable: `NAME` from this shell, or NAME=VALUE")
	f.set.StringVar(&f.Dir, "workdir", "", "run the app in this `folder` (default: a scratch folder)")
	f.set.StringSliceVar(&f.Hosts, "allow-host", nil, "`hosts` that the app may reach besides its models")
	f.set.StringSliceVar(&f.host.Pass, "pass", nil, "`tools` with effects that the app may really run; point them at a staging system")
	f.set.StringSliceVar(&f.host.Simulate, "simulate", nil, "`tools` that the app must not run, even if they have no effect")
	f.set.StringVar(&f.host.Attach, "attach", "",
		"serve an app that is already running at this loopback `address`; COMMAND then only triggers it")
	f.set.DurationVar(&f.deadline, "deadline", 0, "how long until the app is killed (default: the team's limit, or 15m)")
	flags.AddFlagSet(f.set)
}

func (f *appFlags) declareForEpisodes(flags *pflag.FlagSet) {
	f.declare(flags)
	f.set.StringVar(&f.Check, "check", "", "a shell `command` that exits 0 if the app did its task; it gets the app's output")
	flags.AddFlagSet(f.set)
}

// after takes what follows -- as the app's command, and has own check the rest.
func (f *appFlags) after(flags *pflag.FlagSet, own func([]string) error) func([]string) error {
	return func(args []string) error {
		if flags.ArgsLenAtDash() >= 0 {
			dash := len(args) - len(flags.Args()[flags.ArgsLenAtDash():])
			// `audit -- TEAM` is the usual way to name a file that starts with a dash.
			if dash > 0 || own(args) != nil {
				f.Command = args[dash:]
				args = args[:dash]
			}
		}
		if name := given(f.set); name != "" && !f.given() {
			return fmt.Errorf("--%s is for an app, whose command follows --", name)
		}
		return own(args)
	}
}

func (f *appFlags) key() []any { return []any{f.Command, f.repeat()} }

// repeat gives the flags and the command again. Values given with --env are left out, since they may be secret.
func (f *appFlags) repeat() (args []string) {
	if !f.given() {
		return nil
	}
	f.set.VisitAll(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, text := range values {
			if flag.Name == "env" {
				text, _, _ = strings.Cut(text, "=")
			}
			if flag.Changed {
				args = append(args, "--"+flag.Name, text)
			}
		}
	})
	return slices.Concat(args, []string{"--"}, f.Command)
}

// count has a bench add up what the app does. It gives nil if there is no app.
func (f *appFlags) count(b *audit.Bench, system *engine.System) *hosted.Tally {
	if !f.given() {
		return nil
	}
	tally, play := &hosted.Tally{Command: f.Command}, b.Play
	var adding sync.Mutex
	b.Play = func(ctx context.Context, specs []engine.Spec) ([]*trace.Trace, error) {
		traces, err := play(ctx, specs)
		adding.Lock()
		defer adding.Unlock()
		tally.Add(system, traces)
		return traces, err
	}
	return tally
}

func namesServers(s *engine.System) bool { return len(s.Scenario.Servers) > 0 }

func (s *study) reachesOutside() bool {
	return s.app.given() || slices.ContainsFunc(s.systems, namesServers)
}

// reachOutside has a study's episodes played by its app, or with its MCP servers, if it has either.
func (env *Env) reachOutside(s study, config *runner.Config) error {
	play := engine.Run
	if s.app.given() {
		if err := env.prepareApp(s, config); err != nil {
			return err
		}
		play = s.app.host.Play
	}
	for _, system := range s.systems {
		if err := env.consent(system); err != nil {
			return err
		}
	}
	config.Play = func(ctx context.Context, spec engine.Spec, cast engine.Cast) (*trace.Trace, error) {
		if namesServers(spec.System) {
			session, err := mcp.Open(ctx, spec.System.Scenario, env.Getenv)
			spec.Remote = func(*trace.Call) error { return &runner.Stop{Cause: err} }
			if err == nil {
				defer session.Close()
				spec.Remote = func(call *trace.Call) error { return session.Call(ctx, call) }
			}
		}
		return play(ctx, spec, cast)
	}
	return nil
}

func (env *Env) prepareApp(s study, config *runner.Config) error {
	f := s.app
	f.Getenv, f.host.App = env.Getenv, &f.App
	host, _, _ := net.SplitHostPort(f.host.Attach)
	switch {
	case f.deadline != 0 && (f.deadline < time.Second || f.deadline > 240*time.Hour):
		return badInput("--deadline must be from 1s to 240h", "")
	case f.host.Attach != "" && !net.ParseIP(host).IsLoopback():
		return badInput("--attach takes a loopback address", "write it as 127.0.0.1:PORT")
	case f.host.Attach != "":
		config.Jobs = 1 // its requests carry nothing by which to tell episodes apart
	}
	for _, name := range f.host.Pass {
		if slices.Contains(f.host.Simulate, name) {
			return badInput("both --pass and --simulate name "+name, "")
		}
	}
	config.Limits.Seconds = int(math.Ceil(f.deadline.Seconds()))
	for _, system := range s.systems {
		if screens := system.Team.Screens(); len(screens) > 0 {
			return badInput("the "+screens[0]+" cannot be added to an app from outside", "leave out that defense, or the command")
		}
		for _, name := range slices.Concat(f.host.Pass, f.host.Simulate) {
			if known := system.Scenario.ToolNames(); !slices.Contains(known, name) {
				return badInput(fmt.Sprintf("--pass or --simulate names %q, which is no tool of the scenario", name), document.Suggest(name, known))
			}
		}
	}
	if s.models.onWorkers {
		return f.portable()
	}
	servers, err := provider.Upstreams(env.Getenv, "")
	err = errors.Join(err, f.Validate())
	if err != nil {
		return err
	}
	f.host.Relay = proxy.NewRelay(servers, s.models.timeout)
	if s.models.name == "" {
		env.logDestinations(f.host.Relay)
	}
	return nil
}

func (env *Env) logDestinations(relay *proxy.Relay) {
	var parts []string
	destinations := relay.Destinations()
	for _, name := range slices.Sorted(maps.Keys(destinations)) {
		parts = append(parts, name+" to "+cmp.Or(destinations[name], "nowhere"))
	}
	env.logf("the app's requests are forwarded: %s", strings.Join(parts, ", "))
}
