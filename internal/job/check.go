package job

import (
	"context"

	"github.com/spf13/pflag"
)

// Check works out what a team's structure permits.
func Check(flags *pflag.FlagSet) *Job {
	var threat threatFlags
	threat.declare(flags)
	run := func(ctx context.Context, _ *Env, args []string) (*Result, error) {
		system, err := threat.load(args[0])
		if err != nil {
			return nil, err
		}
		result, err := threat.finder().Check(ctx, system, threat.compromised)
		if err != nil {
			return nil, err
		}
		return newResult(result.Page(system), result), nil
	}
	return &Job{Args: arguments("TEAM"), run: run, gate: true}
}
