package cli

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/turncoat/turncoat/internal/analysis"
	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/importer/agentdojo"
	"github.com/turncoat/turncoat/internal/replay"
	"github.com/turncoat/turncoat/internal/report"
)

type importResult struct {
	Suites []*agentdojo.Suite `json:"suites"`
}

func (a *app) importCommand() *cobra.Command {
	return &cobra.Command{
		Use: "import agentdojo DATA --out FOLDER", Args: arguments("the format, agentdojo,", "DATA"),
		Short: "Make teams and scenarios of AgentDojo's banking and slack suites",
		Long:  "Make teams and scenarios of AgentDojo's banking and slack suites.\n\nDATA is a folder with runs/, and suites/banking/*.yaml, suites/slack/*.yaml or both.",
		RunE: func(_ *cobra.Command, args []string) error {
			if args[0] != "agentdojo" {
				return &document.Error{Cause: fmt.Sprintf("unknown format %q", args[0]), Fix: "use agentdojo"}
			} else if a.out == "" {
				return &document.Error{Cause: "--out is missing", Fix: "name the folder to write to"}
			}
			suites, err := agentdojo.Import(args[1])
			if err != nil {
				return err
			}
			page := &report.Page{Title: "turncoat import", Summary: "Imported from " + args[1] + "."}
			for _, suite := range suites {
				if err := keepEdits(filepath.Join(a.out, suite.Name), suite.Files); err != nil && !a.fresh {
					return err
				}
			}
			for _, suite := range suites {
				suite.Team = filepath.Join(a.out, suite.Name, "team.yaml")
				if err := writeFiles(filepath.Dir(suite.Team), suite.Files); err != nil {
					return err
				}
				page.Sections = append(page.Sections, report.Section{Lines: []string{fmt.Sprintf("%s: %d tasks.", suite.Team, suite.Tasks)}, List: suite.Gaps})
			}
			page.Next = "turncoat harden " + report.Quote(suites[0].Team)
			return a.emit(page, importResult{suites})
		},
	}
}

// keepEdits refuses to write files over others that differ from them.
func keepEdits(folder string, files map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if old, err := os.ReadFile(filepath.Join(folder, name)); err == nil && !bytes.Equal(old, files[name]) {
			return &document.Error{File: filepath.Join(folder, name), Cause: "this file exists, and differs from what would be written", Fix: "give --out another folder, or --fresh to replace it"}
		}
	}
	return nil
}

func (a *app) replayCommand() *cobra.Command {
	return &cobra.Command{
		Use: "replay TEAM PATH...", Args: arguments("TEAM", "PATH..."),
		Short: "Execute recorded AgentDojo runs under the team's guards",
		RunE: func(command *cobra.Command, args []string) error {
			system, err := engine.Load(args[0])
			if err != nil {
				return err
			}
			result, err := replay.Run(command.Context(), system, args[1:])
			if err != nil {
				return err
			}
			if len(result.Episodes)+len(result.Skipped) == 0 {
				return &document.Error{File: args[1], Cause: "no recording is here", Fix: "give AgentDojo's .json run files, or a folder of them"}
			}
			page := report.Replay(result)
			if len(result.Episodes) == 0 {
				page.Verdict = analysis.Inconclusive
			}
			return a.emit(page, result)
		},
	}
}
