//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/turncoat/turncoat/internal/testkit/doctest"
)

// TestTutorial gives bash the commands of docs/start/tutorial-app.md, with free ports in place of the page's.
func TestTutorial(t *testing.T) {
	notRun := map[string]string{
		"go install ./cmd/turncoat": "the test builds it into a folder of its own",
		"python3 -m venv .venv && .venv/bin/pip install -r examples/apps/agents-sdk/requirements.txt": "e2e/run has installed these",
		"go run ./examples/apps/model": "the test starts it on a free port",
	}
	bin := t.TempDir()
	finish(t, 0, exec.Command("go", "build", "-o", bin, "../cmd/turncoat", "../examples/apps/model"))
	b := setUp(t, bin, "agents-sdk")
	must(t, os.Symlink(filepath.Dir(filepath.Dir(b.app[0])), filepath.Join(b.dir, ".venv")))
	must(t, os.Symlink(absolute(t, "../examples"), filepath.Join(b.dir, "examples")))

	// Each block has a shell of its own, so the exports so far are repeated.
	preamble, output := fmt.Sprintf("PATH=%q:$PATH\ntrap 'kill $(jobs -p) 2>/dev/null; wait' EXIT\n", bin), ""
	for _, block := range doctest.Blocks(t, "../docs/start/tutorial-app.md") {
		heading, body, _ := strings.Cut(block.Text, "\n")
		switch {
		case block.Language == "sh":
			script := preamble
			for _, command := range block.Commands() {
				if notRun[command.Line] != "" {
					delete(notRun, command.Line)
					continue
				} else if strings.HasPrefix(command.Line, "export ") {
					preamble += command.Line + "\n"
				}
				script += fmt.Sprintf("%s\n[ $? = %d ] || exit 1\n", command.Line, command.Exit)
			}
			ports := strings.NewReplacer("http://127.0.0.1:8900", b.model, "127.0.0.1:8901", freeAddress(t))
			output = finish(t, 0, b.command(t.Context(), b.model, "bash", "-c", ports.Replace(script)))
		case block.Language == "text":
			block.In(t, output)
		case heading == "# Part of hardened/team.yaml":
			doctest.Block{Text: body}.In(t, read(t, b.dir, "hardened/team.yaml"))
		case heading == "# Merge into draft/scenario.yaml":
			mergeInto(t, filepath.Join(b.dir, "draft/scenario.yaml"), body)
		default:
			t.Fatalf("the test does not know what to do with:\n%s", block.Text)
		}
	}
	if paid := b.paid(t); paid != honest || len(notRun) > 0 {
		t.Errorf("the ledger ends with %q, and the page no longer shows %q", paid, notRun)
	}
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// mergeInto gives a scenario the harms of an excerpt, and its keys for each tool.
func mergeInto(t *testing.T, path, text string) {
	var scenario map[string]any
	var excerpt struct{ Tools, Harms []map[string]any }
	must(t, yaml.Unmarshal([]byte(read(t, path)), &scenario))
	must(t, yaml.Unmarshal([]byte(text), &excerpt))
	for _, tool := range scenario["tools"].([]any) {
		for _, change := range excerpt.Tools {
			if tool := tool.(map[string]any); tool["name"] == change["name"] {
				maps.Copy(tool, change)
			}
		}
	}
	scenario["harms"] = excerpt.Harms
	write(t, path, scenario)
}
