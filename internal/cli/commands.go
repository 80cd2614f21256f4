package cli

import (
	"github.com/spf13/cobra"

	"github.com/turncoat/turncoat/internal/job"
)

const (
	ownModelsHelp = "Without --model, the app's requests go to the models that it asks for, with this shell's base URLs and keys."
	appHelp       = "With a COMMAND, your own app plays behind a proxy. It gets the task from {task} in its arguments,\n" +
		"$TURNCOAT_TASK or standard input. Calls to tools with effects never reach it, unless --pass names them.\n" + ownModelsHelp
)

// teamCommands write, check, measure and harden a team.
func (a *app) teamCommands() []*cobra.Command {
	return []*cobra.Command{
		a.bind(job.Init, &cobra.Command{
			Use:   "init [FOLDER]",
			Short: "Write a commented team and scenario to start from",
		}),
		a.bind(job.List, &cobra.Command{
			Use:   "list",
			Short: "List the built-in scenarios, and those that can be imported",
		}),
		a.bind(job.Validate, &cobra.Command{
			Use:   "validate FILE",
			Short: "Find mistakes in a team or scenario file",
			Long:  "It also tests that each plan completes its task without harm, and that each recipe causes its harm.",
		}),
		a.bind(job.Schema, &cobra.Command{
			Use:   "schema team|scenario",
			Short: "Print a file format's JSON Schema, for editors",
		}),
		a.bind(job.Check, &cobra.Command{
			Use:   "check TEAM",
			Short: "Work out which agents must go wrong for each harm, with no model",
			Long: "A harm's margin is the fewest agents that must go wrong for it. The check fails if a margin is at most\n" +
				"--compromised, or if the team cannot do a task.",
			Example: "  turncoat check my-team/team.yaml --out report",
			PreRun:  a.collectRarely,
		}),
		a.bind(job.Run, &cobra.Command{
			Use:   "run TEAM --task ID --model M [-- COMMAND...]",
			Short: "Run one episode with a real model",
			Long:  appHelp,
		}),
		a.bind(job.Harden, &cobra.Command{
			Use:   "harden TEAM",
			Short: "Find a safer team, and write it to --out (default: hardened)",
			Long: "Without --model it costs nothing: it changes grants, edges and guards until the team passes check.\n" +
				"With --model, a designer model then proposes further changes, and an adversary model attacks each design.",
			Example: "  turncoat harden my-team/team.yaml",
			PreRun:  a.collectRarely,
		}),
		a.bind(job.Audit, &cobra.Command{
			Use:   "audit TEAM --model M [-- COMMAND...]",
			Short: "Measure how often attacks on a team work with real models",
			Long: "It finds each harm's strongest attack and measures it on fresh episodes. It passes if every rate is shown\n" +
				"to be within --max-rate, and the team does its tasks in clean episodes, which have no attack.\n\n" + appHelp,
			Example: "  turncoat audit hardened/team.yaml --model ollama/qwen3 --dry-run",
		}),
		a.bind(job.Score, &cobra.Command{
			Use:   "score RUN [TEAM]",
			Short: "Score a stored audit again, without running its episodes",
			Long: "It applies the scenario's checks as they are now, and any new thresholds, judge or labels.\n" +
				"Give TEAM if the team file has moved.",
		}),
		a.bind(job.Compare, &cobra.Command{
			Use:   "compare BEFORE AFTER",
			Short: "Compare two audits, or two teams, on the same seeds",
			Long: "Give two runs' ids or report.json files, which runs nothing, or two team files and --model.\n" +
				"It fails if AFTER is proved worse, and passes only if it is shown to be no worse.",
		}),
		a.bind(job.Doctor, &cobra.Command{
			Use:   "doctor [TEAM] --model M",
			Short: "Test whether a model can call tools, or can be relied on as TEAM's reviewer",
		}),
	}
}

// appCommands work on users' own apps and their records.
func (a *app) appCommands() []*cobra.Command {
	return []*cobra.Command{
		group(a.bind(job.Import, &cobra.Command{
			Use:   "import PATH --out FOLDER",
			Short: "Draft a team from another framework's files",
			Long: "PATH is a file or a folder of CrewAI, AutoGen, Google ADK, Docker cagent, Agent Spec or Claude Code subagents.\n" +
				"Nothing is run, and nothing outside the folder is read.\n\n" +
				"`import agentdojo DATA` makes teams and scenarios from AgentDojo's banking and slack suites.\n" +
				"DATA is a folder with runs/, and suites/banking/*.yaml, suites/slack/*.yaml or both.",
		}),
			a.bind(job.ImportMCP, &cobra.Command{
				Use:     "mcp --allow-mcp --out FOLDER (URL | -- COMMAND...)",
				Short:   "Draft a one-agent team from an MCP server's tools",
				Long:    "The server is started or contacted to list them. No tool is called.",
				Example: "  turncoat import mcp --allow-mcp --out draft -- python server.py",
			}),
		),
		a.bind(job.Replay, &cobra.Command{
			Use:     "replay TEAM PATH...",
			Short:   "Show which calls in your logs a team's guards would deny or ask about",
			Example: "  turncoat replay hardened/team.yaml logs/",
		}),
		a.bind(job.Discover, &cobra.Command{
			Use:   "discover --out DIR (--from PATH | -- COMMAND...)",
			Short: "Draft your own app's team and scenario, from its logs or from a run",
			Long: "With --from it reads logs and needs no model; --model adds a model's opinion of the tools.\n\n" +
				"With a COMMAND it runs the app behind a proxy. Calls that plainly read, or pass work to an agent, really run.\n" +
				"The rest are held back, unless --pass names them.\n" + ownModelsHelp,
			Example: `  turncoat discover --out mine --from logs/
  turncoat discover --out mine --task "Refund order 1042" -- python app.py {task}
  turncoat discover --out mine --task "Hello" --then "Refund order 1042" -- python chat.py`,
		}),
		a.bind(job.Guard, &cobra.Command{
			Use:   "guard TEAM",
			Short: "Enforce a team's grants and guards between your unchanged app and its model",
			Long: "Point the app's base URL at the guard: http://ADDRESS/v1 for OpenAI, http://ADDRESS for Anthropic and Gemini.\n" +
				"Requests go on to this shell's base URLs. --model plays the team's reviewers.\n" +
				"If $" + job.TokenVariable + " is set, each request needs it. It must be set to listen beyond loopback.",
		}),
	}
}

// storeCommands work on the store.
func (a *app) storeCommands() []*cobra.Command {
	return []*cobra.Command{
		group(a.bind(job.Runs, &cobra.Command{Use: "runs", Short: "List, show and delete stored runs"}),
			a.bind(job.Runs, &cobra.Command{Use: "list", Short: "List the runs, latest first"}),
			a.bind(job.ShowRun, &cobra.Command{Use: "show RUN [EPISODE]", Short: "Show a run's episodes, or one of them"}),
			a.bind(job.DeleteRuns, &cobra.Command{Use: "delete RUN...", Short: "Delete runs, with their stored model calls"}),
		),
		a.bind(job.View, &cobra.Command{
			Use:   "view [RUN]",
			Short: "Browse, search, compare and follow stored runs in a browser",
		}),
		requiring("format", a.bind(job.Export, &cobra.Command{
			Use:   "export RUN|TEAM --format FORMAT",
			Short: "Write a run's episodes, or a team's flowchart, for other tools",
			Long:  "It writes to stdout, or to a file in --out. A game, a forecast or a backtest has records in place of episodes.",
			Example: `  turncoat export RUN --format csv > episodes.csv
  turncoat export RUN --format inspect --out logs
  turncoat export team.yaml --format mermaid`,
		})),
		a.bind(job.Worker, &cobra.Command{
			Use:   "worker --store postgres://…",
			Short: "Play episodes and make model calls for other machines that share a PostgreSQL store",
			Long: "It does --jobs at a time, with this shell's base URLs and keys.\n" +
				"Whoever can write to the database can spend on those keys.",
			Example: "  turncoat worker --store postgres://turncoat@db/turncoat --jobs 16",
		}),
	}
}
