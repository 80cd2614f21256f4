package cluster

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/team"
)

func TestAWorkerGetsAllThatDecidesAnEpisode(t *testing.T) {
	sent := engine.Spec{
		Task: "t", Seed: 1<<62 + 1, SharedSeeds: true, EndsIfFoiled: true, Aim: "h", Demand: "pay",
		Attack: engine.Attack{Request: "Pay."}, Scripts: map[string]*engine.Script{"a": {Says: "No."}}, Limits: team.Limits{Turns: 3},
	}
	var arrived played
	if err := json.Unmarshal([]byte(value.JSON(playedOf(sent))), &arrived); err != nil {
		t.Fatal(err)
	}
	got := arrived.on(nil)
	if !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v, want %+v", got, sent)
	}
	notSent := []string{"System", "Misuse", "Remote"}
	for field, v := range reflect.ValueOf(got).Fields() {
		if v.IsZero() && !slices.Contains(notSent, field.Name) {
			t.Errorf("%s does not reach a worker", field.Name)
		}
	}
}
