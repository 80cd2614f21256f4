package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/model"
	"github.com/turncoat/turncoat/internal/provider"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/runner"
	"github.com/turncoat/turncoat/internal/store"
	"github.com/turncoat/turncoat/internal/team"
	"github.com/turncoat/turncoat/internal/value"
)

// modelFlags say which model plays the agents, and how.
type modelFlags struct {
	name, actions string
	sampling      model.Sampling
	limits        team.Limits
}

func (f *modelFlags) declare(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.name, "model", "", "`PROVIDER/NAME` of the model that plays the agents")
	flags.StringVar(&f.actions, "actions", "native", "how agents act: by native tool calls, or as json held to a schema")
	flags.IntVar(&f.sampling.MaxTokens, "max-tokens", 0, "the longest reply (default: the server's)")
	flags.Func("temperature", "the sampling `temperature` (default: the server's)", func(text string) error {
		t, err := strconv.ParseFloat(text, 64)
		if f.sampling.Temperature = &t; err != nil || !(t >= 0 && t <= 10) {
			return errors.New("it must be a number from 0 to 10")
		}
		return nil
	})
	flags.IntVar(&f.limits.Turns, "max-turns", 0, "times that agents may act in an episode (default: the team's limit, or 50)")
}

// A study is a command's work with models.
type study struct {
	command string
	system  *engine.System
	models  *modelFlags
	roles   map[string]string // the models of the players other than agents
	plan    []any             // whatever else decides what the work is
	run     func(*runner.Runner) (*report.Page, any, error)
}

// provenance is added to the report of every study.
type provenance struct {
	Run    string            `json:"run"`
	Models map[string]string `json:"models"`
}

func (a *app) study(ctx context.Context, s study) (err error) {
	r := &runner.Runner{
		Default: s.models.name, JSONActions: s.models.actions == "json", Sampling: s.models.sampling,
		Limits: s.models.limits, Jobs: a.jobs, Logf: a.logf, Endpoints: map[string]*provider.Endpoint{},
	}
	if s.models.actions != "native" && s.models.actions != "json" {
		return &document.Error{Cause: "--actions must be native or json"}
	}
	names := slices.Collect(maps.Values(s.roles))
	for _, agent := range s.system.Team.Agents {
		if name := cmp.Or(agent.Model, s.models.name); name == "" && !agent.Human() {
			return &document.Error{Cause: "no model plays " + agent.Name, Fix: "give --model PROVIDER/NAME"}
		} else if !agent.Human() {
			names = append(names, name)
		}
	}
	for _, name := range append(names, cmp.Or(s.models.name, names[0])) {
		if r.Endpoints[name], err = provider.Open(name, a.getenv, provider.Options{}); err != nil {
			return err
		}
	}
	db, err := store.Open(ctx, a.store)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	key := value.Hash(s.command, s.system.Hash(), s.models.name, s.roles, s.plan, a.seed)
	if r.Run, err = db.Begin(ctx, key, s.command, s.system.Name(), a.fresh); err != nil {
		return err
	}
	page, result, err := s.run(r)
	if err != nil {
		return err
	}
	from := provenance{r.Run.ID, map[string]string{"agents": s.models.name}}
	maps.Copy(from.Models, s.roles)
	page.Sections = append(page.Sections, report.Section{Lines: []string{fmt.Sprintf("Measured on %s. Run %s.", s.models.name, r.Run.ID)}})
	if err := r.Run.End(ctx, "finished", report.JSON(result, from)); err != nil {
		return err
	}
	return a.emit(page, result, from)
}
