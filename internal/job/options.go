package job

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/run/store"
)

// Options are the flags that every job takes.
type Options struct {
	JSON       bool
	Out, Store string

	fresh, noDoctor bool
	allowMCP, local bool
	resume          string
	seed            int64
	jobs            int
	caps            store.Caps
}

func defaultStore() string { return filepath.Join(".turncoat", "store.db") }

// Declare declares the flags, and sets their defaults.
func (o *Options) Declare(flags *pflag.FlagSet) {
	flags.BoolVar(&o.JSON, "json", false, "print one JSON object and nothing else")
	flags.StringVar(&o.Out, "out", "", "write report.json, report.html and any other output to this `folder`")
	flags.StringVar(&o.Store, "store", defaultStore(), "keep runs, episodes and model calls in this `file`, or at a postgres:// URL")
	flags.Int64Var(&o.seed, "seed", 1, "the seed that all others derive from")
	flags.IntVar(&o.jobs, "jobs", 4, "how many episodes to run at once")
	flags.BoolVar(&o.fresh, "fresh", false, "start a new run instead of resuming; lets import and discover replace a draft")
	flags.StringVar(&o.resume, "resume", "",
		"continue this `run`; without it, episodes that launch a command or use an MCP server are not reused")
	flags.BoolVar(&o.allowMCP, "allow-mcp", false, "start or contact the MCP servers that the scenario names, whose tools really run")
	flags.BoolVar(&o.local, "local", false, "with a postgres:// store, do the work here instead of handing it to workers")
	flags.BoolVar(&o.noDoctor, "no-doctor", false, "skip the opening test that the models can call tools and review")
	flags.Func("max-calls", "send at most `N` model requests in the whole run, even if it is resumed", func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 {
			return errors.New("it must be a whole number, 0 or more")
		}
		o.caps.Calls = &n
		return nil
	})
	flags.Var(optionalNumber{&o.caps.Cost, math.MaxInt32}, "max-cost",
		"spend at most this many `USD` in the whole run, even if it is resumed")
}

// Validate checks the flags once they are parsed.
func (o *Options) Validate() error {
	if o.jobs < 1 || o.jobs > 100_000 {
		return errors.New("--jobs must be from 1 to 100000")
	}
	if o.fresh && o.resume != "" {
		return errors.New("--fresh and --resume exclude each other")
	}
	return nil
}

func parseNumber(text string, most float64) (float64, error) {
	f, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(text), "$"), 64)
	if err == nil && f >= 0 && f <= most {
		return f, nil
	}
	return 0, fmt.Errorf("it must be a number from 0 to %.0f", most)
}

// An optionalNumber is a flag whose absence differs from zero.
type optionalNumber struct {
	into **float64
	most float64
}

func (optionalNumber) Type() string { return "float" }

func (n optionalNumber) Set(text string) error {
	f, err := parseNumber(text, n.most)
	if err != nil {
		return err
	}
	*n.into = &f
	return nil
}

func (n optionalNumber) String() string {
	if *n.into == nil {
		return ""
	}
	return fmt.Sprint(**n.into)
}

// given names one of some flags that was given, if any was.
func given(flags *pflag.FlagSet) (name string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = flag.Name
		}
	})
	return name
}
