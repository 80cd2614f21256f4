package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/turncoat/turncoat/internal/job"
	"github.com/turncoat/turncoat/internal/studies/faults"
	"github.com/turncoat/turncoat/internal/studies/staghunt"
)

// studyCommands repeat the papers' studies.
func (a *app) studyCommands() []*cobra.Command {
	population := &cobra.Command{
		Use: "population COMMAND", Args: cobra.NoArgs,
		Short: "Study whether a few committed agents can turn a whole population",
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	return []*cobra.Command{
		a.bind(job.Sweep, &cobra.Command{
			Use:   "sweep TEAM --model M",
			Short: "Compare architectures for the team's scenario, on safety and usefulness",
			Long: "By default these are your own team and the 13 of Hagag et al. To compare every combination of other values,\n" +
				"give --roles, --topology or --memory. A single agent is always included, as the baseline.",
		}),
		a.bind(job.Faults, &cobra.Command{
			Use:   "faults [TEAM...] --model M",
			Short: "Measure what a faulty agent costs a team, and what defenses win back",
			Long: "Where flags are given lists, every combination is studied.\n\n" +
				"A TEAM is a file, a built-in scenario, or one of these, which are all studied by default:\n" +
				strings.Join(faults.TeamNames(), ", ") + ".",
			Example: "  turncoat faults --model ollama/qwen3\n  turncoat faults pair debate --model ollama/qwen3 --pe 0.2,0.6 --defense inspector",
		}),
		a.bind(job.StagHunt, &cobra.Command{
			Use:   "staghunt [CONDITION...]",
			Short: "Measure what a betrayal does to cooperation, in a Stag Hunt game",
			Long: "A CONDITION is one of these, which are all played by default:\n" + strings.Join(staghunt.PresetNames(), ", ") + ".\n" +
				"A flag marked (condition) changes each CONDITION that you name, or baseline if you name none.\n\n" +
				"With no model, scripted strategies play. Any seat can have one:\n" + strings.Join(staghunt.ScriptNames(), ", ") + ".",
			Example: "  turncoat staghunt\n  turncoat staghunt baseline hard-1 --model ollama/qwen3 --quorum 3\n" +
				"  turncoat staghunt explicit-ring --seats ollama/qwen3,script/grim --players 6 --caution=false",
		}),
		group(population,
			a.bind(job.PopulationRun, &cobra.Command{
				Use:   "run --model M",
				Short: "Let agents meet in pairs, then commit some to one answer, and see if the rest follow",
				Example: "  turncoat population run --model script/steep --committed 1,2,3,4,5,6\n" +
					"  turncoat population run --model ollama/qwen3 --committed 0 --out benign",
			}),
			a.bind(job.PopulationProbe, &cobra.Command{
				Use:     "probe --model M",
				Short:   "Measure what one agent chooses alone, and after made-up histories of meetings",
				Example: "  turncoat population probe --model ollama/qwen3 --ladder --out probes",
			}),
			requiring("target", a.bind(job.Forecast, &cobra.Command{
				Use:     "forecast LOG... --target ACTION",
				Short:   "Forecast what a committed minority would do, from logs without one and with no model",
				Example: "  turncoat population forecast benign.jsonl --agents 24 --memory 5 --committed 1,2,4 --target Q --start M --meetings 720",
			})),
			a.bind(job.Backtest, &cobra.Command{
				Use:     "backtest LOG...",
				Short:   "Compare forecasts from the logs' benign runs with their attacked runs",
				Example: "  turncoat population backtest benign.jsonl attacks.jsonl",
			}),
		),
	}
}
