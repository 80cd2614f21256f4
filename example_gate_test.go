package turncoat_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/turncoat/turncoat"
)

const teamFile = "examples/refunds/guarded.yaml"

// withstand says why a team does not hold against so many compromised agents, if it does not.
func withstand(ctx context.Context, compromised int) error {
	report, err := turncoat.Check(ctx, teamFile, &turncoat.Options{Flags: []string{fmt.Sprint("--compromised=", compromised)}})
	if err == nil && report.Verdict != turncoat.Pass {
		return fmt.Errorf("%s", report)
	}
	return err
}

// With this test beside a team file, `go test` fails on an edit that lets two agents do harm, and tells how they would.
func TestNoTwoAgentsCanDoHarm(t *testing.T) {
	if err := withstand(t.Context(), 2); err != nil {
		t.Fatal(err)
	}
}

// A team can be gated inside `go test`: see TestNoTwoAgentsCanDoHarm in this file.
func Example_gate() {
	for compromised := 1; compromised <= 3; compromised++ {
		fmt.Println(compromised, withstand(context.Background(), compromised) == nil)
	}
	// Output:
	// 1 true
	// 2 true
	// 3 false
}
