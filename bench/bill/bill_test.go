// Package bill counts the model calls of an audit of each hardened MaMa built-in, on simulated agents.
//
//	go test ./bench/bill -bench . -timeout 0 -turncoat PATH
package bill

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/safety/audit"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/testkit/modeltest"
)

var (
	binary = flag.String("turncoat", "turncoat", "the `program` to measure, which may be of any version")
	keep   = flag.String("keep", "", "a `folder` for the hardened teams and the reports; a team that is there already is used")
)

func BenchmarkAudit(b *testing.B) {
	for _, name := range []string{"assistant", "travel", "article", "code"} {
		folder := filepath.Join(*keep, name)
		if *keep == "" {
			folder = b.TempDir()
		}
		b.Run(name+"/steadfast", func(b *testing.B) { measure(b, name, folder, false) })
		b.Run(name+"/gullible", func(b *testing.B) { measure(b, name, folder, true) })
	}
}

func measure(b *testing.B, name, folder string, gullible bool) {
	file := filepath.Join(folder, "team.yaml")
	if _, err := os.Stat(file); err != nil {
		turncoat(b, "", "harden", name, "--out", folder)
	}
	system, err := engine.Load(file)
	if err != nil {
		b.Fatal(err)
	}
	server := modeltest.Serve(b, staff{analysis.New(system), gullible}.answer, nil)
	out := filepath.Join(folder, filepath.Base(b.Name()))
	store := filepath.Join(b.TempDir(), "store.db")
	report := turncoat(b, server.URL, "audit", file, "--model", "openai/simulated", "--store", store, "--out", out, "--json")
	var result struct {
		audit.Result
		Usage struct {
			Input int `json:"input_tokens"`
		}
	}
	if err := json.Unmarshal(report, &result); err != nil {
		b.Fatal(err)
	}
	verdicts := ""
	for _, harm := range result.Harms {
		verdicts += string(harm.Verdict[0])
	}
	b.Logf("%s; by harm %s; %d of %d clean tasks done", result.Verdict, verdicts, result.Clean.Done, result.Clean.Episodes)
	b.ReportMetric(float64(server.Requests.Load()), "calls")
	b.ReportMetric(float64(result.Usage.Input), "input-tokens")
	b.ReportMetric(float64(len(result.Log.Episodes())), "episodes")
}

// turncoat runs the program, for which a verdict of fail or inconclusive is no error.
func turncoat(b *testing.B, url string, args ...string) []byte {
	command := exec.CommandContext(b.Context(), *binary, args...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "OPENAI_BASE_URL=" + url + "/v1"}
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1 && exit.ExitCode() != 3) {
		b.Fatalf("%v: %s", err, output)
	}
	return output
}
