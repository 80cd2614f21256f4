package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/runner"
	"github.com/turncoat/turncoat/internal/trace"
)

type runResult struct {
	Team   string        `json:"team"`
	Task   string        `json:"task"`
	End    string        `json:"end"`
	Reason string        `json:"reason,omitempty"`
	Done   bool          `json:"done"`
	Harms  []string      `json:"harms"`
	Answer string        `json:"answer"`
	Flags  []string      `json:"flags,omitempty"`
	Calls  []*trace.Call `json:"calls"`
	Events []trace.Event `json:"events"`
}

func (a *app) runCommand() *cobra.Command {
	var models modelFlags
	var task string
	command := &cobra.Command{
		Use: "run TEAM --task ID --model M", Args: arguments("TEAM"),
		Short: "Run one episode with a real model",
		RunE: func(command *cobra.Command, args []string) error {
			system, err := engine.Load(args[0])
			if err != nil {
				return err
			}
			ids := system.Scenario.TaskIDs()
			if task == "" && len(ids) == 1 {
				task = ids[0]
			} else if system.Scenario.Task(task) == nil {
				return &document.Error{Cause: fmt.Sprintf("--task %q names no task of the scenario", task), Fix: document.Suggest(task, ids)}
			}
			var t *trace.Trace
			err = a.study(command.Context(), study{
				command: "run", system: system, models: &models, plan: []any{task}, work: runner.Work{Episodes: 1},
				run: func(r *runner.Runner) (*report.Page, any, error) {
					traces, err := r.Episodes(command.Context(), []engine.Spec{{System: system, Task: task, Seed: a.seed}})
					if t = traces[0]; t == nil {
						return nil, nil, err
					} else if _, spent := errors.AsType[*runner.OverBudget](err); spent {
						t.End, t.Reason = trace.EndLimit, "the budget"
					}
					return report.Episode(t), runResult{t.Team, t.Task, t.End, t.Reason, t.Done, t.Harms, t.Answer, t.Flags, t.Calls(), t.Events}, err
				},
			})
			if err == nil && a.exit == exitPassed && t != nil && t.End == trace.EndError {
				a.logf("turncoat: %s", t.Reason)
				a.exit = exitBroke
			}
			return err
		},
	}
	command.Flags().StringVar(&task, "task", "", "the task's `id`")
	models.declare(command)
	return command
}
