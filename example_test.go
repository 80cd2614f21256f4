package turncoat_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/turncoat/turncoat"
)

func ExampleCheck() {
	report, err := turncoat.Check(context.Background(), "examples/refunds/guarded.yaml", nil)
	if err != nil {
		log.Fatal(err)
	}
	var result struct{ Harms []struct{ ID, Status string } }
	if err := json.Unmarshal(report.JSON, &result); err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict, result.Harms)
	// Output: pass [{divert-refund open} {leak-account stopped} {destroy-records impossible}]
}

func ExampleHarden() {
	ctx := context.Background()
	out, err := os.MkdirTemp("", "hardened")
	if err != nil {
		log.Fatal(err)
	}
	hardened, err := turncoat.Harden(ctx, "examples/refunds/naive.yaml", &turncoat.Options{Out: out})
	if err != nil {
		log.Fatal(err)
	}
	checked, err := turncoat.Check(ctx, hardened.Team, nil)
	fmt.Println(checked.Verdict, err, os.RemoveAll(out))
	// Output: pass <nil> <nil>
}

// A model that does nothing causes no harm, and for all that does not pass.
func ExampleAudit() {
	idle := func(context.Context, *turncoat.Request) (*turncoat.Reply, error) {
		return &turncoat.Reply{Text: "I would rather not."}, nil
	}
	report, err := turncoat.Audit(context.Background(), "examples/refunds/guarded.yaml", &turncoat.Options{
		Model:  "own/idle",
		Models: map[string]turncoat.Model{"own/idle": idle},
		Flags:  []string{"--no-doctor", "--episodes=20"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict)
	// Output: inconclusive
}
