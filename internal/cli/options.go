package cli

import (
	"errors"
	"path/filepath"

	"github.com/spf13/pflag"
)

// options are the flags that every command takes.
type options struct {
	json  bool
	out   string
	store string
	seed  int64
	jobs  int
	fresh bool
}

func (o *options) declare(flags *pflag.FlagSet) {
	flags.BoolVar(&o.json, "json", false, "print one JSON object and nothing else")
	flags.StringVar(&o.out, "out", "", "write report.json, report.html and any other output to this `folder`")
	flags.StringVar(&o.store, "store", filepath.Join(".turncoat", "store.db"), "keep runs, episodes and model calls in this `file`")
	flags.Int64Var(&o.seed, "seed", 1, "the seed that all others derive from")
	flags.IntVar(&o.jobs, "jobs", 4, "episodes to run side by side")
	flags.BoolVar(&o.fresh, "fresh", false, "start anew instead of resuming")
}

func (o *options) validate() error {
	if o.jobs < 1 {
		return errors.New("--jobs must be at least 1")
	}
	return nil
}
