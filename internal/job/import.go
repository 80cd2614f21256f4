package job

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/apps/draft"
	"github.com/turncoat/turncoat/internal/apps/importer"
	"github.com/turncoat/turncoat/internal/apps/importer/agentdojo"
	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/outdir"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/team"
)

// ImportResult is the JSON of `import agentdojo`.
type ImportResult struct {
	Suites []*agentdojo.Suite `json:"suites"`
}

// ImportTeamResult is the JSON of `import`.
type ImportTeamResult struct {
	Format string      `json:"format"`
	Team   string      `json:"team"`
	Entry  string      `json:"entry"`
	Agents []string    `json:"agents"`
	Edges  []team.Edge `json:"edges"`
	Flow   *team.Flow  `json:"flow,omitempty"`
	Gaps   []string    `json:"gaps"`
}

// Import drafts a team from another framework's files.
func Import(flags *pflag.FlagSet) *Job {
	var pick string
	flags.StringVar(&pick, "team", "", "the `label` of the team to take from an AutoGen gallery (default: the first)")
	run := func(_ context.Context, env *Env, args []string) (*Result, error) {
		switch {
		case env.Out == "":
			return nil, badInput("--out is missing", "name the folder to write to")
		case args[0] == "agentdojo":
			return env.importAgentDojo(args[1])
		}
		return env.importTeam(args[0], pick)
	}
	return &Job{Args: importArguments, run: run, drafts: true}
}

func importArguments(args []string) error {
	if len(args) > 0 && args[0] == "agentdojo" {
		return arguments("agentdojo", "DATA")(args)
	}
	return arguments("PATH")(args)
}

func (env *Env) importTeam(path, pick string) (*Result, error) {
	d, format, err := importer.Import(path, pick)
	if err != nil {
		return nil, err
	}
	files, err := d.Files()
	if err != nil {
		return nil, err
	}
	if err := keepSources(path, env.Out, files); err != nil {
		return nil, err
	}
	system, err := env.writeDraft(env.Out, files)
	if err != nil {
		return nil, err
	}
	t := d.Team
	file := filepath.Join(env.Out, draft.TeamFile)
	summary := fmt.Sprintf("Wrote %s and %s, a draft made from %s.", file, draft.ScenarioFile, d.Source)
	page := report.Team("import", summary, system.Team, system.Scenario)
	page.Next = "turncoat validate " + report.Quote(file)
	page.AddLists(report.Agents(t), report.Section{Heading: "Gaps", List: d.Gaps})
	return newResult(page, ImportTeamResult{format, file, t.Entry, t.AgentNames(), append([]team.Edge{}, t.Edges...), t.Flow, d.Gaps}), nil
}

func (env *Env) importAgentDojo(data string) (*Result, error) {
	suites, err := agentdojo.Import(data)
	if err != nil {
		return nil, err
	}
	page := report.Team("import", "Imported from "+data+".", nil, nil)
	for _, suite := range suites {
		if err := env.keepEdits(filepath.Join(env.Out, suite.Name), suite.Files); err != nil {
			return nil, err
		}
	}
	var lists []report.Section
	for _, suite := range suites {
		suite.Team = filepath.Join(env.Out, suite.Name, "team.yaml")
		system, err := env.writeDraft(filepath.Dir(suite.Team), suite.Files)
		if err != nil {
			return nil, err
		}
		lists = append(lists, report.Graph(system.Team, system.Scenario),
			report.Section{Lines: []string{fmt.Sprintf("%s: %d tasks.", suite.Team, suite.Tasks)}, List: suite.Gaps})
	}
	page.Next = "turncoat harden " + report.Quote(suites[0].Team)
	page.AddLists(lists...)
	return newResult(page, ImportResult{suites}), nil
}

// writeDraft writes a team's files, which are then the user's, and loads them.
func (env *Env) writeDraft(folder string, files map[string][]byte) (*engine.System, error) {
	if err := env.keepEdits(folder, files); err != nil {
		return nil, err
	}
	if err := outdir.WriteDraft(folder, files); err != nil {
		return nil, err
	}
	return engine.Load(filepath.Join(folder, draft.TeamFile))
}

// keepEdits refuses to write files over others that differ from them, unless --fresh is given.
func (env *Env) keepEdits(folder string, files map[string][]byte) error {
	path := outdir.Differing(folder, files)
	if path == "" || env.fresh {
		return nil
	}
	return &document.Error{
		File: path, Cause: "this file exists, and differs from what would be written",
		Fix: "give --out another folder, or --fresh to replace it",
	}
}

// keepSources refuses, even under --fresh, to write over a file that lies with the imported ones and may be one of them.
func keepSources(source, folder string, files map[string][]byte) error {
	path := outdir.Differing(folder, files)
	together := sameFile(source, folder) || !isFolder(source) && sameFile(filepath.Dir(source), folder)
	if path == "" || !together {
		return nil
	}
	_, err := engine.Load(filepath.Join(folder, draft.TeamFile))
	if err == nil { // an earlier draft
		return nil
	}
	return badFile(path, "this may be a file to import, and would be written over", "give --out another folder")
}
