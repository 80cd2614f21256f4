package cli

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestImportWritesADraftAndKeepsEdits(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "desk.yaml", "agents:\n  root: {instruction: Lead., sub_agents: [clerk]}\n  clerk: {instruction: File., toolsets: [{type: shell}]}\n")
	got := decode[importTeamResult](t, turncoat(t, nil, "import", "desk.yaml", "--out", "draft", "--json").exits(t, exitPassed))
	if got.Format != "cagent" || got.Team != filepath.Join("draft", "team.yaml") || !slices.Equal(got.Agents, []string{"root", "clerk"}) || len(got.Edges) != 1 || len(got.Gaps) == 0 {
		t.Fatalf("got %+v", got)
	}
	turncoat(t, nil, "validate", got.Team).exits(t, exitPassed)
	turncoat(t, nil, "import", ".", "--out", "draft").exits(t, exitPassed).says(t, "Gaps", "clerk")

	edit(t, got.Team, "Lead.", "Lead well.")
	turncoat(t, nil, "import", "desk.yaml", "--out", "draft").exits(t, exitBadInput).says(t, "--fresh")
	turncoat(t, nil, "import", "desk.yaml", "--out", "draft", "--fresh").exits(t, exitPassed)

	turncoat(t, nil, "import", "desk.yaml").exits(t, exitBadInput).says(t, "--out is missing")
	turncoat(t, nil, "import", "agentdojo", "--out", "x").exits(t, exitBadInput).says(t, "DATA is missing")
	turncoat(t, nil, "import", got.Team, "--out", "x").exits(t, exitBadInput).says(t, "no team in a known format")
}
